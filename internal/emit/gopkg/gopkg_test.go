package gopkg

import (
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/tensor"
)

func named(names ...string) []manifest.Tensor {
	var list []manifest.Tensor
	for _, name := range names {
		list = append(list, manifest.Tensor{Spec: tensor.Spec{Name: name, Type: tensor.Float16, Shape: tensor.Shape{2}}})
	}
	return list
}

func TestFieldsAreDistinctIdentifiers(t *testing.T) {
	list, err := fields("Input", named("input_ids", "ids", "", "1st", "serving_default:0", "größe", "input2"))
	require.NoError(t, err)
	var got []string
	for _, f := range list {
		got = append(got, f.Field)
	}
	assert.Equal(t, []string{"InputIDs", "IDs_1", "Input2", "Input3", "ServingDefault0", "GrE", "Input2_6"}, got)
}

func TestNamesStayText(t *testing.T) {
	m := &manifest.Manifest{Name: "Select", Function: "a\"b", Inputs: named("x\n}\nfunc Escaped() {} //"), Outputs: named("*/ y")}
	made, err := Embedded(Model{Manifest: m, GOOS: "linux", GOARCH: "arm64"}, nil)
	require.NoError(t, err)
	files := made.Files
	require.Subset(t, slices.Sorted(maps.Keys(files)), []string{"Select_linux_arm64.go", "Select_linux_arm64.S", "selectmodel.go"})
	_, err = parser.ParseFile(token.NewFileSet(), "", files["selectmodel.go"], parser.SkipObjectResolution)
	require.NoError(t, err)
	assert.NotContains(t, string(files["selectmodel.go"]), "\nfunc Escaped")
}
