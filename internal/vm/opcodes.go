package vm

import "math/bits"

// opcode says how an operation is encoded and what it does. Each letter of its layout is a field:
//
//	i I r    a register of 32 bits, of 64 bits, or for a reference
//	l L R a  a list of such registers, or of any kind
//	o n      a call's list of results; its list of repeat counts
//	4 8      a constant of that many bytes
//	g G x    a global of 32 bits, of 64 bits, or for a reference
//	d t s    a read-only buffer; a type; a string
//	j J b    a jump with its moves; a table of them; a jump without moves
type opcode struct {
	layout       string
	run          func(*frame, *instruction)
	verify       func(*decoder, *instruction) // checks that the layout cannot express
	endsBlock    bool
	storesGlobal bool
}

// The bytes that are not operations.
const (
	blockMarker   = 0x79
	float32Prefix = 0xe0
	float64Prefix = 0xe1
)

var coreOpcodes = [256]opcode{
	0x00: loadGlobal[int32](),                                                       // global.load.i32
	0x01: storeGlobal[int32](),                                                      // global.store.i32
	0x02: loadGlobalIndirect[int32](),                                               // global.load.indirect.i32
	0x03: storeGlobalIndirect[int32](),                                              // global.store.indirect.i32
	0x04: loadGlobal[int64](),                                                       // global.load.i64
	0x05: storeGlobal[int64](),                                                      // global.store.i64
	0x06: loadGlobalIndirect[int64](),                                               // global.load.indirect.i64
	0x07: storeGlobalIndirect[int64](),                                              // global.store.indirect.i64
	0x08: {layout: "xtr", run: loadGlobalRef},                                       // global.load.ref
	0x09: {layout: "xtr", run: storeGlobalRef, storesGlobal: true},                  // global.store.ref
	0x0a: {layout: "itr", run: loadGlobalRefIndirect},                               // global.load.indirect.ref
	0x0b: {layout: "itr", run: storeGlobalRefIndirect, storesGlobal: true},          // global.store.indirect.ref
	0x0c: zero[int32](),                                                             // const.i32.zero
	0x0d: constant[uint32](),                                                        // const.i32
	0x0e: zero[int64](),                                                             // const.i64.zero
	0x0f: constant[uint64](),                                                        // const.i64
	0x10: {layout: "r", run: nullRef},                                               // const.ref.zero
	0x11: {layout: "dr", run: rodataRef},                                            // const.ref.rodata
	0x12: {layout: "tir", run: allocateList},                                        // list.alloc
	0x13: {layout: "ri", run: nothing},                                              // list.reserve
	0x14: {layout: "ri", run: listSize},                                             // list.size
	0x15: {layout: "ri", run: resizeList},                                           // list.resize
	0x16: getItem[int32](),                                                          // list.get.i32
	0x17: setItem[int32](),                                                          // list.set.i32
	0x18: getItem[int64](),                                                          // list.get.i64
	0x19: setItem[int64](),                                                          // list.set.i64
	0x1a: {layout: "ritr", run: getRefItem},                                         // list.get.ref
	0x1b: {layout: "rir", run: setRefItem},                                          // list.set.ref
	0x1c: choose[int32](),                                                           // select.i32
	0x1d: choose[int64](),                                                           // select.i64
	0x1e: {layout: "itrrr", run: chooseRef},                                         // select.ref
	0x1f: pick[int32](),                                                             // switch.i32
	0x20: pick[int64](),                                                             // switch.i64
	0x21: {layout: "itrRr", run: pickRef},                                           // switch.ref
	0x22: dyadic(add[int32]),                                                        // add.i32
	0x23: dyadic(sub[int32]),                                                        // sub.i32
	0x24: dyadic(mul[int32]),                                                        // mul.i32
	0x25: dyadic(div[int32]),                                                        // div.i32.s
	0x26: dyadic(div[uint32]),                                                       // div.i32.u
	0x27: dyadic(rem[int32]),                                                        // rem.i32.s
	0x28: dyadic(rem[uint32]),                                                       // rem.i32.u
	0x29: multiplyAdd[int32](),                                                      // fma.i32
	0x2a: dyadic(add[int64]),                                                        // add.i64
	0x2b: dyadic(sub[int64]),                                                        // sub.i64
	0x2c: dyadic(mul[int64]),                                                        // mul.i64
	0x2d: dyadic(div[int64]),                                                        // div.i64.s
	0x2e: dyadic(div[uint64]),                                                       // div.i64.u
	0x2f: dyadic(rem[int64]),                                                        // rem.i64.s
	0x30: dyadic(rem[uint64]),                                                       // rem.i64.u
	0x31: multiplyAdd[int64](),                                                      // fma.i64
	0x32: unary(not[int32]),                                                         // not.i32
	0x33: dyadic(and[int32]),                                                        // and.i32
	0x34: dyadic(or[int32]),                                                         // or.i32
	0x35: dyadic(xor[int32]),                                                        // xor.i32
	0x36: unary(not[int64]),                                                         // not.i64
	0x37: dyadic(and[int64]),                                                        // and.i64
	0x38: dyadic(or[int64]),                                                         // or.i64
	0x39: dyadic(xor[int64]),                                                        // xor.i64
	0x3a: dyadic(shiftLeft[int32]),                                                  // shl.i32
	0x3b: dyadic(shiftRight[int32]),                                                 // shr.i32.s
	0x3c: dyadic(shiftRight[uint32]),                                                // shr.i32.u
	0x3d: dyadic(shiftLeft[int64]),                                                  // shl.i64
	0x3e: dyadic(shiftRight[int64]),                                                 // shr.i64.s
	0x3f: dyadic(shiftRight[uint64]),                                                // shr.i64.u
	0x40: unary(convert[uint8, uint32]),                                             // trunc.i32.i8
	0x41: unary(convert[uint16, uint32]),                                            // trunc.i32.i16
	0x42: unary(convert[int64, int32]),                                              // trunc.i64.i32
	0x43: unary(convert[int8, int32]),                                               // ext.i8.i32.s
	0x44: unary(convert[uint8, int32]),                                              // ext.i8.i32.u
	0x45: unary(convert[int16, int32]),                                              // ext.i16.i32.s
	0x46: unary(convert[uint16, int32]),                                             // ext.i16.i32.u
	0x47: unary(convert[int32, int64]),                                              // ext.i32.i64.s
	0x48: unary(convert[uint32, int64]),                                             // ext.i32.i64.u
	0x49: dyadic(equal[int32]),                                                      // cmp.eq.i32
	0x4a: dyadic(unequal[int32]),                                                    // cmp.ne.i32
	0x4b: dyadic(less[int32]),                                                       // cmp.lt.i32.s
	0x4c: dyadic(less[uint32]),                                                      // cmp.lt.i32.u
	0x4d: unary(notZero[int32]),                                                     // cmp.nz.i32
	0x4e: dyadic(equal[int64]),                                                      // cmp.eq.i64
	0x4f: dyadic(unequal[int64]),                                                    // cmp.ne.i64
	0x50: dyadic(less[int64]),                                                       // cmp.lt.i64.s
	0x51: dyadic(less[uint64]),                                                      // cmp.lt.i64.u
	0x52: unary(notZero[int64]),                                                     // cmp.nz.i64
	0x53: compareRefs(true),                                                         // cmp.eq.ref
	0x54: compareRefs(false),                                                        // cmp.ne.ref
	0x55: {layout: "ri", run: refNotNull},                                           // cmp.nz.ref
	0x56: {layout: "j", run: branch, endsBlock: true},                               // br
	0x57: {layout: "ijj", run: branchIf, endsBlock: true},                           // cond_br
	0x58: {layout: "4ao", run: callFunction, verify: verifyCall},                    // call
	0x59: {layout: "4nao", run: callFunction, verify: verifyCall},                   // call.variadic
	0x5a: {layout: "a", run: leave, endsBlock: true, verify: verifyReturn},          // return
	0x5b: {layout: "is", run: fail, endsBlock: true, verify: noteFailure},           // fail
	0x5c: {layout: "4i", run: importResolved, verify: verifyImport},                 // import.resolved
	0x5d: {layout: "j", run: branch, endsBlock: true},                               // yield
	0x5e: {layout: "sa", run: nothing},                                              // trace
	0x5f: {layout: "sa", run: nothing},                                              // print
	0x60: {layout: "ij", run: branch, endsBlock: true},                              // cond_break
	0x61: {layout: "j", run: branch, endsBlock: true},                               // break
	0x62: loadElement[uint8, int32](),                                               // buffer.load.i8.u
	0x63: loadElement[int8, int32](),                                                // buffer.load.i8.s
	0x64: loadElement[uint16, int32](),                                              // buffer.load.i16.u
	0x65: loadElement[int16, int32](),                                               // buffer.load.i16.s
	0x66: loadElement[int32, int32](),                                               // buffer.load.i32
	0x67: loadElement[int64, int64](),                                               // buffer.load.i64
	0x68: storeElement[int8](),                                                      // buffer.store.i8
	0x69: storeElement[int16](),                                                     // buffer.store.i16
	0x6a: storeElement[int32](),                                                     // buffer.store.i32
	0x6b: storeElement[int64](),                                                     // buffer.store.i64
	0x6c: {layout: "Iir", run: allocateBuffer},                                      // buffer.alloc
	0x6d: {layout: "rIIir", run: cloneBuffer},                                       // buffer.clone
	0x6e: {layout: "rI", run: bufferLength},                                         // buffer.length
	0x6f: {layout: "rIrII", run: copyBuffer},                                        // buffer.copy
	0x70: {layout: "rIrIIi", run: compareBuffers},                                   // buffer.compare
	0x71: fillElements[int8](),                                                      // buffer.fill.i8
	0x72: fillElements[int16](),                                                     // buffer.fill.i16
	0x73: fillElements[int32](),                                                     // buffer.fill.i32
	0x74: fillElements[int64](),                                                     // buffer.fill.i64
	0x75: unary(func(a uint32) int32 { return int32(bits.LeadingZeros32(a)) }),      // ctlz.i32
	0x76: unary(func(a uint64) int64 { return int64(bits.LeadingZeros64(a)) }),      // ctlz.i64
	0x77: unary(abs[int32]),                                                         // abs.i32
	0x78: unary(abs[int64]),                                                         // abs.i64
	0x7a: dyadic(lesser[int32]),                                                     // min.i32.s
	0x7b: dyadic(lesser[uint32]),                                                    // min.i32.u
	0x7c: dyadic(greater[int32]),                                                    // max.i32.s
	0x7d: dyadic(greater[uint32]),                                                   // max.i32.u
	0x7e: dyadic(lesser[int64]),                                                     // min.i64.s
	0x7f: dyadic(lesser[uint64]),                                                    // min.i64.u
	0x80: dyadic(greater[int64]),                                                    // max.i64.s
	0x81: dyadic(greater[uint64]),                                                   // max.i64.u
	0x82: {layout: "rtr", run: castRef},                                             // cast.any.ref
	0x83: {layout: "ijJ", run: branchTable, endsBlock: true},                        // br_table
	0x84: {layout: "rIII", run: hashBuffer},                                         // buffer.hash
	0x85: {layout: "R", run: discardRefs},                                           // discard.refs
	0x86: {layout: "rr", run: assignRef},                                            // assign.ref
	0x87: {layout: "4abo", run: callFunction, endsBlock: true, verify: verifyCall},  // call.yieldable
	0x88: {layout: "4nabo", run: callFunction, endsBlock: true, verify: verifyCall}, // call.variadic.yieldable
}
