package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/toolchain"
)

//go:embed peer.py
var peerScript string

var ireeTypes = map[tensor.Type]string{tensor.Int8: "i8", tensor.Int32: "i32", tensor.Int64: "i64", tensor.Float32: "f32"}

func (r *race) timeIREE(ctx context.Context, threads int) error {
	args := []string{
		"--module=" + r.build.VMFB(), "--function=" + r.build.Manifest.Function, "--device=local-sync", "--benchmark_format=json",
		fmt.Sprintf("--benchmark_min_time=%dx", r.calls), fmt.Sprint("--benchmark_repetitions=", r.batches+1), // the first warms it up
	}
	if threads > 1 {
		args[2] = "--device=local-task"
		args = append(args, fmt.Sprint("--task_topology_group_count=", threads))
	}
	for _, in := range r.inputs {
		kind := ireeTypes[in.Type]
		if len(in.Shape) > 0 {
			kind = fmt.Sprintf("%sx%s", in.Shape, kind)
		}
		args = append(args, fmt.Sprintf("--input=%s=@%s", kind, in.Path))
	}
	text, err := r.tools.Run(ctx, toolchain.Command{Tool: toolchain.IREEBenchmarkModule, Args: args})
	if err != nil {
		return err
	}
	var report struct {
		Benchmarks []struct {
			Kind string  `json:"run_type"`
			Time float64 `json:"real_time"`
			Unit string  `json:"time_unit"`
		}
	}
	if err := json.Unmarshal(text, &report); err != nil {
		return err
	}
	for _, batch := range report.Benchmarks {
		unit, err := time.ParseDuration("1" + batch.Unit)
		if err != nil {
			return err
		} else if batch.Kind == "iteration" {
			r.iree[threads] = faster(r.iree[threads], batch.Time*float64(unit))
		}
	}
	return nil
}

// timeNative times the model's own file in its peer, and compares the two outputs.
func (r *race) timeNative(ctx context.Context) error {
	output := filepath.Join(r.dir, "output.bin")
	request, err := json.Marshal(map[string]any{"model": r.path, "inputs": r.inputs, "output": output, "calls": r.calls, "batches": r.batches})
	if err != nil {
		return err
	}
	text, err := r.tools.Run(ctx, toolchain.Command{Tool: python, Args: []string{"-c", peerScript, string(request)}, Env: []string{"OPENBLAS_NUM_THREADS=1"}})
	if err != nil {
		return err
	}
	nanoseconds, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if err != nil {
		return err
	}
	r.native = faster(r.native, nanoseconds)
	theirs := r.output
	if theirs.Data, err = os.ReadFile(output); err != nil {
		return err
	}
	for i := range theirs.Shape.Count() {
		r.worstError = max(r.worstError, math.Abs(theirs.Float(i)-r.output.Float(i)))
	}
	return nil
}
