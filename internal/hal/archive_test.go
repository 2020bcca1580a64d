package hal_test

import (
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/hal"
	"github.com/ireego/ireego/internal/hal/haltest"
	"github.com/ireego/ireego/internal/toolchain"
)

// archive returns one that IREE's tool wrote, less the padding at its end.
func archive(t testing.TB) []byte {
	tool, path := toolchain.IREERunModule, filepath.Join(t.TempDir(), "a.irpa")
	tool.Name = "iree-create-parameters"
	tool.Glob = filepath.Join(filepath.Dir(tool.Glob), tool.Name)
	haltest.Run(t, tool, "--data=stored=3xi8=9", "--splat=repeated=5xi16=258", "--output="+path)
	return haltest.Read(t, path)[:512]
}

func TestArchive(t *testing.T) {
	data, parameters := archive(t), hal.Parameters{}
	require.NoError(t, parameters.AddArchive("s", data))
	assert.Equal(t, hal.Parameters{"s": {"stored": {Size: 3, Data: []byte{9, 9, 9}}, "repeated": {Size: 10, Data: []byte{2, 1}}}}, parameters)
	assert.ErrorContains(t, parameters.AddArchive("s", data[:200]), "damaged or cut off")

	random, refused := rand.New(rand.NewPCG(7, 8)), 0
	for range 5000 {
		if parameters.AddArchive("s", haltest.Damage(data, random)) != nil {
			refused++
		}
	}
	assert.Greater(t, refused, 500)
}

func FuzzArchive(f *testing.F) {
	f.Add(archive(f))
	f.Fuzz(func(_ *testing.T, data []byte) { _ = hal.Parameters{}.AddArchive("", data) })
}
