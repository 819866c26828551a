package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bootui/internal/adopt"
	"bootui/internal/cluster/helm"
	"bootui/internal/cluster/talos"
	"bootui/internal/config/yamlfile"
	"bootui/internal/safetext"
)

type adoptFlags struct {
	talosconfig, context string
	nodes                []string
}

func (a *app) adoptCommand() *cobra.Command {
	var f adoptFlags
	cmd := &cobra.Command{
		Use:   "adopt --talosconfig FILE",
		Short: "Write a config for a Talos cluster that is running",
		Long: `Reads every node's machine config, and writes a config, the cluster's secrets and the
patches that reproduce it. It changes nothing in the cluster, and overwrites no file.

Nodes are found through the talosconfig, Talos's discovery and Kubernetes. Afterwards
"bootui diff" is empty. If it would not be, or a node could not be read, adopt says
why and exits 1; the files are written all the same.`,
		Example: `  bootui adopt --talosconfig ~/.talos/config
  bootui adopt --talosconfig talosconfig --nodes 192.168.1.11`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			signals := catchInterrupts(cmd.Context())
			defer signals.release()
			return signals.or(a.adopt(signals.stop, f))
		},
	}
	cmd.Flags().StringVar(&f.talosconfig, "talosconfig", "", "an administrator's talosconfig `FILE`")
	cmd.Flags().StringVar(&f.context, "context", "", "use the context `NAME` (default: the talosconfig's current one)")
	cmd.Flags().StringSliceVar(&f.nodes, "nodes", nil, "the `ADDRESSES` of more nodes than the talosconfig names")
	return cmd
}

// adoption is the result of the command, and its JSON.
type adoption struct {
	Nodes    []string         `json:"nodes"`
	Written  []string         `json:"written"`
	Cautions []string         `json:"cautions"`
	Releases []helm.Installed `json:"releases"`
	// Problems and Differences are what keeps the config from describing the cluster exactly.
	Problems    []string            `json:"problems"`
	Differences map[string][]string `json:"differences"`
}

func (a *app) adopt(ctx context.Context, f adoptFlags) error {
	credentials, addresses, err := a.readTalosconfig(f)
	if err != nil {
		return usageError{err}
	}
	path, err := a.newConfigPath()
	if err != nil {
		return err
	}
	found, err := adopt.Survey(ctx, credentials, addresses, a.secrets.Add)
	if err != nil {
		return err
	}
	written, err := found.Write(ctx, path)
	if err != nil {
		return err
	}
	result := adoption{
		Written: written.Files, Cautions: a.cleaned(slices.Concat(found.Unchecked, written.Notes)),
		Releases: append([]helm.Installed{}, found.Releases...), Differences: map[string][]string{},
	}
	for _, n := range found.Nodes {
		result.Nodes = append(result.Nodes, n.Name())
	}
	problems := found.Missing
	cfg, err := a.loadConfig(ctx)
	if err == nil {
		var remaining map[string][]string
		remaining, err = found.Remaining(ctx, cfg, a.secrets.Add, a.secrets.Redact)
		maps.Copy(result.Differences, remaining)
	}
	if err != nil {
		problems = append(problems, "the config needs a correction: "+err.Error())
	}
	result.Problems = a.cleaned(problems)
	if err := a.printAdoption(result); err != nil {
		return err
	}
	if len(result.Problems)+len(result.Differences) > 0 {
		return exitFailed
	}
	return nil
}

func (a *app) readTalosconfig(f adoptFlags) (*talos.Credentials, []string, error) {
	if f.talosconfig == "" {
		return nil, nil, errors.New("name the cluster's talosconfig with --talosconfig; talosctl keeps its own in ~/.talos/config")
	}
	data, err := yamlfile.ReadFile(f.talosconfig)
	if err != nil {
		return nil, nil, fmt.Errorf("--talosconfig: %w", err)
	}
	a.secrets.Add(talos.SecretsIn(data)...)
	credentials, addresses, err := talos.ReadTalosconfig(data, f.context)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", f.talosconfig, err)
	}
	if addresses = append(addresses, f.nodes...); len(addresses) == 0 {
		return nil, nil, fmt.Errorf("%s names no endpoint: give a control plane node's address with --nodes", f.talosconfig)
	}
	return credentials, addresses, nil
}

func (a *app) cleaned(texts []string) []string {
	clean := make([]string, len(texts))
	for i, text := range texts {
		clean[i] = a.secrets.Clean(text)
	}
	return clean
}

func (a *app) printAdoption(r adoption) error {
	if a.settings.json() {
		return json.NewEncoder(a.out).Encode(r)
	}
	lines := []string{"Read " + strings.Join(r.Nodes, ", ") + ".", "Wrote " + strings.Join(r.Written, ", ") + "."}
	for _, caution := range r.Cautions {
		lines = append(lines, "Note: "+caution)
	}
	if len(r.Releases) > 0 {
		lines = append(lines, "These Helm releases are not in the config. To manage one, add it to apps with the same name and namespace:")
	}
	for _, release := range r.Releases {
		lines = append(lines, fmt.Sprintf("  %s/%s: chart %s %s, %s", release.Namespace, release.Name, release.Chart, release.Version, release.Status))
	}
	for _, problem := range r.Problems {
		lines = append(lines, "Not adopted: "+problem)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Differences)) {
		lines = append(lines, "`bootui up` would change "+name+":\n  "+strings.Join(r.Differences[name], "\n  "))
	}
	if len(r.Problems)+len(r.Differences) == 0 {
		lines = append(lines, "The config reproduces every node's machine config.")
	}
	next := "Next: bootui diff"
	if a.settings.config != "" {
		next += " --config " + safetext.ShellWord(a.settings.config)
	}
	_, err := fmt.Fprintln(a.out, a.secrets.Clean(strings.Join(append(lines, next), "\n")))
	return err
}
