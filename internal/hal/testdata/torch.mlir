// A module from ONNX, which declares no signature.
func.func @embed(%x: !torch.vtensor<[?,3],f32>, %mask: !torch.vtensor<[2],i1>) -> (!torch.vtensor<[3,?],f32>, !torch.vtensor<[2],i1>)
    attributes {torch.onnx_meta.opset_version = 17 : si64} {
  %turned = torch.operator "onnx.Transpose"(%x) {torch.onnx.perm = [1 : si64, 0 : si64]} : (!torch.vtensor<[?,3],f32>) -> !torch.vtensor<[3,?],f32>
  %inverse = torch.operator "onnx.Not"(%mask) : (!torch.vtensor<[2],i1>) -> !torch.vtensor<[2],i1>
  return %turned, %inverse : !torch.vtensor<[3,?],f32>, !torch.vtensor<[2],i1>
}
