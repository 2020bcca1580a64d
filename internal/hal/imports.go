package hal

import (
	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/vm"
)

// versions holds the version of each host module that we stand in for. A module asks for the lowest that has its imports.
var versions = map[string]int{"hal": 7, "io_parameters": 0}

// imports is keyed by name and signature. Barriers, hints and traces need no work from a device that runs in order.
var imports = map[string]func(*vm.Call){
	"hal.allocator.allocate rIiiI_r":  allocatorAllocate,
	"hal.allocator.import riIiirII_r": allocatorImport,
	"hal.allocator.select iiICrID_rI": allocatorSelect,

	"hal.buffer.allocation.discard r_i":     bufferDiscard,
	"hal.buffer.allocation.is_terminal r_i": bufferIsTerminal,
	"hal.buffer.allocation.preserve r_":     bufferPreserve,
	"hal.buffer.assert rrrIii_":             bufferAssert,
	"hal.buffer.length r_I":                 bufferLength,
	"hal.buffer.load rIi_i":                 bufferLoad,
	"hal.buffer.store irIi_":                bufferStore,
	"hal.buffer.subspan rII_r":              bufferSubspan,

	"hal.buffer_view.assert rriiCID_":   viewAssert,
	"hal.buffer_view.buffer r_r":        viewBuffer,
	"hal.buffer_view.create rIIiiCID_r": viewCreate,
	"hal.buffer_view.dim ri_I":          viewDim,
	"hal.buffer_view.element_type r_i":  viewElementType,
	"hal.buffer_view.encoding_type r_i": viewEncodingType,
	"hal.buffer_view.rank r_i":          viewRank,
	"hal.buffer_view.trace rCrD_":       nothing,

	"hal.command_buffer.advise_buffer rrIIIi_":                nothing,
	"hal.command_buffer.begin_debug_group rr_":                nothing,
	"hal.command_buffer.copy_buffer riirIrIII_":               commandsCopy,
	"hal.command_buffer.create riiIi_r":                       commandsCreate,
	"hal.command_buffer.dispatch rriiiiICiDCiirIID_":          dispatcher((*vm.Call).Int32, false),
	"hal.command_buffer.dispatch rrIiiiICiDCiirIID_":          dispatcher((*vm.Call).Int64, false),
	"hal.command_buffer.dispatch.indirect rriirIICiDCiirIID_": dispatcher((*vm.Call).Int32, true),
	"hal.command_buffer.dispatch.indirect rrIirIICiDCiirIID_": dispatcher((*vm.Call).Int64, true),
	"hal.command_buffer.end_debug_group r_":                   nothing,
	"hal.command_buffer.execution_barrier riiI_":              nothing,
	"hal.command_buffer.fill_buffer rrIIiIiI_":                commandsFill,
	"hal.command_buffer.finalize r_":                          commandsFinalize,
	"hal.command_buffer.update_buffer rrIrIIiI_":              commandsUpdate,

	"hal.device.allocator r_r":                       deviceAllocator,
	"hal.device.query.i64 rrr_iI":                    deviceQuery,
	"hal.device.queue.alloca rIrrIiiII_r":            queueAlloca,
	"hal.device.queue.barrier rIrrI_":                nothing,
	"hal.device.queue.copy rIrrrIrIII_":              queueCopy,
	"hal.device.queue.dealloca rIrrrI_":              queueDealloca,
	"hal.device.queue.execute rIrrrI_":               queueExecute,
	"hal.device.queue.execute.indirect rIrrrICrIID_": queueExecuteIndirect,
	"hal.device.queue.fill rIrrrIIIiI_":              queueFill,
	"hal.device.queue.flush rI_":                     nothing,
	"hal.device.queue.read rIrrrIrIII_":              queueRead,
	"hal.device.queue.update rIrrrIrIII_":            queueUpdate,
	"hal.devices.count _i":                           devicesCount,
	"hal.devices.get i_r":                            devicesGet,

	"hal.ex.file.from_memory rIirIIi_r":   fileFromMemory,
	"hal.executable.create rIrrr_r":       executableCreate,
	"hal.executable.lookup.function rr_I": executableLookup,

	"hal.fence.await iICrD_i": fenceAwait,
	"hal.fence.create rI_r":   fenceCreate,
	"hal.fence.fail ri_":      fenceFail,
	"hal.fence.join ICrD_r":   fenceJoin,
	"hal.fence.query r_i":     fenceQuery,
	"hal.fence.signal r_":     nothing,

	"io_parameters.gather rIrrrrrrr_":  parametersGather,
	"io_parameters.load rIrrrIiirrr_r": parametersLoad,
}

func bind(m *vm.Module) ([]func(*vm.Call), error) {
	for _, needed := range m.Dependencies {
		switch have, known := versions[needed.Name]; {
		case !known:
			return nil, diag.Errorf(diag.Input, "the module needs the host module %q, and this runtime has only \"hal\" and \"io_parameters\"", needed.Name).
				Hintf("compile the model with `ireego compile`")
		case needed.Version > have:
			return nil, diag.Errorf(diag.Input, "the module needs version %d of %q, and this runtime has %d (iree-compile %s)",
				needed.Version, needed.Name, have, vm.Compilers).Hintf("compile the model again with `ireego compile`")
		}
	}
	bound := make([]func(*vm.Call), len(m.Imports))
	var missing []string
	for i, wanted := range m.Imports {
		key := wanted.Name + " " + wanted.Signature.String()
		if bound[i] = imports[key]; bound[i] == nil && !wanted.Optional {
			missing = append(missing, key)
		}
	}
	if missing != nil {
		return nil, diag.Errorf(diag.Input, "the module imports %s, which this runtime for iree-compile %s and one CPU does not have",
			quoted(missing), vm.Compilers).Hintf("compile the model again with `ireego compile`")
	}
	return bound, nil
}

func nothing(*vm.Call) {}

// text reads a string argument. A null one is empty.
func text(v *vm.Call, argument int) string {
	if b := vm.OptionalArg[*vm.Buffer](v, argument); b != nil {
		return string(b.Data)
	}
	return ""
}

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}

// check ends the running call if err is not nil.
func check(err error) {
	if err != nil {
		vm.Fail(err)
	}
}
