package compile

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/kernel"
	"github.com/ireego/ireego/internal/compile/lower"
	"github.com/ireego/ireego/internal/compile/program"
	"github.com/ireego/ireego/internal/compile/tune"
	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/hal"
	"github.com/ireego/ireego/internal/plan"
)

// record returns the model as one program, and the paths of the objects that hold its dispatch functions.
func (j *job) record() (*program.Program, []string, error) {
	switch {
	case j.model.format == formatVMFB:
		return nil, nil, diag.Errorf(diag.Input, "%s is already compiled, and runs only on the host", j.model.path).
			Hintf("give the .tflite, .onnx or MLIR file that it was made from")
	case j.model.isGraph():
		return j.recordLayers()
	}
	return j.recordWhole()
}

// recordWhole leaves all of a model to IREE.
func (j *job) recordWhole() (*program.Program, []string, error) {
	mlir, err := j.importMLIR(true)
	if err != nil {
		return nil, nil, err
	}
	r, err := j.recordFunctions(mlir, j.Function)
	if err != nil {
		return nil, nil, err
	}
	if err := j.describeFunction(r.module); err != nil {
		return nil, nil, err
	}
	for i, output := range r.plans[0].Outputs {
		j.manifest.Outputs[i].Shape = output.Shape // a declaration may leave open what the plan settles
	}
	return program.FromPlan(r.plans[0], r.access, j.alignment()), []string{r.object}, nil
}

// recordLayers gives each layer to a tuned kernel or, as a function of its own, to IREE.
func (j *job) recordLayers() (*program.Program, []string, error) {
	g, err := j.graph()
	if err != nil {
		return nil, nil, err
	}
	var choices kernel.Choices
	if !j.Generic {
		choices = tune.Choose(g, j.Codegen)
	}
	var generic []*graph.Node
	for _, node := range g.Nodes {
		if program.NeedsPlan(node, choices) {
			generic = append(generic, node)
		}
	}
	units, functions := lower.Layers(generic, j.lowerOptions())
	var objects []string
	byFunction, access := map[string]*plan.Plan{}, program.Access{}
	for i, unit := range units {
		if len(units) > 1 {
			j.tools.Progressf("compiling the layers of %s: part %d of %d", j.Name, i+1, len(units))
		}
		r, err := j.recordFunctions(unit.MLIR, unit.Functions...)
		if err != nil {
			return nil, nil, err
		}
		for k, function := range unit.Functions {
			byFunction[function] = r.plans[k]
		}
		maps.Copy(access, r.access)
		objects = append(objects, r.object)
	}
	plans := map[*graph.Node]*plan.Plan{}
	for node, function := range functions {
		plans[node] = byFunction[function]
	}
	return program.FromGraph(g, choices, plans, access, j.alignment()), objects, nil
}

// recording is what IREE made of some functions.
type recording struct {
	module *hal.Module
	plans  []*plan.Plan
	access program.Access
	object string
}

func (j *job) recordFunctions(mlir []byte, functions ...string) (recording, error) {
	dir, err := j.compileFastest(mlir, j.libraryFlags(), libraryTiling)
	if err != nil {
		return recording{}, err
	}
	r := recording{object: filepath.Join(dir, ireeObject)}
	vmfb, err := os.ReadFile(filepath.Join(dir, ireeModule))
	if err != nil {
		return r, err
	}
	if r.module, err = hal.Read(vmfb); err == nil {
		r.plans, err = hal.Record(r.module, functions...)
	}
	if err != nil {
		return r, fmt.Errorf("%s cannot become a static library: %w", j.model.path, err)
	}
	stream, err := os.ReadFile(filepath.Join(dir, ireeStream))
	r.access = program.ReadAccess(string(stream))
	if j.Codegen.Hosted {
		j.manifest.CPUFeatures = cpuFeatures(string(stream))
	}
	return r, err
}
