package cli

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ireego/ireego/internal/compile"
	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/flash"
	"github.com/ireego/ireego/internal/report"
)

func (a *app) compileCommand() *cobra.Command {
	cmd := a.forEachJob(&cobra.Command{
		Use:   "compile [MODEL...]",
		Short: "Compile a model into a library, a module, a Go package or a firmware image",
		Long: `Compile a .tflite, .onnx or MLIR model, and write what --emit asks for with
NAME.json, its manifest. With no MODEL, compile every model in ireego.yaml for
each of its targets.`,
		Example: `  ireego compile kws.tflite                                    # kws.vmfb, for this machine
  ireego compile kws.tflite --target cortex-m4f -o generated   # kws.h and libkws.a
  ireego compile kws.tflite --target cortex-m4f --emit source  # for your own toolchain
  ireego compile --check                                       # are the committed files stale?`,
	}, batchVerb{newTask: func() task { return &compileTask{} }})
	completeWith(cmd, "emit", cobra.FixedCompletions(emitKinds(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

type compileTask struct {
	outDir  string
	kinds   []string
	check   bool
	program programFlags
}

func (t *compileTask) addFlags(flags *pflag.FlagSet) {
	flags.StringVarP(&t.outDir, "out-dir", "o", ".", "write into `DIR`, or with several targets into DIR/TARGET")
	flags.StringSliceVar(&t.kinds, "emit", nil,
		"what to write, as `KIND,...`: "+strings.Join(emitKinds(), ", ")+" (default: vmfb for the host, else static)")
	flags.BoolVar(&t.check, "check", false, "write nothing, and exit 1 if the files in DIR are missing or stale")
	t.program.add(flags)
}

// artefact is a file to write, by its path in the output folder.
type artefact struct {
	name string
	data []byte

	everyTarget bool // it goes in the output folder itself, even with several targets
}

// emitters make the kinds of --emit. Each returns its files, the manifest included.
var emitters = map[string]func(context.Context, *compilation) ([]artefact, error){
	"vmfb":   emitModule,
	"static": emitLibrary("static"),
	"source": emitLibrary("source"),
	"go":     emitGo,
	"elf":    emitImage("elf"),
	"hex":    emitImage("hex"),
	"bin":    emitImage("bin"),
	"uf2":    emitImage("uf2"),
}

func emitKinds() []string { return slices.Sorted(maps.Keys(emitters)) }

// compilation is one job of the verb.
type compilation struct {
	*job
	subject
	program  programFlags
	manifest *manifest.Manifest // of the last build
}

func (t *compileTask) do(ctx context.Context, j *job) (report.Result, error) {
	s, err := j.resolve(ctx)
	if err != nil {
		return nil, err
	}
	c := &compilation{job: j, subject: s, program: t.program}
	files, err := c.emit(ctx, t.kinds)
	if err != nil {
		return nil, err
	}
	dir := t.outDir
	if j.severalTargets {
		dir = filepath.Join(dir, s.profile.Name())
	}
	result := report.NewCompiled(c.manifest, t.check)
	for _, file := range files {
		path := filepath.Join(dir, file.name)
		if file.everyTarget {
			path = filepath.Join(t.outDir, file.name)
		}
		if err := j.claim(path, file.data); err != nil {
			return nil, err
		}
		if !t.check && !j.flags.Changed("out-dir") && isUsersOwn(path) {
			return nil, diag.Errorf(diag.Input, "%s is in the way, and ireego did not write it", path).
				Hintf("choose a folder with -o or another --name; `-o .` replaces the file")
		}
		result.Files = append(result.Files, report.File{Path: path, Bytes: len(file.data), Status: statusOf(path, file.data)})
	}
	if t.check {
		return result, staleness(result.Files)
	}
	changed := map[string][]byte{}
	for i, file := range result.Files {
		// An unchanged file keeps its time, so that build systems do not link again.
		if file.Status != report.Current {
			changed[file.Path], result.Files[i].Status = files[i].data, report.Written
		}
	}
	if err := writeFiles(changed); err != nil {
		return nil, err
	}
	return result, nil
}

// emit makes every kind before anything is written, so that a failure leaves the output folder as it was.
func (c *compilation) emit(ctx context.Context, asked []string) ([]artefact, error) {
	kinds, err := c.kinds(asked)
	if err != nil {
		return nil, err
	}
	var files []artefact
	for _, kind := range kinds {
		made, err := emitters[kind](ctx, c)
		if err != nil {
			return nil, err
		}
		for _, file := range made {
			files = append(slices.DeleteFunc(files, func(old artefact) bool { return old.name == file.name }), file)
		}
	}
	return files, context.Cause(ctx)
}

// kinds puts vmfb first, so that a library's fuller manifest replaces the module's.
func (c *compilation) kinds(asked []string) ([]string, error) {
	if len(asked) == 0 && c.options.Codegen.Hosted {
		return []string{"vmfb"}, nil
	} else if len(asked) == 0 {
		return []string{"static"}, nil
	}
	var kinds []string
	for _, kind := range asked {
		switch kind = strings.ToLower(strings.TrimSpace(kind)); {
		case emitters[kind] == nil:
			return nil, diag.Errorf(diag.Input, "cannot emit %q", kind).Hintf("the kinds are %s", strings.Join(emitKinds(), ", "))
		case kind == "vmfb":
			kinds = slices.Insert(kinds, 0, kind)
		default:
			kinds = append(kinds, kind)
		}
	}
	return kinds, nil
}

func (c *compilation) module(ctx context.Context) (*compile.Build, error) {
	return c.built(compile.Module(ctx, c.tools, c.source, c.options))
}

func (c *compilation) library(ctx context.Context) (*compile.Build, error) {
	build, err := c.built(compile.Library(ctx, c.tools, c.source, c.options))
	if err != nil {
		return nil, err
	}
	return build, flash.CheckFit(c.profile, build.Manifest)
}

func (c *compilation) built(build *compile.Build, err error) (*compile.Build, error) {
	if err != nil {
		return nil, err
	}
	c.manifest = build.Manifest
	for _, warning := range build.Manifest.Warnings {
		c.warn(warning)
	}
	return build, nil
}

func emitModule(ctx context.Context, c *compilation) ([]artefact, error) {
	build, err := c.module(ctx)
	if err != nil {
		return nil, err
	}
	return readArtefacts(build.Files("vmfb"))
}

func emitLibrary(kind string) func(context.Context, *compilation) ([]artefact, error) {
	return func(ctx context.Context, c *compilation) ([]artefact, error) {
		build, err := c.library(ctx)
		if err != nil {
			return nil, err
		}
		return readArtefacts(build.Files(kind))
	}
}

// readArtefacts reads files from a build in the cache.
func readArtefacts(paths []string) ([]artefact, error) {
	files := make([]artefact, len(paths))
	for i, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, diag.Errorf(diag.Tool, "a cached build is damaged: %w", err).Hintf("delete %s", filepath.Dir(path))
		}
		files[i] = artefact{name: filepath.Base(path), data: data}
	}
	return files, nil
}

// isUsersOwn spots a model.h or model.json that lies beside the model for reasons of its own. Ours all name ireego.
func isUsersOwn(path string) bool {
	if extension := filepath.Ext(path); extension != ".h" && extension != ".json" {
		return false
	}
	data, err := os.ReadFile(path)
	return err == nil && !bytes.Contains(data, []byte("ireego"))
}

func statusOf(path string, want []byte) report.Status {
	if got, err := os.ReadFile(path); err != nil {
		return report.Missing
	} else if !bytes.Equal(got, want) {
		return report.Stale
	}
	return report.Current
}

func staleness(files []report.File) error {
	var stale []string
	for _, file := range files {
		if file.Status != report.Current {
			stale = append(stale, file.Path)
		}
	}
	if stale == nil {
		return nil
	}
	return diag.Errorf(diag.Check, "generated files are out of date: %s", strings.Join(stale, ", ")).
		Hintf("run the same command without --check, and commit the result")
}
