package setup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"bootui/internal/config"
)

// DefaultKubeconfig is the file that kubectl would read first.
func DefaultKubeconfig() string {
	if paths := filepath.SplitList(os.Getenv("KUBECONFIG")); len(paths) > 0 {
		return paths[0]
	}
	return "~/.kube/config"
}

// FindTalosconfig returns the talosconfig that the operator most likely means, or "" if there is none.
func FindTalosconfig() string {
	for _, path := range []string{os.Getenv("TALOSCONFIG"), "talosconfig", "~/.talos/config"} {
		if CheckFile(path) == nil {
			return path
		}
	}
	return ""
}

// Contexts lists the contexts of a kubeconfig, the current one first.
func Contexts(path string) ([]string, error) {
	if err := CheckFile(path); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(ExpandHome(path))
	if err != nil {
		return nil, err
	}
	var doc struct {
		Current  string `yaml:"current-context"`
		Contexts []struct{ Name string }
	}
	if yaml.Unmarshal(data, &doc) != nil || len(doc.Contexts) == 0 { // the parser's error could quote a key
		return nil, fmt.Errorf("%s is not a kubeconfig with a context in it", path)
	}
	var names []string
	for _, c := range doc.Contexts {
		if c.Name == doc.Current {
			names = slices.Insert(names, 0, c.Name)
		} else {
			names = append(names, c.Name)
		}
	}
	return names, nil
}

// PinContext settles the context, so that a later `kubectl config use-context`
// cannot point the config at another cluster.
func (a *Answers) PinContext() error {
	names, err := Contexts(a.Kubeconfig)
	switch {
	case err != nil:
		return flagged("kubeconfig", err)
	case a.Context != "":
		return flagged("context", oneOf(a.Context, names))
	case len(names) > 1:
		return flagged("context", errors.New("choose one of "+join(names)))
	}
	a.Context = names[0]
	return nil
}

// Rebased returns the answers with the paths that were typed relative to the
// working folder made relative to dir, where the config goes.
func (a Answers) Rebased(dir string) *Answers {
	for _, path := range []*string{&a.Kubeconfig, &a.Flux.Key, &a.Flux.Components} {
		if *path == "" || config.IsURL(*path) || filepath.IsAbs(ExpandHome(*path)) {
			continue
		}
		from, fromErr := filepath.Abs(dir)
		to, toErr := filepath.Abs(*path)
		if relative, err := filepath.Rel(from, to); errors.Join(fromErr, toErr, err) == nil {
			*path = filepath.ToSlash(relative)
		}
	}
	return &a
}

// ExpandHome replaces a leading ~/ as a shell would.
func ExpandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[2:])
	}
	return path
}
