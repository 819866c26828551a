package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bootui/internal/config"
	"bootui/internal/stages"
	"bootui/internal/stages/step"
	"bootui/internal/stages/upgrade"
)

// vocabulary picks, from the names in a config, the words that an argument or a flag takes.
type vocabulary func(config.Names) []string

// completeNames gives completion to every argument and flag whose help calls it APP, NODE or ID.
func (a *app) completeNames(cmd *cobra.Command) {
	if _, placeholder, _ := strings.Cut(cmd.Use, " "); cmd.ValidArgsFunction == nil {
		if words := argumentWords(strings.Trim(placeholder, "[].")); words != nil {
			cmd.ValidArgsFunction = func(cmd *cobra.Command, given []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
				return a.complete(cmd, words, given, "", typed)
			}
		}
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		words := flagWords(flag)
		if words == nil {
			return
		}
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			last := strings.LastIndex(typed, ",") + 1
			return a.complete(cmd, words, strings.Split(typed[:last], ","), typed[:last], typed[last:])
		})
	})
	for _, child := range cmd.Commands() {
		a.completeNames(child)
	}
}

func argumentWords(placeholder string) vocabulary {
	switch placeholder {
	case "APP":
		return func(names config.Names) []string { return names.Apps }
	case "NODE":
		return func(names config.Names) []string { return names.Nodes }
	case "ID":
		return stages.IDs
	}
	return nil
}

func flagWords(flag *pflag.Flag) vocabulary {
	switch placeholder, usage := pflag.UnquoteUsage(flag); {
	case placeholder == "NODE" && strings.Contains(usage, "control plane"):
		return func(names config.Names) []string { return names.ControlPlanes }
	case placeholder == "ID" && strings.Contains(usage, step.NodeID("NAME")):
		return func(names config.Names) []string {
			ids := slices.DeleteFunc([]string{step.Storage, upgrade.Preflight}, func(id string) bool { return !strings.Contains(usage, id) })
			for _, node := range names.Nodes {
				ids = append(ids, step.NodeID(node))
			}
			return ids
		}
	default:
		return argumentWords(placeholder)
	}
}

// complete offers the words that start as typed and have not been given, each behind a prefix.
func (a *app) complete(cmd *cobra.Command, words vocabulary, given []string, prefix, typed string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
	_ = a.settings.resolve(cmd.Flags()) // for $BOOTUI_CONFIG
	if path, err := a.configPath(); err == nil {
		for _, word := range words(config.ReadNames(path)) {
			if strings.HasPrefix(word, typed) && !slices.Contains(given, word) {
				offers = append(offers, prefix+word)
			}
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}
