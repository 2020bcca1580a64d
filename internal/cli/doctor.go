package cli

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/ireego/ireego/internal/cli/project"
	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/flash"
	"github.com/ireego/ireego/internal/report"
	"github.com/ireego/ireego/internal/session"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/toolchain"
)

func (a *app) doctorCommand() *cobra.Command {
	var targets []string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check each tool that ireego uses, and print the command that mends it",
		Long: `Try each outside tool, and print the command that mends any that is missing or
broken. It installs nothing. It exits 3 if one of your targets needs such a
tool.`,
		Example: `  ireego doctor
  ireego doctor --target rv32imac`,
		Args: cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, _ []string) (report.Result, error) {
			needed, err := a.needs(ctx, targets, "cortex-m4f")
			if err != nil {
				return nil, err
			}
			others, err := otherNeeds(ctx)
			if err != nil {
				return nil, err
			}
			return a.examine(ctx, append(needed, others...))
		}),
	}
	addTargetList(cmd, &targets, "require the tools of `T`; repeats (default: the targets in ireego.yaml, or else cortex-m4f)")
	return cmd
}

func addTargetList(cmd *cobra.Command, targets *[]string, usage string) {
	cmd.Flags().StringSliceVarP(targets, "target", "t", nil, usage)
	completeWith(cmd, "target", completeTargets)
}

// need is a tool, and what it is for.
type need struct {
	toolchain.Examination
	purpose  string
	required bool
}

var versionFlag = []string{"--version"}

// needs lists the tools of the targets asked for, or else of every model's in ireego.yaml, or else of a default one.
func (a *app) needs(ctx context.Context, asked []string, otherwise string) ([]need, error) {
	var listed []string
	for _, model := range a.project.Models {
		listed = append(listed, firstNonEmpty(a.project.TargetsOf(model), []string{target.Host})...)
	}
	if slices.Equal(asked, a.project.TargetsOf(project.Model{})) {
		asked = append(asked, listed...)
	}
	needs := []need{
		{toolchain.Examination{Tool: toolchain.IREECompile, Version: versionFlag}, "every model", true},
		{toolchain.Examination{Tool: toolchain.ONNXImporter, Version: []string{"-I", "-c", "import onnx; print(onnx.__version__)"}}, ".onnx models", false},
	}
	for _, name := range firstNonEmpty(asked, []string{otherwise}) {
		profile, err := target.Resolve(ctx, target.Request{Name: name})
		if err != nil {
			return nil, err
		}
		needs = append(needs, targetNeeds(profile, true)...)
	}
	return needs, nil
}

func targetNeeds(profile *target.Profile, required bool) []need {
	c := profile.Codegen()
	family := map[target.Arch]string{target.Arm: "Arm cores", target.RISCV: "RISC-V cores"}[c.Arch]
	// A cross compiler is often installed without its C library, so the trial reads one of that library's headers.
	compiler := need{toolchain.Examination{
		Tool: toolchain.GNU(c.ToolPrefix, "gcc"), Version: versionFlag,
		Trial: slices.Concat(c.CFlags, c.LibC, []string{"-fsyntax-only", "-include", "string.h", "-x", "c", os.DevNull}),
	}, "compiling for " + family, required}
	board := profile.StandIn()
	if c.Hosted {
		compiler.purpose, compiler.required = "--emit static and go for "+profile.Name(), false
	}
	if board == nil {
		return []need{compiler}
	}
	return []need{
		compiler,
		{toolchain.Examination{Tool: session.EmulatorTool(board), Version: versionFlag}, "emulating " + family, required},
		{toolchain.Examination{Tool: toolchain.GNU("", "cc"), Version: versionFlag}, "profiling in the emulator", false},
	}
}

// otherNeeds lists the tools of every built-in target, and those that reach a board.
func otherNeeds(ctx context.Context) ([]need, error) {
	var needs []need
	for _, name := range target.Names() {
		profile, err := target.Resolve(ctx, target.Request{Name: name})
		if err != nil {
			return nil, err
		}
		needs = append(needs, targetNeeds(profile, false)...)
	}
	for _, method := range []target.Method{target.OpenOCD, target.PyOCD, target.ProbeRS, target.JLink} {
		examination := toolchain.Examination{Tool: session.ProbeTool(method), Version: versionFlag}
		if method == target.JLink {
			examination.Version = nil // it would open the probe
		}
		needs = append(needs, need{examination, "--probe " + string(method), false})
	}
	return append(needs,
		need{toolchain.Examination{Tool: flash.Bossac}, "Arduino's bootloader", false},
		need{toolchain.Examination{Tool: flash.DFUUtil, Version: versionFlag}, "DFU bootloaders", false},
	), nil
}

// examine tries each tool once, and fails if a required one cannot be used.
func (a *app) examine(ctx context.Context, needs []need) (report.Result, error) {
	result := &report.Tools{Cache: a.tools.CacheDir()}
	var distinct []need
	for _, n := range needs {
		if !slices.ContainsFunc(distinct, func(seen need) bool { return seen.Tool.Name == n.Tool.Name }) {
			distinct = append(distinct, n)
		}
	}
	result.Tools = make([]report.Tool, len(distinct))
	var group errgroup.Group
	for i, n := range distinct {
		group.Go(func() error {
			health := a.tools.Examine(ctx, n.Examination)
			if health.State == toolchain.Pending && !canInstall() {
				health = toolchain.Health{State: toolchain.Missing, Problem: "installing it takes uv or Python", Fix: python.Install}
			}
			result.Tools[i] = report.NewTool(n.Tool.Name, n.purpose, n.required, health)
			return context.Cause(ctx)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var failed []string
	for _, tool := range result.Tools {
		if tool.Fails() {
			failed = append(failed, tool.Name)
		}
	}
	if failed != nil {
		return result, diag.Errorf(diag.Tool, "cannot use %s", strings.Join(failed, ", ")).Hintf("run the command shown for each, or name your targets with --target")
	}
	return result, nil
}

var python = toolchain.Packaged("python3", "python3-venv")

func canInstall() bool {
	return slices.ContainsFunc([]string{"uv", python.Name}, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	})
}
