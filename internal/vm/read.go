package vm

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/ireego/ireego/internal/diag"
)

// The fields of BytecodeModuleDef, in IREE's bytecode_module_def.fbs.
const (
	fieldName = iota
	_
	fieldRequirements
	fieldAttributes
	fieldTypes
	fieldDependencies
	fieldImports
	fieldExports
	fieldSignatures
	fieldRodata
	_
	fieldState
	fieldDescriptors
	fieldBytecodeVersion
	fieldBytecode
)

const (
	knownRequirements = 0b1111 // f32, f64, yield and unwind
	optionalFlag      = 0b10
	descriptorSize    = 20
	segmentAlignment  = 64
	maxGlobals        = 1 << 22
)

// Read parses and verifies a .vmfb. The module keeps data, which must not change.
func Read(data []byte) (m *Module, err error) {
	defer Catch(&err)
	flat, segments := split(data)
	root := newFlatBuffer(flat).root()
	checkVersion(root)
	m = &Module{Name: root.string(fieldName), Attributes: readAttributes(root, fieldAttributes)}
	for t := range root.tables(fieldTypes) {
		m.types = append(m.types, t.string(0))
	}
	m.readImports(root)
	m.readRodata(root, segments)
	state := root.table(fieldState)
	if m.globalBytes, m.globalRefs = state.uint32(0), state.uint32(1); max(m.globalBytes, m.globalRefs) > maxGlobals {
		damagedf("it has more than %d globals", maxGlobals)
	}
	m.readFunctions(root)
	for t := range root.tables(fieldExports) {
		m.Exports = append(m.Exports, Export{t.string(0), m.functions[ordinal("function", t.uint32(1), len(m.functions))]})
	}
	return m, nil
}

// split finds the FlatBuffer, which may be the first member of a zip file, and the data segments that follow it.
func split(data []byte) (flat, segments []byte) {
	const zipHeaderSize = 30
	start := 0
	if len(data) >= zipHeaderSize && bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		start = zipHeaderSize + int(binary.LittleEndian.Uint16(data[26:])) + int(binary.LittleEndian.Uint16(data[28:]))
	}
	if len(data) < start+12 || string(data[start+8:start+12]) != "IREE" {
		Fail(diag.Errorf(diag.Input, "this is not an IREE module").Hintf("make a .vmfb with `ireego compile MODEL`"))
	}
	end := start + 4 + int(binary.LittleEndian.Uint32(data[start:]))
	if end > len(data) {
		damagedf("it is cut off after %d bytes", len(data))
	}
	return data[start+4 : end], data[min(len(data), (end+segmentAlignment-1)&-segmentAlignment):]
}

func checkVersion(root table) {
	version := root.uint32(fieldBytecodeVersion)
	if major, minor := version>>16, version&0xffff; major != majorVersion || minor > minorVersion {
		Fail(diag.Errorf(diag.Input, "the module has bytecode version %d.%d, and this runtime reads %d.%d (iree-compile %s)",
			major, minor, majorVersion, minorVersion, Compilers).Hintf("compile the model again with `ireego compile`"))
	}
	if unknown := root.uint32(fieldRequirements) &^ knownRequirements; unknown != 0 {
		Failf("the module needs VM features (%#x) that iree-compile %s does not use", unknown, Compilers)
	}
}

func readAttributes(owner table, field int) map[string]string {
	attributes := map[string]string{}
	for t := range owner.tables(field) {
		attributes[t.string(0)] = t.string(1)
	}
	return attributes
}

func (m *Module) readImports(root table) {
	for t := range root.tables(fieldDependencies) {
		if t.uint32(2)&optionalFlag == 0 {
			m.Dependencies = append(m.Dependencies, Dependency{t.string(0), t.uint32(1)})
		}
	}
	for t := range root.tables(fieldImports) {
		m.Imports = append(m.Imports, Import{t.string(0), parseSignature(t.table(1).string(0)), t.uint32(2)&optionalFlag != 0})
	}
}

func (m *Module) readRodata(root table, segments []byte) {
	const embedded, externalOffset, externalLength = 2, 3, 4
	for t := range root.tables(fieldRodata) {
		data := t.bytes(embedded)
		if data == nil {
			offset, length, size := t.uint64(externalOffset), t.uint64(externalLength), uint64(len(segments))
			if offset > size || length > size-offset {
				damagedf("it is cut off in constant %d", len(m.rodata))
			}
			data = slices.Clip(segments[offset : offset+length])
		}
		m.rodata = append(m.rodata, &Buffer{Data: data, ReadOnly: true})
	}
}

// readFunctions declares every function before it decodes any, since calls are checked against their callees.
func (m *Module) readFunctions(root table) {
	for t := range root.tables(fieldSignatures) {
		m.functions = append(m.functions, &Function{Signature: parseSignature(t.string(0)), Attributes: readAttributes(t, 1)})
	}
	_, descriptors := root.vector(fieldDescriptors, descriptorSize)
	if len(descriptors) != descriptorSize*len(m.functions) {
		damagedf("it has %d functions and %d signatures", len(descriptors)/descriptorSize, len(m.functions))
	}
	bytecode, end := root.bytes(fieldBytecode), 0
	for i, f := range m.functions {
		d := descriptors[i*descriptorSize:]
		offset, length := int(load[uint32](d)), int(load[uint32](d[4:]))
		if offset < end || offset+length > len(bytecode) {
			damagedf("the code of function %d is out of place", i)
		}
		end = offset + length
		f.words, f.refs = int(load[uint16](d[16:])), int(load[uint16](d[18:]))
		m.decode(f, bytecode[offset:end])
	}
}

// ordinal checks an index into one of the module's tables.
func ordinal(what string, index, count int) int {
	if index >= count {
		damagedf("it refers to %s %d of %d", what, index, count)
	}
	return index
}
