package target

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/diag"
)

func resolve(t *testing.T, request Request) *Profile {
	t.Helper()
	profile, err := Resolve(t.Context(), request)
	require.NoError(t, err)
	return profile
}

// refusalOf is all that a user reads of a request that is refused.
func refusalOf(t *testing.T, request Request, kind diag.Kind) string {
	t.Helper()
	_, err := Resolve(t.Context(), request)
	return told(t, err, kind)
}

func told(t *testing.T, err error, kind diag.Kind) string {
	t.Helper()
	require.Error(t, err)
	d := diag.From(err)
	assert.Equal(t, kind, d.Kind)
	assert.NotEmpty(t, d.Hint)
	return d.Message + "\n" + strings.Join(d.Notes, "\n") + "\n" + d.Hint
}

// writeFiles takes names and texts in turn, and returns the path of the first.
func writeFiles(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		require.NoError(t, os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o644))
	}
	return filepath.Join(dir, files[0])
}

func TestEveryBuiltInIsValid(t *testing.T) {
	for name, files := range builtins() {
		assert.Empty(t, files.board().problems(), name)
		assert.Equal(t, KindCore, files[0].kind, "%s does not descend from a core", name)
		assert.NotEmpty(t, files.last().own.Description, name)
	}
	for _, name := range Names() {
		p := resolve(t, Request{Name: name})
		if p.Kind() == KindHost || p.Kind() == KindPortable {
			assert.Nil(t, p.Board())
			continue
		}
		assert.Len(t, strings.Split(p.Codegen().Triple, "-"), 4, name)
		assert.NotEmpty(t, p.Board().Tested, name)
		standIn := resolve(t, Request{Name: p.StandIn().Name, FloatABI: p.Codegen().FloatABI}).Codegen()
		assert.Subset(t, standIn.Features, p.Codegen().Features, "the stand-in of %s runs its code", name)
		assert.Equal(t, p.Codegen().Triple, standIn.Triple, name)
	}
}

func TestFactsHaveSources(t *testing.T) {
	nano := resolve(t, Request{Name: "Nano33BLE"})
	assert.Equal(t, Fact{"dsp", true, "cores/cortex-m4f.yaml"}, nano.Fact("dsp"))
	assert.Equal(t, Fact{"helium", false, "cores/cortex-m4f.yaml"}, nano.Fact("helium"))
	assert.Equal(t, Fact{FactRAM, Region{0x20000000, 256 << 10}, "chips/nrf52840.yaml"}, nano.Fact(FactRAM))
	assert.Equal(t, Fact{FactFlash, Region{0x10000, 960 << 10}, "boards/nano33ble.yaml"}, nano.Fact(FactFlash))

	riscv := resolve(t, Request{Name: "rv64imac"})
	assert.Equal(t, "unknown", riscv.Fact("unaligned").Text())
	assert.Equal(t, "unknown", riscv.Fact(FactRAM).Text())
	assert.Equal(t, 8, riscv.Codegen().WordSize)
}

func TestProfileIsImmutable(t *testing.T) {
	p, same := resolve(t, Request{Name: "pico2"}), resolve(t, Request{Name: "pico2"})
	p.Facts()[0].Value, p.Codegen().CFlags[0], p.Codegen().Features[0] = "", "", ""
	p.Board().Defines["UART_TX"], p.Board().Drive.Labels[0] = 9, ""
	assert.Equal(t, same.Facts(), p.Facts())
	assert.Equal(t, same.Codegen(), p.Codegen())
	assert.Equal(t, []any{uint64(0), "RP2350"}, []any{p.Board().Defines["UART_TX"], p.Board().Drive.Labels[0]})
}

func TestFloatABIAndCPU(t *testing.T) {
	hard, soft := resolve(t, Request{Name: "cortex-m55"}).Codegen(), resolve(t, Request{Name: "cortex-m55", FloatABI: "SOFT"}).Codegen()
	assert.Equal(t, []Feature{Thumb2, DSP, FPU, Helium, Unaligned}, hard.Features)
	assert.Equal(t, []Feature{Thumb2, DSP, Unaligned}, soft.Features)
	assert.Contains(t, soft.CFlags, "-mfloat-abi=soft")
	assert.Contains(t, refusalOf(t, Request{Name: "pico", FloatABI: "hard"}, diag.Input), "has no FPU")
	assert.Contains(t, refusalOf(t, Request{Name: "pico", FloatABI: "softfp"}, diag.Input), "soft also links into softfp")
	assert.Contains(t, refusalOf(t, Request{Name: "pico", CPU: "znver3"}, diag.Input), "fixed processor")

	assert.Equal(t, "host", resolve(t, Request{}).Codegen().CPU)
	assert.Equal(t, true, resolve(t, Request{Name: "linux-amd64"}).Fact("avx2").Value)
	assert.Nil(t, resolve(t, Request{Name: "linux-amd64", CPU: "btver2"}).Fact("avx2").Value)
}

func TestBoardsDefaultToTheABIOfTheirSDK(t *testing.T) {
	for name, abi := range map[string]string{"nano33ble": SoftFP, "microbit-v2": SoftFP, "pico2": SoftFP, "nucleo-f446re": Hard, "pico": Soft, "rv32imafc": Hard} {
		assert.Equal(t, abi, resolve(t, Request{Name: name}).Codegen().FloatABI, name)
	}
	nano := resolve(t, Request{Name: "nano33ble"}).Codegen()
	assert.Contains(t, nano.Features, FPU)
	assert.Equal(t, []string{"-mthumb", "-mcpu=cortex-m4", "-mfloat-abi=softfp"}, nano.CFlags)
	assert.Equal(t, resolve(t, Request{Name: "cortex-m4f"}).Codegen(), resolve(t, Request{Name: "nano33ble", FloatABI: Hard}).Codegen())
	assert.Contains(t, refusalOf(t, Request{Name: "rv32imafc", FloatABI: SoftFP}, diag.Input), "RISC-V")
	assert.Contains(t, refusalOf(t, Request{Name: writeFiles(t, "a.yaml", "inherits: pico2\nfloat_abi: firm")}, diag.Input), `float_abi is "firm"`)
}

func TestUnknownNamesGetCandidates(t *testing.T) {
	for name, hint := range map[string]string{
		"microbit": "microbit-v1 or microbit-v2?", "ESP32-C3": "--target rv32imc", "nucleo_l4r5zi": "nucleo-l4r5zi?",
		"nrf52840": "nano33ble or nrf52840-dk", "toaster": "ireego targets", "auto": "--server", "missing.yaml": "cannot read",
	} {
		assert.Contains(t, refusalOf(t, Request{Name: name}, diag.Input), hint)
	}
}

func TestUsersFileWorksAsABuiltInDoes(t *testing.T) {
	path := writeFiles(t,
		"Sensor.YAML", "\uFEFFinherits: base.yml\r\nram: {size: 64K}\r\ndefines: {LED: 3}\r\n",
		"base.yml", "inherits: NRF52840\nflash_with: pyOCD\nport: uart.c\ndefines: {UART_TX: 5}\ncore: {features: {fpu: false}}\n")
	p := resolve(t, Request{Name: path})
	assert.Equal(t, "Sensor", p.Name())
	assert.Equal(t, KindBoard, p.Kind())
	assert.Equal(t, PyOCD, p.Board().FlashWith)
	assert.Equal(t, Fact{FactRAM, Region{0x20000000, 64 << 10}, path}, p.Fact(FactRAM))
	assert.Equal(t, map[string]uint64{"LED": 3, "UART_TX": 5}, p.Board().Defines)
	assert.Equal(t, filepath.Join(filepath.Dir(path), "uart.c"), p.Board().Port)
	assert.Equal(t, resolve(t, Request{Name: "cortex-m4f", FloatABI: "soft"}).Codegen(), p.Codegen())
	assert.Equal(t, true, resolve(t, Request{Name: "nrf52840-dk"}).Fact("fpu").Value, "the built-in is as it was")
}

func TestMovedMemoryKeepsItsEndAndLeavesTheParentsEmulator(t *testing.T) {
	board := func(text string) *Board {
		return resolve(t, Request{Name: writeFiles(t, "a.yaml", "inherits: nucleo-f446re\n"+text)}).Board()
	}
	moved := board("flash: {origin: 0x08008000}\n---\n")
	assert.Equal(t, Region{0x08008000, 480 << 10}, moved.Flash)
	assert.Zero(t, moved.Emulator)
	assert.Zero(t, board("ram: {size: 1M}").Emulator)
	assert.NotZero(t, board("ram: {size: 1K}").Emulator)
}

func TestBadFilesAreRefused(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"inherits: pico\nflahs: {size: 1M}", `(?s)a.yaml:2: unknown key "flahs".*did you mean flash\?`},
		{"inherits: pico\nram:\n  length: 1K", `(?s):3: unknown key "length".*origin, size`},
		{"inherits: pico\ncore: {features: {fup: true}}", `unknown key "fup"`},
		{"inherits: b.yaml", `cycle: .*a.yaml -> .*b.yaml -> .*a.yaml`},
		{"inherits: a.yaml", `cycle`},
		{"inherits: pcio", `did you mean pico\?`},
		{"inherits: pico\nversion: 2\nnovelty: 1", `format version 2`},
		{"inherits: pico\nram: {size: plenty}", `"plenty" is not a size`},
		{"inherits: pico\nram: {size: -1}", `ram needs a size`},
		{"inherits: pico\nram: {origin: 0x10001000}", `overlap`},
		{"inherits: pico\nram: {origin: 0xFFFF0000}", `beyond the address space`},
		{"inherits: cortex-m3\nram: {origin: 0x20000000, size: 8K}", `flash needs a size`},
		{"inherits: pico\ndefines: {'A B': 1}", `not a C name`},
		{"inherits: pico\nflash_with: hammer", `flash_with is "hammer"`},
		{"inherits: pico\nflash_with: qemu", `emulator needs`},
		{"inherits: pico\ninherits: pico2", `already defined`},
		{"ram: {size: 1K}", `no core`},
		{"inherits: pico\nflash: {origin: 08000000}", `flash.origin is decimal`},
		{"inherits: pico\nram: 64K\nclock_mhz: 80MHz", `line 2: expected an origin and a size.*\nline 3: expected a number`},
		{"inherits: pico\n---\nram: {size: 1K}", `more than one document`},
		{"inherits: pico\nname: mine", `the keys here are`},
		{"", `is empty`},
		{"<html>", `not a valid board file`},
		{strings.Repeat("#", maxFileSize+1), `larger than`},
	} {
		path := writeFiles(t, "a.yaml", c.text, "b.yaml", "inherits: ./a.yaml")
		assert.Regexp(t, c.want, refusalOf(t, Request{Name: path}, diag.Input))
	}
}

func TestRouterAsksInOrderAndLetsProvidersPass(t *testing.T) {
	first, cannot := &Profile{name: "first"}, errors.New("cannot")
	answer := func(p *Profile, err error) Provider {
		return func(context.Context, Request) (*Profile, error) { return p, err }
	}
	got, err := Router{answer(nil, nil), answer(first, nil), answer(&Profile{}, nil)}.Resolve(t.Context(), Request{})
	require.NoError(t, err)
	assert.Same(t, first, got)
	_, err = Router{answer(nil, cannot), answer(first, nil)}.Resolve(t.Context(), Request{})
	assert.ErrorIs(t, err, cannot)
	_, err = Router{answer(nil, nil)}.Resolve(t.Context(), Request{Name: "x"})
	assert.ErrorContains(t, err, `unknown target "x"`)
}

// chip is a device with only these registers. Package session tests against the emulator's.
type chip map[uint64]uint32

func (c chip) Word(_ context.Context, address uint64) (uint32, error) {
	if value, ok := c[address]; ok {
		return value, nil
	}
	return 0, ErrUnreadable
}

func (chip) Register(context.Context, string) (uint64, int, error) { return 0, 0, ErrUnreadable }

func cortexM4(mvfr0 uint32, id uint64, value uint32) chip {
	return chip{cpuidAddress: 0x410FC241, isar3Address: 0x01111131, mvfr0Address: mvfr0, id: value}
}

const singlePrecision = 0x10110021

func TestLiveChips(t *testing.T) {
	l4 := resolve(t, Request{Name: Auto, Device: cortexM4(singlePrecision, 0xE0042000, 0x10036470)})
	assert.Equal(t, []any{KindCore, []string{"nucleo-l4r5zi"}}, []any{l4.Kind(), l4.Candidates()}, "six parts have that id")
	assert.Equal(t, "microbit-v2", resolve(t, Request{Name: Auto, Device: cortexM4(singlePrecision, 0x10000100, 0x52833)}).Name())
	assert.Equal(t, Fact{"fpu", true, "MVFR0"}, l4.Fact("fpu"))
	assert.Nil(t, l4.Fact("helium").Value, "MVFR1 could not be read")

	shared := resolve(t, Request{Name: Auto, Device: cortexM4(singlePrecision, 0x10000100, 0x52840)})
	assert.Equal(t, []any{KindCore, "nrf52840"}, []any{shared.Kind(), shared.Fact(FactChip).Value}, "two boards have that chip")

	plain := resolve(t, Request{Name: Auto, Device: cortexM4(0, 0, 0)})
	assert.Equal(t, []string{"cortex-m4", "soft"}, []string{plain.Name(), plain.Codegen().FloatABI})
	for name, device := range map[string]chip{
		"cortex-m23": {cpuidAddress: 0x411CD200}, "cortex-m85": {cpuidAddress: 0x411FD230},
		"cortex-m33":       {cpuidAddress: 0x410FD213, isar3Address: 0x30, mvfr0Address: singlePrecision},
		"cortex-m33-nofp":  {cpuidAddress: 0x410FD213, isar3Address: 0x30, mvfr0Address: 0},
		"cortex-m33-nodsp": {cpuidAddress: 0x410FD213, isar3Address: 0x10, mvfr0Address: 0},
	} {
		assert.Equal(t, name, resolve(t, Request{Name: Auto, Device: device}).Name())
	}

	assert.Contains(t, refusalOf(t, Request{Name: Auto, Device: chip{cpuidAddress: 0x411CD2F0}}, diag.Tool), "part number 0xd2f")
	assert.Contains(t, refusalOf(t, Request{Name: Auto, Device: chip{}}, diag.Tool), "neither")
}

func TestContradictions(t *testing.T) {
	confirm := func(name string, device Device) error {
		return resolve(t, Request{Name: name}).Board().Confirm(t.Context(), device)
	}
	f446 := cortexM4(singlePrecision, 0xE0042000, 0x10006421)
	assert.NoError(t, confirm("nucleo-f446re", f446))
	assert.Regexp(t, `(?s)chip: the target has 0x470.*looks like a nucleo-f446re`, told(t, confirm("nucleo-l4r5zi", f446), diag.Input))
	assert.Contains(t, told(t, confirm("pico2", f446), diag.Input), "the target has a cortex-m33, and the device has a cortex-m4f")
	assert.Contains(t, told(t, confirm("rv32imac", f446), diag.Input), "architecture")
	assert.Contains(t, told(t, confirm("nucleo-f446re", cortexM4(0, 0xE0042000, 0x421)), diag.Input), "fpu: the target has it")
}

func TestOnlyIDsThatNameOnePartChooseABoard(t *testing.T) {
	var unique []string
	for _, name := range builtinNames() {
		if f := builtins()[name].last(); f.kind == KindChip && f.own.ID.SharedBy == "" {
			unique = append(unique, name)
		}
	}
	assert.Equal(t, []string{"nrf52833", "nrf52840", "rp2040"}, unique, "for a new chip, look up which parts have its id")
}

func TestLockedChips(t *testing.T) {
	for name, c := range map[string]struct {
		id           uint32
		register     uint64
		open, locked uint32
	}{"nucleo-f446re": {0x421, 0x40023C14, 0x0FFFAAED, 0x0FFF55ED}, "nucleo-l4r5zi": {0x470, 0x40022020, 0xFFEFF8AA, 0xFFEFF800}} {
		board, device := resolve(t, Request{Name: name}).Board(), cortexM4(singlePrecision, 0xE0042000, c.id)
		for _, value := range []uint32{c.open, 0} {
			device[c.register] = value
			assert.NoError(t, board.Confirm(t.Context(), device), name)
		}
		device[c.register] = c.locked
		assert.Regexp(t, `(?s)is locked by readout protection.*unlock 0`, told(t, board.Confirm(t.Context(), device), diag.Tool), name)
	}
}

func TestHeirForAnotherPartInheritsNoChecksOfItsParents(t *testing.T) {
	board := func(text string) *Board {
		return resolve(t, Request{Name: writeFiles(t, "a.yaml", "inherits: nucleo-h743zi\n"+text)}).Board()
	}
	same, other := board("clock_mhz: 200"), board("id: {mask: 0}")
	assert.NotContains(t, []bool{same.ID.Unless.Mask != 0, same.Lock.Open.Mask != 0, same.ID.DFU != nil}, false)
	assert.NotContains(t, []bool{other.ID.Unless.Mask != 0, other.Lock.Open.Mask != 0, other.ID.DFU != nil}, true)
	assert.Zero(t, board("port: smps.c").ID.Unless)
	assert.Nil(t, board(`dfu: "1209:0001"`).ID.DFU)
}
