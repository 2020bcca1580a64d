package profile

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ireego/ireego/internal/diag"
)

// Baseline is what an earlier `ireego profile --json` printed.
type Baseline struct {
	path    string
	entries []entry
}

// entry is one job of a baseline.
type entry struct {
	Model string `json:"model"`
	Profile
}

const remake = "make it with `ireego profile --json`, or with --report FILE.json"

// ReadBaseline reads a JSON document, which must be of the given version.
func ReadBaseline(path string, version int) (*Baseline, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, diag.Errorf(diag.Input, "cannot read the baseline %s: %w", path, errors.Unwrap(err)).Hintf(remake)
	}
	var document struct {
		Version int     `json:"version"`
		Command string  `json:"command"`
		Results []entry `json:"results"`
		entry
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		err = json.Unmarshal(data, &document)
	}
	switch {
	case len(data) == 0:
		return nil, diag.Errorf(diag.Input, "the baseline %s is empty", path).Hintf("%s; `> %s` empties it before it is read", remake, path)
	case document.Command == "profile" && document.Version != version:
		return nil, diag.Errorf(diag.Input, "the baseline %s is of version %d, and this ireego reads version %d", path, document.Version, version).Hintf(remake)
	case err != nil:
		return nil, diag.Errorf(diag.Input, "the baseline %s is not a profile: %w", path, err).Hintf(remake)
	case document.Command != "profile":
		return nil, diag.Errorf(diag.Input, "the baseline %s is not a profile", path).Hintf(remake)
	}
	entries := slices.DeleteFunc(append(document.Results, document.entry), func(e entry) bool { return e.Best().Value <= 0 })
	if len(entries) == 0 {
		return nil, diag.Errorf(diag.Input, "the baseline %s holds no figures: the run that wrote it failed", path).Hintf(remake)
	}
	return &Baseline{path, entries}, nil
}

// Find returns the earlier profile of a model on a target. It looks for the model's path, and then for its name.
// If anyModel is set, the target's only profile serves whatever its model is called, as for two versions of one.
func (b *Baseline) Find(model, name, target string, anyModel bool) (*Profile, error) {
	onTarget := where(b.entries, func(e entry) bool { return e.Target == target })
	if len(onTarget) == 0 {
		return nil, diag.Errorf(diag.Input, "the baseline %s is of another target: it has %s, not %s", b.path, listed(b.entries, func(e entry) string { return e.Target }), target).
			Hintf("give the same --target, or make a baseline for %s", target)
	}
	for _, matches := range []func(entry) bool{
		func(e entry) bool { return filepath.Clean(e.Model) == filepath.Clean(model) },
		func(e entry) bool { return filepath.Clean(e.Model) == filepath.Clean(model) && e.Name == name },
		func(e entry) bool { return e.Name == name },
		func(entry) bool { return anyModel },
	} {
		if found := where(onTarget, matches); len(found) == 1 {
			return &found[0].Profile, nil
		}
	}
	return nil, diag.Errorf(diag.Input, "the baseline %s has no profile of %s on %s", b.path, model, target).
		Notef("it has %s", listed(onTarget, func(e entry) string { return e.Model })).Hintf("make it again, with this model")
}

func where(entries []entry, keep func(entry) bool) []entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !keep(e) })
}

func listed(entries []entry, field func(entry) string) string {
	var names []string
	for _, e := range entries {
		names = append(names, field(e))
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}
