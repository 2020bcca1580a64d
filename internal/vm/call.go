package vm

// Call is a call of a host function. Arguments are numbered as if each repeated group were written out.
// The verifier has matched them to the import's signature, which the host must have compared with its own.
type Call struct {
	*Thread
	frame *frame
	in    *instruction
}

// Int32 returns an argument of kind i.
func (c *Call) Int32(argument int) int { return int(get[int32](c.frame, c.in.list[argument])) }

// Int64 returns an argument of kind I.
func (c *Call) Int64(argument int) int { return int(get[int64](c.frame, c.in.list[argument])) }

// Repeats returns how often a group repeats. Here each group before it counts as one argument.
func (c *Call) Repeats(argument int) int { return int(c.in.counts[argument]) }

// ReturnInt32 sets a result of kind i. A result may share a register with an argument, so read those first.
func (c *Call) ReturnInt32(result, v int) { set(c.frame, c.in.results[result], int32(v)) }

// ReturnInt64 sets a result of kind I.
func (c *Call) ReturnInt64(result, v int) { set(c.frame, c.in.results[result], int64(v)) }

// ReturnRef sets a result of kind r.
func (c *Call) ReturnRef(result int, v Ref) { c.frame.refs[c.in.results[result]&refMask] = v }

// Arg returns an argument of kind r, and fails the call unless it is a T.
func Arg[T Ref](c *Call, argument int) T { return as[T](c.frame.refs[c.in.list[argument]&refMask]) }

// OptionalArg is Arg for a reference that may be null, which it returns as the zero T.
func OptionalArg[T Ref](c *Call, argument int) (v T) {
	if c.frame.refs[c.in.list[argument]&refMask] == nil {
		return v
	}
	return Arg[T](c, argument)
}

func as[T Ref](ref Ref) T {
	v, ok := ref.(T)
	if !ok {
		Failf("the module uses %s as a %s", describe(ref), v.TypeName())
	}
	return v
}

func describe(ref Ref) string {
	if ref == nil {
		return "null"
	}
	return "a " + ref.TypeName()
}

func callImport(f *frame, in *instruction) {
	t := f.thread
	host := t.instance.imports[in.immediate]
	if host == nil {
		Failf("the module calls %q, which this runtime does not have", t.instance.module.Imports[in.immediate].Name)
	}
	t.call = Call{t, f, in}
	host(&t.call)
	f.resume(in)
}

func callFunction(f *frame, in *instruction) {
	function := f.thread.instance.module.functions[in.immediate]
	callee := f.thread.enter(function)
	for i, kind := range []byte(function.Signature.Arguments) {
		callee.setValue(kind, function.parameters[i], f.value(kind, in.list[i]))
	}
	for i, register := range callee.run() {
		kind := function.Signature.Results[i]
		f.setValue(kind, in.results[i], callee.value(kind, register))
	}
	f.resume(in)
}

// resume goes on after a call. Nothing here ever waits, so a call that may yield is a call and then a branch.
func (f *frame) resume(in *instruction) {
	if in.jumps != nil {
		f.jump(in.jumps[0])
	}
}
