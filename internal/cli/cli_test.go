package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/cli/project"
	"github.com/ireego/ireego/internal/report"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/testenv"
)

type panickingTask struct{}

func (panickingTask) addFlags(*pflag.FlagSet) {}

func (panickingTask) do(_ context.Context, j *job) (report.Result, error) {
	if j.model == "bad" {
		panic("boom")
	}
	return nil, nil
}

func TestAPanicFailsOnlyItsJobWithExitCode4(t *testing.T) {
	var stderr strings.Builder
	a := &app{args: []string{"bad", "good"}, console: report.NewConsole(io.Discard, &stderr)}
	cmd := a.forEachJob(&cobra.Command{SilenceErrors: true, SilenceUsage: true}, batchVerb{newTask: func() task { return panickingTask{} }})
	cmd.SetArgs(a.args)
	assert.Equal(t, 4, report.ExitCode(cmd.ExecuteContext(t.Context())))
	assert.Contains(t, stderr.String(), "error: bad on host: ireego has a bug: boom")
	assert.Contains(t, stderr.String(), "ok: good on host")
}

func TestEveryVerbHasExamplesThatParse(t *testing.T) {
	example := regexp.MustCompile(`ireego ([^#&|>\n]+)`)
	for _, verb := range new(app).verbs() {
		examples := example.FindAllStringSubmatch(verb.Example, -1)
		require.NotEmpty(t, examples, verb.Name())
		for _, command := range examples {
			cmd, args, err := new(app).root(io.Discard).Find(strings.Fields(command[1]))
			require.NoError(t, err, command[0])
			assert.NoError(t, cmd.ParseFlags(args), command[0])
		}
	}
}

func TestTheProjectFileInTheDocsIsValid(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "ci.md"))
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)
	require.NotNil(t, block)
	p, err := project.Parse(block[1], projectKeys(new(app).root(io.Discard)))
	require.NoError(t, err)
	assert.Len(t, p.Models, 2)
}

func TestShapesAsPeopleTypeThem(t *testing.T) {
	shapes, dims, err := parseShapes([]string{"a=1x49x10", "b:0=[1, 49, 10]", "c=(7,)", "batch=4"})
	require.NoError(t, err)
	assert.Equal(t, map[string]tensor.Shape{"a": {1, 49, 10}, "b:0": {1, 49, 10}, "c": {7}}, shapes)
	assert.Equal(t, map[string]int{"batch": 4}, dims)
	for _, bad := range []string{"1x2", "=1", "a=", "a=0x3", "a=-1x3", "a=1x?", "a=99999999999"} {
		_, _, err := parseShapes([]string{bad})
		assert.Error(t, err, bad)
	}
}

func TestWritingFollowsALink(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, writeFile("real/out.csv", []byte("old")))
	require.NoError(t, os.Symlink("real/out.csv", "link.csv"))
	require.NoError(t, writeFile("link.csv", []byte("new")))
	data, err := os.ReadFile("real/out.csv")
	require.NoError(t, err)
	assert.Equal(t, "new", string(data))
}
