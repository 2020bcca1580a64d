package compile

import (
	"fmt"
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

// record returns the model as one program, and the path of the object that holds its dispatch functions, if any.
func (j *job) record() (*program.Program, string, error) {
	switch {
	case j.model.format == formatVMFB:
		return nil, "", diag.Errorf(diag.Input, "%s is already compiled, and runs only on the host", j.model.path).
			Hintf("give the .tflite, .onnx or MLIR file that it was made from")
	case j.model.isGraph():
		return j.recordLayers()
	}
	return j.recordWhole()
}

// recordWhole leaves all of a model to IREE.
func (j *job) recordWhole() (*program.Program, string, error) {
	mlir, err := j.importMLIR(true)
	if err != nil {
		return nil, "", err
	}
	r, err := j.recordFunctions(mlir, j.Function)
	if err != nil {
		return nil, "", err
	}
	if err := j.describeFunction(r.vmfb); err != nil {
		return nil, "", err
	}
	for i, output := range r.plans[0].Outputs {
		j.manifest.Outputs[i].Shape = output.Shape // a declaration may leave open what the plan settles
	}
	return program.FromPlan(r.plans[0], r.access, j.alignment()), r.object, nil
}

// recordLayers gives each layer to a tuned kernel or, as a function of its own, to IREE.
func (j *job) recordLayers() (*program.Program, string, error) {
	g, err := j.graph()
	if err != nil {
		return nil, "", err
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
	var r recording
	plans := map[*graph.Node]*plan.Plan{}
	if generic != nil {
		mlir, functions, err := lower.Layers(generic, j.lowerOptions())
		if err != nil {
			return nil, "", err
		}
		names := make([]string, len(generic))
		for i, node := range generic {
			names[i] = functions[node]
		}
		if r, err = j.recordFunctions(mlir, names...); err != nil {
			return nil, "", err
		}
		for i, node := range generic {
			plans[node] = r.plans[i]
		}
	}
	return program.FromGraph(g, choices, plans, r.access, j.alignment()), r.object, nil
}

// recording is what IREE made of some functions.
type recording struct {
	vmfb   []byte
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
	if r.vmfb, err = os.ReadFile(filepath.Join(dir, ireeModule)); err != nil {
		return r, err
	}
	if r.plans, err = hal.Record(r.vmfb, functions...); err != nil {
		return r, fmt.Errorf("%s cannot become a static library: %w", j.model.path, err)
	}
	stream, err := os.ReadFile(filepath.Join(dir, ireeStream))
	r.access = program.ReadAccess(string(stream))
	if j.Codegen.Hosted {
		j.manifest.CPUFeatures = cpuFeatures(string(stream))
	}
	return r, err
}
