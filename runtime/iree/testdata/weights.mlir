// Constants that stay out of the code, as large ones would.
"util.global"() <{sym_name = "weights", sym_visibility = "private", type = tensor<4xf32>, inlining_policy = #util.inline.never,
                  initial_value = dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>}> : () -> ()
"util.global"() <{sym_name = "bias", sym_visibility = "private", type = tensor<4xf32>, inlining_policy = #util.inline.never,
                  initial_value = dense<[0.5, 0.25, 0.5, 0.25]> : tensor<4xf32>}> : () -> ()

func.func @affine(%x: tensor<4xf32>) -> tensor<4xf32> {
  %weights = util.global.load @weights : tensor<4xf32>
  %bias = util.global.load @bias : tensor<4xf32>
  %scaled = arith.mulf %x, %weights : tensor<4xf32>
  %y = arith.addf %scaled, %bias : tensor<4xf32>
  return %y : tensor<4xf32>
}
