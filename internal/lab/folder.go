package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"bootui/internal/lab/history"
	"bootui/internal/lab/machine"
)

// The files in a lab's folder.
const (
	configFile   = "bootui.yaml"
	appsFile     = "apps.yaml"
	manifestFile = "lab.json"
	callsFile    = "calls.jsonl"
	historyFile  = "history.jsonl"
	privateDir   = ".bootlab"
	controlFile  = "control" // in privateDir, as are the next two
	lockFile     = "lock"
	logFile      = "machines.log"
)

// folder is the directory of a running lab, which no other lab can use.
type folder struct {
	dir     string
	lock    *flock.Flock
	calls   *os.File
	history *os.File
	log     *os.File
}

func openFolder(dir string) (*folder, error) {
	f := &folder{dir: dir}
	if exists(f.path(configFile)) && !exists(f.path(manifestFile)) {
		return nil, fmt.Errorf("%s was not written by a lab; choose another --dir", f.path(configFile))
	}
	if err := os.MkdirAll(f.private(""), 0o700); err != nil {
		return nil, err
	}
	f.lock = flock.New(f.private(lockFile))
	if held, err := f.lock.TryLock(); err != nil {
		return nil, err
	} else if !held {
		return nil, fmt.Errorf("another lab is running in %s", dir)
	}
	if err := f.prepare(); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

// prepare clears away an earlier lab. Its config is kept aside, since it may have been edited.
func (f *folder) prepare() (err error) {
	if err := os.Rename(f.path(configFile), f.path(configFile+".old")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	leftovers, err := os.ReadDir(f.private(""))
	for _, entry := range leftovers {
		if entry.Name() != lockFile {
			err = errors.Join(err, os.RemoveAll(f.private(entry.Name())))
		}
	}
	if err := errors.Join(err, os.WriteFile(f.private(".gitignore"), []byte("*\n"), 0o600)); err != nil {
		return err
	}
	const afresh = os.O_WRONLY | os.O_CREATE | os.O_TRUNC | os.O_APPEND
	if f.calls, err = os.OpenFile(f.path(callsFile), afresh, 0o644); err != nil {
		return err
	}
	if f.history, err = os.OpenFile(f.path(historyFile), afresh, 0o644); err != nil {
		return err
	}
	f.log, err = os.OpenFile(f.private(logFile), afresh, 0o644)
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) private(name string) string { return filepath.Join(f.dir, privateDir, name) }

// record appends a call in one write, so that a reader never sees half a line.
func (f *folder) record(call machine.Call) { _ = json.NewEncoder(f.calls).Encode(call) }

func (f *folder) witness(event history.Event) { _ = json.NewEncoder(f.history).Encode(event) }

func (f *folder) close() {
	_, _, _, _ = f.calls.Close(), f.history.Close(), f.log.Close(), f.lock.Unlock()
}
