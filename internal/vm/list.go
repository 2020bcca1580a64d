package vm

import "slices"

const maxList = 1 << 22

// List is a sequence of numbers or references.
type List struct {
	Items []Value // an integer is held sign-extended
	shift int     // 64 less the bits of an element, in a list of narrow integers
}

func (*List) TypeName() string { return "!vm.list" }

var listShifts = map[string]int{"i8": 56, "i16": 48, "i32": 32}

func allocateList(f *frame, in *instruction) {
	f.refs[in.registers[1]] = &List{shift: listShifts[in.text]}
}

func (f *frame) list(in *instruction) *List { return as[*List](f.refs[in.registers[0]]) }

func listSize(f *frame, in *instruction) { set(f, in.registers[1], int32(len(f.list(in).Items))) }

func resizeList(f *frame, in *instruction) {
	list, size := f.list(in), f.index(in, 1)
	if size > maxList {
		Failf("the module asks for a list of %d items, and the limit is %d", size, maxList)
	}
	kept := min(size, len(list.Items))
	list.Items = append(slices.Delete(list.Items, kept, len(list.Items)), make([]Value, size-kept)...)
}

func (f *frame) item(in *instruction) *Value {
	items, index := f.list(in).Items, f.index(in, 1)
	if index >= len(items) {
		Failf("the module reaches for item %d of a list of %d", index, len(items))
	}
	return &items[index]
}

// getItem and setItem move a float as the integer of its bits.
func getItem[T int32 | int64]() opcode {
	return opcode{layout: "ri" + letter[T](), run: func(f *frame, in *instruction) {
		set(f, in.registers[2], T(f.item(in).Bits))
	}}
}

func setItem[T int32 | int64]() opcode {
	return opcode{layout: "ri" + letter[T](), run: func(f *frame, in *instruction) {
		shift := f.list(in).shift
		*f.item(in) = Value{Bits: uint64(int64(get[T](f, in.registers[2])) << shift >> shift)}
	}}
}

// getRefItem gives null for an item of another type.
func getRefItem(f *frame, in *instruction) {
	ref := f.item(in).Ref
	if !hasType(ref, in.text) {
		ref = nil
	}
	f.refs[in.registers[2]] = ref
}

func setRefItem(f *frame, in *instruction) { *f.item(in) = Value{Ref: f.refs[in.registers[2]]} }
