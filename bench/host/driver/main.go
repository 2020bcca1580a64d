// Command driver is one contender of the benchmark. This file times a model, and one of the others says how to call it:
// vmfb.go through runtime/iree, shipped.go through a generated package, and onnxruntime.go through onnxruntime_go.
// The last two are built in modules of their own.
//
// Its argument is a request in JSON. Then it reads a line for each turn, with the calls in a batch and the number of
// batches, and answers with a line of JSON.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"testing"
	"time"
)

type request struct {
	Model   string
	Library string // ONNX Runtime's
	Threads int    // 0 for the default
	Inputs  []input
	Outputs []string // their names
	Output  string   // the file for the first output

	Clients, Calls int // if not 0, it serves these instead of taking turns
}

type input struct {
	Name, Path, Type string
	Shape            []int
	data             []byte
}

// call is a model with its inputs. It makes its outputs in the first run, and then reuses them.
type call interface {
	run() error
	output() []byte
	free()
}

// binder makes calls of a loaded model, from any goroutine.
type binder func([]input) (call, error)

func main() {
	if err := drive(); err != nil {
		log.Fatal(err)
	}
}

func drive() (err error) {
	var r request
	if err := json.Unmarshal([]byte(os.Args[len(os.Args)-1]), &r); err != nil {
		return err
	}
	for i := range r.Inputs {
		if r.Inputs[i].data, err = os.ReadFile(r.Inputs[i].Path); err != nil {
			return err
		}
	}
	bind, err := load(r)
	if err != nil {
		return err
	}
	if r.Clients > 0 {
		return serve(r, bind)
	}
	c, err := bind(r.Inputs)
	if err != nil {
		return err
	}
	defer c.free()
	if err := c.run(); err != nil {
		return err
	}
	if err := os.WriteFile(r.Output, c.output(), 0o644); err != nil {
		return err
	}
	return takeTurns(c)
}

func takeTurns(c call) (err error) {
	allocations := -1.0
	for {
		var calls, batches int
		if _, err := fmt.Scan(&calls, &batches); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if allocations < 0 {
			allocations = testing.AllocsPerRun(1, func() { err = c.run() })
		}
		fastest := math.Inf(1)
		for range batches {
			start := time.Now()
			for i := 0; i < calls && err == nil; i++ {
				err = c.run()
			}
			fastest = min(fastest, float64(time.Since(start))/float64(calls))
		}
		if err != nil {
			return err
		}
		if err := answer(map[string]float64{"nanoseconds": fastest, "allocations": allocations}); err != nil {
			return err
		}
	}
}

func answer(figures map[string]float64) error { return json.NewEncoder(os.Stdout).Encode(figures) }
