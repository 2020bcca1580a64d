// Small enough to compile once for each loader, compiler and architecture.
func.func @multiply(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %product = arith.mulf %a, %b : tensor<4xf32>
  return %product : tensor<4xf32>
}

// Nothing checks the ids, as in an embedding layer.
func.func @lookup(%table: tensor<8xf32> {iree.abi.name = "table"}, %ids: tensor<?xi64> {iree.abi.name = "ids"}) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %ids, %c0 : tensor<?xi64>
  %empty = tensor.empty(%n) : tensor<?xf32>
  %rows = linalg.map ins(%ids : tensor<?xi64>) outs(%empty : tensor<?xf32>) (%id: i64, %unused: f32) {
    %i = arith.index_cast %id : i64 to index
    %value = tensor.extract %table[%i] : tensor<8xf32>
    linalg.yield %value : f32
  }
  return %rows : tensor<?xf32>
}
