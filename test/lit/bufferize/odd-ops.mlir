// RUN: memopt-check %s --memopt-pipeline
// RUN: memopt-opt %s --memopt-pipeline | FileCheck %s --implicit-check-not='tensor<'

// CHECK-LABEL: func @empty_parts
func.func @empty_parts(%a: tensor<5x2xf32>, %none: tensor<0x2xf32>) -> (tensor<5x2xf32>, tensor<10x2xf32>) {
  %one = tensor.concat dim(0) %a, %none : (tensor<5x2xf32>, tensor<0x2xf32>) -> tensor<5x2xf32>
  %two = tensor.concat dim(0) %none, %a, %a, %none : (tensor<0x2xf32>, tensor<5x2xf32>, tensor<5x2xf32>, tensor<0x2xf32>) -> tensor<10x2xf32>
  return %one, %two : tensor<5x2xf32>, tensor<10x2xf32>
}

// CHECK-LABEL: func @masked
func.func @masked(%t: tensor<16xf32>, %v: vector<8xf32>, %mask: vector<8xi1>) -> tensor<16xf32> {
  %c2 = arith.constant 2 : index
  %u = math.exp %t : tensor<16xf32>
  %r = vector.mask %mask { vector.transfer_write %v, %u[%c2] : vector<8xf32>, tensor<16xf32> } : vector<8xi1> -> tensor<16xf32>
  return %r : tensor<16xf32>
}

// As torch-mlir leaves a `tm_tensor` op.
// CHECK-LABEL: func @partly_bufferized
func.func @partly_bufferized(%x: f32) -> tensor<8xf32> {
  %buffer = memref.alloc() : memref<8xf32>
  %t = bufferization.to_tensor %buffer : memref<8xf32> to tensor<8xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %buffer[%i] : memref<8xf32>
  }
  %y = math.exp %t : tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: func @shapes
func.func @shapes(%x: tensor<?x3xf32>) -> index {
  %shape = shape.shape_of %x : tensor<?x3xf32> -> tensor<2xindex>
  %count = shape.num_elements %shape : tensor<2xindex> -> index
  return %count : index
}
