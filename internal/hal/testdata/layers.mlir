// Functions as a model's layers become, for a core.
func.func @scale(%x: tensor<300xi8>) -> tensor<300xi8> {
  %y = arith.muli %x, %x : tensor<300xi8>
  return %y : tensor<300xi8>
}

func.func @reshape(%x: tensor<4xi16>) -> tensor<2x2xi16> {
  %y = tensor.expand_shape %x [[0, 1]] output_shape [2, 2] : tensor<4xi16> into tensor<2x2xi16>
  return %y : tensor<2x2xi16>
}

func.func @constant() -> tensor<3xi8> {
  %y = arith.constant dense<[11, 22, 33]> : tensor<3xi8>
  return %y : tensor<3xi8>
}

func.func @splat() -> tensor<6xi16> {
  %y = arith.constant dense<258> : tensor<6xi16>
  return %y : tensor<6xi16>
}

func.func @dynamic(%x: tensor<?x2xui8> {iree.abi.name = "rows, or (none)"}) -> tensor<?x2xui8> {
  return %x : tensor<?x2xui8>
}

func.func @reads_back(%x: tensor<i32>, %from: tensor<8xi32>) -> tensor<?xi32> {
  %n = tensor.extract %x[] : tensor<i32>
  %size = arith.index_cast %n : i32 to index
  %y = tensor.extract_slice %from[0] [%size] [1] : tensor<8xi32> to tensor<?xi32>
  return %y : tensor<?xi32>
}

func.func @number(%n: i8) -> i8 {
  return %n : i8
}
