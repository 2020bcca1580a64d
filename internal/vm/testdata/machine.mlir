// Everything in the instruction set but arithmetic. Each function takes one number, which the compiler cannot fold.
vm.module @machine {
  vm.import private optional @absent.function(%a : i32) -> i32

  vm.global.i32 private mutable @word = 3 : i32
  vm.global.i64 private mutable @long = 5000000000 : i64
  vm.global.f32 private mutable @single = 1.5 : f32
  vm.global.f64 private mutable @double = 2.25 : f64
  vm.global.ref private mutable @held : !vm.buffer
  vm.rodata private @letters dense<[1, 2, 3, 4, 250, 251, 252, 253, 9, 10, 11, 12, 13, 14, 15, 16, 17]> : tensor<17xui8>
  vm.rodata private @other dense<[7, 7]> : tensor<2xi8>

  vm.export @globals
  vm.func @globals(%n : i32) -> (i32, i64, f32, f64, i64) {
    %wide = vm.ext.i32.i64.s %n : i32 -> i64
    %real = vm.cast.si32.f32 %n : i32 -> f32
    %precise = vm.ext.f32.f64 %real : f32 -> f64
    %letters = vm.const.ref.rodata @letters : !vm.buffer
    vm.cond_br %n, ^store, ^load
  ^store:
    vm.global.store.i32 %n, @word : i32
    vm.global.store.i64 %wide, @long : i64
    vm.global.store.f32 %real, @single : f32
    vm.global.store.f64 %precise, @double : f64
    vm.br ^load
  ^load:
    vm.global.store.ref %letters, @held : !vm.buffer
    %a = vm.global.load.i32 @word : i32
    %b = vm.global.load.i64 @long : i64
    %c = vm.global.load.f32 @single : f32
    %d = vm.global.load.f64 @double : f64
    %held = vm.global.load.ref @held : !vm.buffer
    %e = vm.buffer.length %held : !vm.buffer -> i64
    vm.return %a, %b, %c, %d, %e : i32, i64, f32, f64, i64
  }

  vm.export @indirect
  vm.func @indirect(%n : i32) -> (i32, i64, f32, f64) {
    %wide = vm.ext.i32.i64.s %n : i32 -> i64
    %real = vm.cast.si32.f32 %n : i32 -> f32
    %precise = vm.ext.f32.f64 %real : f32 -> f64
    %word = vm.global.address @word : !util.ptr<i32>
    %long = vm.global.address @long : !util.ptr<i64>
    %single = vm.global.address @single : !util.ptr<f32>
    %double = vm.global.address @double : !util.ptr<f64>
    vm.global.store.indirect.i32 %n, %word : i32 -> !util.ptr<i32>
    vm.global.store.indirect.i64 %wide, %long : i64 -> !util.ptr<i64>
    vm.global.store.indirect.f32 %real, %single : f32 -> !util.ptr<f32>
    vm.global.store.indirect.f64 %precise, %double : f64 -> !util.ptr<f64>
    %a = vm.global.load.indirect.i32 %word : !util.ptr<i32> -> i32
    %b = vm.global.load.indirect.i64 %long : !util.ptr<i64> -> i64
    %c = vm.global.load.indirect.f32 %single : !util.ptr<f32> -> f32
    %d = vm.global.load.indirect.f64 %double : !util.ptr<f64> -> f64
    vm.return %a, %b, %c, %d : i32, i64, f32, f64
  }

  vm.export @loads
  vm.func @loads(%n : i32) -> (i32, i32, i32, i32, i32, i64, i64) {
    %at = vm.ext.i32.i64.s %n : i32 -> i64
    %one = vm.const.i64 1
    %many = vm.const.i64 13
    %letters = vm.const.ref.rodata @letters : !vm.buffer
    %late = vm.add.i64 %at, %at : i64
    %a = vm.buffer.load.i8.u %letters[%late] : !vm.buffer -> i32
    %b = vm.buffer.load.i8.s %letters[%late] : !vm.buffer -> i32
    %c = vm.buffer.load.i16.u %letters[%at] : !vm.buffer -> i32
    %d = vm.buffer.load.i16.s %letters[%at] : !vm.buffer -> i32
    %e = vm.buffer.load.i32 %letters[%at] : !vm.buffer -> i32
    %f = vm.buffer.load.i64 %letters[%one] : !vm.buffer -> i64
    %g = vm.buffer.hash %letters, %at, %many : !vm.buffer -> i64
    vm.return %a, %b, %c, %d, %e, %f, %g : i32, i32, i32, i32, i32, i64, i64
  }

  vm.export @stores
  vm.func @stores(%n : i32) -> (i64, i64, i32, i32, f32, f64) {
    %at = vm.ext.i32.i64.s %n : i32 -> i64
    %c0 = vm.const.i64.zero
    %c2 = vm.const.i64 2
    %c5 = vm.const.i64 5
    %c9 = vm.const.i64 9
    %c12 = vm.const.i64 12
    %size = vm.const.i64 128
    %align = vm.const.i32 16
    %word = vm.const.i32 305419896
    %long = vm.const.i64 -81985529216486896
    %single = vm.const.f32 -2.5
    %double = vm.const.f64 1.0e100
    %letters = vm.const.ref.rodata @letters : !vm.buffer
    %b = vm.buffer.alloc %size, %align : !vm.buffer
    vm.buffer.fill.f64 %b, %c12, %c2, %double : f64 -> !vm.buffer
    vm.buffer.fill.i64 %b, %c9, %c2, %long : i64 -> !vm.buffer
    vm.buffer.fill.f32 %b, %c12, %c2, %single : f32 -> !vm.buffer
    vm.buffer.fill.i32 %b, %c9, %c2, %word : i32 -> !vm.buffer
    vm.buffer.fill.i16 %b, %c12, %c2, %word : i32 -> !vm.buffer
    vm.buffer.fill.i8 %b, %at, %c5, %word : i32 -> !vm.buffer
    %filled = vm.buffer.hash %b, %c0, %size : !vm.buffer -> i64
    %twin = vm.buffer.clone %b, %c0, %size, %align : !vm.buffer -> !vm.buffer
    %same = vm.buffer.compare %b, %c0, %twin, %c0, %size : !vm.buffer, !vm.buffer
    vm.buffer.store.f64 %double, %b[%c9] : f64 -> !vm.buffer
    vm.buffer.store.i64 %long, %b[%c5] : i64 -> !vm.buffer
    vm.buffer.store.f32 %single, %b[%c5] : f32 -> !vm.buffer
    vm.buffer.store.i32 %word, %b[%c2] : i32 -> !vm.buffer
    vm.buffer.store.i16 %word, %b[%c9] : i32 -> !vm.buffer
    vm.buffer.store.i8 %n, %b[%c12] : i32 -> !vm.buffer
    vm.buffer.copy %letters, %c2, %b, %at, %c2 : !vm.buffer -> !vm.buffer
    %stored = vm.buffer.hash %b, %c0, %size : !vm.buffer -> i64
    %differs = vm.buffer.compare %b, %c0, %twin, %c0, %size : !vm.buffer, !vm.buffer
    %x = vm.buffer.load.f32 %b[%c5] : !vm.buffer -> f32
    %y = vm.buffer.load.f64 %b[%c9] : !vm.buffer -> f64
    vm.return %filled, %stored, %same, %differs, %x, %y : i64, i64, i32, i32, f32, f64
  }

  vm.export @lists
  vm.func @lists(%n : i32) -> (i32, i32, i64, f32, f64, i64, i32) {
    %c1 = vm.const.i32 1
    %c4 = vm.const.i32 4
    %word = vm.const.i32 300
    %long = vm.const.i64 -5000000000
    %single = vm.const.f32 -2.5
    %double = vm.const.f64 1.0e100
    %letters = vm.const.ref.rodata @letters : !vm.buffer
    %bytes = vm.list.alloc %c1 : (i32) -> !vm.list<i8>
    vm.list.reserve %bytes, %c4 : (!vm.list<i8>, i32)
    vm.list.resize %bytes, %c4 : (!vm.list<i8>, i32)
    vm.list.set.i32 %bytes, %c1, %word : (!vm.list<i8>, i32, i32)
    %size = vm.list.size %bytes : (!vm.list<i8>) -> i32
    %a = vm.list.get.i32 %bytes, %n : (!vm.list<i8>, i32) -> i32
    %any = vm.list.alloc %c1 : (i32) -> !vm.list<?>
    vm.list.resize %any, %c4 : (!vm.list<?>, i32)
    vm.list.set.i64 %any, %n, %long : (!vm.list<?>, i32, i64)
    %b = vm.list.get.i64 %any, %n : (!vm.list<?>, i32) -> i64
    vm.list.set.f32 %any, %n, %single : (!vm.list<?>, i32, f32)
    %c = vm.list.get.f32 %any, %n : (!vm.list<?>, i32) -> f32
    vm.list.set.f64 %any, %n, %double : (!vm.list<?>, i32, f64)
    %d = vm.list.get.f64 %any, %n : (!vm.list<?>, i32) -> f64
    vm.list.set.ref %any, %n, %letters : (!vm.list<?>, i32, !vm.buffer)
    %ref = vm.list.get.ref %any, %n : (!vm.list<?>, i32) -> !vm.buffer
    %e = vm.buffer.length %ref : !vm.buffer -> i64
    %wrong = vm.list.get.ref %any, %n : (!vm.list<?>, i32) -> !vm.list<?>
    %f = vm.cmp.nz.ref %wrong : !vm.list<?>
    vm.return %size, %a, %b, %c, %d, %e, %f : i32, i32, i64, f32, f64, i64, i32
  }

  vm.export @choices
  vm.func @choices(%n : i32) -> (i32, i64, f32, f64, i64, i64, i32, i32) {
    %i0 = vm.const.i32 10
    %i1 = vm.const.i32 11
    %l0 = vm.const.i64 20
    %l1 = vm.const.i64 21
    %f0 = vm.const.f32.zero
    %f1 = vm.const.f32 31.0
    %d0 = vm.const.f64.zero
    %d1 = vm.const.f64 41.0
    %letters = vm.const.ref.rodata @letters : !vm.buffer
    %other = vm.const.ref.rodata @other : !vm.buffer
    %a = vm.switch.i32 %n[%i0, %i1] else %n : i32
    %b = vm.switch.i64 %n[%l0, %l1] else %l0 : i64
    %c = vm.switch.f32 %n[%f0, %f1] else %f0 : f32
    %d = vm.switch.f64 %n[%d1, %d0] else %d1 : f64
    %switched = vm.switch.ref %n[%letters, %other] else %letters : !vm.buffer
    %selected = vm.select.ref %n, %letters, %other : !vm.buffer
    %e = vm.buffer.length %switched : !vm.buffer -> i64
    %any = vm.cast.ref.any %selected : !vm.buffer -> !vm.ref<?>
    %hidden = vm.optimization_barrier %any : !vm.ref<?>
    %back = vm.cast.any.ref %hidden : !vm.ref<?> -> !vm.buffer
    %f = vm.buffer.length %back : !vm.buffer -> i64
    %g = vm.cmp.eq.ref %switched, %selected : !vm.buffer
    %h = vm.cmp.ne.ref %switched, %selected : !vm.buffer
    vm.return %a, %b, %c, %d, %e, %f, %g, %h : i32, i64, f32, f64, i64, i64, i32, i32
  }

  vm.export @branches
  vm.func @branches(%n : i32) -> (i32, i32) {
    %c7 = vm.const.i32 7
    %c9 = vm.const.i32 9
    %found = vm.import.resolved @absent.function : i32
    vm.print "n"(%n) : i32
    vm.trace "n"(%n) : i32
    vm.br_table %n {
      default: ^swap(%n, %c9 : i32, i32),
      0: ^end(%c7, %found : i32, i32),
      1: ^swap(%c7, %n : i32, i32)
    }
  ^swap(%x : i32, %y : i32):
    vm.br ^end(%y, %x : i32, i32)
  ^end(%a : i32, %b : i32):
    vm.return %a, %b : i32, i32
  }

  // The 64-bit argument follows one of 32 bits, so it skips a register.
  vm.func private @scale(%n : i32, %base : i64, %sign : i32) -> i64 attributes {inlining_policy = #util.inline.never} {
    %signed = vm.mul.i32 %n, %sign : i32
    %wide = vm.ext.i32.i64.s %signed : i32 -> i64
    %product = vm.mul.i64 %wide, %base : i64
    vm.return %product : i64
  }

  vm.export @calls
  vm.func @calls(%n : i32) -> i64 {
    %base = vm.const.i64 100000000003
    %sign = vm.const.i32 -1
    %result = vm.call @scale(%n, %base, %sign) : (i32, i64, i32) -> i64
    vm.return %result : i64
  }

  vm.export @yields
  vm.func @yields(%n : i32) -> i32 {
    %twice = vm.add.i32 %n, %n : i32
    vm.yield ^resumed(%twice : i32)
  ^resumed(%result : i32):
    vm.return %result : i32
  }

  vm.export @fails
  vm.func @fails(%n : i32) -> i32 {
    vm.cond_fail %n, "asked to"
    %result = vm.call @absent.function(%n) : (i32) -> i32
    vm.return %result : i32
  }

  vm.export @spins
  vm.func @spins(%n : i32) -> i32 {
    %two = vm.const.i32 2
    vm.br ^again(%n : i32)
  ^again(%i : i32):
    %next = vm.add.i32 %i, %two : i32
    vm.cond_br %next, ^again(%next : i32), ^done
  ^done:
    vm.return %next : i32
  }

  vm.export @divides
  vm.func @divides(%n : i32) -> i32 {
    %six = vm.const.i32 6
    %result = vm.div.i32.s %six, %n : i32
    vm.return %result : i32
  }

  vm.export @overwrites
  vm.func @overwrites(%n : i32) {
    %zero = vm.const.i64.zero
    %letters = vm.const.ref.rodata @letters : !vm.buffer
    vm.buffer.store.i8 %n, %letters[%zero] : i32 -> !vm.buffer
    vm.return
  }
}
