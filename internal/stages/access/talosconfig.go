package access

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"bootui/internal/cluster/talos"
	"bootui/internal/stages/fleet"
	"bootui/internal/stages/step"
	"bootui/internal/workspace"
)

// CheckTalosconfig says why the talosconfig should be written, or returns nil.
func CheckTalosconfig(f *fleet.Fleet) error {
	data, err := os.ReadFile(f.Env.Workspace.Talosconfig())
	if err != nil {
		return unreadable(err)
	}
	f.Env.Secrets.Add(talos.SecretsIn(data)...)
	return f.Secrets.CheckTalosconfig(data, talosEndpoints(f), time.Now())
}

// EnsureTalosconfig writes the talosconfig unless it is valid, and reports whether it did.
func EnsureTalosconfig(t *step.Task, f *fleet.Fleet) (wrote bool, err error) {
	path := f.Env.Workspace.Talosconfig()
	if CheckTalosconfig(f) == nil {
		return false, f.Env.Workspace.Protect(path)
	}
	data, err := f.Secrets.Talosconfig(f.Config.Name, talosEndpoints(f), time.Now())
	if err != nil {
		return false, err
	}
	f.Env.Secrets.Add(talos.SecretsIn(data)...)
	return true, writeCredential(t, f, path, data)
}

func talosEndpoints(f *fleet.Fleet) []string {
	var endpoints []string
	for _, n := range f.ControlPlanes() {
		endpoints = append(endpoints, n.Address)
	}
	return endpoints
}

// writeCredential keeps a copy of what it replaces, which may be the only way into some other cluster.
func writeCredential(t *step.Task, f *fleet.Fleet, path string, data []byte) error {
	old, err := os.ReadFile(path)
	if err == nil {
		kept := f.Env.Workspace.State("replaced", filepath.Base(path)+"-"+time.Now().Format(workspace.Stamp))
		if err = workspace.WriteFile(kept, old, 0o600); err == nil {
			t.Announce("the previous "+filepath.Base(path)+" is kept as "+kept, nil)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := f.Env.Workspace.KeepOutOfGit(path); err != nil {
		return err
	}
	return workspace.WriteFile(path, data, 0o600)
}

func unreadable(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("there is none yet")
	}
	return err
}
