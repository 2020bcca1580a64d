package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ireego/ireego/internal/target"
)

// choice is a flag that takes one of a few words. Help lists them, and the shell completes them.
type choice struct {
	value string
	words []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.words, "|") }

func (c *choice) Set(word string) error {
	word = strings.ReplaceAll(strings.ToLower(word), "ized", "ised")
	if !slices.Contains(c.words, word) {
		return fmt.Errorf("use %s", strings.Join(c.words, " or "))
	}
	c.value = word
	return nil
}

func completeChoices(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if c, ok := flag.Value.(*choice); ok {
			completeWith(cmd, flag.Name, cobra.FixedCompletions(c.words, cobra.ShellCompDirectiveNoFileComp))
		}
	})
}

func completeWith(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err)
	}
}

// completeTargets offers the built-in targets. When none matches, the shell goes on to offer files.
func completeTargets(cmd *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var found []cobra.Completion
	earlier := prefix[:strings.LastIndexByte(prefix, ',')+1]
	for _, name := range target.Names() {
		if !strings.HasPrefix(earlier+name, prefix) {
			continue
		}
		if profile, err := target.Resolve(cmd.Context(), target.Request{Name: name}); err == nil {
			found = append(found, cobra.CompletionWithDesc(earlier+name, profile.Description()))
		}
	}
	return found, cobra.ShellCompDirectiveDefault
}
