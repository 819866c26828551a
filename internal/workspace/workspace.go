// Package workspace is the folder beside the config: credentials, and the logs,
// lock and journal in .bootui/. Its files are never left half written.
package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// Stamp is the layout of a time in a file's name.
const Stamp = "20060102-150405"

// ErrLocked means that another bootui is working in the folder.
var ErrLocked = errors.New("another bootui run is using this folder")

// Dir is one cluster's share of the folder that holds its config.
type Dir struct {
	root string
	// name is empty for the cluster whose files have the plain names.
	name     string
	ignoring sync.Mutex
}

// Open returns the workspace at root. It touches nothing on disk.
func Open(root string) *Dir { return &Dir{root: root} }

// OpenNamed is Open for a further cluster in the folder. Its credentials are
// NAME.kubeconfig and NAME.talosconfig, and its state is in .bootui/clusters/NAME/.
func OpenNamed(root, name string) *Dir { return &Dir{root: root, name: name} }

// Kubeconfig is the path of the cluster's kubeconfig.
func (d *Dir) Kubeconfig() string { return d.credential("kubeconfig") }

// Talosconfig is the path of the cluster's talosconfig.
func (d *Dir) Talosconfig() string { return d.credential("talosconfig") }

func (d *Dir) credential(kind string) string {
	if d.name != "" {
		kind = d.name + "." + kind
	}
	return filepath.Join(d.root, kind)
}

// State is a path in the cluster's part of .bootui/.
func (d *Dir) State(elem ...string) string {
	if d.name != "" {
		elem = append([]string{"clusters", d.name}, elem...)
	}
	return d.shared(elem...)
}

func (d *Dir) shared(elem ...string) string {
	return filepath.Join(append([]string{d.root, ".bootui"}, elem...)...)
}

// Lock keeps other runs out of the whole folder until unlock is called or the process dies.
func (d *Dir) Lock() (unlock func(), err error) {
	if err := d.makeState(); err != nil {
		return nil, err
	}
	lock := flock.New(d.shared("lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	if !locked {
		return nil, fmt.Errorf("%w (it holds %s); wait for it to end, or stop it", ErrLocked, lock.Path())
	}
	sweep(d.root)
	sweep(d.State())
	sweep(d.State("snapshots"))
	return func() { _ = lock.Unlock() }, nil
}

// KeepOutOfGit lists path in the .gitignore of its own folder. Call it before
// writing an unencrypted credential there.
func (d *Dir) KeepOutOfGit(path string) error {
	d.ignoring.Lock()
	defer d.ignoring.Unlock()

	file := filepath.Join(filepath.Dir(path), ".gitignore")
	old, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	lines := strings.Split(strings.ReplaceAll(string(old), "\r", ""), "\n")
	updated := old
	for _, pattern := range []string{"/" + escape.Replace(filepath.Base(path)), ".*.bootui-tmp"} {
		if slices.Contains(lines, pattern) || slices.Contains(lines, strings.TrimPrefix(pattern, "/")) {
			continue
		}
		if len(updated) > 0 && !bytes.HasSuffix(updated, []byte("\n")) {
			updated = append(updated, '\n')
		}
		updated = append(updated, pattern+"\n"...)
	}
	if len(updated) == len(old) {
		return nil
	}
	return WriteFile(file, updated, 0o644)
}

// Protect keeps an unencrypted credential that exists already private and out of git.
func (d *Dir) Protect(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		_ = os.Chmod(path, 0o600) // it may be another user's, or a read-only mount
	}
	return d.KeepOutOfGit(path)
}

// makeState creates .bootui/, which hides itself from git.
func (d *Dir) makeState() error {
	if Exists(d.shared(".gitignore")) {
		return nil
	}
	return WriteFile(d.shared(".gitignore"), []byte("*\n"), 0o644)
}

// sweep removes the unfinished files of a run that was killed.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if unfinished, _ := filepath.Match(".*"+tempPattern, entry.Name()); unfinished {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
