package project

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/diag"
)

var testKeys = Keys{Command: []string{"jobs"}, Job: []string{"max-ram", "shape", "emit"}, Vector: []string{"input"}}

const example = `version: 1
max-ram: 1MiB
targets: [host, &small {target: pico, max-ram: 64KiB}]
models:
  - plain.tflite
  - model: kws.tflite
    shape: {audio: 1x49x10}
    emit: [static, hex]
    targets:
      - <<: *small
        max-ram: 010
    vectors:
      - input: yes.npy
`

func TestLayersRunFromGeneralToParticular(t *testing.T) {
	p, err := Parse([]byte(example), testKeys)
	require.NoError(t, err)
	plain, kws := p.Find("./plain.tflite")[0], p.Models[1]
	assert.Equal(t, []string{"host", "pico"}, p.TargetsOf(plain))
	assert.Equal(t, []string{"pico"}, p.TargetsOf(kws))
	assert.Equal(t, []Settings{
		{"max-ram": {[]string{"1MiB"}, 2}},
		{"max-ram": {[]string{"64KiB"}, 3}},
		{"shape": {[]string{"audio=1x49x10"}, 7}, "emit": {[]string{"static", "hex"}, 8}},
		{"max-ram": {[]string{"010"}, 11}},
	}, p.Layers(kws, "pico"))
	assert.Equal(t, []Settings{{"input": {[]string{"yes.npy"}, 13}}}, kws.Vectors)
}

func TestShortFormsAndOtherSpellings(t *testing.T) {
	p, err := Parse([]byte("targets: host, pico\nmodels:\n  - {model: a, vectors: [x.npy], targets: [{target: my.yaml, max-ram: 1}]}\n  - b"), testKeys)
	require.NoError(t, err)
	a, b := p.Models[0], p.Models[1]
	assert.Equal(t, []string{"host", "pico"}, p.TargetsOf(b))
	assert.Equal(t, []Settings{{"input": {[]string{"x.npy"}, 3}}}, a.Vectors)
	assert.Contains(t, p.Layers(a, "./my.yaml"), Settings{"max-ram": {[]string{"1"}, 3}})
	assert.True(t, p.Excludes(a, "Pico"))
	assert.False(t, p.Excludes(b, "Pico"))
	assert.False(t, p.Excludes(a, "pico2"), "no model lists it")
}

func TestMistakes(t *testing.T) {
	for file, want := range map[string]string{
		"version: 2":                               "ireego.yaml:1: this ireego reads version 1",
		"jobs: 1\nmodles: []":                      `ireego.yaml:2: unknown key "modles"; did you mean "models"?`,
		"Max_RAM: 1":                               `did you mean "max-ram"?`,
		"colour: red":                              "the keys here are jobs, models, targets, version, the names of flags",
		"models:\n  - modle: a.tflite":             `ireego.yaml:2: unknown key "modle"; did you mean "model"?`,
		"models:\n  - emit: hex":                   "this entry names no model",
		"models:\n  - {model: a, jobs: 2}":         "move it to the top",
		"models:\n  - {model: a, input: x.npy}":    "belongs to a test vector",
		"targets:\n  - {target: pico, max-rom: 1}": `did you mean "max-ram"?`,
		"targets:\n  - pico: {max-ram: 1}":         "this entry names no target; start it with `- target: ...`",
		"max-ram:":                                 `"max-ram" has no value`,
		"emit: [[hex]]":                            "takes a value or a list of values",
		"jobs: 1\njobs: 2":                         `line 2: mapping key "jobs" already defined`,
		"models:\n\t- a":                           "is not valid YAML: line 2",
		"models: &a [*a]":                          "contains itself",
		"just words":                               "expected lines of `key: value`",
		"jobs: 1\n---\nmax-ram: 1":                 "ireego.yaml:3: a second document",
	} {
		_, err := Parse([]byte(file), testKeys)
		require.Error(t, err, file)
		assert.Contains(t, err.Error()+"; "+diag.From(err).Hint, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(example))
	f.Add([]byte("# nothing yet\n---\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := Parse(data, testKeys); err != nil {
			assert.Equal(t, diag.Input, diag.From(err).Kind)
		}
	})
}
