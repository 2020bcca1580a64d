// Package project reads ireego.yaml, which lists a repository's models, targets, test vectors and budgets.
// Apart from the keys that give it its structure, every key is the name of a flag.
package project

import (
	"path/filepath"
	"slices"
	"strings"
)

// The file's name, and the version of its format.
const (
	FileName = "ireego.yaml"
	Version  = 1
)

// Setting is the values that the file gives one flag.
type Setting struct {
	Values []string
	Line   int
}

// Settings are keyed by the flag's name.
type Settings map[string]Setting

// Target is a target, with the settings that hold only on it.
type Target struct {
	Name     string
	Settings Settings
}

// Scope is the whole file, or one model in it.
type Scope struct {
	Settings Settings
	Targets  []Target
}

// Model is a model file, with its settings and its test vectors.
type Model struct {
	Path string
	Scope
	Vectors []Settings
}

// Project is the file's content. The zero Project stands for no file.
type Project struct {
	Scope
	Models []Model
}

// Find returns the entries for a model file, of which there may be several, or else an entry with no settings.
func (p *Project) Find(path string) []Model {
	found := slices.DeleteFunc(slices.Clone(p.Models), func(m Model) bool { return absolute(m.Path) != absolute(path) })
	if len(found) == 0 {
		return []Model{{Path: path}}
	}
	return found
}

func absolute(path string) string {
	path, _ = filepath.Abs(path) // it fails only if the working folder is gone
	return path
}

// SameTarget reports whether two names are spellings of one target, be it built in or a board file.
func SameTarget(a, b string) bool {
	return strings.EqualFold(absolute(strings.TrimSpace(a)), absolute(strings.TrimSpace(b)))
}

// Excludes reports whether the file gives a target to other models, and not to this one.
func (p *Project) Excludes(m Model, target string) bool {
	has := func(m Model) bool {
		return slices.ContainsFunc(p.TargetsOf(m), func(name string) bool { return SameTarget(name, target) })
	}
	return p.TargetsOf(m) != nil && !has(m) && slices.ContainsFunc(p.Models, has)
}

// TargetsOf names the model's own targets, or else the file's.
func (p *Project) TargetsOf(m Model) []string {
	targets := m.Targets
	if len(targets) == 0 {
		targets = p.Targets
	}
	var names []string
	for _, target := range targets {
		names = append(names, target.Name)
	}
	return names
}

// Layers returns the settings of a model on a target, from the most general to the most particular.
func (p *Project) Layers(m Model, target string) []Settings {
	var layers []Settings
	for _, scope := range []Scope{p.Scope, m.Scope} {
		layers = append(layers, scope.Settings)
		for _, t := range scope.Targets {
			if SameTarget(t.Name, target) {
				layers = append(layers, t.Settings)
			}
		}
	}
	return layers
}
