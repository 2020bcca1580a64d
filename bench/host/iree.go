package main

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/toolchain"
)

var ireeTypes = map[tensor.Type]string{tensor.Int8: "i8", tensor.Int32: "i32", tensor.Int64: "i64", tensor.Float32: "f32"}

// timeIREE is a turn of IREE's own runtime, on the same module.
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
	text, err := r.bench.tools.Run(ctx, toolchain.Command{Tool: toolchain.IREEBenchmarkModule, Args: args})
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
			r.note(lane{ireeRuntime, threads}, batch.Time*float64(unit))
		}
	}
	return nil
}
