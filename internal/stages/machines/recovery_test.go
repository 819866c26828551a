package machines_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bootui/internal/cluster/snapshot"
	"bootui/internal/config"
	"bootui/internal/engine"
	"bootui/internal/lab/fault"
	"bootui/internal/lab/history"
	"bootui/internal/stages"
	"bootui/internal/stages/etcd"
	"bootui/internal/stages/step"
)

// backup returns the run, the path of its backup and its warnings.
func (s *site) backup(out string, keep int) (r *run, path, warnings string) {
	r = s.run(func(session *stages.Session, cfg *config.Config) ([]engine.Stage, error) {
		return session.Backup(cfg, etcd.BackupOptions{Out: out, Keep: keep, Saved: func(p string) { path = p }, Warn: func(w string) { warnings += w }})
	})
	return r, path, warnings
}

func restore(path string) command {
	return func(s *stages.Session, cfg *config.Config) ([]engine.Stage, error) {
		return s.Restore(cfg, stages.RestoreOptions{Path: path, WipeConsent: stages.WipeConsent{Yes: true, Confirm: cfg.Name}})
	}
}

// restoreUntil stops a restore once a stage says something: there is no Kubernetes here for its last stages.
func (s *site) restoreUntil(path, id, text string) {
	s.Helper()
	s.runUntil(restore(path), id, text)
}

func (s *site) runUntil(c command, id, text string) {
	s.Helper()
	r := s.start(false, c)
	defer r.stop()
	s.eventually(func() bool {
		ended, v := r.Snapshot(), r.stage(id)
		said := strings.Contains(fmt.Sprint(v.Message, v.Problem), text)
		if !said && ended.Result != "" {
			s.Fatalf("%s never said %q: %+v", id, text, ended.Stages)
		}
		return said
	})
}

func (s *site) snapshots() []string {
	return must(filepath.Glob(filepath.Join(s.dir, ".bootui", "snapshots", "*.db")))
}

// expectRestored checks that after the first etcd came only so many from one file, and none beside another.
func (s *site) expectRestored(path string, count int) {
	s.Helper()
	sum, later := must(snapshot.Read(path)).SHA256, s.History().Of(history.Found)[1:]
	if len(later) != count || slices.ContainsFunc(later, func(e history.Event) bool { return e.SHA256 != sum || len(e.Others) > 0 }) {
		s.Fatalf("want %d restores of %s, got %+v", count, sum, later)
	}
}

func TestBackupIsWholeAndCurrent(t *testing.T) {
	s := startCluster(t, "cp-1", "cp-2", "cp-3")
	for _, name := range []fault.Name{fault.SnapshotShort, fault.SnapshotDamaged} {
		s.faults.Add(name, "")
		r, _, _ := s.backup("", 0)
		r.expect(step.Snapshot, engine.Failed, "does not match its checksum")
		s.faults.Clear(name, "")
	}
	if left := must(filepath.Glob(filepath.Join(s.dir, ".bootui", "snapshots", "*"))); len(left) > 0 {
		t.Fatalf("kept %v", left)
	}

	from := func(node, warning string) {
		t.Helper()
		r, path, warnings := s.backup("", 0)
		r.expect(step.Snapshot, engine.Done, "verified")
		if record := must(snapshot.Read(path)).Record; record.Node != node || record.Talos != "v1.12.6" || record.Kubernetes != "v1.35.2" {
			t.Errorf("want a record of %s, got %+v", node, record)
		}
		if mode := must(os.Stat(path)).Mode().Perm(); mode != 0o600 || !strings.Contains(warnings, warning) {
			t.Errorf("the mode is %o, and the warnings %q, want %q", mode, warnings, warning)
		}
	}
	s.faults.Add(fault.EtcdCutOff, "cp-1")
	s.faults.Add(fault.SnapshotShort, "cp-3")
	from("cp-2", "does not work on cp-1")
	s.faults.Clear(fault.SnapshotShort, "")
	s.faults.Add(fault.EtcdNoSpace, "cp-3")
	s.faults.Add(fault.EtcdCorrupt, "cp-2")
	from("cp-3", "NOSPACE")
	s.faults.Clear(fault.EtcdCorrupt, "")

	// cp-1 was cut off first, so the others have newer data.
	s.faults.Add(fault.EtcdCutOff, "cp-2")
	s.edit("timeout: 2m", "timeout: 10s")
	r, _, _ := s.backup("", 1)
	r.expect(step.Snapshot, engine.Failed, "no quorum")
	files := strings.Split(r.stage(step.Snapshot).Problem.Error, " and ")
	if len(files) != 3 || !strings.HasSuffix(files[2], "cp-1.db") || len(s.snapshots()) != 5 {
		t.Errorf("want the stale member last, and no backup deleted: %v, %v", files, s.snapshots())
	}
}

func TestBackupDeletesAndReplacesOnlyItsOwn(t *testing.T) {
	s := startCluster(t, "cp-1", "cp-2")
	s.run(reset("cp-2")).expect("reset/cp-2", engine.Done, "")
	safeguard := s.snapshots()[0]
	var paths []string
	for range 5 {
		_, path, _ := s.backup("", 0)
		paths = append(paths, path)
	}
	must(0, os.Remove(snapshot.RecordPath(paths[0]))) // as talosctl's
	record := string(must(os.ReadFile(snapshot.RecordPath(paths[1]))))
	must(0, os.WriteFile(snapshot.RecordPath(paths[1]), []byte(strings.Replace(record, `"lab"`, `"other"`, 1)), 0o600))
	must(0, os.WriteFile(paths[2], []byte("something else by that name"), 0o600))

	r, newest, _ := s.backup("", 2)
	r.expect(step.Snapshot, engine.Done, "deleted 1 older backup")
	want := []string{safeguard, paths[0], paths[1], paths[2], paths[4], newest}
	if slices.Sort(want); !slices.Equal(s.snapshots(), want) {
		t.Errorf("kept %v, want %v", s.snapshots(), want)
	}

	for _, out := range []string{safeguard, paths[1], filepath.Join(s.dir, "secrets.yaml")} {
		r, _, _ = s.backup(out, 0)
		r.expect(step.Snapshot, engine.Failed, "is not from an earlier backup")
	}
	r, _, _ = s.backup(newest, 0)
	r.expect(step.Snapshot, engine.Done, newest)
}

func TestRestoreChecksBeforeItWipes(t *testing.T) {
	s := startCluster(t, "cp-1", "cp-2", "cp-3")
	_, path, _ := s.backup("", 0)
	damaged := must(os.ReadFile(path))
	damaged[len(damaged)-40]++
	must(0, os.WriteFile(filepath.Join(s.dir, "damaged.db"), damaged, 0o600))
	s.run(restore(filepath.Join(s.dir, "damaged.db"))).expect("verify", engine.Failed, "snapshot-damaged")

	whole := s.config
	s.config, _, _ = strings.Cut(whole, "    - {name: cp-3")
	s.run(restore(path)).expect(step.Survey, engine.Failed, "has etcd's data, and is not in the config")
	s.config = whole

	must(0, os.Rename(filepath.Join(s.dir, ".bootui", "snapshots"), filepath.Join(s.dir, "moved")))
	must(0, os.WriteFile(filepath.Join(s.dir, ".bootui", "snapshots"), nil, 0o600))
	s.run(restore(filepath.Join(s.dir, "moved", filepath.Base(path)))).expect(step.Snapshot, engine.Failed, "not saved")
	s.expectWiped()
}

func TestRestoreOutlastsTalosFailures(t *testing.T) {
	s := startCluster(t, "cp-1", "cp-2")
	_, path, _ := s.backup("", 0)

	s.faults.Add(fault.UploadDamaged, "")
	s.run(restore(path)).expect(step.Etcd, engine.Failed, "restore-failed")
	s.expectWiped("cp-1", "cp-2")
	s.faults.Clear(fault.UploadDamaged, "")

	// The node forgets the request in a reboot, and then sits on the next one.
	s.faults.Add(fault.RestoreForgotten, "")
	s.faults.Add(fault.SlowRestore, "")
	before := s.bootstraps.Load()
	r := s.start(false, restore(path))
	s.eventually(func() bool { return s.bootstraps.Load() == before+2 })
	r.stop()
	s.expectWiped("cp-1", "cp-1", "cp-2")

	// Neither this folder nor one that knows nothing sends a plain Bootstrap.
	s.runUntil(up(stages.Selection{Until: []string{step.Etcd}}), step.Etcd, "restore")
	must(0, os.Remove(filepath.Join(s.dir, ".bootui", "journal.json")))
	s.runUntil(up(stages.Selection{Until: []string{step.Etcd}}), step.Etcd, "restore")
	s.expectRestored(path, 0)

	s.faults.Clear(fault.SlowRestore, "")
	s.restoreUntil(path, step.Etcd, "an earlier run restored it on cp-1")
	s.expectWiped("cp-1", "cp-1", "cp-2")
	s.expectRestored(path, 1)
}

func TestUpWaitsForARestoreThatHasOnlyWiped(t *testing.T) {
	s := startCluster(t, "cp-1")
	_, path, _ := s.backup("", 0)
	r := s.start(false, restore(path))
	s.eventually(func() bool { return len(s.History().Of(history.Wipe)) > 0 })
	r.stop()
	must(0, os.Remove(filepath.Join(s.dir, ".bootui", "journal.json")))
	s.runUntil(up(stages.Selection{Until: []string{step.Etcd}}), step.Etcd, "restore")
	s.restoreUntil(path, step.Etcd, "restored on cp-1")
	s.expectRestored(path, 1)
}
