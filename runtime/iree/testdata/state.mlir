util.global private mutable @total = dense<0> : tensor<2xi32>
util.global private mutable @calls = 0 : i32

func.func @accumulate(%x: tensor<2xi32>) -> (tensor<2xi32>, i32) {
  %one = arith.constant 1 : i32
  %before = util.global.load @total : tensor<2xi32>
  %after = arith.addi %before, %x : tensor<2xi32>
  util.global.store %after, @total : tensor<2xi32>
  %calls = util.global.load @calls : i32
  %more = arith.addi %calls, %one : i32
  util.global.store %more, @calls : i32
  return %after, %more : tensor<2xi32>, i32
}

// Keeps the argument itself.
func.func @set(%x: tensor<2xi32>) {
  util.global.store %x, @total : tensor<2xi32>
  return
}

func.func @get() -> tensor<2xi32> {
  %total = util.global.load @total : tensor<2xi32>
  return %total : tensor<2xi32>
}
