package iree

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/diag"
)

// IREE copies a tensor before it updates it in place, as a scatter, a sort or an inserted slice does. If the tensor comes
// from a dispatch that reads no other, as a ramp does, the copy becomes a second such dispatch. A later pass takes the two
// for one, and the update overwrites what others still read. So each run prints its functions where the copies are made,
// and a program that has such a copy is compiled again with a barrier between the dispatch and the copy.

const copiesFolder = "copies"

var watchCopies = slices.Concat(elideConstants, []string{
	"--mlir-print-ir-after=iree-stream-materialize-copy-on-write",
	"--mlir-print-ir-tree-dir=" + copiesFolder,
})

// runKeepingCopies is run for a program whose code is wanted.
func (c *Compiler) runKeepingCopies(ctx context.Context, in Input, flags []string) (string, error) {
	dir, seen, err := c.runWatched(ctx, in, flags)
	if err != nil || seen == (copies{}) {
		return dir, err
	}
	if seen.inConstants { // which are computed before there is a dispatch to put a barrier after
		flags = append(slices.Clip(flags), "--iree-opt-const-eval=false")
	}
	quiet := slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return flag == dumpPhases })
	flow, err := c.output(ctx, in, append(quiet, "--compile-to=flow", "--mlir-print-debuginfo"))
	if err != nil {
		return "", err
	}
	in.MLIR = withBarriers(flow)
	if dir, seen, err = c.runWatched(ctx, in, append(slices.Clip(flags), "--compile-from=flow")); seen.lost {
		return "", diag.Errorf(diag.Input, "IREE would compute %s wrongly: it updates a generated tensor in place while that is still needed", in.Path).
			Hintf("pass that tensor through util.optimization_barrier, or make it an input")
	}
	return dir, err
}

// copies is what a run's printed functions show.
type copies struct {
	lost        bool
	inConstants bool // one is lost in the program that IREE runs while it compiles
	unknown     bool // a function was not printed, as its name is too long for a folder's
}

func (c *Compiler) runWatched(ctx context.Context, in Input, flags []string) (dir string, seen copies, err error) {
	if dir, err = c.run(ctx, in, slices.Concat(flags, watchCopies)); err != nil {
		return "", seen, err
	}
	files := os.DirFS(dir)
	err = fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path != messagesFile && !strings.HasPrefix(path, copiesFolder+"/") {
			return err
		}
		text, err := fs.ReadFile(files, path)
		if path == messagesFile {
			seen.unknown = notPrinted.Match(text)
		} else if losesCopy(text) {
			seen.lost, seen.inConstants = true, seen.inConstants || strings.Contains(path, "_jit_eval")
		}
		return err
	})
	return dir, seen, err
}

var (
	notPrinted = regexp.MustCompile(`(?m)^Error (?:while creating directory|opening output file) `)
	// definition matches an operation with results, up to its name.
	definition   = regexp.MustCompile(`^ *(%[\w$.-]+)(:\d+)? = ([\w.]+) `)
	copySource   = regexp.MustCompile(`(%[\w$.-]+)(?:#\d+)? : `)
	dynamicSizes = regexp.MustCompile(`\{%[^}]*\}`)
)

// signature cuts the types of a dispatch's operands, and what follows them, out of its line.
func signature(line []byte) (operands, rest []byte) {
	_, types, _ := bytes.Cut(line, []byte(") : ("))
	operands, rest, _ = bytes.Cut(types, []byte(") -> "))
	return operands, rest
}

// losesCopy reports whether a function of the stream dialect copies the result of a dispatch that reads no tensor.
func losesCopy(function []byte) bool {
	generated := map[string]bool{}
	for line := range bytes.Lines(function) {
		op := definition.FindSubmatch(line)
		if op == nil {
			continue
		}
		if string(op[3]) == "stream.async.clone" {
			if source := copySource.FindSubmatch(line); source != nil && generated[string(source[1])] {
				return true
			}
		}
		operands, _ := signature(line)
		generated[string(op[1])] = string(op[3]) == "stream.async.dispatch" && !bytes.Contains(operands, []byte("!stream.resource"))
	}
	return false
}

// withBarriers hides the source of each generated tensor, in a program of the flow dialect that was printed with its locations.
func withBarriers(flow []byte) []byte {
	out := make([]byte, 0, len(flow))
	for line := range bytes.Lines(flow) {
		op := definition.FindSubmatch(line)
		operands, rest := signature(line)
		if op == nil || string(op[3]) != "flow.dispatch" || bytes.Contains(operands, []byte("tensor<")) {
			out = append(out, line...)
			continue
		}
		results, location, _ := bytes.Cut(rest, []byte(" loc("))
		types := dynamicSizes.ReplaceAll(bytes.Trim(results, "()"), nil)
		hidden := "%generated." + string(op[1][1:])
		values := make([]string, bytes.Count(types, []byte("tensor<")))
		for i := range values {
			values[i] = fmt.Sprint(hidden, "#", i)
		}
		out = append(out, bytes.Replace(line, op[1], []byte(hidden), 1)...)
		out = fmt.Appendf(out, "%s%s = util.optimization_barrier %s : %s loc(%s", op[1], op[2], strings.Join(values, ", "), types, location)
	}
	return out
}
