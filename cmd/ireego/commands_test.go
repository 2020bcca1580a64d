package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/tensor/tensorfile"
	"github.com/ireego/ireego/internal/testenv"
	"github.com/ireego/ireego/internal/toolchain"
)

func init() {
	commands["exits"] = exits
	commands["json"] = matchJSON
	commands["cases"] = unpackCases
	commands["iree-compile"] = ireeCompile
	commands["await"] = await
	commands["head"] = head
	commands["unnpy"] = unnpy
}

func usage(ts *testscript.TestScript, ok bool, form string) {
	if !ok {
		ts.Fatalf("usage: %s", form)
	}
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	usage(ts, !negated && len(args) >= 2, "exits CODE PROGRAM [ARG...]")
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if want := number(ts, args[0]); code != want {
		ts.Fatalf("exit code %d, want %d", code, want)
	}
}

func matchJSON(ts *testscript.TestScript, negated bool, args []string) {
	usage(ts, len(args) == 2 || len(args) == 3, "[!] json FILE PATH [REGEXP]")
	var value any
	decoder := json.NewDecoder(strings.NewReader(ts.ReadFile(args[0])))
	decoder.UseNumber()
	ts.Check(decoder.Decode(&value))
	if decoder.More() {
		ts.Fatalf("%s holds more than one JSON document", args[0])
	}
	for step := range strings.SplitSeq(args[1], ".") {
		value = child(value, step)
	}
	text, isString := value.(string)
	if !isString {
		data, err := json.Marshal(value)
		ts.Check(err)
		text = string(data)
	}
	matched := value != nil && (len(args) == 2 || regexp.MustCompile("^(?:"+args[2]+")$").MatchString(text))
	if matched == negated {
		ts.Fatalf("%s is %s", args[1], text)
	}
}

func child(value any, step string) any {
	switch value := value.(type) {
	case map[string]any:
		return value[step]
	case []any:
		if step == "length" {
			return len(value)
		} else if i, err := strconv.Atoi(step); err == nil && i < len(value) {
			return value[i]
		}
	}
	return nil
}

func unpackCases(ts *testscript.TestScript, negated bool, args []string) {
	usage(ts, !negated && len(args) == 1, "cases SUITE")
	ts.Setenv("CASES", testenv.Cases(ts.Value(testKey{}).(*testing.T), args[0]))
}

func ireeCompile(ts *testscript.TestScript, negated bool, args []string) {
	usage(ts, !negated, "iree-compile ARG...")
	t := ts.Value(testKey{}).(*testing.T)
	_, err := testenv.Toolchain(t).Run(t.Context(), toolchain.Command{Tool: toolchain.IREECompile, Args: args, Dir: ts.MkAbs(".")})
	ts.Check(err)
}

func await(ts *testscript.TestScript, negated bool, args []string) {
	usage(ts, !negated && len(args) == 1, "await FILE")
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if info, err := os.Stat(ts.MkAbs(args[0])); err == nil && info.Size() > 0 {
			return
		}
	}
	ts.Fatalf("%s was never written", args[0])
}

func head(ts *testscript.TestScript, negated bool, args []string) {
	usage(ts, !negated && len(args) == 3, "head BYTES FROM TO")
	ts.Check(os.WriteFile(ts.MkAbs(args[2]), []byte(ts.ReadFile(args[1])[:number(ts, args[0])]), 0o644))
}

func unnpy(ts *testscript.TestScript, negated bool, args []string) {
	usage(ts, !negated && len(args) >= 2, "unnpy TO FILE.npy...")
	var data []byte
	for _, path := range args[1:] {
		samples, err := tensorfile.Read(tensorfile.Binding{Argument: ts.MkAbs(path)}, tensor.Spec{}, tensorfile.Options{})
		ts.Check(err)
		data = append(data, samples.Data...)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), data, 0o644))
}
