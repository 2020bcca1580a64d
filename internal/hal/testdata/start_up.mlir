// Both constants are built when the module starts: the first by a fill, the second by a kernel.
"util.global"() <{sym_name = "sevens", sym_visibility = "private", type = tensor<4xi16>, inlining_policy = #util.inline.never,
                  initial_value = dense<7> : tensor<4xi16>}> : () -> ()
util.global private @squares : tensor<4xi16>

util.initializer {
  %sevens = util.global.load @sevens : tensor<4xi16>
  %hidden = util.optimization_barrier %sevens : tensor<4xi16>
  %squares = arith.muli %hidden, %hidden : tensor<4xi16>
  util.global.store %squares, @squares : tensor<4xi16>
  util.return
}

func.func @main(%x: tensor<4xi16>) -> tensor<4xi16> {
  %k = util.global.load @squares : tensor<4xi16>
  %y = arith.addi %x, %k : tensor<4xi16>
  return %y : tensor<4xi16>
}
