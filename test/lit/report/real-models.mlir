// RUN: memopt-report %s --function wrapped | FileCheck %s --check-prefix=WRAPPED
// RUN: memopt-report %s --function wrapped --group-by line | FileCheck %s --check-prefix=LINE
// RUN: memopt-report %s --function converted | FileCheck %s --check-prefix=CONVERTED
// RUN: memopt-report %s --function named | FileCheck %s --check-prefix=NAMED
// RUN: memopt-report %s --function named --group-by layer | FileCheck %s --check-prefix=LAYER

// The user's one line calls a model zoo, whose lines tell the bytes apart. PyTorch's do not.
// WRAPPED:      By line
// WRAPPED:      {{^}} tiny/modeling_tiny.py:40 4.00 KiB 57
// WRAPPED-NEXT: {{^}} tiny/modeling_tiny.py:52 2.00 KiB 29
// WRAPPED-NEXT: {{^}} zoo/activations.py:7 1.00 KiB 14
// LINE:         export.py:9 7.00 KiB 100
#linear = loc("/env/site-packages/torch/nn/modules/linear.py":125:0)
#wrapper = loc("export.py":9:0)
#attention = loc(callsite("/env/site-packages/zoo/models/tiny/modeling_tiny.py":40:0 at #wrapper))
#block = loc(callsite("/env/site-packages/zoo/models/tiny/modeling_tiny.py":52:0 at #wrapper))
func.func @wrapped() {
  %scores = memref.alloc() : memref<1024xf32> loc(callsite(#linear at #attention))
  %hidden = memref.alloc() : memref<512xf32> loc(callsite(#linear at #block))
  %active = memref.alloc() : memref<256xf32> loc(callsite("/env/site-packages/zoo/activations.py":7:0 at #block))
  return
}

// A converter gives line 0 and the names of the layers that it fused, under the model's name.
// CONVERTED:      By layer
// CONVERTED:      {{^}} conv_1/Relu 4.00 KiB 67
// CONVERTED-NEXT: {{^}} conv_2/Relu 2.00 KiB 33
func.func @converted() {
  %a = memref.alloc() : memref<4096xi8> loc("model/conv_1/Relu;model/conv_1/Conv2D"("net.tflite":0:0))
  %b = memref.alloc() : memref<2048xi8> loc("model/conv_2/Relu;model/conv_2/Conv2D"("net.tflite":0:0))
  return
}

// Where the user's lines do tell the bytes apart, names are used only on request.
// NAMED:      net.py:3 4.00 KiB
// NAMED-NEXT: net.py:4 2.00 KiB
// LAYER:      expand 4.00 KiB
// LAYER-NEXT: project 2.00 KiB
func.func @named() {
  %a = memref.alloc() : memref<4096xi8> loc("expand"("net.py":3:0))
  %b = memref.alloc() : memref<2048xi8> loc("project"("net.py":4:0))
  return
}
