package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/diag"
)

func TestUsersTextCannotDriveTheTerminal(t *testing.T) {
	const name = "a\x1b[2J\nerror: b\u202e"
	const shown = `a\x1b[2J\nerror: b\u202e`
	var stdout, stderr strings.Builder
	console := NewConsole(&stdout, &stderr)
	console.Warn(name)
	require.NoError(t, console.Finish("version", Versions{Ireego: name}, diag.Errorf(diag.Input, "%s", name).Notef("%s", name).Hintf("%s", name)))
	assert.Contains(t, stdout.String(), shown)
	assert.Equal(t, "warning: "+shown+"\nerror: "+shown+"\n  "+shown+"\nhint: "+shown+"\n", stderr.String())
}

func TestTablesAlignByWhatIsSeen(t *testing.T) {
	table := &Table{Indent: 1, Header: []string{"name", "n"}, Align: "lr"}
	table.Row(Bold("数字x"), 100)
	table.Row("a", 2, Bar(0.75, 2))
	assert.Equal(t, " name     n\n 数字x  100\n a        2  █▌\n", plainText(func(p *Printer) { p.Table(table) }))
}

func TestLongLinesBreakAtSpaces(t *testing.T) {
	assert.Equal(t, "  add the flag\n    --input-values\n    real  now", hanging("  add the flag --input-values real  now", 16, 4))
}
