package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/ireego/ireego/internal/diag"
)

// Failure is a tool that ended badly. Callers that know the tool may read Output for a better message.
type Failure struct {
	Tool     string
	ExitCode int            // -1 if a signal ended it
	Signal   syscall.Signal // 0 if it exited
	Output   string
}

func (f *Failure) Error() string {
	if f.Signal != 0 {
		return fmt.Sprintf("%s died of signal %d (%s)", f.Tool, int(f.Signal), f.Signal)
	}
	return fmt.Sprintf("%s failed with exit code %d", f.Tool, f.ExitCode)
}

// failure shows the few lines that matter, and keeps the rest in a log.
func (p *Process) failure() error {
	state := p.cmd.ProcessState
	failure := &Failure{Tool: filepath.Base(p.command.Tool.Name), ExitCode: state.ExitCode(), Output: p.Output()}
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		failure.Signal = status.Signal()
	}
	err := diag.Errorf(diag.Tool, "%w", failure)
	err.Notes, err.Hint = relevantLines(failure.Output), p.command.Hint
	if log, logErr := p.toolchain.writeLog(failure.Tool, fmt.Sprintf("%q\n\n%s", p.cmd.Args, failure.Output)); logErr == nil {
		err.Notef("the full log is %s", log)
	}
	return err
}

func (t *Toolchain) writeLog(tool, text string) (string, error) {
	path := filepath.Join(t.CacheDir(), logsFolder, Key(tool, text)+".log")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, []byte(text), 0o644)
}

var complaint = regexp.MustCompile(`(?i)error\b|\bfatal\b|assertion|undefined reference|overflowed|multiple definition`)

// relevantLines picks a tool's first complaints, or else its last words.
func relevantLines(output string) []string {
	const maxLines, maxWidth = 5, 240
	var all, complaints []string
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if len(line) > maxWidth {
			line = strings.ToValidUTF8(line[:maxWidth], "") + "..."
		}
		if line != "" {
			all = append(all, line)
		}
		if len(complaints) < maxLines && complaint.MatchString(line) && !slices.Contains(complaints, line) {
			complaints = append(complaints, line)
		}
	}
	if complaints != nil {
		return complaints
	}
	return all[max(0, len(all)-maxLines):]
}
