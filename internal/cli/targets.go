package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/ireego/ireego/internal/report"
	"github.com/ireego/ireego/internal/target"
)

func (a *app) targetsCommand() *cobra.Command {
	var device deviceFlags
	var named []string
	cmd := &cobra.Command{
		Use:   "targets [T]",
		Short: "List the targets, or show what is known of one and from where",
		Example: `  ireego targets
  ireego targets nucleo-l4r5zi
  ireego targets my-board.yaml
  ireego targets auto --server localhost:3333   # what is connected?`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeTargets,
	}
	cmd.Flags().StringVar(&device.server, "server", "", "for auto, ask the running GDB server at `HOST:PORT`")
	cmd.Flags().StringSliceVarP(&named, "target", "t", nil, "the same as `T`")
	cmd.Flags().Lookup("target").Hidden = true
	// The targets in ireego.yaml must not turn the list into a view of one, so only the command line's counts.
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.action(func(ctx context.Context, args []string) (report.Result, error) {
			if len(args) == 0 {
				return listTargets(ctx)
			}
			profile, err := device.identify(ctx, a.tools, target.Request{Name: args[0]})
			if err != nil {
				return nil, err
			}
			return report.NewTargetFacts(profile), nil
		})(cmd, append(args, named...))
	}
	return cmd
}

func listTargets(ctx context.Context) (report.Result, error) {
	var list report.Targets
	for _, name := range target.Names() {
		profile, err := target.Resolve(ctx, target.Request{Name: name})
		if err != nil {
			return nil, err
		}
		list.Targets = append(list.Targets, report.NewTarget(profile))
	}
	return list, nil
}
