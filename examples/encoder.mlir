#loc = loc(unknown)
#loc1 = loc("examples/encoder.py":24:0)
#loc2 = loc("examples/encoder.py":41:0)
#loc3 = loc("examples/encoder.py":56:0)
#loc4 = loc("torch/nn/modules/normalization.py":228:0)
#loc5 = loc("examples/encoder.py":40:0)
#loc6 = loc("torch/nn/modules/linear.py":134:0)
#loc7 = loc("examples/encoder.py":21:0)
#loc8 = loc("examples/encoder.py":22:0)
#loc9 = loc("examples/encoder.py":23:0)
#loc10 = loc("examples/encoder.py":25:0)
#loc12 = loc("examples/encoder.py":27:0)
#loc13 = loc("examples/encoder.py":42:0)
#loc14 = loc("examples/encoder.py":43:0)
#loc15 = loc("examples/encoder.py":44:0)
#loc16 = loc("examples/encoder.py":45:0)
#loc17 = loc("examples/encoder.py":57:0)
#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map2 = affine_map<(d0, d1, d2) -> (d2)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1) -> (d1)>
#map5 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map6 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map7 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
#loc18 = loc(callsite(#loc2 at #loc3))
#loc19 = loc(callsite(#loc5 at #loc3))
#loc20 = loc(callsite(#loc13 at #loc3))
#loc21 = loc(callsite(#loc14 at #loc3))
#loc22 = loc(callsite(#loc15 at #loc3))
#loc23 = loc(callsite(#loc16 at #loc3))
#loc24 = loc(callsite(#loc4 at #loc17))
#loc25 = loc(callsite(#loc1 at #loc18))
#loc26 = loc(callsite(#loc4 at #loc19))
#loc27 = loc(callsite(#loc7 at #loc18))
#loc28 = loc(callsite(#loc8 at #loc18))
#loc29 = loc(callsite(#loc9 at #loc18))
#loc30 = loc(callsite(#loc10 at #loc18))
#loc32 = loc(callsite(#loc12 at #loc18))
#loc33 = loc(callsite(#loc4 at #loc20))
#loc34 = loc(callsite(#loc6 at #loc21))
#loc35 = loc(callsite(#loc6 at #loc23))
#loc36 = loc(callsite(#loc6 at #loc27))
#loc37 = loc(callsite(#loc6 at #loc28))
#loc38 = loc(callsite(#loc6 at #loc29))
#loc39 = loc(callsite(#loc6 at #loc32))
module {
  func.func @main(%arg0: tensor<1x256x128xf32> loc(unknown), %arg1: tensor<128xf32> loc(unknown), %arg2: tensor<128xf32> loc(unknown), %arg3: tensor<128x128xf32> loc(unknown), %arg4: tensor<128xf32> loc(unknown), %arg5: tensor<128x128xf32> loc(unknown), %arg6: tensor<128xf32> loc(unknown), %arg7: tensor<128x128xf32> loc(unknown), %arg8: tensor<128xf32> loc(unknown), %arg9: tensor<128x128xf32> loc(unknown), %arg10: tensor<128xf32> loc(unknown), %arg11: tensor<128xf32> loc(unknown), %arg12: tensor<128xf32> loc(unknown), %arg13: tensor<512x128xf32> loc(unknown), %arg14: tensor<512xf32> loc(unknown), %arg15: tensor<128x512xf32> loc(unknown), %arg16: tensor<128xf32> loc(unknown), %arg17: tensor<128xf32> loc(unknown), %arg18: tensor<128xf32> loc(unknown), %arg19: tensor<128x128xf32> loc(unknown), %arg20: tensor<128xf32> loc(unknown), %arg21: tensor<128x128xf32> loc(unknown), %arg22: tensor<128xf32> loc(unknown), %arg23: tensor<128x128xf32> loc(unknown), %arg24: tensor<128xf32> loc(unknown), %arg25: tensor<128x128xf32> loc(unknown), %arg26: tensor<128xf32> loc(unknown), %arg27: tensor<128xf32> loc(unknown), %arg28: tensor<128xf32> loc(unknown), %arg29: tensor<512x128xf32> loc(unknown), %arg30: tensor<512xf32> loc(unknown), %arg31: tensor<128x512xf32> loc(unknown), %arg32: tensor<128xf32> loc(unknown), %arg33: tensor<128xf32> loc(unknown), %arg34: tensor<128xf32> loc(unknown)) -> tensor<1x256x128xf32> {
    %cst = arith.constant 0.000000e+00 : f64 loc(#loc)
    %cst_0 = arith.constant 0.000000e+00 : f32 loc(#loc)
    %c0_i64 = arith.constant 0 : i64 loc(#loc)
    %cst_1 = arith.constant 0xFF800000 : f32 loc(#loc)
    %cst_2 = arith.constant 1.000000e+00 : f32 loc(#loc)
    %cst_3 = arith.constant 5.000000e-01 : f32 loc(#loc)
    %cst_4 = arith.constant 5.6568542494923806 : f64 loc(#loc25)
    %cst_5 = arith.constant 1.000000e-05 : f64 loc(#loc26)
    %cst_6 = arith.constant 1.280000e+02 : f64 loc(#loc)
    %cst_7 = arith.constant 1.280000e+02 : f32 loc(#loc)
    %cst_8 = arith.constant 1.41421354 : f32 loc(#loc)
    %0 = tensor.empty() : tensor<1x256x128xf64> loc(#loc26)
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<1x256x128xf32>) outs(%0 : tensor<1x256x128xf64>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc19)), %out: f64 loc(callsite(#loc4 at #loc19))):
      %154 = arith.extf %in : f32 to f64 loc(#loc26)
      linalg.yield %154 : f64 loc(#loc26)
    } -> tensor<1x256x128xf64> loc(#loc26)
    %2 = tensor.empty() : tensor<1x256x1xf64> loc(#loc26)
    %3 = linalg.fill ins(%cst : f64) outs(%2 : tensor<1x256x1xf64>) -> tensor<1x256x1xf64> loc(#loc26)
    %4 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%1 : tensor<1x256x128xf64>) outs(%3 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc19)), %out: f64 loc(callsite(#loc4 at #loc19))):
      %154 = arith.addf %in, %out : f64 loc(#loc26)
      linalg.yield %154 : f64 loc(#loc26)
    } -> tensor<1x256x1xf64> loc(#loc26)
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%4 : tensor<1x256x1xf64>) outs(%2 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc19)), %out: f64 loc(callsite(#loc4 at #loc19))):
      %154 = arith.divf %in, %cst_6 : f64 loc(#loc26)
      linalg.yield %154 : f64 loc(#loc26)
    } -> tensor<1x256x1xf64> loc(#loc26)
    %6 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%1, %5 : tensor<1x256x128xf64>, tensor<1x256x1xf64>) outs(%0 : tensor<1x256x128xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc19)), %in_60: f64 loc(callsite(#loc4 at #loc19)), %out: f64 loc(callsite(#loc4 at #loc19))):
      %154 = arith.subf %in, %in_60 : f64 loc(#loc26)
      linalg.yield %154 : f64 loc(#loc26)
    } -> tensor<1x256x128xf64> loc(#loc26)
    %7 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%6, %6 : tensor<1x256x128xf64>, tensor<1x256x128xf64>) outs(%0 : tensor<1x256x128xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc19)), %in_60: f64 loc(callsite(#loc4 at #loc19)), %out: f64 loc(callsite(#loc4 at #loc19))):
      %154 = arith.mulf %in, %in_60 : f64 loc(#loc26)
      linalg.yield %154 : f64 loc(#loc26)
    } -> tensor<1x256x128xf64> loc(#loc26)
    %8 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%7 : tensor<1x256x128xf64>) outs(%3 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc19)), %out: f64 loc(callsite(#loc4 at #loc19))):
      %154 = arith.addf %in, %out : f64 loc(#loc26)
      linalg.yield %154 : f64 loc(#loc26)
    } -> tensor<1x256x1xf64> loc(#loc26)
    %9 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%8 : tensor<1x256x1xf64>) outs(%2 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc19)), %out: f64 loc(callsite(#loc4 at #loc19))):
      %154 = arith.divf %in, %cst_6 : f64 loc(#loc26)
      linalg.yield %154 : f64 loc(#loc26)
    } -> tensor<1x256x1xf64> loc(#loc26)
    %10 = tensor.empty() : tensor<1x256x1xf32> loc(#loc26)
    %11 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%9 : tensor<1x256x1xf64>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc19)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = arith.truncf %in : f64 to f32 loc(#loc26)
      linalg.yield %154 : f32 loc(#loc26)
    } -> tensor<1x256x1xf32> loc(#loc26)
    %12 = linalg.fill ins(%cst_0 : f32) outs(%10 : tensor<1x256x1xf32>) -> tensor<1x256x1xf32> loc(#loc26)
    %13 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0 : tensor<1x256x128xf32>) outs(%12 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc19)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = arith.addf %in, %out : f32 loc(#loc26)
      linalg.yield %154 : f32 loc(#loc26)
    } -> tensor<1x256x1xf32> loc(#loc26)
    %14 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%13 : tensor<1x256x1xf32>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc19)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = arith.divf %in, %cst_7 : f32 loc(#loc26)
      linalg.yield %154 : f32 loc(#loc26)
    } -> tensor<1x256x1xf32> loc(#loc26)
    %15 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%11 : tensor<1x256x1xf32>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc19)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = arith.truncf %cst_5 : f64 to f32 loc(#loc26)
      %155 = arith.addf %in, %154 : f32 loc(#loc26)
      linalg.yield %155 : f32 loc(#loc26)
    } -> tensor<1x256x1xf32> loc(#loc26)
    %16 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%15 : tensor<1x256x1xf32>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc19)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = math.rsqrt %in : f32 loc(#loc26)
      linalg.yield %154 : f32 loc(#loc26)
    } -> tensor<1x256x1xf32> loc(#loc26)
    %17 = tensor.empty() : tensor<1x256x128xf32> loc(#loc26)
    %18 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0, %14 : tensor<1x256x128xf32>, tensor<1x256x1xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc19)), %in_60: f32 loc(callsite(#loc4 at #loc19)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = arith.subf %in, %in_60 : f32 loc(#loc26)
      linalg.yield %154 : f32 loc(#loc26)
    } -> tensor<1x256x128xf32> loc(#loc26)
    %19 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%18, %16 : tensor<1x256x128xf32>, tensor<1x256x1xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc19)), %in_60: f32 loc(callsite(#loc4 at #loc19)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = arith.mulf %in, %in_60 : f32 loc(#loc26)
      linalg.yield %154 : f32 loc(#loc26)
    } -> tensor<1x256x128xf32> loc(#loc26)
    %20 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%19, %arg1 : tensor<1x256x128xf32>, tensor<128xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc19)), %in_60: f32 loc(callsite(#loc4 at #loc19)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = arith.mulf %in, %in_60 : f32 loc(#loc26)
      linalg.yield %154 : f32 loc(#loc26)
    } -> tensor<1x256x128xf32> loc(#loc26)
    %21 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%20, %arg2 : tensor<1x256x128xf32>, tensor<128xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc19)), %in_60: f32 loc(callsite(#loc4 at #loc19)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc26)
      linalg.yield %154 : f32 loc(#loc26)
    } -> tensor<1x256x128xf32> loc(#loc26)
    %collapsed = tensor.collapse_shape %21 [[0, 1], [2]] : tensor<1x256x128xf32> into tensor<256x128xf32> loc(#loc36)
    %22 = tensor.empty() : tensor<128x128xf32> loc(#loc36)
    %transposed = linalg.transpose ins(%arg3 : tensor<128x128xf32>) outs(%22 : tensor<128x128xf32>) permutation = [1, 0]  loc(#loc36)
    %23 = tensor.empty() : tensor<256x128xf32> loc(#loc36)
    %24 = linalg.fill ins(%cst_0 : f32) outs(%23 : tensor<256x128xf32>) -> tensor<256x128xf32> loc(#loc36)
    %25 = linalg.matmul ins(%collapsed, %transposed : tensor<256x128xf32>, tensor<128x128xf32>) outs(%24 : tensor<256x128xf32>) -> tensor<256x128xf32> loc(#loc36)
    %26 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%25, %arg4 : tensor<256x128xf32>, tensor<128xf32>) outs(%23 : tensor<256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc6 at #loc27)), %in_60: f32 loc(callsite(#loc6 at #loc27)), %out: f32 loc(callsite(#loc6 at #loc27))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc36)
      linalg.yield %154 : f32 loc(#loc36)
    } -> tensor<256x128xf32> loc(#loc36)
    %expanded = tensor.expand_shape %26 [[0, 1], [2, 3]] output_shape [1, 256, 4, 32] : tensor<256x128xf32> into tensor<1x256x4x32xf32> loc(#loc27)
    %27 = tensor.empty() : tensor<1x4x256x32xf32> loc(#loc27)
    %transposed_9 = linalg.transpose ins(%expanded : tensor<1x256x4x32xf32>) outs(%27 : tensor<1x4x256x32xf32>) permutation = [0, 2, 1, 3]  loc(#loc27)
    %transposed_10 = linalg.transpose ins(%arg5 : tensor<128x128xf32>) outs(%22 : tensor<128x128xf32>) permutation = [1, 0]  loc(#loc37)
    %28 = linalg.matmul ins(%collapsed, %transposed_10 : tensor<256x128xf32>, tensor<128x128xf32>) outs(%24 : tensor<256x128xf32>) -> tensor<256x128xf32> loc(#loc37)
    %29 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%28, %arg6 : tensor<256x128xf32>, tensor<128xf32>) outs(%23 : tensor<256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc6 at #loc28)), %in_60: f32 loc(callsite(#loc6 at #loc28)), %out: f32 loc(callsite(#loc6 at #loc28))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc37)
      linalg.yield %154 : f32 loc(#loc37)
    } -> tensor<256x128xf32> loc(#loc37)
    %expanded_11 = tensor.expand_shape %29 [[0, 1], [2, 3]] output_shape [1, 256, 4, 32] : tensor<256x128xf32> into tensor<1x256x4x32xf32> loc(#loc28)
    %transposed_12 = linalg.transpose ins(%arg7 : tensor<128x128xf32>) outs(%22 : tensor<128x128xf32>) permutation = [1, 0]  loc(#loc38)
    %30 = linalg.matmul ins(%collapsed, %transposed_12 : tensor<256x128xf32>, tensor<128x128xf32>) outs(%24 : tensor<256x128xf32>) -> tensor<256x128xf32> loc(#loc38)
    %31 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%30, %arg8 : tensor<256x128xf32>, tensor<128xf32>) outs(%23 : tensor<256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc6 at #loc29)), %in_60: f32 loc(callsite(#loc6 at #loc29)), %out: f32 loc(callsite(#loc6 at #loc29))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc38)
      linalg.yield %154 : f32 loc(#loc38)
    } -> tensor<256x128xf32> loc(#loc38)
    %expanded_13 = tensor.expand_shape %31 [[0, 1], [2, 3]] output_shape [1, 256, 4, 32] : tensor<256x128xf32> into tensor<1x256x4x32xf32> loc(#loc29)
    %transposed_14 = linalg.transpose ins(%expanded_13 : tensor<1x256x4x32xf32>) outs(%27 : tensor<1x4x256x32xf32>) permutation = [0, 2, 1, 3]  loc(#loc29)
    %32 = tensor.empty() : tensor<1x4x32x256xf32> loc(#loc25)
    %transposed_15 = linalg.transpose ins(%expanded_11 : tensor<1x256x4x32xf32>) outs(%32 : tensor<1x4x32x256xf32>) permutation = [0, 2, 3, 1]  loc(#loc25)
    %collapsed_16 = tensor.collapse_shape %transposed_9 [[0, 1], [2], [3]] : tensor<1x4x256x32xf32> into tensor<4x256x32xf32> loc(#loc25)
    %collapsed_17 = tensor.collapse_shape %transposed_15 [[0, 1], [2], [3]] : tensor<1x4x32x256xf32> into tensor<4x32x256xf32> loc(#loc25)
    %33 = tensor.empty() : tensor<4x256x256xf32> loc(#loc25)
    %34 = linalg.fill ins(%cst_0 : f32) outs(%33 : tensor<4x256x256xf32>) -> tensor<4x256x256xf32> loc(#loc25)
    %35 = linalg.batch_matmul ins(%collapsed_16, %collapsed_17 : tensor<4x256x32xf32>, tensor<4x32x256xf32>) outs(%34 : tensor<4x256x256xf32>) -> tensor<4x256x256xf32> loc(#loc25)
    %expanded_18 = tensor.expand_shape %35 [[0, 1], [2], [3]] output_shape [1, 4, 256, 256] : tensor<4x256x256xf32> into tensor<1x4x256x256xf32> loc(#loc25)
    %36 = tensor.empty() : tensor<1x4x256x256xf32> loc(#loc25)
    %37 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_18 : tensor<1x4x256x256xf32>) outs(%36 : tensor<1x4x256x256xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc1 at #loc18)), %out: f32 loc(callsite(#loc1 at #loc18))):
      %154 = arith.truncf %cst_4 : f64 to f32 loc(#loc25)
      %155 = arith.divf %in, %154 : f32 loc(#loc25)
      linalg.yield %155 : f32 loc(#loc25)
    } -> tensor<1x4x256x256xf32> loc(#loc25)
    %38 = tensor.empty() : tensor<1x4x256xi64> loc(#loc30)
    %39 = linalg.fill ins(%c0_i64 : i64) outs(%38 : tensor<1x4x256xi64>) -> tensor<1x4x256xi64> loc(#loc30)
    %40 = tensor.empty() : tensor<1x4x256xf32> loc(#loc30)
    %41 = linalg.fill ins(%cst_1 : f32) outs(%40 : tensor<1x4x256xf32>) -> tensor<1x4x256xf32> loc(#loc30)
    %42:2 = linalg.generic {indexing_maps = [#map5, #map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%37 : tensor<1x4x256x256xf32>) outs(%41, %39 : tensor<1x4x256xf32>, tensor<1x4x256xi64>) {
    ^bb0(%in: f32 loc(callsite(#loc1 at #loc18)), %out: f32 loc(callsite(#loc10 at #loc18)), %out_60: i64 loc(callsite(#loc10 at #loc18))):
      %154 = linalg.index 3 : index loc(#loc30)
      %155 = arith.index_cast %154 : index to i64 loc(#loc30)
      %156 = arith.maximumf %in, %out : f32 loc(#loc30)
      %157 = arith.cmpf ogt, %in, %out : f32 loc(#loc30)
      %158 = arith.select %157, %155, %out_60 : i64 loc(#loc30)
      linalg.yield %156, %158 : f32, i64 loc(#loc30)
    } -> (tensor<1x4x256xf32>, tensor<1x4x256xi64>) loc(#loc30)
    %expanded_19 = tensor.expand_shape %42#0 [[0], [1], [2, 3]] output_shape [1, 4, 256, 1] : tensor<1x4x256xf32> into tensor<1x4x256x1xf32> loc(#loc30)
    %43 = linalg.generic {indexing_maps = [#map5, #map7, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%37, %expanded_19 : tensor<1x4x256x256xf32>, tensor<1x4x256x1xf32>) outs(%36 : tensor<1x4x256x256xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc1 at #loc18)), %in_60: f32 loc(callsite(#loc10 at #loc18)), %out: f32 loc(callsite(#loc10 at #loc18))):
      %154 = arith.subf %in, %in_60 : f32 loc(#loc30)
      linalg.yield %154 : f32 loc(#loc30)
    } -> tensor<1x4x256x256xf32> loc(#loc30)
    %44 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%43 : tensor<1x4x256x256xf32>) outs(%36 : tensor<1x4x256x256xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc10 at #loc18)), %out: f32 loc(callsite(#loc10 at #loc18))):
      %154 = math.exp %in : f32 loc(#loc30)
      linalg.yield %154 : f32 loc(#loc30)
    } -> tensor<1x4x256x256xf32> loc(#loc30)
    %45 = tensor.empty() : tensor<1x4x256x1xf32> loc(#loc30)
    %46 = linalg.fill ins(%cst_0 : f32) outs(%45 : tensor<1x4x256x1xf32>) -> tensor<1x4x256x1xf32> loc(#loc30)
    %47 = linalg.generic {indexing_maps = [#map5, #map7], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%44 : tensor<1x4x256x256xf32>) outs(%46 : tensor<1x4x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc10 at #loc18)), %out: f32 loc(callsite(#loc10 at #loc18))):
      %154 = arith.addf %in, %out : f32 loc(#loc30)
      linalg.yield %154 : f32 loc(#loc30)
    } -> tensor<1x4x256x1xf32> loc(#loc30)
    %48 = linalg.generic {indexing_maps = [#map5, #map7, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%44, %47 : tensor<1x4x256x256xf32>, tensor<1x4x256x1xf32>) outs(%36 : tensor<1x4x256x256xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc10 at #loc18)), %in_60: f32 loc(callsite(#loc10 at #loc18)), %out: f32 loc(callsite(#loc10 at #loc18))):
      %154 = arith.divf %in, %in_60 : f32 loc(#loc30)
      linalg.yield %154 : f32 loc(#loc30)
    } -> tensor<1x4x256x256xf32> loc(#loc30)
    %collapsed_20 = tensor.collapse_shape %48 [[0, 1], [2], [3]] : tensor<1x4x256x256xf32> into tensor<4x256x256xf32> loc(#loc31)
    %collapsed_21 = tensor.collapse_shape %transposed_14 [[0, 1], [2], [3]] : tensor<1x4x256x32xf32> into tensor<4x256x32xf32> loc(#loc31)
    %49 = tensor.empty() : tensor<4x256x32xf32> loc(#loc31)
    %50 = linalg.fill ins(%cst_0 : f32) outs(%49 : tensor<4x256x32xf32>) -> tensor<4x256x32xf32> loc(#loc31)
    %51 = linalg.batch_matmul ins(%collapsed_20, %collapsed_21 : tensor<4x256x256xf32>, tensor<4x256x32xf32>) outs(%50 : tensor<4x256x32xf32>) -> tensor<4x256x32xf32> loc(#loc31)
    %expanded_22 = tensor.expand_shape %51 [[0, 1], [2], [3]] output_shape [1, 4, 256, 32] : tensor<4x256x32xf32> into tensor<1x4x256x32xf32> loc(#loc31)
    %52 = tensor.empty() : tensor<1x256x4x32xf32> loc(#loc31)
    %transposed_23 = linalg.transpose ins(%expanded_22 : tensor<1x4x256x32xf32>) outs(%52 : tensor<1x256x4x32xf32>) permutation = [0, 2, 1, 3]  loc(#loc31)
    %collapsed_24 = tensor.collapse_shape %transposed_23 [[0, 1], [2, 3]] : tensor<1x256x4x32xf32> into tensor<256x128xf32> loc(#loc39)
    %transposed_25 = linalg.transpose ins(%arg9 : tensor<128x128xf32>) outs(%22 : tensor<128x128xf32>) permutation = [1, 0]  loc(#loc39)
    %53 = linalg.matmul ins(%collapsed_24, %transposed_25 : tensor<256x128xf32>, tensor<128x128xf32>) outs(%24 : tensor<256x128xf32>) -> tensor<256x128xf32> loc(#loc39)
    %54 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%53, %arg10 : tensor<256x128xf32>, tensor<128xf32>) outs(%23 : tensor<256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc6 at #loc32)), %in_60: f32 loc(callsite(#loc6 at #loc32)), %out: f32 loc(callsite(#loc6 at #loc32))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc39)
      linalg.yield %154 : f32 loc(#loc39)
    } -> tensor<256x128xf32> loc(#loc39)
    %expanded_26 = tensor.expand_shape %54 [[0, 1], [2]] output_shape [1, 256, 128] : tensor<256x128xf32> into tensor<1x256x128xf32> loc(#loc39)
    %55 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0, %expanded_26 : tensor<1x256x128xf32>, tensor<1x256x128xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc19)), %in_60: f32 loc(callsite(#loc6 at #loc32)), %out: f32 loc(callsite(#loc2 at #loc3))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc18)
      linalg.yield %154 : f32 loc(#loc18)
    } -> tensor<1x256x128xf32> loc(#loc18)
    %56 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%55 : tensor<1x256x128xf32>) outs(%0 : tensor<1x256x128xf64>) {
    ^bb0(%in: f32 loc(callsite(#loc2 at #loc3)), %out: f64 loc(callsite(#loc4 at #loc20))):
      %154 = arith.extf %in : f32 to f64 loc(#loc33)
      linalg.yield %154 : f64 loc(#loc33)
    } -> tensor<1x256x128xf64> loc(#loc33)
    %57 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%56 : tensor<1x256x128xf64>) outs(%3 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc20)), %out: f64 loc(callsite(#loc4 at #loc20))):
      %154 = arith.addf %in, %out : f64 loc(#loc33)
      linalg.yield %154 : f64 loc(#loc33)
    } -> tensor<1x256x1xf64> loc(#loc33)
    %58 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%57 : tensor<1x256x1xf64>) outs(%2 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc20)), %out: f64 loc(callsite(#loc4 at #loc20))):
      %154 = arith.divf %in, %cst_6 : f64 loc(#loc33)
      linalg.yield %154 : f64 loc(#loc33)
    } -> tensor<1x256x1xf64> loc(#loc33)
    %59 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%56, %58 : tensor<1x256x128xf64>, tensor<1x256x1xf64>) outs(%0 : tensor<1x256x128xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc20)), %in_60: f64 loc(callsite(#loc4 at #loc20)), %out: f64 loc(callsite(#loc4 at #loc20))):
      %154 = arith.subf %in, %in_60 : f64 loc(#loc33)
      linalg.yield %154 : f64 loc(#loc33)
    } -> tensor<1x256x128xf64> loc(#loc33)
    %60 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%59, %59 : tensor<1x256x128xf64>, tensor<1x256x128xf64>) outs(%0 : tensor<1x256x128xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc20)), %in_60: f64 loc(callsite(#loc4 at #loc20)), %out: f64 loc(callsite(#loc4 at #loc20))):
      %154 = arith.mulf %in, %in_60 : f64 loc(#loc33)
      linalg.yield %154 : f64 loc(#loc33)
    } -> tensor<1x256x128xf64> loc(#loc33)
    %61 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%60 : tensor<1x256x128xf64>) outs(%3 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc20)), %out: f64 loc(callsite(#loc4 at #loc20))):
      %154 = arith.addf %in, %out : f64 loc(#loc33)
      linalg.yield %154 : f64 loc(#loc33)
    } -> tensor<1x256x1xf64> loc(#loc33)
    %62 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%61 : tensor<1x256x1xf64>) outs(%2 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc20)), %out: f64 loc(callsite(#loc4 at #loc20))):
      %154 = arith.divf %in, %cst_6 : f64 loc(#loc33)
      linalg.yield %154 : f64 loc(#loc33)
    } -> tensor<1x256x1xf64> loc(#loc33)
    %63 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%62 : tensor<1x256x1xf64>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc20)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = arith.truncf %in : f64 to f32 loc(#loc33)
      linalg.yield %154 : f32 loc(#loc33)
    } -> tensor<1x256x1xf32> loc(#loc33)
    %64 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%55 : tensor<1x256x128xf32>) outs(%12 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc2 at #loc3)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = arith.addf %in, %out : f32 loc(#loc33)
      linalg.yield %154 : f32 loc(#loc33)
    } -> tensor<1x256x1xf32> loc(#loc33)
    %65 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%64 : tensor<1x256x1xf32>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc20)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = arith.divf %in, %cst_7 : f32 loc(#loc33)
      linalg.yield %154 : f32 loc(#loc33)
    } -> tensor<1x256x1xf32> loc(#loc33)
    %66 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%63 : tensor<1x256x1xf32>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc20)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = arith.truncf %cst_5 : f64 to f32 loc(#loc33)
      %155 = arith.addf %in, %154 : f32 loc(#loc33)
      linalg.yield %155 : f32 loc(#loc33)
    } -> tensor<1x256x1xf32> loc(#loc33)
    %67 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%66 : tensor<1x256x1xf32>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc20)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = math.rsqrt %in : f32 loc(#loc33)
      linalg.yield %154 : f32 loc(#loc33)
    } -> tensor<1x256x1xf32> loc(#loc33)
    %68 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%55, %65 : tensor<1x256x128xf32>, tensor<1x256x1xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc2 at #loc3)), %in_60: f32 loc(callsite(#loc4 at #loc20)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = arith.subf %in, %in_60 : f32 loc(#loc33)
      linalg.yield %154 : f32 loc(#loc33)
    } -> tensor<1x256x128xf32> loc(#loc33)
    %69 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%68, %67 : tensor<1x256x128xf32>, tensor<1x256x1xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc20)), %in_60: f32 loc(callsite(#loc4 at #loc20)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = arith.mulf %in, %in_60 : f32 loc(#loc33)
      linalg.yield %154 : f32 loc(#loc33)
    } -> tensor<1x256x128xf32> loc(#loc33)
    %70 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%69, %arg11 : tensor<1x256x128xf32>, tensor<128xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc20)), %in_60: f32 loc(callsite(#loc4 at #loc20)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = arith.mulf %in, %in_60 : f32 loc(#loc33)
      linalg.yield %154 : f32 loc(#loc33)
    } -> tensor<1x256x128xf32> loc(#loc33)
    %71 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%70, %arg12 : tensor<1x256x128xf32>, tensor<128xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc20)), %in_60: f32 loc(callsite(#loc4 at #loc20)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc33)
      linalg.yield %154 : f32 loc(#loc33)
    } -> tensor<1x256x128xf32> loc(#loc33)
    %collapsed_27 = tensor.collapse_shape %71 [[0, 1], [2]] : tensor<1x256x128xf32> into tensor<256x128xf32> loc(#loc34)
    %72 = tensor.empty() : tensor<128x512xf32> loc(#loc34)
    %transposed_28 = linalg.transpose ins(%arg13 : tensor<512x128xf32>) outs(%72 : tensor<128x512xf32>) permutation = [1, 0]  loc(#loc34)
    %73 = tensor.empty() : tensor<256x512xf32> loc(#loc34)
    %74 = linalg.fill ins(%cst_0 : f32) outs(%73 : tensor<256x512xf32>) -> tensor<256x512xf32> loc(#loc34)
    %75 = linalg.matmul ins(%collapsed_27, %transposed_28 : tensor<256x128xf32>, tensor<128x512xf32>) outs(%74 : tensor<256x512xf32>) -> tensor<256x512xf32> loc(#loc34)
    %76 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%75, %arg14 : tensor<256x512xf32>, tensor<512xf32>) outs(%73 : tensor<256x512xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc6 at #loc21)), %in_60: f32 loc(callsite(#loc6 at #loc21)), %out: f32 loc(callsite(#loc6 at #loc21))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc34)
      linalg.yield %154 : f32 loc(#loc34)
    } -> tensor<256x512xf32> loc(#loc34)
    %expanded_29 = tensor.expand_shape %76 [[0, 1], [2]] output_shape [1, 256, 512] : tensor<256x512xf32> into tensor<1x256x512xf32> loc(#loc34)
    %77 = tensor.empty() : tensor<1x256x512xf32> loc(#loc22)
    %78 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_29 : tensor<1x256x512xf32>) outs(%77 : tensor<1x256x512xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc6 at #loc21)), %out: f32 loc(callsite(#loc15 at #loc3))):
      %154 = arith.divf %in, %cst_8 : f32 loc(#loc22)
      %155 = math.erf %154 : f32 loc(#loc22)
      %156 = arith.addf %155, %cst_2 : f32 loc(#loc22)
      %157 = arith.mulf %156, %cst_3 : f32 loc(#loc22)
      %158 = arith.mulf %in, %157 : f32 loc(#loc22)
      linalg.yield %158 : f32 loc(#loc22)
    } -> tensor<1x256x512xf32> loc(#loc22)
    %collapsed_30 = tensor.collapse_shape %78 [[0, 1], [2]] : tensor<1x256x512xf32> into tensor<256x512xf32> loc(#loc35)
    %79 = tensor.empty() : tensor<512x128xf32> loc(#loc35)
    %transposed_31 = linalg.transpose ins(%arg15 : tensor<128x512xf32>) outs(%79 : tensor<512x128xf32>) permutation = [1, 0]  loc(#loc35)
    %80 = linalg.matmul ins(%collapsed_30, %transposed_31 : tensor<256x512xf32>, tensor<512x128xf32>) outs(%24 : tensor<256x128xf32>) -> tensor<256x128xf32> loc(#loc35)
    %81 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%80, %arg16 : tensor<256x128xf32>, tensor<128xf32>) outs(%23 : tensor<256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc6 at #loc23)), %in_60: f32 loc(callsite(#loc6 at #loc23)), %out: f32 loc(callsite(#loc6 at #loc23))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc35)
      linalg.yield %154 : f32 loc(#loc35)
    } -> tensor<256x128xf32> loc(#loc35)
    %expanded_32 = tensor.expand_shape %81 [[0, 1], [2]] output_shape [1, 256, 128] : tensor<256x128xf32> into tensor<1x256x128xf32> loc(#loc35)
    %82 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%55, %expanded_32 : tensor<1x256x128xf32>, tensor<1x256x128xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc2 at #loc3)), %in_60: f32 loc(callsite(#loc6 at #loc23)), %out: f32 loc(callsite(#loc16 at #loc3))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc23)
      linalg.yield %154 : f32 loc(#loc23)
    } -> tensor<1x256x128xf32> loc(#loc23)
    %83 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%82 : tensor<1x256x128xf32>) outs(%0 : tensor<1x256x128xf64>) {
    ^bb0(%in: f32 loc(callsite(#loc16 at #loc3)), %out: f64 loc(callsite(#loc4 at #loc19))):
      %154 = arith.extf %in : f32 to f64 loc(#loc26)
      linalg.yield %154 : f64 loc(#loc26)
    } -> tensor<1x256x128xf64> loc(#loc26)
    %84 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%83 : tensor<1x256x128xf64>) outs(%3 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc19)), %out: f64 loc(callsite(#loc4 at #loc19))):
      %154 = arith.addf %in, %out : f64 loc(#loc26)
      linalg.yield %154 : f64 loc(#loc26)
    } -> tensor<1x256x1xf64> loc(#loc26)
    %85 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%84 : tensor<1x256x1xf64>) outs(%2 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc19)), %out: f64 loc(callsite(#loc4 at #loc19))):
      %154 = arith.divf %in, %cst_6 : f64 loc(#loc26)
      linalg.yield %154 : f64 loc(#loc26)
    } -> tensor<1x256x1xf64> loc(#loc26)
    %86 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%83, %85 : tensor<1x256x128xf64>, tensor<1x256x1xf64>) outs(%0 : tensor<1x256x128xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc19)), %in_60: f64 loc(callsite(#loc4 at #loc19)), %out: f64 loc(callsite(#loc4 at #loc19))):
      %154 = arith.subf %in, %in_60 : f64 loc(#loc26)
      linalg.yield %154 : f64 loc(#loc26)
    } -> tensor<1x256x128xf64> loc(#loc26)
    %87 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%86, %86 : tensor<1x256x128xf64>, tensor<1x256x128xf64>) outs(%0 : tensor<1x256x128xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc19)), %in_60: f64 loc(callsite(#loc4 at #loc19)), %out: f64 loc(callsite(#loc4 at #loc19))):
      %154 = arith.mulf %in, %in_60 : f64 loc(#loc26)
      linalg.yield %154 : f64 loc(#loc26)
    } -> tensor<1x256x128xf64> loc(#loc26)
    %88 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%87 : tensor<1x256x128xf64>) outs(%3 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc19)), %out: f64 loc(callsite(#loc4 at #loc19))):
      %154 = arith.addf %in, %out : f64 loc(#loc26)
      linalg.yield %154 : f64 loc(#loc26)
    } -> tensor<1x256x1xf64> loc(#loc26)
    %89 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%88 : tensor<1x256x1xf64>) outs(%2 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc19)), %out: f64 loc(callsite(#loc4 at #loc19))):
      %154 = arith.divf %in, %cst_6 : f64 loc(#loc26)
      linalg.yield %154 : f64 loc(#loc26)
    } -> tensor<1x256x1xf64> loc(#loc26)
    %90 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%89 : tensor<1x256x1xf64>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc19)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = arith.truncf %in : f64 to f32 loc(#loc26)
      linalg.yield %154 : f32 loc(#loc26)
    } -> tensor<1x256x1xf32> loc(#loc26)
    %91 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%82 : tensor<1x256x128xf32>) outs(%12 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc16 at #loc3)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = arith.addf %in, %out : f32 loc(#loc26)
      linalg.yield %154 : f32 loc(#loc26)
    } -> tensor<1x256x1xf32> loc(#loc26)
    %92 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%91 : tensor<1x256x1xf32>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc19)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = arith.divf %in, %cst_7 : f32 loc(#loc26)
      linalg.yield %154 : f32 loc(#loc26)
    } -> tensor<1x256x1xf32> loc(#loc26)
    %93 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%90 : tensor<1x256x1xf32>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc19)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = arith.truncf %cst_5 : f64 to f32 loc(#loc26)
      %155 = arith.addf %in, %154 : f32 loc(#loc26)
      linalg.yield %155 : f32 loc(#loc26)
    } -> tensor<1x256x1xf32> loc(#loc26)
    %94 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%93 : tensor<1x256x1xf32>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc19)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = math.rsqrt %in : f32 loc(#loc26)
      linalg.yield %154 : f32 loc(#loc26)
    } -> tensor<1x256x1xf32> loc(#loc26)
    %95 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%82, %92 : tensor<1x256x128xf32>, tensor<1x256x1xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc16 at #loc3)), %in_60: f32 loc(callsite(#loc4 at #loc19)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = arith.subf %in, %in_60 : f32 loc(#loc26)
      linalg.yield %154 : f32 loc(#loc26)
    } -> tensor<1x256x128xf32> loc(#loc26)
    %96 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%95, %94 : tensor<1x256x128xf32>, tensor<1x256x1xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc19)), %in_60: f32 loc(callsite(#loc4 at #loc19)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = arith.mulf %in, %in_60 : f32 loc(#loc26)
      linalg.yield %154 : f32 loc(#loc26)
    } -> tensor<1x256x128xf32> loc(#loc26)
    %97 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%96, %arg17 : tensor<1x256x128xf32>, tensor<128xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc19)), %in_60: f32 loc(callsite(#loc4 at #loc19)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = arith.mulf %in, %in_60 : f32 loc(#loc26)
      linalg.yield %154 : f32 loc(#loc26)
    } -> tensor<1x256x128xf32> loc(#loc26)
    %98 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%97, %arg18 : tensor<1x256x128xf32>, tensor<128xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc19)), %in_60: f32 loc(callsite(#loc4 at #loc19)), %out: f32 loc(callsite(#loc4 at #loc19))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc26)
      linalg.yield %154 : f32 loc(#loc26)
    } -> tensor<1x256x128xf32> loc(#loc26)
    %collapsed_33 = tensor.collapse_shape %98 [[0, 1], [2]] : tensor<1x256x128xf32> into tensor<256x128xf32> loc(#loc36)
    %transposed_34 = linalg.transpose ins(%arg19 : tensor<128x128xf32>) outs(%22 : tensor<128x128xf32>) permutation = [1, 0]  loc(#loc36)
    %99 = linalg.matmul ins(%collapsed_33, %transposed_34 : tensor<256x128xf32>, tensor<128x128xf32>) outs(%24 : tensor<256x128xf32>) -> tensor<256x128xf32> loc(#loc36)
    %100 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%99, %arg20 : tensor<256x128xf32>, tensor<128xf32>) outs(%23 : tensor<256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc6 at #loc27)), %in_60: f32 loc(callsite(#loc6 at #loc27)), %out: f32 loc(callsite(#loc6 at #loc27))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc36)
      linalg.yield %154 : f32 loc(#loc36)
    } -> tensor<256x128xf32> loc(#loc36)
    %expanded_35 = tensor.expand_shape %100 [[0, 1], [2, 3]] output_shape [1, 256, 4, 32] : tensor<256x128xf32> into tensor<1x256x4x32xf32> loc(#loc27)
    %transposed_36 = linalg.transpose ins(%expanded_35 : tensor<1x256x4x32xf32>) outs(%27 : tensor<1x4x256x32xf32>) permutation = [0, 2, 1, 3]  loc(#loc27)
    %transposed_37 = linalg.transpose ins(%arg21 : tensor<128x128xf32>) outs(%22 : tensor<128x128xf32>) permutation = [1, 0]  loc(#loc37)
    %101 = linalg.matmul ins(%collapsed_33, %transposed_37 : tensor<256x128xf32>, tensor<128x128xf32>) outs(%24 : tensor<256x128xf32>) -> tensor<256x128xf32> loc(#loc37)
    %102 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%101, %arg22 : tensor<256x128xf32>, tensor<128xf32>) outs(%23 : tensor<256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc6 at #loc28)), %in_60: f32 loc(callsite(#loc6 at #loc28)), %out: f32 loc(callsite(#loc6 at #loc28))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc37)
      linalg.yield %154 : f32 loc(#loc37)
    } -> tensor<256x128xf32> loc(#loc37)
    %expanded_38 = tensor.expand_shape %102 [[0, 1], [2, 3]] output_shape [1, 256, 4, 32] : tensor<256x128xf32> into tensor<1x256x4x32xf32> loc(#loc28)
    %transposed_39 = linalg.transpose ins(%arg23 : tensor<128x128xf32>) outs(%22 : tensor<128x128xf32>) permutation = [1, 0]  loc(#loc38)
    %103 = linalg.matmul ins(%collapsed_33, %transposed_39 : tensor<256x128xf32>, tensor<128x128xf32>) outs(%24 : tensor<256x128xf32>) -> tensor<256x128xf32> loc(#loc38)
    %104 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%103, %arg24 : tensor<256x128xf32>, tensor<128xf32>) outs(%23 : tensor<256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc6 at #loc29)), %in_60: f32 loc(callsite(#loc6 at #loc29)), %out: f32 loc(callsite(#loc6 at #loc29))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc38)
      linalg.yield %154 : f32 loc(#loc38)
    } -> tensor<256x128xf32> loc(#loc38)
    %expanded_40 = tensor.expand_shape %104 [[0, 1], [2, 3]] output_shape [1, 256, 4, 32] : tensor<256x128xf32> into tensor<1x256x4x32xf32> loc(#loc29)
    %transposed_41 = linalg.transpose ins(%expanded_40 : tensor<1x256x4x32xf32>) outs(%27 : tensor<1x4x256x32xf32>) permutation = [0, 2, 1, 3]  loc(#loc29)
    %transposed_42 = linalg.transpose ins(%expanded_38 : tensor<1x256x4x32xf32>) outs(%32 : tensor<1x4x32x256xf32>) permutation = [0, 2, 3, 1]  loc(#loc25)
    %collapsed_43 = tensor.collapse_shape %transposed_36 [[0, 1], [2], [3]] : tensor<1x4x256x32xf32> into tensor<4x256x32xf32> loc(#loc25)
    %collapsed_44 = tensor.collapse_shape %transposed_42 [[0, 1], [2], [3]] : tensor<1x4x32x256xf32> into tensor<4x32x256xf32> loc(#loc25)
    %105 = linalg.batch_matmul ins(%collapsed_43, %collapsed_44 : tensor<4x256x32xf32>, tensor<4x32x256xf32>) outs(%34 : tensor<4x256x256xf32>) -> tensor<4x256x256xf32> loc(#loc25)
    %expanded_45 = tensor.expand_shape %105 [[0, 1], [2], [3]] output_shape [1, 4, 256, 256] : tensor<4x256x256xf32> into tensor<1x4x256x256xf32> loc(#loc25)
    %106 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_45 : tensor<1x4x256x256xf32>) outs(%36 : tensor<1x4x256x256xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc1 at #loc18)), %out: f32 loc(callsite(#loc1 at #loc18))):
      %154 = arith.truncf %cst_4 : f64 to f32 loc(#loc25)
      %155 = arith.divf %in, %154 : f32 loc(#loc25)
      linalg.yield %155 : f32 loc(#loc25)
    } -> tensor<1x4x256x256xf32> loc(#loc25)
    %107:2 = linalg.generic {indexing_maps = [#map5, #map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%106 : tensor<1x4x256x256xf32>) outs(%41, %39 : tensor<1x4x256xf32>, tensor<1x4x256xi64>) {
    ^bb0(%in: f32 loc(callsite(#loc1 at #loc18)), %out: f32 loc(callsite(#loc10 at #loc18)), %out_60: i64 loc(callsite(#loc10 at #loc18))):
      %154 = linalg.index 3 : index loc(#loc30)
      %155 = arith.index_cast %154 : index to i64 loc(#loc30)
      %156 = arith.maximumf %in, %out : f32 loc(#loc30)
      %157 = arith.cmpf ogt, %in, %out : f32 loc(#loc30)
      %158 = arith.select %157, %155, %out_60 : i64 loc(#loc30)
      linalg.yield %156, %158 : f32, i64 loc(#loc30)
    } -> (tensor<1x4x256xf32>, tensor<1x4x256xi64>) loc(#loc30)
    %expanded_46 = tensor.expand_shape %107#0 [[0], [1], [2, 3]] output_shape [1, 4, 256, 1] : tensor<1x4x256xf32> into tensor<1x4x256x1xf32> loc(#loc30)
    %108 = linalg.generic {indexing_maps = [#map5, #map7, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%106, %expanded_46 : tensor<1x4x256x256xf32>, tensor<1x4x256x1xf32>) outs(%36 : tensor<1x4x256x256xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc1 at #loc18)), %in_60: f32 loc(callsite(#loc10 at #loc18)), %out: f32 loc(callsite(#loc10 at #loc18))):
      %154 = arith.subf %in, %in_60 : f32 loc(#loc30)
      linalg.yield %154 : f32 loc(#loc30)
    } -> tensor<1x4x256x256xf32> loc(#loc30)
    %109 = linalg.generic {indexing_maps = [#map5, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%108 : tensor<1x4x256x256xf32>) outs(%36 : tensor<1x4x256x256xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc10 at #loc18)), %out: f32 loc(callsite(#loc10 at #loc18))):
      %154 = math.exp %in : f32 loc(#loc30)
      linalg.yield %154 : f32 loc(#loc30)
    } -> tensor<1x4x256x256xf32> loc(#loc30)
    %110 = linalg.generic {indexing_maps = [#map5, #map7], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%109 : tensor<1x4x256x256xf32>) outs(%46 : tensor<1x4x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc10 at #loc18)), %out: f32 loc(callsite(#loc10 at #loc18))):
      %154 = arith.addf %in, %out : f32 loc(#loc30)
      linalg.yield %154 : f32 loc(#loc30)
    } -> tensor<1x4x256x1xf32> loc(#loc30)
    %111 = linalg.generic {indexing_maps = [#map5, #map7, #map5], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%109, %110 : tensor<1x4x256x256xf32>, tensor<1x4x256x1xf32>) outs(%36 : tensor<1x4x256x256xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc10 at #loc18)), %in_60: f32 loc(callsite(#loc10 at #loc18)), %out: f32 loc(callsite(#loc10 at #loc18))):
      %154 = arith.divf %in, %in_60 : f32 loc(#loc30)
      linalg.yield %154 : f32 loc(#loc30)
    } -> tensor<1x4x256x256xf32> loc(#loc30)
    %collapsed_47 = tensor.collapse_shape %111 [[0, 1], [2], [3]] : tensor<1x4x256x256xf32> into tensor<4x256x256xf32> loc(#loc31)
    %collapsed_48 = tensor.collapse_shape %transposed_41 [[0, 1], [2], [3]] : tensor<1x4x256x32xf32> into tensor<4x256x32xf32> loc(#loc31)
    %112 = linalg.batch_matmul ins(%collapsed_47, %collapsed_48 : tensor<4x256x256xf32>, tensor<4x256x32xf32>) outs(%50 : tensor<4x256x32xf32>) -> tensor<4x256x32xf32> loc(#loc31)
    %expanded_49 = tensor.expand_shape %112 [[0, 1], [2], [3]] output_shape [1, 4, 256, 32] : tensor<4x256x32xf32> into tensor<1x4x256x32xf32> loc(#loc31)
    %transposed_50 = linalg.transpose ins(%expanded_49 : tensor<1x4x256x32xf32>) outs(%52 : tensor<1x256x4x32xf32>) permutation = [0, 2, 1, 3]  loc(#loc31)
    %collapsed_51 = tensor.collapse_shape %transposed_50 [[0, 1], [2, 3]] : tensor<1x256x4x32xf32> into tensor<256x128xf32> loc(#loc39)
    %transposed_52 = linalg.transpose ins(%arg25 : tensor<128x128xf32>) outs(%22 : tensor<128x128xf32>) permutation = [1, 0]  loc(#loc39)
    %113 = linalg.matmul ins(%collapsed_51, %transposed_52 : tensor<256x128xf32>, tensor<128x128xf32>) outs(%24 : tensor<256x128xf32>) -> tensor<256x128xf32> loc(#loc39)
    %114 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%113, %arg26 : tensor<256x128xf32>, tensor<128xf32>) outs(%23 : tensor<256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc6 at #loc32)), %in_60: f32 loc(callsite(#loc6 at #loc32)), %out: f32 loc(callsite(#loc6 at #loc32))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc39)
      linalg.yield %154 : f32 loc(#loc39)
    } -> tensor<256x128xf32> loc(#loc39)
    %expanded_53 = tensor.expand_shape %114 [[0, 1], [2]] output_shape [1, 256, 128] : tensor<256x128xf32> into tensor<1x256x128xf32> loc(#loc39)
    %115 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%82, %expanded_53 : tensor<1x256x128xf32>, tensor<1x256x128xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc16 at #loc3)), %in_60: f32 loc(callsite(#loc6 at #loc32)), %out: f32 loc(callsite(#loc2 at #loc3))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc18)
      linalg.yield %154 : f32 loc(#loc18)
    } -> tensor<1x256x128xf32> loc(#loc18)
    %116 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%115 : tensor<1x256x128xf32>) outs(%0 : tensor<1x256x128xf64>) {
    ^bb0(%in: f32 loc(callsite(#loc2 at #loc3)), %out: f64 loc(callsite(#loc4 at #loc20))):
      %154 = arith.extf %in : f32 to f64 loc(#loc33)
      linalg.yield %154 : f64 loc(#loc33)
    } -> tensor<1x256x128xf64> loc(#loc33)
    %117 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%116 : tensor<1x256x128xf64>) outs(%3 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc20)), %out: f64 loc(callsite(#loc4 at #loc20))):
      %154 = arith.addf %in, %out : f64 loc(#loc33)
      linalg.yield %154 : f64 loc(#loc33)
    } -> tensor<1x256x1xf64> loc(#loc33)
    %118 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%117 : tensor<1x256x1xf64>) outs(%2 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc20)), %out: f64 loc(callsite(#loc4 at #loc20))):
      %154 = arith.divf %in, %cst_6 : f64 loc(#loc33)
      linalg.yield %154 : f64 loc(#loc33)
    } -> tensor<1x256x1xf64> loc(#loc33)
    %119 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%116, %118 : tensor<1x256x128xf64>, tensor<1x256x1xf64>) outs(%0 : tensor<1x256x128xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc20)), %in_60: f64 loc(callsite(#loc4 at #loc20)), %out: f64 loc(callsite(#loc4 at #loc20))):
      %154 = arith.subf %in, %in_60 : f64 loc(#loc33)
      linalg.yield %154 : f64 loc(#loc33)
    } -> tensor<1x256x128xf64> loc(#loc33)
    %120 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%119, %119 : tensor<1x256x128xf64>, tensor<1x256x128xf64>) outs(%0 : tensor<1x256x128xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc20)), %in_60: f64 loc(callsite(#loc4 at #loc20)), %out: f64 loc(callsite(#loc4 at #loc20))):
      %154 = arith.mulf %in, %in_60 : f64 loc(#loc33)
      linalg.yield %154 : f64 loc(#loc33)
    } -> tensor<1x256x128xf64> loc(#loc33)
    %121 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%120 : tensor<1x256x128xf64>) outs(%3 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc20)), %out: f64 loc(callsite(#loc4 at #loc20))):
      %154 = arith.addf %in, %out : f64 loc(#loc33)
      linalg.yield %154 : f64 loc(#loc33)
    } -> tensor<1x256x1xf64> loc(#loc33)
    %122 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%121 : tensor<1x256x1xf64>) outs(%2 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc20)), %out: f64 loc(callsite(#loc4 at #loc20))):
      %154 = arith.divf %in, %cst_6 : f64 loc(#loc33)
      linalg.yield %154 : f64 loc(#loc33)
    } -> tensor<1x256x1xf64> loc(#loc33)
    %123 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%122 : tensor<1x256x1xf64>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc20)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = arith.truncf %in : f64 to f32 loc(#loc33)
      linalg.yield %154 : f32 loc(#loc33)
    } -> tensor<1x256x1xf32> loc(#loc33)
    %124 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%115 : tensor<1x256x128xf32>) outs(%12 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc2 at #loc3)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = arith.addf %in, %out : f32 loc(#loc33)
      linalg.yield %154 : f32 loc(#loc33)
    } -> tensor<1x256x1xf32> loc(#loc33)
    %125 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%124 : tensor<1x256x1xf32>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc20)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = arith.divf %in, %cst_7 : f32 loc(#loc33)
      linalg.yield %154 : f32 loc(#loc33)
    } -> tensor<1x256x1xf32> loc(#loc33)
    %126 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%123 : tensor<1x256x1xf32>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc20)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = arith.truncf %cst_5 : f64 to f32 loc(#loc33)
      %155 = arith.addf %in, %154 : f32 loc(#loc33)
      linalg.yield %155 : f32 loc(#loc33)
    } -> tensor<1x256x1xf32> loc(#loc33)
    %127 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%126 : tensor<1x256x1xf32>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc20)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = math.rsqrt %in : f32 loc(#loc33)
      linalg.yield %154 : f32 loc(#loc33)
    } -> tensor<1x256x1xf32> loc(#loc33)
    %128 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%115, %125 : tensor<1x256x128xf32>, tensor<1x256x1xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc2 at #loc3)), %in_60: f32 loc(callsite(#loc4 at #loc20)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = arith.subf %in, %in_60 : f32 loc(#loc33)
      linalg.yield %154 : f32 loc(#loc33)
    } -> tensor<1x256x128xf32> loc(#loc33)
    %129 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%128, %127 : tensor<1x256x128xf32>, tensor<1x256x1xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc20)), %in_60: f32 loc(callsite(#loc4 at #loc20)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = arith.mulf %in, %in_60 : f32 loc(#loc33)
      linalg.yield %154 : f32 loc(#loc33)
    } -> tensor<1x256x128xf32> loc(#loc33)
    %130 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%129, %arg27 : tensor<1x256x128xf32>, tensor<128xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc20)), %in_60: f32 loc(callsite(#loc4 at #loc20)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = arith.mulf %in, %in_60 : f32 loc(#loc33)
      linalg.yield %154 : f32 loc(#loc33)
    } -> tensor<1x256x128xf32> loc(#loc33)
    %131 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%130, %arg28 : tensor<1x256x128xf32>, tensor<128xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc20)), %in_60: f32 loc(callsite(#loc4 at #loc20)), %out: f32 loc(callsite(#loc4 at #loc20))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc33)
      linalg.yield %154 : f32 loc(#loc33)
    } -> tensor<1x256x128xf32> loc(#loc33)
    %collapsed_54 = tensor.collapse_shape %131 [[0, 1], [2]] : tensor<1x256x128xf32> into tensor<256x128xf32> loc(#loc34)
    %transposed_55 = linalg.transpose ins(%arg29 : tensor<512x128xf32>) outs(%72 : tensor<128x512xf32>) permutation = [1, 0]  loc(#loc34)
    %132 = linalg.matmul ins(%collapsed_54, %transposed_55 : tensor<256x128xf32>, tensor<128x512xf32>) outs(%74 : tensor<256x512xf32>) -> tensor<256x512xf32> loc(#loc34)
    %133 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%132, %arg30 : tensor<256x512xf32>, tensor<512xf32>) outs(%73 : tensor<256x512xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc6 at #loc21)), %in_60: f32 loc(callsite(#loc6 at #loc21)), %out: f32 loc(callsite(#loc6 at #loc21))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc34)
      linalg.yield %154 : f32 loc(#loc34)
    } -> tensor<256x512xf32> loc(#loc34)
    %expanded_56 = tensor.expand_shape %133 [[0, 1], [2]] output_shape [1, 256, 512] : tensor<256x512xf32> into tensor<1x256x512xf32> loc(#loc34)
    %134 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_56 : tensor<1x256x512xf32>) outs(%77 : tensor<1x256x512xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc6 at #loc21)), %out: f32 loc(callsite(#loc15 at #loc3))):
      %154 = arith.divf %in, %cst_8 : f32 loc(#loc22)
      %155 = math.erf %154 : f32 loc(#loc22)
      %156 = arith.addf %155, %cst_2 : f32 loc(#loc22)
      %157 = arith.mulf %156, %cst_3 : f32 loc(#loc22)
      %158 = arith.mulf %in, %157 : f32 loc(#loc22)
      linalg.yield %158 : f32 loc(#loc22)
    } -> tensor<1x256x512xf32> loc(#loc22)
    %collapsed_57 = tensor.collapse_shape %134 [[0, 1], [2]] : tensor<1x256x512xf32> into tensor<256x512xf32> loc(#loc35)
    %transposed_58 = linalg.transpose ins(%arg31 : tensor<128x512xf32>) outs(%79 : tensor<512x128xf32>) permutation = [1, 0]  loc(#loc35)
    %135 = linalg.matmul ins(%collapsed_57, %transposed_58 : tensor<256x512xf32>, tensor<512x128xf32>) outs(%24 : tensor<256x128xf32>) -> tensor<256x128xf32> loc(#loc35)
    %136 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel"]} ins(%135, %arg32 : tensor<256x128xf32>, tensor<128xf32>) outs(%23 : tensor<256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc6 at #loc23)), %in_60: f32 loc(callsite(#loc6 at #loc23)), %out: f32 loc(callsite(#loc6 at #loc23))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc35)
      linalg.yield %154 : f32 loc(#loc35)
    } -> tensor<256x128xf32> loc(#loc35)
    %expanded_59 = tensor.expand_shape %136 [[0, 1], [2]] output_shape [1, 256, 128] : tensor<256x128xf32> into tensor<1x256x128xf32> loc(#loc35)
    %137 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%115, %expanded_59 : tensor<1x256x128xf32>, tensor<1x256x128xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc2 at #loc3)), %in_60: f32 loc(callsite(#loc6 at #loc23)), %out: f32 loc(callsite(#loc16 at #loc3))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc23)
      linalg.yield %154 : f32 loc(#loc23)
    } -> tensor<1x256x128xf32> loc(#loc23)
    %138 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%137 : tensor<1x256x128xf32>) outs(%0 : tensor<1x256x128xf64>) {
    ^bb0(%in: f32 loc(callsite(#loc16 at #loc3)), %out: f64 loc(callsite(#loc4 at #loc17))):
      %154 = arith.extf %in : f32 to f64 loc(#loc24)
      linalg.yield %154 : f64 loc(#loc24)
    } -> tensor<1x256x128xf64> loc(#loc24)
    %139 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%138 : tensor<1x256x128xf64>) outs(%3 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc17)), %out: f64 loc(callsite(#loc4 at #loc17))):
      %154 = arith.addf %in, %out : f64 loc(#loc24)
      linalg.yield %154 : f64 loc(#loc24)
    } -> tensor<1x256x1xf64> loc(#loc24)
    %140 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%139 : tensor<1x256x1xf64>) outs(%2 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc17)), %out: f64 loc(callsite(#loc4 at #loc17))):
      %154 = arith.divf %in, %cst_6 : f64 loc(#loc24)
      linalg.yield %154 : f64 loc(#loc24)
    } -> tensor<1x256x1xf64> loc(#loc24)
    %141 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%138, %140 : tensor<1x256x128xf64>, tensor<1x256x1xf64>) outs(%0 : tensor<1x256x128xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc17)), %in_60: f64 loc(callsite(#loc4 at #loc17)), %out: f64 loc(callsite(#loc4 at #loc17))):
      %154 = arith.subf %in, %in_60 : f64 loc(#loc24)
      linalg.yield %154 : f64 loc(#loc24)
    } -> tensor<1x256x128xf64> loc(#loc24)
    %142 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%141, %141 : tensor<1x256x128xf64>, tensor<1x256x128xf64>) outs(%0 : tensor<1x256x128xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc17)), %in_60: f64 loc(callsite(#loc4 at #loc17)), %out: f64 loc(callsite(#loc4 at #loc17))):
      %154 = arith.mulf %in, %in_60 : f64 loc(#loc24)
      linalg.yield %154 : f64 loc(#loc24)
    } -> tensor<1x256x128xf64> loc(#loc24)
    %143 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%142 : tensor<1x256x128xf64>) outs(%3 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc17)), %out: f64 loc(callsite(#loc4 at #loc17))):
      %154 = arith.addf %in, %out : f64 loc(#loc24)
      linalg.yield %154 : f64 loc(#loc24)
    } -> tensor<1x256x1xf64> loc(#loc24)
    %144 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%143 : tensor<1x256x1xf64>) outs(%2 : tensor<1x256x1xf64>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc17)), %out: f64 loc(callsite(#loc4 at #loc17))):
      %154 = arith.divf %in, %cst_6 : f64 loc(#loc24)
      linalg.yield %154 : f64 loc(#loc24)
    } -> tensor<1x256x1xf64> loc(#loc24)
    %145 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%144 : tensor<1x256x1xf64>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f64 loc(callsite(#loc4 at #loc17)), %out: f32 loc(callsite(#loc4 at #loc17))):
      %154 = arith.truncf %in : f64 to f32 loc(#loc24)
      linalg.yield %154 : f32 loc(#loc24)
    } -> tensor<1x256x1xf32> loc(#loc24)
    %146 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%137 : tensor<1x256x128xf32>) outs(%12 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc16 at #loc3)), %out: f32 loc(callsite(#loc4 at #loc17))):
      %154 = arith.addf %in, %out : f32 loc(#loc24)
      linalg.yield %154 : f32 loc(#loc24)
    } -> tensor<1x256x1xf32> loc(#loc24)
    %147 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%146 : tensor<1x256x1xf32>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc17)), %out: f32 loc(callsite(#loc4 at #loc17))):
      %154 = arith.divf %in, %cst_7 : f32 loc(#loc24)
      linalg.yield %154 : f32 loc(#loc24)
    } -> tensor<1x256x1xf32> loc(#loc24)
    %148 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%145 : tensor<1x256x1xf32>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc17)), %out: f32 loc(callsite(#loc4 at #loc17))):
      %154 = arith.truncf %cst_5 : f64 to f32 loc(#loc24)
      %155 = arith.addf %in, %154 : f32 loc(#loc24)
      linalg.yield %155 : f32 loc(#loc24)
    } -> tensor<1x256x1xf32> loc(#loc24)
    %149 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%148 : tensor<1x256x1xf32>) outs(%10 : tensor<1x256x1xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc17)), %out: f32 loc(callsite(#loc4 at #loc17))):
      %154 = math.rsqrt %in : f32 loc(#loc24)
      linalg.yield %154 : f32 loc(#loc24)
    } -> tensor<1x256x1xf32> loc(#loc24)
    %150 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%137, %147 : tensor<1x256x128xf32>, tensor<1x256x1xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc16 at #loc3)), %in_60: f32 loc(callsite(#loc4 at #loc17)), %out: f32 loc(callsite(#loc4 at #loc17))):
      %154 = arith.subf %in, %in_60 : f32 loc(#loc24)
      linalg.yield %154 : f32 loc(#loc24)
    } -> tensor<1x256x128xf32> loc(#loc24)
    %151 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%150, %149 : tensor<1x256x128xf32>, tensor<1x256x1xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc17)), %in_60: f32 loc(callsite(#loc4 at #loc17)), %out: f32 loc(callsite(#loc4 at #loc17))):
      %154 = arith.mulf %in, %in_60 : f32 loc(#loc24)
      linalg.yield %154 : f32 loc(#loc24)
    } -> tensor<1x256x128xf32> loc(#loc24)
    %152 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%151, %arg33 : tensor<1x256x128xf32>, tensor<128xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc17)), %in_60: f32 loc(callsite(#loc4 at #loc17)), %out: f32 loc(callsite(#loc4 at #loc17))):
      %154 = arith.mulf %in, %in_60 : f32 loc(#loc24)
      linalg.yield %154 : f32 loc(#loc24)
    } -> tensor<1x256x128xf32> loc(#loc24)
    %153 = linalg.generic {indexing_maps = [#map, #map2, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%152, %arg34 : tensor<1x256x128xf32>, tensor<128xf32>) outs(%17 : tensor<1x256x128xf32>) {
    ^bb0(%in: f32 loc(callsite(#loc4 at #loc17)), %in_60: f32 loc(callsite(#loc4 at #loc17)), %out: f32 loc(callsite(#loc4 at #loc17))):
      %154 = arith.addf %in, %in_60 : f32 loc(#loc24)
      linalg.yield %154 : f32 loc(#loc24)
    } -> tensor<1x256x128xf32> loc(#loc24)
    return %153 : tensor<1x256x128xf32> loc(#loc)
  } loc(#loc)
} loc(#loc)
#loc11 = loc("examples/encoder.py":26:0)
#loc31 = loc(callsite(#loc11 at #loc18))
