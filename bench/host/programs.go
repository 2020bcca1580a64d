package main

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ireego/ireego/internal/emit/gopkg"
	"github.com/ireego/ireego/internal/toolchain"
)

var (
	//go:embed driver/*.go
	driverFiles embed.FS
	//go:embed litert.py
	liteRTScript string
)

const (
	ourModule = "github.com/ireego/ireego"
	emptyMod  = "module app\n\ngo 1.26\n"

	// The peer stays out of our own go.mod.
	onnxRuntimeMod = emptyMod + "\nrequire github.com/yalue/onnxruntime_go v1.38.0\n"
	onnxRuntimeSum = `github.com/yalue/onnxruntime_go v1.38.0 h1:rbEIjA428hAv5QD71NpkH7TT/Sg89cAuj8bRuwt8ZxQ=
github.com/yalue/onnxruntime_go v1.38.0/go.mod h1:b4X26A8pekNb1ACJ58wAXgNKeUCGEAQ9dmACut9Sm/4=
`
	findLibrary = `import onnxruntime, pathlib; print(next(pathlib.Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.*")))`
	addThreads  = "package main\n\nimport \"app/model\"\n\nfunc init() { withThreads = model.WithThreads }\n"
)

// program is how to start a contender.
type program struct {
	who, path string
	args      []string
	library   string // that it must load
	serial    bool   // it runs a call on one thread alone
}

// programs lists the model's contenders, with the peer last.
func (r *race) programs(ctx context.Context) (list []program, err error) {
	b := r.bench
	add := func(key string, build func(context.Context, string) (program, error)) {
		if _, done := b.built[key]; !done && err == nil {
			b.built[key], err = build(ctx, filepath.Join(b.dir, fmt.Sprint("program", len(b.built))))
		}
		list = append(list, b.built[key])
	}
	add(vmfb, buildModuleDriver)
	if b.packages && r.peer != "" {
		add(fmt.Sprint(r.path, r.dims), r.buildPackage)
	}
	switch r.peer {
	case onnxRuntime:
		add(r.peer, b.buildONNXRuntime)
	case liteRT:
		add(r.peer, b.findLiteRT)
	}
	return list, err
}

func buildModuleDriver(ctx context.Context, path string) (program, error) {
	return program{who: vmfb, path: path}, command(ctx, "", "go", "build", "-o", path, ourModule+"/bench/host/driver")
}

// buildPackage does what a user does: `--emit go` into an empty module, and `go build`.
func (r *race) buildPackage(ctx context.Context, dir string) (program, error) {
	ireego, folder := filepath.Join(r.bench.dir, "ireego"), filepath.Join(dir, "model")
	if err := command(ctx, "", "go", "build", "-o", ireego, ourModule+"/cmd/ireego"); err != nil {
		return program{}, err
	}
	args := []string{"compile", r.path, "--emit", "go", "--name", "model", "-o", folder}
	for name, size := range r.dims {
		args = append(args, fmt.Sprintf("--shape=%s=%d", name, size))
	}
	if err := command(ctx, "", ireego, args...); err != nil {
		return program{}, err
	}
	api, err := os.ReadFile(filepath.Join(folder, gopkg.APIFile("model")))
	if err != nil {
		return program{}, err
	}
	p, files := program{who: shipped, serial: !bytes.Contains(api, []byte("func WithThreads("))}, map[string]string{"go.mod": emptyMod}
	if !p.serial {
		files["threads.go"] = addThreads
	}
	p.path, err = buildDriver(ctx, dir, "shipped.go", files)
	return p, err
}

// buildONNXRuntime takes the library from the makers' wheel.
func (b *bench) buildONNXRuntime(ctx context.Context, dir string) (program, error) {
	library, err := b.tools.Run(ctx, toolchain.Command{Tool: python, Args: []string{"-c", findLibrary}})
	if err != nil {
		return program{}, err
	}
	path, err := buildDriver(ctx, dir, "onnxruntime.go", map[string]string{"go.mod": onnxRuntimeMod, "go.sum": onnxRuntimeSum})
	return program{who: onnxRuntime, path: path, library: strings.TrimSpace(string(library))}, err
}

func (b *bench) findLiteRT(ctx context.Context, _ string) (program, error) {
	path, err := b.tools.Find(ctx, python)
	return program{who: liteRT, path: path, args: []string{"-c", liteRTScript}}, err
}

// buildDriver builds the driver in a module of its own, with one of its files that call a model, and returns the program.
func buildDriver(ctx context.Context, dir, caller string, files map[string]string) (string, error) {
	for _, name := range []string{"main.go", "clients.go", caller} {
		source, err := driverFiles.ReadFile("driver/" + name)
		if err != nil {
			return "", err
		}
		files[name] = strings.TrimPrefix(string(source), "//go:build ignore\n")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return "", err
		}
	}
	path := filepath.Join(dir, "driver")
	return path, command(ctx, dir, "go", "build", "-trimpath", "-o", path)
}

func command(ctx context.Context, dir, name string, args ...string) error {
	process := exec.CommandContext(ctx, name, args...)
	process.Dir = dir
	if output, err := process.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", filepath.Base(name), strings.Join(args, " "), err, output)
	}
	return nil
}
