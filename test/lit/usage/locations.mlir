// RUN: memopt-opt %s --memopt-usage --split-input-file --verify-diagnostics -o /dev/null

// expected-remark @below {{@views_count_as_their_root_once: peak 256 bytes, allocated 256 bytes}}
func.func @views_count_as_their_root_once() {
  // expected-remark @below {{uses 1 buffer, 256 bytes}}
  %whole = memref.alloc() : memref<64xf32>
  // expected-remark @below {{uses 1 buffer, 256 bytes}}
  %head = memref.subview %whole[0] [2] [1] : memref<64xf32> to memref<2xf32, strided<[1]>>
  // expected-remark @below {{uses 1 buffer, 256 bytes}}
  %tail = memref.subview %whole[62] [2] [1] : memref<64xf32> to memref<2xf32, strided<[1], offset: 62>>
  // expected-remark @below {{uses 1 buffer, 256 bytes}}
  memref.copy %head, %tail : memref<2xf32, strided<[1]>> to memref<2xf32, strided<[1], offset: 62>>
  memref.dealloc %whole : memref<64xf32>
  return
}

// -----

memref.global "private" constant @table : memref<3xi16> = dense<1>

// expected-remark @below {{peak 0 bytes, allocated 0 bytes, stack 6 bytes}}
func.func @only_the_heap_is_in_the_peak(%out: memref<3xi16>) {
  // expected-remark @below {{uses 1 buffer, 6 bytes}}
  %table = memref.get_global @table : memref<3xi16>
  // expected-remark @below {{uses 1 buffer, 6 bytes}}
  %local = memref.alloca() : memref<3xi16>
  // expected-remark @below {{uses 3 buffers, 18 bytes}}
  linalg.add ins(%table, %local : memref<3xi16>, memref<3xi16>) outs(%out : memref<3xi16>)
  return
}

// -----

// expected-remark @below {{peak 5497558138880 bytes}}
func.func @sizes_are_those_of_llvm() {
  // expected-remark @below {{uses 1 buffer, 1099511627776 bytes}}
  %flags = memref.alloc() : memref<1048576x1048576xi1>
  // expected-remark @below {{uses 1 buffer, 4398046511104 bytes}}
  %samples = memref.alloc() : memref<1048576x1048576xi24>
  return
}

// -----

// expected-remark @below {{peak 8 * arg0 * arg1.shape[1] + 8 bytes}}
func.func @dynamic_sizes_are_formulas(%rows: index, %like: memref<1x?xf64>) {
  %c1 = arith.constant 1 : index
  // expected-remark @below {{uses 1 buffer, 8 * arg1.shape[1] bytes}}
  %columns = memref.dim %like, %c1 : memref<1x?xf64>
  // expected-remark @below {{uses 1 buffer, 8 * arg0 * arg1.shape[1] bytes}}
  %matrix = memref.alloc(%rows, %columns) : memref<?x?xf64>
  // expected-remark @below {{uses 1 buffer, 8 bytes}}
  %sum = memref.alloc() : memref<f64>
  return
}

// -----

// expected-remark @below {{peak unknown: it depends on what 'memref.load' gives at run time}}
func.func @a_loaded_size_is_unknown(%count: memref<index>) {
  // expected-remark @below {{uses 1 buffer, 8 bytes}}
  %n = memref.load %count[] : memref<index>
  // expected-remark @below {{uses 1 buffer, unknown}}
  %list = memref.alloc(%n) : memref<?xi32>
  return
}
