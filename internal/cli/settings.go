package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/ireego/ireego/internal/cli/project"
	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/toolchain"
)

// globalFlags are those of every verb.
type globalFlags struct {
	json, offline       bool
	cacheDir, directory string
}

func (g *globalFlags) add(flags *pflag.FlagSet) {
	flags.BoolVar(&g.json, "json", false, "print one JSON document on stdout, errors included")
	flags.BoolVar(&g.offline, "offline", false, "fail rather than fetch a missing tool")
	flags.StringVar(&g.cacheDir, "cache-dir", "", "keep tools and builds in `DIR`, not in the user's cache")
	flags.StringVarP(&g.directory, "directory", "C", "", "work in `DIR`, and read its "+project.FileName)
}

// asksForJSON finds --json without parsing, so that a mistake on the command line is reported as JSON too.
func asksForJSON(args []string) bool {
	asked, _ := strconv.ParseBool(os.Getenv(variableOf("json")))
	return asked || slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}

// configure fills in the flags that the command line left out, and makes the toolchain.
func (a *app) configure(cmd *cobra.Command) (err error) {
	if a.global.directory != "" {
		if err := os.Chdir(a.global.directory); err != nil {
			return diag.Errorf(diag.Input, "cannot work in %s: %w", a.global.directory, errors.Unwrap(err)).Hintf("give -C a folder")
		}
	}
	alone := slices.Contains(standAlone, cmd.Name())
	if a.project = new(project.Project); !alone {
		if a.project, err = project.Load(projectKeys(cmd.Root())); err != nil {
			return err
		}
	}
	targets := project.Settings{"target": {Values: a.project.TargetsOf(project.Model{})}}
	if err := fillFlags(cmd.Flags(), a.project.Settings, targets); err != nil {
		return err
	}
	if a.console.JSON = a.global.json; alone {
		return nil
	}
	a.tools, err = toolchain.New(toolchain.Options{CacheDir: a.global.cacheDir, Offline: a.global.offline, Progress: a.console})
	return err
}

// standAlone are the verbs that must answer even beside a broken ireego.yaml, or with no home folder for a cache.
var standAlone = []string{"version", "ops"}

// The flags that are not settings of a job.
var (
	commandLineOnly = []string{"help", "directory", "all", "older-than"}
	commandKeys     = []string{"json", "offline", "cache-dir", "jobs", "junit"}
	vectorKeys      = []string{"input", "expect", "labels", "output"}
)

// projectKeys lets ireego.yaml set the flags of every verb.
func projectKeys(root *cobra.Command) project.Keys {
	keys := project.Keys{Command: commandKeys, Vector: vectorKeys}
	others := slices.Concat(commandLineOnly, commandKeys, vectorKeys, []string{"target"})
	for _, verb := range root.Commands() {
		for _, name := range flagNames(verb.Flags()) {
			if !slices.Contains(others, name) && !slices.Contains(keys.Job, name) {
				keys.Job = append(keys.Job, name)
			}
		}
	}
	return keys
}

// parseAgain parses the command line into the flags of one model on one target, and fills in the rest from the layers.
func (a *app) parseAgain(cmd *cobra.Command, layers []project.Settings, groups ...func(*pflag.FlagSet)) (*pflag.FlagSet, error) {
	flags := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError)
	flags.SetNormalizeFunc(spelling)
	for _, add := range append(groups, new(globalFlags).add) {
		add(flags)
	}
	if err := flags.Parse(a.args); err != nil {
		return nil, usageError(cmd, err)
	}
	return flags, fillFlags(flags, layers...)
}

// fillFlags gives each flag that is not on the command line its variable's value, or else that of the last layer to have one.
// Changed then tells whether any of the three sources set a flag.
func fillFlags(flags *pflag.FlagSet, layers ...project.Settings) error {
	sources := viper.New()
	for _, layer := range layers {
		for name, setting := range layer {
			sources.SetDefault(name, setting)
		}
	}
	for _, name := range flagNames(flags) {
		if flags.Changed(name) || slices.Contains(commandLineOnly, name) {
			continue
		}
		sources.MustBindEnv(name, variableOf(name))
		var err error
		switch value := sources.Get(name).(type) {
		case string:
			err = setFlag(flags, name, []string{value}, variableOf(name))
		case project.Setting:
			err = setFlag(flags, name, value.Values, fmt.Sprintf("%s:%d", project.FileName, value.Line))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var yamlBooleans = map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}

func setFlag(flags *pflag.FlagSet, name string, values []string, origin string) error {
	flag := flags.Lookup(name)
	_, usage := pflag.UnquoteUsage(flag)
	if _, repeats := flag.Value.(pflag.SliceValue); !repeats && len(values) > 1 {
		return diag.Errorf(diag.Input, "%s: %s takes one value, not %d", origin, name, len(values)).Hintf("--%s: %s", name, usage)
	}
	for _, value := range values {
		if flag.Value.Type() == "bool" {
			value = cmp.Or(yamlBooleans[strings.ToLower(value)], value)
		}
		if err := flags.Set(name, value); err != nil {
			return diag.Errorf(diag.Input, "%s: %w", origin, err).Hintf("--%s: %s", name, usage)
		}
	}
	return nil
}

// variableOf names a flag's environment variable.
func variableOf(flag string) string {
	return "IREEGO_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}
