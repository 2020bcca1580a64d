package hal

import (
	"encoding/binary"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/vm"
)

type (
	device    struct{}
	allocator struct{}
	// fence is reached as soon as it exists, since work is done when it is submitted. It can only fail.
	fence struct{ status int }
)

func (device) TypeName() string    { return "!hal.device" }
func (allocator) TypeName() string { return "!hal.allocator" }
func (*fence) TypeName() string    { return "!hal.fence" }

func devicesCount(v *vm.Call)    { v.ReturnInt32(0, 1) }
func deviceAllocator(v *vm.Call) { v.ReturnRef(0, allocator{}) }

func devicesGet(v *vm.Call) {
	if v.Int32(0) != 0 {
		v.ReturnRef(0, nil)
		return
	}
	v.ReturnRef(0, device{})
}

func allocatorSelect(v *vm.Call) {
	v.ReturnRef(0, device{})
	v.ReturnInt64(1, -1) // any queue
}

func deviceQuery(v *vm.Call) {
	value, known := host(v).query(text(v, 1), text(v, 2))
	v.ReturnInt32(0, flag(known))
	v.ReturnInt64(1, value)
}

func (c *call) query(category, key string) (value int, known bool) {
	loader, has := c.instance.options.Loader, false
	switch category {
	case "hal.device.id":
		has, _ = path.Match(key, "local-sync")
	case "hal.executable.format":
		has = loader == nil || slices.Contains(loader.Formats(), key)
	case "hal.cpu":
		if loader != nil {
			has, known = loader.Feature(key)
		}
		return flag(has), known
	case "hal.device":
		return 1, key == "concurrency"
	case "hal.dispatch":
		return runtime.GOMAXPROCS(0), key == "concurrency"
	default:
		return 0, false
	}
	if !has && c.starting && !slices.Contains(c.instance.refused, key) {
		c.instance.refused = append(c.instance.refused, key)
	}
	return flag(has), true
}

func fenceCreate(v *vm.Call) { v.ReturnRef(0, &fence{}) }
func fenceJoin(v *vm.Call)   { v.ReturnRef(0, &fence{worstStatus(v, 1)}) }
func fenceAwait(v *vm.Call)  { v.ReturnInt32(0, worstStatus(v, 2)) }
func fenceQuery(v *vm.Call)  { v.ReturnInt32(0, vm.Arg[*fence](v, 0).status) }
func fenceFail(v *vm.Call)   { vm.Arg[*fence](v, 0).status = v.Int32(1) }

func worstStatus(v *vm.Call, first int) (status int) {
	for i := range v.Repeats(first) {
		if f := vm.OptionalArg[*fence](v, first+i); f != nil {
			status = max(status, f.status)
		}
	}
	return status
}

// executable is a library of dispatch functions. In a dry instance it lists those that have been asked for by name.
type executable struct {
	name    string // of a static library
	loaded  bool
	exports []Export
}

func (*executable) TypeName() string { return "!hal.executable" }

func executableCreate(v *vm.Call) {
	format, data, instance := text(v, 2), vm.Arg[*vm.Buffer](v, 3).Data, host(v).instance
	e := &executable{}
	if format == "static" {
		e.name = strings.TrimRight(string(data), "\x00")
	}
	if loader := instance.options.Loader; loader != nil {
		var constants []uint32
		if block := vm.OptionalArg[*vm.Buffer](v, 4); block != nil {
			constants = make([]uint32, len(block.Data)/4)
			_, _ = binary.Decode(block.Data, binary.LittleEndian, constants) // sized to fit
		}
		check(instance.module.checkFeatures(format, loader))
		exports, err := loader.Load(format, data, constants)
		check(err)
		e.loaded, e.exports = true, exports
	}
	v.ReturnRef(0, e)
}

func executableLookup(v *vm.Call) {
	e, name := vm.Arg[*executable](v, 0), vm.Arg[*vm.Buffer](v, 1).Data
	index := slices.IndexFunc(e.exports, func(export Export) bool { return export.Name == string(name) })
	if index < 0 && e.loaded {
		vm.Failf("the module's executable has no function %q", name)
	} else if index < 0 {
		index, e.exports = len(e.exports), append(e.exports, Export{Name: string(name)})
	}
	v.ReturnInt64(0, index)
}

// A module says what it was compiled for in one place only: the message with which it reports a missing device.
var targetPattern = regexp.MustCompile(`#hal\.executable\.target<"llvm-cpu", "([^"]+)", \{[^{}]*?cpu_features = "([^"]*)"`)

// Architectures lists those that the module has code for, under the compiler's names, as far as it says.
func (m *Module) Architectures() (names []string) {
	for _, message := range m.code.Failures {
		for _, target := range targetPattern.FindAllStringSubmatch(message, -1) {
			if _, name, found := strings.Cut(target[1], "-elf-"); found {
				names = append(names, name)
			}
		}
	}
	return slices.Compact(names)
}

// checkFeatures refuses code for a better CPU than ours. Of several variants, the module picks one by its own tests.
func (m *Module) checkFeatures(format string, loader Loader) error {
	var missing []string
	for _, message := range m.code.Failures {
		for _, target := range targetPattern.FindAllStringSubmatch(message, -1) {
			if target[1] != format {
				continue
			}
			missing = nil
			for feature := range strings.SplitSeq(target[2], ",") {
				name, needed := strings.CutPrefix(feature, "+")
				if has, known := loader.Feature(name); needed && known && !has {
					missing = append(missing, name)
				}
			}
			if missing == nil {
				return nil
			}
		}
	}
	if missing == nil {
		return nil
	}
	return diag.Errorf(diag.Input, "the module was compiled for CPU features that this machine lacks: %s", strings.Join(missing, ", ")).
		Hintf("compile the model on this machine, or for an older processor with --cpu")
}

func quoted(words []string) string {
	parts := make([]string, len(words))
	for i, word := range words {
		parts[i] = strconv.Quote(word)
	}
	return strings.Join(parts, ", ")
}
