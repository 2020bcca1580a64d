// One function for each way of using the runtime. None keeps state.

// Dynamic shapes, a temporary, constants and many workgroups.
func.func @dense(%x: tensor<?x64xf32>, %w: tensor<64x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x64xf32>
  %columns = tensor.dim %w, %c1 : tensor<64x?xf32>
  %squares = arith.mulf %x, %x : tensor<?x64xf32>
  %empty = tensor.empty(%rows, %columns) : tensor<?x?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
  %y = linalg.matmul ins(%squares, %w : tensor<?x64xf32>, tensor<64x?xf32>) outs(%zeros : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// The compiler writes into %a itself.
func.func @insert(%a: tensor<8xf32>, %b: tensor<2xf32>) -> tensor<8xf32> {
  %changed = tensor.insert_slice %b into %a[2] [2] [1] : tensor<2xf32> into tensor<8xf32>
  return %changed : tensor<8xf32>
}

// Results that are an argument, a constant, each other, and fills of each width.
func.func @aliases(%a: tensor<4xi32>) -> (tensor<2x2xi32>, tensor<3xi8>, tensor<4xi32>, tensor<4xi32>, tensor<5xi8>, tensor<37xi16>, tensor<21xf32>, tensor<3xi64>) {
  %square = tensor.expand_shape %a [[0, 1]] output_shape [2, 2] : tensor<4xi32> into tensor<2x2xi32>
  %constant = arith.constant dense<[1, 2, 3]> : tensor<3xi8>
  %twice = arith.addi %a, %a : tensor<4xi32>
  %bytes = arith.constant dense<-7> : tensor<5xi8>
  %shorts = arith.constant dense<258> : tensor<37xi16>
  %floats = arith.constant dense<1.25> : tensor<21xf32>
  %longs = arith.constant dense<5000000000> : tensor<3xi64>
  return %square, %constant, %twice, %twice, %bytes, %shorts, %floats, %longs
      : tensor<2x2xi32>, tensor<3xi8>, tensor<4xi32>, tensor<4xi32>, tensor<5xi8>, tensor<37xi16>, tensor<21xf32>, tensor<3xi64>
}

// A loop on the host, which reads its condition back on every trip.
func.func @grow(%x: tensor<2xi32>, %limit: tensor<i32>) -> tensor<2xi32> {
  %c0 = arith.constant 0 : index
  %end = tensor.extract %limit[] : tensor<i32>
  %result = scf.while (%now = %x) : (tensor<2xi32>) -> tensor<2xi32> {
    %first = tensor.extract %now[%c0] : tensor<2xi32>
    %more = arith.cmpi slt, %first, %end : i32
    scf.condition(%more) %now : tensor<2xi32>
  } do {
  ^bb0(%now: tensor<2xi32>):
    %next = arith.addi %now, %x : tensor<2xi32>
    scf.yield %next : tensor<2xi32>
  }
  return %result : tensor<2xi32>
}

// The size of the result depends on data.
func.func @prefix(%x: tensor<8xf32>, %count: tensor<i32>) -> tensor<?xf32> {
  %n = tensor.extract %count[] : tensor<i32>
  %c8 = arith.constant 8 : i32
  %fits = arith.cmpi ule, %n, %c8 : i32
  cf.assert %fits, "count is at most 8"
  %size = arith.index_cast %n : i32 to index
  %part = tensor.extract_slice %x[0] [%size] [1] : tensor<8xf32> to tensor<?xf32>
  return %part : tensor<?xf32>
}

// Bare numbers, a branch, and one value stored from the host.
func.func @numbers(%x: tensor<4xf32>, %scale: f32, %where: i32) -> (tensor<4xf32>, f32, i64) {
  %c0 = arith.constant 0 : i32
  %index = arith.index_cast %where : i32 to index
  %inside = arith.cmpi sge, %where, %c0 : i32
  %y = scf.if %inside -> tensor<4xf32> {
    %stored = tensor.insert %scale into %x[%index] : tensor<4xf32>
    scf.yield %stored : tensor<4xf32>
  } else {
    scf.yield %x : tensor<4xf32>
  }
  %square = arith.mulf %scale, %scale : f32
  %wide = arith.extsi %where : i32 to i64
  return %y, %square, %wide : tensor<4xf32>, f32, i64
}

// The caller provides the storage of the result, which is large enough for the runtime to write in place.
func.func @stored(%x: tensor<4096xf32>, %storage: !hal.buffer {iree.abi.output = 0 : index}) -> tensor<4096xf32> {
  %y = arith.negf %x : tensor<4096xf32>
  return %y : tensor<4096xf32>
}

// Two dynamic sizes that the compiler takes to be equal.
func.func @add(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %sum = arith.addf %a, %b : tensor<?xf32>
  return %sum : tensor<?xf32>
}

// A loop that the recorder unrolls, into many temporaries.
func.func @repeat(%x: tensor<16xi32>) -> tensor<16xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %trips = arith.constant 200 : index
  %sum = scf.for %i = %c0 to %trips step %c1 iter_args(%so_far = %x) -> tensor<16xi32> {
    %next = arith.addi %so_far, %x : tensor<16xi32>
    scf.yield %next : tensor<16xi32>
  }
  return %sum : tensor<16xi32>
}

// A flat list of 32 heavy dispatches.
func.func @slow(%x: tensor<384x384xf32>) -> tensor<384x384xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %trips = arith.constant 32 : index
  %zeros = arith.constant dense<0.0> : tensor<384x384xf32>
  %power = scf.for %i = %c0 to %trips step %c1 iter_args(%so_far = %x) -> tensor<384x384xf32> {
    %next = linalg.matmul ins(%so_far, %x : tensor<384x384xf32>, tensor<384x384xf32>) outs(%zeros : tensor<384x384xf32>) -> tensor<384x384xf32>
    scf.yield %next : tensor<384x384xf32>
  }
  return %power : tensor<384x384xf32>
}

// A switch among the inputs, in front of a result that is large enough to be written in place.
func.func @choose(%x: tensor<4096xf32>, %which: tensor<i32>) -> tensor<4096xf32> {
  %zero = arith.constant 0 : i32
  %n = tensor.extract %which[] : tensor<i32>
  %first = arith.cmpi eq, %n, %zero : i32
  %y = scf.if %first -> tensor<4096xf32> {
    %twice = arith.addf %x, %x : tensor<4096xf32>
    scf.yield %twice : tensor<4096xf32>
  } else {
    %square = arith.mulf %x, %x : tensor<4096xf32>
    scf.yield %square : tensor<4096xf32>
  }
  return %y : tensor<4096xf32>
}

// The size of the result comes out of the work, as a count of detections does.
func.func @late(%x: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %sums = arith.addi %x, %x : tensor<?xi32>
  %length = tensor.dim %x, %c0 : tensor<?xi32>
  %hidden = util.optimization_barrier %sums : tensor<?xi32>
  %kept = flow.tensor.tie_shape %hidden : tensor<?xi32>{%length}
  %n = tensor.extract %kept[%c0] : tensor<?xi32>
  %size = arith.index_cast %n : i32 to index
  %part = tensor.extract_slice %kept[0] [%size] [1] : tensor<?xi32> to tensor<?xi32>
  return %part : tensor<?xi32>
}
