package project

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ireego/ireego/internal/diag"
)

// Keys are the flags that the file may set, by where it may set them.
type Keys struct {
	Command []string // only at the top
	Job     []string // at the top, on a model or on a target
	Vector  []string // only in a test vector
}

// Load reads the file in the working directory, if there is one.
func Load(keys Keys) (*Project, error) {
	data, err := os.ReadFile(FileName)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat("ireego.yml"); err == nil {
			return nil, diag.Errorf(diag.Input, "ireego.yml is not read").Hintf("rename it to %s", FileName)
		}
		return &Project{}, nil
	} else if err != nil {
		return nil, diag.Errorf(diag.Input, "%w", err)
	}
	return Parse(data, keys)
}

// Parse reads the file's content.
func Parse(data []byte, keys Keys) (*Project, error) {
	var top *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if err == nil {
			err = document.Decode(new(any)) // which finds repeated keys, and aliases that contain themselves
		}
		switch {
		case errors.Is(err, io.EOF) && top == nil:
			return &Project{}, nil
		case errors.Is(err, io.EOF):
			return keys.project(top)
		case err != nil:
			cause, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:\n  "), "\n")
			return nil, diag.Errorf(diag.Input, "%s is not valid YAML: %s", FileName, cause).Hintf("indent with spaces, and give each key once")
		case isEmpty(document.Content[0]):
		case top != nil:
			return nil, errorAt(document.Content[0], "a second document starts here").Hintf("remove the `---` line above it")
		default:
			top = document.Content[0]
		}
	}
}

func (k Keys) project(node *yaml.Node) (*Project, error) {
	fields, err := fieldsOf(node)
	if err != nil {
		return nil, err
	}
	version, hasVersion := fields.take("version")
	if hasVersion && version.Value != strconv.Itoa(Version) {
		return nil, errorAt(version, "this ireego reads version %d of the file, not %q", Version, version.Value).Hintf("upgrade ireego, or write `version: %d`", Version)
	}
	var p Project
	models, _ := fields.take("models")
	if p.Scope, err = k.scope(fields, slices.Concat(k.Command, k.Job, []string{"version", "models"})); err != nil {
		return nil, err
	}
	for _, item := range itemsOf(models) {
		model, err := k.model(item)
		if err != nil {
			return nil, err
		}
		p.Models = append(p.Models, model)
	}
	return &p, nil
}

func (k Keys) model(node *yaml.Node) (m Model, err error) {
	path, fields, err := entry(node, "model")
	if err != nil {
		return m, err
	}
	m.Path = path
	vectors, _ := fields.take("vectors")
	for _, item := range itemsOf(vectors) {
		vector, err := k.vector(item)
		if err != nil {
			return m, err
		}
		m.Vectors = append(m.Vectors, vector)
	}
	m.Scope, err = k.scope(fields, append([]string{"model", "vectors"}, k.Job...))
	return m, err
}

// vector reads a test vector. A bare value is its input.
func (k Keys) vector(node *yaml.Node) (Settings, error) {
	if node.Kind == yaml.ScalarNode {
		return k.settings(fields{"input": node}, k.Vector)
	}
	fields, err := fieldsOf(node)
	if err != nil {
		return nil, err
	}
	return k.settings(fields, slices.Concat(k.Vector, k.Job))
}

func (k Keys) scope(fields fields, allowed []string) (s Scope, err error) {
	one, _ := fields.take("target")
	several, _ := fields.take("targets")
	for _, item := range append(itemsOf(one), itemsOf(several)...) {
		names, fields, err := entry(item, "target")
		if err != nil {
			return s, err
		}
		settings, err := k.settings(fields, k.Job)
		if err != nil {
			return s, err
		}
		for name := range strings.SplitSeq(names, ",") { // as --target has them
			s.Targets = append(s.Targets, Target{strings.TrimSpace(name), settings})
		}
	}
	s.Settings, err = k.settings(fields, append([]string{"targets"}, allowed...))
	return s, err
}

// entry reads an item of a list: a bare name, or a mapping that has the name under key.
func entry(node *yaml.Node, key string) (string, fields, error) {
	if node.Kind == yaml.ScalarNode && !isEmpty(node) {
		return node.Value, nil, nil
	}
	fields, err := fieldsOf(node)
	if err != nil {
		return "", nil, err
	}
	name, found := fields.take(key)
	for _, other := range fields.keys() {
		if !found && diag.Closest(strings.ToLower(other), []string{key}) != "" {
			return "", nil, errorAt(fields[other], "unknown key %q", other).Hintf("did you mean %q?", key)
		}
	}
	if !found || name.Kind != yaml.ScalarNode || isEmpty(name) {
		return "", nil, errorAt(node, "this entry names no %s", key).Hintf("start it with `- %s: ...`", key)
	}
	return name.Value, fields, nil
}

func (k Keys) settings(fields fields, allowed []string) (Settings, error) {
	if err := k.check(fields, allowed); err != nil {
		return nil, err
	}
	settings := Settings{}
	for _, key := range fields.keys() {
		values, err := valuesOf(key, fields[key])
		if err != nil {
			return nil, err
		}
		settings[key] = Setting{values, fields[key].Line}
	}
	return settings, nil
}

// check refuses the first key that does not belong where it is.
func (k Keys) check(fields fields, allowed []string) error {
	for _, key := range fields.keys() {
		node := fields[key]
		switch {
		case slices.Contains(allowed, key):
		case slices.Contains(k.Vector, key):
			return errorAt(node, "%q belongs to a test vector", key).Hintf("put it in an entry of a model's `vectors`")
		case key == "vectors":
			return errorAt(node, "%q belongs to a model", key).Hintf("put it in an entry of `models`")
		case slices.Contains(k.Command, key):
			return errorAt(node, "%q holds for the whole command", key).Hintf("move it to the top of the file")
		default:
			err := errorAt(node, "unknown key %q", key)
			if closest := diag.Closest(strings.ToLower(key), slices.Concat(allowed, k.Vector)); closest != "" {
				return err.Hintf("did you mean %q?", closest)
			}
			own := slices.DeleteFunc(slices.Sorted(slices.Values(allowed)), func(key string) bool { return slices.Contains(k.Job, key) })
			return err.Hintf("the keys here are %s", strings.Join(append(own, "the names of flags, such as kernels or max-ram"), ", "))
		}
	}
	return nil
}

// valuesOf gives a flag's values: one scalar, a list of them, or a mapping as NAME=VALUE.
func valuesOf(key string, node *yaml.Node) ([]string, error) {
	items, prefixes := itemsOf(node), map[int]string{}
	if node.Kind == yaml.MappingNode {
		fields, err := fieldsOf(node)
		if err != nil {
			return nil, err
		}
		items = nil
		for i, name := range fields.keys() {
			items, prefixes[i] = append(items, fields[name]), name+"="
		}
	}
	if len(items) == 0 {
		return nil, errorAt(node, "%q has no value", key).Hintf("give it one, or remove it")
	}
	values := make([]string, len(items))
	for i, item := range items {
		if item.Kind != yaml.ScalarNode {
			return nil, errorAt(item, "%q takes a value or a list of values", key).Hintf("write what you would pass to --%s", key)
		}
		values[i] = prefixes[i] + item.Value
	}
	return values, nil
}

// fields are the values of a mapping, with aliases and merges resolved.
type fields map[string]*yaml.Node

func fieldsOf(node *yaml.Node) (fields, error) {
	var nodes map[string]yaml.Node
	if err := node.Decode(&nodes); err != nil {
		return nil, errorAt(node, "expected lines of `key: value`").Hintf("check the indentation, and the space after each colon")
	}
	out := fields{}
	for key, value := range nodes {
		out[key] = resolved(&value)
	}
	// A list or mapping starts on the line below its key, but errors are about the key.
	for pair := range slices.Chunk(node.Content, 2) {
		if value := out[pair[0].Value]; value != nil {
			value.Line = pair[0].Line
		}
	}
	return out, nil
}

func (f fields) take(key string) (*yaml.Node, bool) {
	node, found := f[key]
	delete(f, key)
	return node, found
}

func (f fields) keys() []string { return slices.Sorted(maps.Keys(f)) }

// itemsOf gives the items of a list. Any other value stands for a list of one.
func itemsOf(node *yaml.Node) []*yaml.Node {
	if node == nil || isEmpty(node) {
		return nil
	} else if node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}
	}
	items := make([]*yaml.Node, len(node.Content))
	for i, item := range node.Content {
		items[i] = resolved(item)
	}
	return items
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isEmpty(node *yaml.Node) bool { return node.Tag == "!!null" }

func errorAt(node *yaml.Node, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Input, "%s:%d: "+format, append([]any{FileName, node.Line}, args...)...)
}
