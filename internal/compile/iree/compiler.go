// Package iree holds all that knows iree-compile: its flags, its errors, and how to make our programs of its output.
//
// It serves in three ways. Module makes a .vmfb of a whole model. Whole makes a program of a model that only IREE can
// read. Layers is a back end, which compiles single nodes of a graph beside other back ends' kernels.
package iree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/toolchain"
)

// Compiler runs iree-compile for one build. It starts, and installs, nothing until it is needed.
type Compiler struct {
	Tools   *toolchain.Toolchain
	Codegen target.Codegen
	Tuned   bool
	Apart   bool // a module is for a Go package: each of its large constants is a segment of its own

	// What its runs have found out.
	Used        bool
	Warnings    []string
	CPUFeatures []string // that the code of a library or a package needs, under LLVM's names
}

// Input is MLIR to compile.
type Input struct {
	Path string // of the model that it came from
	MLIR []byte

	// Blame decides whether a failure of the compiler's is the model's fault, and then changes the error to say so.
	// It is nil for MLIR that we wrote, which is never at fault and has tiled its heavy layers itself.
	Blame func(*toolchain.Failure, *diag.Error)
	// FixedONNX says that it is an ONNX model with no open size.
	FixedONNX bool
}

// The files of one run of iree-compile. Their names are fixed, since they end up in its output.
const (
	inputFile    = "model.mlir"
	moduleFile   = "model.vmfb"
	messagesFile = "messages.txt" // what it printed
	phasesFolder = "phases"
	streamFile   = "stream.mlir" // the one phase that is kept
	objectFile   = "model.o"
)

// run returns a folder with what iree-compile makes of the MLIR. These runs are the slow part of a build, so
// they are cached apart from it: they do not depend on the model's name or on ireego's own version.
func (c *Compiler) run(ctx context.Context, in Input, flags []string) (string, error) {
	c.Used = true
	stamp, err := c.Tools.StampOf(ctx, toolchain.IREECompile)
	if err != nil {
		return "", err
	}
	return c.Tools.Cached(ctx, toolchain.Key("iree", in.MLIR, flags, c.Codegen, stamp), func(dir string) error {
		input := filepath.Join(dir, inputFile)
		if err := os.WriteFile(input, in.MLIR, 0o644); err != nil {
			return err
		}
		defer os.Remove(input)
		messages, err := c.Tools.Run(ctx, toolchain.Command{
			Tool: toolchain.IREECompile, Dir: dir, Args: append([]string{inputFile, "-o", moduleFile}, flags...),
			Hint: "the log has the compiler's command and all that it printed",
		})
		if failure, failed := errors.AsType[*toolchain.Failure](err); failed {
			return c.explain(in, failure, diag.From(err))
		} else if err != nil {
			return err
		}
		if _, err := os.Stat(filepath.Join(dir, moduleFile)); err != nil {
			return diag.Errorf(diag.Tool, "iree-compile reported success but wrote no module").
				Hintf("check that %s names IREE's compiler, or unset it", toolchain.IREECompile.Env)
		}
		if err := os.WriteFile(filepath.Join(dir, messagesFile), messages, 0o644); err != nil {
			return err
		}
		return keepStreamPhase(dir)
	})
}

// output is run for the one file that the compiler was asked to write.
func (c *Compiler) output(ctx context.Context, in Input, flags []string) ([]byte, error) {
	dir, err := c.run(ctx, in, flags)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, moduleFile))
}

// keepStreamPhase deletes the other phases, if the flags had any dumped.
func keepStreamPhase(dir string) error {
	dumps, _ := fs.Glob(os.DirFS(dir), phasesFolder+"/*.stream.mlir")
	for _, dump := range dumps {
		if err := os.Rename(filepath.Join(dir, dump), filepath.Join(dir, streamFile)); err != nil {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(dir, phasesFolder))
}

var versionLine = regexp.MustCompile(`IREE compiler version (\S+)`)

// Version is the compiler's own word for its version, or manifest.NotUsed.
func (c *Compiler) Version(ctx context.Context) (string, error) {
	if !c.Used {
		return manifest.NotUsed, nil
	}
	out, err := c.Tools.Run(ctx, toolchain.Command{Tool: toolchain.IREECompile, Args: []string{"--version"}, Hint: "run `ireego doctor`"})
	if m := versionLine.FindSubmatch(out); m != nil {
		return string(m[1]), err
	}
	return "unknown", err
}
