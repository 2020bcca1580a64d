// One of our kernels, written against the executable library ABI, and the function that dispatches it.
hal.executable.source private @$name {
  hal.executable.export public @$name ordinal(0) layout(#hal.pipeline.layout<constants = $constants, bindings = [
    $bindings, #hal.pipeline.binding<storage_buffer>
  ]>) count(%device: !hal.device, %work: index) -> (index, index, index) {
    %one = arith.constant 1 : index
    hal.return %work, %one, %one : index, index, index
  }
  builtin.module {
    llvm.func @$name(%environment: !llvm.ptr, %state: !llvm.ptr, %workgroup: !llvm.ptr) -> i32 {
      $body
      %success = llvm.mlir.constant(0 : i32) : i32
      llvm.return %success : i32
    }
  }
}

func.func private @call_$name($parameters) -> $torch_result
    attributes {torch.onnx_meta.opset_version = 17 : si64} {
  $measure
  %computed = flow.dispatch @$name::@$name[$work]($arguments) : ($argument_types) -> $sized_result
  %result = torch_c.from_builtin_tensor %computed : $result -> $torch_result
  return %result : $torch_result
}
