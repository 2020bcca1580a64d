package vm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// assemble verifies the code of a function that has two registers for numbers and one for a reference.
func assemble(code ...byte) (m *Module, err error) {
	defer Catch(&err)
	m = &Module{functions: []*Function{{words: 2, refs: 1}}, globalBytes: 4}
	m.decode(m.functions[0], code)
	return m, nil
}

func TestVerifierRefusesWhatTheCompilerNeverWrites(t *testing.T) {
	const block, zero32, zero64, load64, branch, call, leave = blockMarker, 0x0c, 0x0e, 0x04, 0x56, 0x58, 0x5a
	for want, code := range map[string][]byte{
		"has no end":                  {block, zero32, 0, 0},
		"exactly one branch":          {block, leave, 0, 0, leave, 0, 0, 0},
		"cut off":                     {block, zero32, 0},
		"opcode 0xdf is unknown":      {block, 0xdf},
		"register 2 of 2":             {block, zero64, 1, 0},
		"are mixed up":                {block, zero32, 0, 0x80},
		"global byte 7 of 4":          {block, load64, 0, 0, 0, 0, 0, 0},
		"does not lead to a block":    {block, branch, 1, 0, 0, 0, 0, 0},
		"function 1 of 1":             {block, call, 1, 0, 0, 0, 0, 0, 0, 0},
		"import 0 of 0":               {block, call, 0, 0, 0, 0x80, 0, 0, 0, 0},
		"1 values are passed where 0": {block, leave, 1, 0, 0, 0},
	} {
		_, err := assemble(code...)
		assert.ErrorContains(t, err, want)
	}
}

func TestEndlessRecursionIsAnError(t *testing.T) {
	m, err := assemble(blockMarker, 0x58, 0, 0, 0, 0, 0, 0, 0, 0, 0x5a, 0, 0, 0) // call 0; return
	require.NoError(t, err)
	_, err = NewInstance(m, nil).Call(&Thread{Context: t.Context()}, m.functions[0], nil)
	assert.ErrorContains(t, err, "nest too deeply")
}

func TestEveryOpcodeIsThere(t *testing.T) {
	count := len([]byte{blockMarker, float32Prefix, float64Prefix})
	for _, set := range [][]opcode{coreOpcodes[:], float32Opcodes[:], float64Opcodes[:]} {
		for _, op := range set {
			count += int(flag(op.run != nil))
		}
	}
	assert.Equal(t, 265, count, "as in IREE's isa.json for bytecode 17.0")
}
