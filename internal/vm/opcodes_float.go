package vm

import "math"

var float32Opcodes = [256]opcode{
	0x00: loadGlobal[float32](),             // global.load.f32
	0x01: storeGlobal[float32](),            // global.store.f32
	0x02: loadGlobalIndirect[float32](),     // global.load.indirect.f32
	0x03: storeGlobalIndirect[float32](),    // global.store.indirect.f32
	0x04: zero[float32](),                   // const.f32.zero
	0x05: constant[uint32](),                // const.f32
	0x06: getItem[int32](),                  // list.get.f32
	0x07: setItem[int32](),                  // list.set.f32
	0x08: choose[float32](),                 // select.f32
	0x09: pick[float32](),                   // switch.f32
	0x0a: dyadic(add[float32]),              // add.f32
	0x0b: dyadic(sub[float32]),              // sub.f32
	0x0c: dyadic(mul[float32]),              // mul.f32
	0x0d: dyadic(quotient[float32]),         // div.f32
	0x0e: math2[float32](math.Remainder),    // rem.f32
	0x0f: multiplyAdd[float32](),            // fma.f32
	0x10: math1[float32](math.Abs),          // abs.f32
	0x11: unary(negate[float32]),            // neg.f32
	0x12: math1[float32](math.Ceil),         // ceil.f32
	0x13: math1[float32](math.Floor),        // floor.f32
	0x14: unary(convert[int32, float32]),    // cast.si32.f32
	0x15: unary(convert[uint32, float32]),   // cast.ui32.f32
	0x16: unary(nearest[float32, int32]),    // cast.f32.si32
	0x17: unary(nearest[float32, uint32]),   // cast.f32.ui32
	0x18: unary(convert[uint32, uint32]),    // bitcast.i32.f32
	0x19: unary(convert[uint32, uint32]),    // bitcast.f32.i32
	0x1a: math1[float32](math.Atan),         // atan.f32
	0x1b: math2[float32](math.Atan2),        // atan2.f32
	0x1c: math1[float32](math.Cos),          // cos.f32
	0x1d: math1[float32](math.Sin),          // sin.f32
	0x1e: math1[float32](math.Exp),          // exp.f32
	0x1f: math1[float32](math.Exp2),         // exp2.f32
	0x20: math1[float32](math.Expm1),        // expm1.f32
	0x21: math1[float32](math.Log),          // log.f32
	0x22: math1[float32](math.Log10),        // log10.f32
	0x23: math1[float32](math.Log1p),        // log1p.f32
	0x24: math1[float32](math.Log2),         // log2.f32
	0x25: math2[float32](math.Pow),          // pow.f32
	0x26: math1[float32](rsqrt),             // rsqrt.f32
	0x27: math1[float32](math.Sqrt),         // sqrt.f32
	0x28: math1[float32](math.Tanh),         // tanh.f32
	0x29: math1[float32](math.Erf),          // erf.f32
	0x2a: dyadic(equal[float32]),            // cmp.eq.f32.o
	0x2b: orUnordered(equal[float32]),       // cmp.eq.f32.u
	0x2c: dyadic(unequal[float32]),          // cmp.ne.f32.o
	0x2d: orUnordered(unequal[float32]),     // cmp.ne.f32.u
	0x2e: dyadic(less[float32]),             // cmp.lt.f32.o
	0x2f: orUnordered(less[float32]),        // cmp.lt.f32.u
	0x30: dyadic(lessOrEqual[float32]),      // cmp.lte.f32.o
	0x31: orUnordered(lessOrEqual[float32]), // cmp.lte.f32.u
	0x32: unary(isNaN[float32]),             // cmp.nan.f32
	0x33: loadElement[float32, float32](),   // buffer.load.f32
	0x34: storeElement[float32](),           // buffer.store.f32
	0x35: fillElements[float32](),           // buffer.fill.f32
	0x36: math1[float32](math.Round),        // round.f32
	0x37: dyadic(lesser[float32]),           // min.f32
	0x38: dyadic(greater[float32]),          // max.f32
	0x39: math1[float32](math.RoundToEven),  // round.f32.even
	0x3a: unary(nearest[float32, int64]),    // cast.f32.si64
	0x3b: unary(nearest[float32, uint64]),   // cast.f32.ui64
	0x3c: unary(convert[int64, float32]),    // cast.si64.f32
	0x3d: unary(convert[uint64, float32]),   // cast.ui64.f32
}

var float64Opcodes = [256]opcode{
	0x00: loadGlobal[float64](),             // global.load.f64
	0x01: storeGlobal[float64](),            // global.store.f64
	0x02: loadGlobalIndirect[float64](),     // global.load.indirect.f64
	0x03: storeGlobalIndirect[float64](),    // global.store.indirect.f64
	0x04: zero[float64](),                   // const.f64.zero
	0x05: constant[uint64](),                // const.f64
	0x06: getItem[int64](),                  // list.get.f64
	0x07: setItem[int64](),                  // list.set.f64
	0x08: choose[float64](),                 // select.f64
	0x09: pick[float64](),                   // switch.f64
	0x0a: dyadic(add[float64]),              // add.f64
	0x0b: dyadic(sub[float64]),              // sub.f64
	0x0c: dyadic(mul[float64]),              // mul.f64
	0x0d: dyadic(quotient[float64]),         // div.f64
	0x0e: math2[float64](math.Remainder),    // rem.f64
	0x0f: multiplyAdd[float64](),            // fma.f64
	0x10: math1[float64](math.Abs),          // abs.f64
	0x11: unary(negate[float64]),            // neg.f64
	0x12: math1[float64](math.Ceil),         // ceil.f64
	0x13: math1[float64](math.Floor),        // floor.f64
	0x14: unary(convert[float64, float32]),  // trunc.f64.f32
	0x15: unary(convert[float32, float64]),  // ext.f32.f64
	0x16: unary(convert[int32, float64]),    // cast.si32.f64
	0x17: unary(convert[uint32, float64]),   // cast.ui32.f64
	0x18: unary(nearest[float64, int32]),    // cast.f64.si32
	0x19: unary(nearest[float64, uint32]),   // cast.f64.ui32
	0x1a: unary(convert[int64, float64]),    // cast.si64.f64
	0x1b: unary(convert[uint64, float64]),   // cast.ui64.f64
	0x1c: unary(nearest[float64, int64]),    // cast.f64.si64
	0x1d: unary(nearest[float64, uint64]),   // cast.f64.ui64
	0x1e: unary(convert[uint64, uint64]),    // bitcast.i64.f64
	0x1f: unary(convert[uint64, uint64]),    // bitcast.f64.i64
	0x20: math1[float64](math.Atan),         // atan.f64
	0x21: math2[float64](math.Atan2),        // atan2.f64
	0x22: math1[float64](math.Cos),          // cos.f64
	0x23: math1[float64](math.Sin),          // sin.f64
	0x24: math1[float64](math.Exp),          // exp.f64
	0x25: math1[float64](math.Exp2),         // exp2.f64
	0x26: math1[float64](math.Expm1),        // expm1.f64
	0x27: math1[float64](math.Log),          // log.f64
	0x28: math1[float64](math.Log10),        // log10.f64
	0x29: math1[float64](math.Log1p),        // log1p.f64
	0x2a: math1[float64](math.Log2),         // log2.f64
	0x2b: math2[float64](math.Pow),          // pow.f64
	0x2c: math1[float64](rsqrt),             // rsqrt.f64
	0x2d: math1[float64](math.Sqrt),         // sqrt.f64
	0x2e: math1[float64](math.Tanh),         // tanh.f64
	0x2f: math1[float64](math.Erf),          // erf.f64
	0x30: dyadic(equal[float64]),            // cmp.eq.f64.o
	0x31: orUnordered(equal[float64]),       // cmp.eq.f64.u
	0x32: dyadic(unequal[float64]),          // cmp.ne.f64.o
	0x33: orUnordered(unequal[float64]),     // cmp.ne.f64.u
	0x34: dyadic(less[float64]),             // cmp.lt.f64.o
	0x35: orUnordered(less[float64]),        // cmp.lt.f64.u
	0x36: dyadic(lessOrEqual[float64]),      // cmp.lte.f64.o
	0x37: orUnordered(lessOrEqual[float64]), // cmp.lte.f64.u
	0x38: unary(isNaN[float64]),             // cmp.nan.f64
	0x39: loadElement[float64, float64](),   // buffer.load.f64
	0x3a: storeElement[float64](),           // buffer.store.f64
	0x3b: fillElements[float64](),           // buffer.fill.f64
	0x3c: math1[float64](math.Round),        // round.f64
	0x3d: dyadic(lesser[float64]),           // min.f64
	0x3e: dyadic(greater[float64]),          // max.f64
	0x3f: math1[float64](math.RoundToEven),  // round.f64.even
}
