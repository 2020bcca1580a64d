package vm

func loadGlobal[T number]() opcode {
	return opcode{layout: bySize[T]("gi", "GI"), run: func(f *frame, in *instruction) {
		set(f, in.registers[0], *global[T](f, int(in.immediate)))
	}}
}

func storeGlobal[T number]() opcode {
	return opcode{layout: bySize[T]("gi", "GI"), storesGlobal: true, run: func(f *frame, in *instruction) {
		*global[T](f, int(in.immediate)) = get[T](f, in.registers[0])
	}}
}

func loadGlobalIndirect[T number]() opcode {
	return opcode{layout: "i" + letter[T](), run: func(f *frame, in *instruction) {
		set(f, in.registers[1], *global[T](f, f.index(in, 0)))
	}}
}

func storeGlobalIndirect[T number]() opcode {
	return opcode{layout: "i" + letter[T](), storesGlobal: true, run: func(f *frame, in *instruction) {
		*global[T](f, f.index(in, 0)) = get[T](f, in.registers[1])
	}}
}

func global[T number](f *frame, offset int) *T {
	return pointer[T](Span(f.thread.instance.bytes, offset, sizeOf[T]()))
}

func loadGlobalRef(f *frame, in *instruction) {
	f.refs[in.registers[0]] = *f.globalRef(int(in.immediate))
}

func storeGlobalRef(f *frame, in *instruction) {
	*f.globalRef(int(in.immediate)) = f.refs[in.registers[0]]
}

func loadGlobalRefIndirect(f *frame, in *instruction) {
	f.refs[in.registers[1]] = *f.globalRef(f.index(in, 0))
}

func storeGlobalRefIndirect(f *frame, in *instruction) {
	*f.globalRef(f.index(in, 0)) = f.refs[in.registers[1]]
}

func (f *frame) globalRef(index int) *Ref {
	refs := f.thread.instance.refs
	return &refs[ordinal("global", index, len(refs))]
}

// index reads a register of 32 bits as a number that is never negative.
func (f *frame) index(in *instruction, register int) int {
	return int(get[uint32](f, in.registers[register]))
}
