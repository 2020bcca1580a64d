// Each import writes one number.
stream.executable private @custom {
  stream.executable.export public @ask workgroups() -> (index, index, index) {
    %one = arith.constant 1 : index
    stream.return %one, %one, %one : index, index, index
  }
  builtin.module {
    func.func private @first(memref<3xi32>) attributes {llvm.bareptr = true}
    func.func private @second(memref<3xi32>) attributes {llvm.bareptr = true}
    func.func private @third(memref<3xi32>) attributes {llvm.bareptr = true, hal.import.name = "?third"}

    func.func @ask(%wish: !stream.binding, %output: !stream.binding) {
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %none = arith.constant 0 : i32
      %wishes = stream.binding.subspan %wish[%c0] : !stream.binding -> memref<1xi32>
      %answers = stream.binding.subspan %output[%c0] : !stream.binding -> memref<3xi32>
      memref.store %none, %answers[%c2] : memref<3xi32>
      func.call @first(%answers) : (memref<3xi32>) -> ()
      func.call @second(%answers) : (memref<3xi32>) -> ()
      %wanted = memref.load %wishes[%c0] : memref<1xi32>
      %all = arith.cmpi ne, %wanted, %none : i32
      scf.if %all {
        func.call @third(%answers) : (memref<3xi32>) -> ()
      }
      return
    }
  }
}

func.func @ask(%all: tensor<1xi32>) -> tensor<3xi32> {
  %answers = flow.dispatch @custom::@ask(%all) : (tensor<1xi32>) -> tensor<3xi32>
  return %answers : tensor<3xi32>
}
