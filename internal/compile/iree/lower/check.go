package lower

import (
	"fmt"
	"strings"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/plan"
	"github.com/ireego/ireego/internal/tensor"
)

// IREE drops assertions from the dispatches that it generates, so a check takes two of its own:
//
//	%wrong = flow.dispatch @kernels::@...(%indices)         plain loops, which leave 1 or 0
//	%y     = flow.dispatch @check::@check(%wrong, %y) -> %y  returns the fault's status, or 0
//
// The second is written against the executable library ABI, where a function can return a status. It passes the
// layer's output through untouched, since IREE would drop a dispatch whose result nobody reads. Its attribute keeps
// IREE from merging it with another layer's, which would then take the blame.

const failure = `hal.executable.source private @%[1]s {
  hal.executable.export public @%[1]s ordinal(0) layout(#hal.pipeline.layout<bindings = [
    #hal.pipeline.binding<storage_buffer, ReadOnly>, #hal.pipeline.binding<storage_buffer>
  ]>) count(%%device: !hal.device) -> (index, index, index) {
    %%one = arith.constant 1 : index
    hal.return %%one, %%one, %%one : index, index, index
  }
  builtin.module {
    llvm.func @%[1]s(%%environment: !llvm.ptr, %%state: !llvm.ptr, %%workgroup: !llvm.ptr) -> i32 attributes {ireego.unique = "%[1]s"} {
      %%field = llvm.getelementptr %%state[0, 2] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(array<6 x i32>, ptr, ptr)>
      %%bindings = llvm.load %%field : !llvm.ptr -> !llvm.ptr
      %%first = llvm.load %%bindings : !llvm.ptr -> !llvm.ptr
      %%wrong = llvm.load %%first : !llvm.ptr -> i32
      %%fault = llvm.mlir.constant(%[2]d : i32) : i32
      %%status = llvm.mul %%wrong, %%fault : i32
      llvm.return %%status : i32
    }
  }
}
`

// checked returns a node's output, once its check has passed.
func (f *function) checked(n *backend.Node, check *expr.Store, out mlir.Value) mlir.Value {
	wrong := f.loops(n, expr.Kernel{*check}, &backend.Tensor{Tensor: &graph.Tensor{Type: tensor.Int32, Shape: tensor.Shape{1}}})
	// A library's layers share functions, and its manifest names them.
	key := check.Fault.Error()
	if f.namesChecks {
		key = n.Check()
	}
	if f.checks[key] == "" {
		f.kernelsNamed["check"]++
		name := fmt.Sprint("check_", f.kernelsNamed["check"])
		f.checks[key] = name
		fmt.Fprintf(&f.globals, failure, name, check.Fault)
		f.sentences = append(f.sentences, fmt.Sprintf("%s%s = %s", plan.CheckAttribute, name, quote(key)))
	}
	name := f.checks[key]
	return f.Define(f.Like(out), "flow.dispatch @%s::@%s(%s, %s) : (%s, %s) -> %s", name, name, wrong, out, wrong.Type, out.Type, out)
}

// reflection is the attributes from which the runtime learns what each failed check means.
func (m *module) reflection() string {
	if !m.namesChecks || m.sentences == nil {
		return ""
	}
	return fmt.Sprintf("attributes {iree.reflection = {%s}} ", strings.Join(m.sentences, ", "))
}

// quote writes a string with every byte escaped, so that users' text cannot end it.
func quote(text string) string {
	return `"` + strings.ReplaceAll(fmt.Sprintf(" % X", text), " ", `\`) + `"`
}
