// Package emit makes the files of each kind that --emit names, and knows them again in an output folder.
//
// A kind is a file here that defines an Emitter, and a line in emitters.
package emit

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/compile"
	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/flash"
	"github.com/ireego/ireego/internal/session/image"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/toolchain"
)

// Emitter is one kind of output.
type Emitter interface {
	// Emit returns its files, but for the manifest. It writes none.
	Emit(context.Context, *Job) ([]File, error)
	// Forms says how to tell those files from a user's own.
	Forms(model string) []Form
}

var emitters = map[string]Emitter{
	"vmfb":       module{},
	"static":     static{},
	"source":     source{},
	"go":         goPackage{},
	"pack":       sourcePack{},
	"cmsis-pack": cmsisPack{},
	"rust":       rustCrate{},
	"blob":       relocatable{},
	"elf":        firmware{"elf", image.ReadELF},
	"hex":        firmware{"hex", image.ReadHEX},
	"uf2":        firmware{"uf2", image.ReadUF2},
	"bin":        firmware{format: "bin"},
}

// Kinds lists what can be emitted.
func Kinds() []string { return slices.Sorted(maps.Keys(emitters)) }

// File is a file to write, by its path in the output folder, which has forward slashes.
type File struct {
	Name   string
	Data   []byte
	Shared bool // it goes in the output folder itself, even where each target has its own
}

// Files is those of one build.
type Files []File

// Data returns the contents of the file with that name, or nil.
func (files Files) Data(name string) []byte {
	if i := slices.IndexFunc(files, func(f File) bool { return f.Name == name }); i >= 0 {
		return files[i].Data
	}
	return nil
}

// Job is a model to emit for one target.
type Job struct {
	Tools         *toolchain.Toolchain
	Source        compile.Source
	Profile       *target.Profile
	Options       compile.Options
	CPU           string   // the one that the user named, if any
	Main, Kernels []string // the user's C, for firmware
	Warn          func(string)

	// Manifest is set by Emit: that of the last library, or else of the module.
	Manifest *manifest.Manifest

	kinds []string
}

// Emit makes the kinds that were asked for, or else the target's usual one.
func (j *Job) Emit(ctx context.Context, asked ...string) (files Files, err error) {
	if j.kinds, err = j.choose(asked); err != nil {
		return nil, err
	}
	// An image may leave a model less room, and every kind must be of one plan.
	if slices.ContainsFunc(j.kinds, func(kind string) bool { _, is := emitters[kind].(firmware); return is }) {
		flash.Squeeze(ctx, j.Tools, j.firmwareSpec(), flash.Model{Source: j.Source, Options: &j.Options})
	}
	for _, kind := range j.kinds {
		made, err := emitters[kind].Emit(ctx, j)
		if err != nil {
			return nil, err
		}
		for _, file := range made {
			files = append(slices.DeleteFunc(files, func(old File) bool { return old.Name == file.Name }), file)
		}
	}
	return files, nil
}

func (j *Job) choose(asked []string) (kinds []string, err error) {
	portable := j.Profile.Kind() == target.KindPortable
	for _, kind := range asked {
		if kind = strings.ToLower(strings.TrimSpace(kind)); emitters[kind] == nil {
			return nil, diag.Errorf(diag.Input, "cannot emit %q", kind).Hintf("the kinds are %s", strings.Join(Kinds(), ", "))
		} else if portable && !slices.Contains([]string{"source", "pack", "cmsis-pack", "rust"}, kind) {
			return nil, diag.Errorf(diag.Input, "%s names no processor, so it has only sources and no --emit %s", j.Profile.Name(), kind).
				Hintf("leave out --emit and build the sources with your own compiler, or name a processor with --target")
		} else if err := j.checkSystem(kind); err != nil {
			return nil, err
		}
		kinds = append(kinds, kind)
	}
	switch {
	case kinds != nil:
		return kinds, nil
	case portable:
		return []string{"source"}, nil
	case j.Options.Codegen.Hosted:
		return []string{"vmfb"}, nil
	}
	return []string{"static"}, nil
}

func (j *Job) module(ctx context.Context, o compile.Options) (*compile.Build, error) {
	build, err := compile.Module(ctx, j.Tools, j.Source, o)
	if err != nil {
		return nil, err
	}
	j.adopt(build)
	return build, nil
}

func (j *Job) library(ctx context.Context, o compile.Options) (*compile.Build, error) {
	build, err := compile.Library(ctx, j.Tools, j.Source, o)
	if err != nil {
		return nil, err
	}
	j.adopt(build)
	return build, j.checkFit(build)
}

func (j *Job) checkFit(build *compile.Build) error {
	return flash.CheckFit(j.Profile, cmp.Or(build.Manifest.Step, build.Manifest))
}

// adopt takes a build's manifest and passes on its warnings.
func (j *Job) adopt(build *compile.Build) {
	if j.Manifest == nil || rank(build.Manifest) >= rank(j.Manifest) {
		j.Manifest = build.Manifest
	}
	for _, warning := range build.Manifest.Warnings {
		j.Warn(warning)
	}
}

// rank puts a library's manifest before a module's. Of two alike, that of a Go package gives way, so that a folder's
// is the same whichever of its kinds a command asks for.
func rank(m *manifest.Manifest) (rank int) {
	if m.Memory != nil {
		rank += 2
	}
	if m.Variants == nil {
		rank++
	}
	return rank
}

// read reads files from a build in the cache.
func read(paths ...string) (files []File, err error) {
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		files = append(files, File{Name: filepath.Base(path), Data: data})
	}
	return files, nil
}
