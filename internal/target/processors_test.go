package target_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/target"
)

func TestTheCPUFlagGivesFeatures(t *testing.T) {
	for _, c := range []struct {
		system, cpu, name, added string
		features                 []target.Feature
	}{
		{"linux-amd64", "", "x86-64-v3", "", []target.Feature{target.AVX2}},
		{"linux-amd64", "ZnVer4", "znver4", "", []target.Feature{target.AVX2, target.AVX512, target.AVX512VNNI}},
		{"linux-amd64", "x86-64-v3+avxvnni", "x86-64-v3", "+avxvnni", []target.Feature{target.AVX2, target.AVXVNNI}},
		{"linux-amd64", "btver2", "btver2", "", []target.Feature{}},
		{"linux-arm64", "generic+dotprod+i8mm", "generic", "+dotprod,+i8mm", []target.Feature{target.NEON, target.DotProd, target.I8MM}},
	} {
		p, err := target.Resolve(t.Context(), target.Request{Name: c.system, CPU: c.cpu})
		require.NoError(t, err)
		got := p.Codegen()
		assert.Equal(t, []any{c.name, c.added, c.features}, []any{got.CPU, got.CPUFeatures, got.Features[2:]}, c.cpu)
	}
}

func TestAFeatureMustSuitItsCPU(t *testing.T) {
	for _, cpu := range []string{"x86-64-v3+avx512vnni", "x86-64-v3+dotprod", "x86-64-v3+", "+avxvnni", "host+avxvnni"} {
		_, err := target.Resolve(t.Context(), target.Request{Name: "linux-amd64", CPU: cpu})
		assert.ErrorContains(t, err, "cannot follow", cpu)
	}
}
