package emit

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/compile/manifest"
)

// This file tells the files that ireego wrote for a model from the others in an output folder.
//
// A name proves nothing: beside digits.tflite, digits.bin is as likely the user's samples as our firmware image, and
// digits.json their training settings. So a file counts as ours only if its contents say so too. That needs no list,
// which could be lost or merged wrongly, and it holds for the folders of every release.

// Form is a sort of file that an Emitter makes. In patterns, @ stands for the model's name.
type Form struct {
	Name   string // a pattern; its group, if it has one, is the Found's Target
	IsOurs func(f Found, model string) bool
	Shared bool   // as for a File
	Folder string // if not "", the files are anywhere in this one, and Name is a pattern of their paths there
}

// Found is a file that ireego wrote.
type Found struct {
	Path   string
	Name   string // as for a File
	Data   []byte
	Kinds  []string // that make such a file; none for the manifest
	Shared bool
	Target string // of a shared file, as "linux_amd64"; "" for one that serves them all
}

// Scan lists what ireego wrote into a folder for the model of that name. A link is always the user's.
func Scan(dir, model string) (files []Found) {
	const deepest = 3 // folders above any file of ours
	var folders []string
	for _, emitter := range emitters {
		for _, form := range emitter.Forms(model) {
			folders = append(folders, form.Folder)
		}
	}
	identify := identifier(model)
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		top, _, _ := strings.Cut(name, "/")
		switch {
		case err != nil || name == ".": // a folder that cannot be read holds nothing that we may remove
		case entry.IsDir() && (!slices.Contains(folders, top) || strings.Count(name, "/") >= deepest):
			return fs.SkipDir
		case entry.Type().IsRegular():
			if f, ours := identify(filepath.Join(dir, name), name); ours {
				files = append(files, f)
			}
		}
		return nil
	})
	return files
}

// MayReplace reports whether writing the named File to a path would lose nothing but what ireego wrote for the model.
func MayReplace(path, name, model string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return true
	}
	_, ours := identifier(model)(path, name)
	return ours
}

// Manifest returns the model's manifest in a folder, or nil.
func Manifest(dir, model string) *manifest.Manifest {
	text, _ := os.ReadFile(manifest.PathOf(filepath.Join(dir, model)))
	return manifest.Parse(text)
}

// Current finds the files of other kinds in a folder that are of the very build which the job has emitted.
func (j *Job) Current(ctx context.Context, dir string, emitted Files) (current Files) {
	if old := Manifest(dir, j.Manifest.Name); old == nil || old.Source.SHA256 != j.Manifest.Source.SHA256 {
		return nil
	}
	found := slices.DeleteFunc(Scan(dir, j.Manifest.Name), func(f Found) bool { return f.Shared })
	for _, kind := range Kinds() {
		known := slices.Concat(emitted, current)
		// A file that several kinds make, as a header is, does not show that this one was asked for.
		isNew := func(f Found) bool {
			return slices.Equal(f.Kinds, []string{kind}) && known.Data(f.Name) == nil
		}
		if !slices.ContainsFunc(found, isNew) {
			continue
		}
		other := *j
		other.Warn, other.Options.Dump = func(string) {}, nil
		made, err := other.Emit(ctx, kind)
		clashes := func(f File) bool { return known.Data(f.Name) != nil && !bytes.Equal(known.Data(f.Name), f.Data) }
		if err != nil || slices.ContainsFunc(made, clashes) { // what cannot be made is not of this build
			continue
		}
		// A folder's files stay or go together.
		if slices.ContainsFunc(found, func(f Found) bool {
			return isNew(f) && strings.Contains(f.Name, "/") && !bytes.Equal(made.Data(f.Name), f.Data)
		}) {
			continue
		}
		for _, f := range found {
			if known.Data(f.Name) == nil && bytes.Equal(made.Data(f.Name), f.Data) {
				current = append(current, File{Name: f.Name, Data: f.Data})
				if j.Manifest.Memory == nil || j.Manifest.Variants != nil {
					j.Manifest = other.Manifest
				}
			}
		}
	}
	return current
}

func identifier(model string) func(path, name string) (Found, bool) {
	type entry struct {
		Form
		kinds []string
		name  *regexp.Regexp
	}
	var entries []entry
	add := func(form Form, kinds ...string) {
		folder := ""
		if form.Folder != "" {
			folder = regexp.QuoteMeta(form.Folder) + "/"
		}
		entries = append(entries, entry{form, kinds, pattern(`^`+folder+`(?:`+form.Name+`)$`, model)})
	}
	add(Form{Name: `@(?:\.ireego)?\.json`, IsOurs: isManifest})
	for _, kind := range Kinds() {
		for _, form := range emitters[kind].Forms(model) {
			add(form, kind)
		}
	}
	return func(path, name string) (f Found, ours bool) {
		for _, e := range entries {
			if match := e.name.FindStringSubmatch(name); match != nil {
				data, err := os.ReadFile(path)
				f = Found{Path: path, Name: name, Data: data, Kinds: append(f.Kinds, e.kinds...), Shared: e.Shared, Target: append(match, "")[1]}
				ours = ours || err == nil && e.IsOurs(f, model)
			}
		}
		return f, ours
	}
}

func pattern(text, model string) *regexp.Regexp {
	return regexp.MustCompile(strings.ReplaceAll(text, "@", regexp.QuoteMeta(model)))
}

func matching(text string) func(Found, string) bool {
	return func(f Found, model string) bool { return pattern(text, model).Match(f.Data) }
}

// isManifest goes by the first keys too, which outlast damage further on.
func isManifest(f Found, model string) bool {
	m := manifest.Parse(f.Data)
	return m != nil && m.Name == model ||
		matching(`\A\{\s*"version": \d+,\s*"name": "@",\s*"target": ".*",\s*"kernels": "\w+",\s*"(?:function|source)"`)(f, model)
}
