package target

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ireego/ireego/internal/diag"
)

// Device is a halted processor behind a debug server.
type Device interface {
	// Word reads 32 bits. Its error is ErrUnreadable if the device answered that it cannot.
	Word(ctx context.Context, address uint64) (uint32, error)
	// Register reads a register by name, and gives its width. Its error is ErrUnreadable if there is none such.
	Register(ctx context.Context, name string) (value uint64, bits int, err error)
}

// ErrUnreadable is a device's answer for an address or a register that it does not have.
var ErrUnreadable = errors.New("the device cannot read it")

// The identification registers of a Cortex-M.
const (
	cpuidAddress = 0xE000ED00
	isar3Address = 0xE000ED6C
	mvfr0Address = 0xE000EF40
	mvfr1Address = 0xE000EF44
)

// fromCortexM knows a live device with an M-profile CPUID.
func fromCortexM(ctx context.Context, request Request) (*Profile, error) {
	if !request.auto() {
		return nil, nil
	}
	part, facts, err := readCortexM(ctx, request.Device)
	if facts == nil {
		return nil, err
	}
	for _, name := range NamesOf(KindCore) {
		if builtins()[name].last().own.Core.Part == part {
			return identified(ctx, request, name, append(facts, Fact{FactCore, name, "CPUID"}))
		}
	}
	return nil, diag.Errorf(diag.Tool, "the connected Cortex-M has part number %#x, which ireego has no core for", part).
		Hintf("describe it in a board file that inherits the nearest core and sets core.part")
}

// readCortexM returns no facts for another kind of device.
func readCortexM(ctx context.Context, device Device) (part uint32, facts []Fact, err error) {
	cpuid, err := device.Word(ctx, cpuidAddress)
	architecture := cpuid >> 16 & 0xF
	if errors.Is(err, ErrUnreadable) || err == nil && (cpuid>>24 == 0xFF || architecture != 0xC && architecture != 0xF) {
		return 0, nil, nil
	} else if err != nil {
		return 0, nil, err
	}
	mainline := architecture == 0xF
	facts = []Fact{{FactArch, string(Arm), "CPUID"}, {FactBits, 32, "CPUID"}, {string(Thumb2), mainline, "CPUID"}, {string(Unaligned), mainline, "CPUID"}}
	for _, field := range []struct {
		feature      Feature
		register     string
		address      uint64
		shift, least uint32
	}{{DSP, "ID_ISAR3", isar3Address, 4, 3}, {FPU, "MVFR0", mvfr0Address, 4, 1}, {Helium, "MVFR1", mvfr1Address, 8, 1}} {
		if !mainline { // a baseline core has neither these registers nor these features
			facts = append(facts, Fact{string(field.feature), false, "CPUID"})
			continue
		}
		value, err := device.Word(ctx, field.address)
		if errors.Is(err, ErrUnreadable) {
			facts = append(facts, Fact{Name: string(field.feature)})
		} else if err != nil {
			return 0, nil, err
		} else {
			facts = append(facts, Fact{string(field.feature), value>>field.shift&0xF >= field.least, field.register})
		}
	}
	return cpuid >> 4 & 0xFFF, facts, nil
}

// fromRISCV knows a live device with a misa register.
func fromRISCV(ctx context.Context, request Request) (*Profile, error) {
	if !request.auto() {
		return nil, nil
	}
	misa, bits, err := request.Device.Register(ctx, "misa")
	if errors.Is(err, ErrUnreadable) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	has := func(letter rune) bool { return misa>>(letter-'a')&1 != 0 }
	name := fmt.Sprintf("rv%dimac", bits)
	if _, known := builtins()[name]; !known || slices.ContainsFunc([]rune("imac"), func(r rune) bool { return !has(r) }) {
		return nil, diag.Errorf(diag.Tool, "the connected RISC-V core is not an RV32IMAC or RV64IMAC: its misa is %#x", misa).
			Hintf("describe it in a board file with flags of its own")
	}
	return identified(ctx, request, name, []Fact{
		{FactArch, string(RISCV), "misa"}, {FactBits, bits, "misa"}, {FactCore, name, "misa"},
		{string(FPU), has('f'), "misa"}, {string(Vector), has('v'), "misa"},
	})
}

// identified is the profile of the one built-in board that the device can be, or else of its core, with the facts
// that were read in place of those from files.
func identified(ctx context.Context, request Request, core string, read []Fact) (*Profile, error) {
	files := builtins()[core]
	for _, name := range heirs(core) {
		heir := builtins()[name]
		id := heir.last().own.ID
		// A stand-in for a smaller core claims another part number, and is never what the device is.
		if id.Mask == 0 || heir.last().own.Core.Part != 0 {
			continue
		}
		if matches, err := id.matches(ctx, request.Device); err != nil {
			return nil, err
		} else if !matches {
			continue
		}
		if heir.last().kind != KindChip {
			files = heir
			break
		}
		read = append(read, Fact{FactChip, name, fmt.Sprintf("the register at 0x%08x", id.Address)})
		if boards := heirs(name); len(boards) == 1 {
			files = builtins()[boards[0]]
		}
		break
	}
	p, err := files.profile(request)
	if err != nil {
		return nil, err
	}
	for _, fact := range read {
		p.facts[slices.IndexFunc(p.facts, func(f Fact) bool { return f.Name == fact.Name })] = fact
	}
	board := files.board()
	p.codegen, err = board.codegen(featuresOf(board.Core.Arch, p.facts), request.FloatABI)
	if err == nil && slices.Contains(featuresOf(board.Core.Arch, files.facts(board)), DSP) && p.Fact(string(DSP)).Value == false {
		return nil, diag.Errorf(diag.Tool, "the connected %s lacks the DSP extension, which ireego's %s has", core, core).Hintf("use a board file that inherits cortex-m3 and sets core.part")
	}
	return p, err
}

func (id ChipID) matches(ctx context.Context, device Device) (bool, error) {
	value, err := device.Word(ctx, id.Address)
	if errors.Is(err, ErrUnreadable) {
		return false, nil
	}
	return value&id.Mask == id.Value, err
}
