// Removes spikes from 16 sensor readings with a kernel written in C, then doubles them with one that IREE generates.
stream.executable private @custom {
  stream.executable.export public @filter workgroups() -> (index, index, index) {
    %one = arith.constant 1 : index
    stream.return %one, %one, %one : index, index, index
  }
  builtin.module {
    // A function without a body is an import. Its arguments arrive in one struct, with a bare pointer for each memref.
    func.func private @despike(memref<16xi16>, memref<16xi16>, index) attributes {llvm.bareptr = true}

    func.func @filter(%input: !stream.binding, %output: !stream.binding) {
      %zero = arith.constant 0 : index
      %count = arith.constant 16 : index
      %from = stream.binding.subspan %input[%zero] : !stream.binding -> memref<16xi16>
      %to = stream.binding.subspan %output[%zero] : !stream.binding -> memref<16xi16>
      func.call @despike(%from, %to, %count) : (memref<16xi16>, memref<16xi16>, index) -> ()
      return
    }
  }
}

func.func @main(%readings: tensor<16xi16>) -> tensor<16xi16> {
  %smooth = flow.dispatch @custom::@filter(%readings) : (tensor<16xi16>) -> tensor<16xi16>
  %doubled = arith.addi %smooth, %smooth : tensor<16xi16>
  return %doubled : tensor<16xi16>
}
