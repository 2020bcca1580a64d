stream.executable private @grid {
  stream.executable.export public @count workgroups() -> (index, index, index) {
    %x = arith.constant 5 : index
    %y = arith.constant 6 : index
    %z = arith.constant 7 : index
    stream.return %x, %y, %z : index, index, index
  }
  builtin.module {
    func.func @count(%binding: !stream.binding) {
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : i8
      %grid = stream.binding.subspan %binding[%zero] : !stream.binding -> memref<7x6x5xi8>
      %x = stream.dispatch.workgroup.id[0] : index
      %y = stream.dispatch.workgroup.id[1] : index
      %z = stream.dispatch.workgroup.id[2] : index
      %old = memref.load %grid[%z, %y, %x] : memref<7x6x5xi8>
      %new = arith.addi %old, %one : i8
      memref.store %new, %grid[%z, %y, %x] : memref<7x6x5xi8>
      return
    }
  }
}

func.func @main(%grid: tensor<7x6x5xi8>) -> tensor<7x6x5xi8> {
  %counted = flow.dispatch @grid::@count(%grid) : (tensor<7x6x5xi8>) -> %grid
  return %counted : tensor<7x6x5xi8>
}
