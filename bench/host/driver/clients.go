package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"time"
)

// serve has several clients call a model of one sequence, each time with some of the inputs' first tokens and with new
// outputs. Every contender gets the same lengths, the longest among them.
func serve(r request, bind binder) error {
	longest := r.Inputs[0].Shape[1]
	problems := make([]error, r.Clients)
	var group sync.WaitGroup
	start := time.Now()
	for client := range r.Clients {
		group.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(client)))
			for i := 0; i < r.Calls && problems[client] == nil; i++ {
				length := 1 + random.IntN(longest)
				if i == client {
					length = longest
				}
				problems[client] = callOnce(bind, r.Inputs, length)
			}
		})
	}
	group.Wait()
	elapsed := time.Since(start)
	peak, err := peakMemory()
	if err := errors.Join(append(problems, err)...); err != nil {
		return err
	}
	return answer(map[string]float64{"nanoseconds": float64(elapsed) / float64(r.Clients*r.Calls), "bytes": peak})
}

func callOnce(bind binder, whole []input, length int) error {
	var inputs []input
	for _, in := range whole {
		inputs = append(inputs, input{Type: in.Type, Shape: []int{1, length}, data: in.data[:len(in.data)/in.Shape[1]*length]})
	}
	c, err := bind(inputs)
	if err != nil {
		return err
	}
	defer c.free()
	return c.run()
}

// peakMemory counts mapped files too. getrusage would not do: it goes on from the peak of the process that started this one.
func peakMemory() (float64, error) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return 0, err
	}
	var kibibytes float64
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &kibibytes)
	return 1024 * kibibytes, err
}
