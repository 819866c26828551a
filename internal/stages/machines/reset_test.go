package machines_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bootui/internal/config"
	"bootui/internal/engine"
	"bootui/internal/lab/fault"
	"bootui/internal/lab/history"
	"bootui/internal/stages"
	"bootui/internal/stages/step"
)

func TestSilenceIsNotNothingToSave(t *testing.T) {
	s := startCluster(t, "cp-1")
	s.faults.Add(fault.NodeDown, "cp-1")
	s.eventually(func() bool { return len(s.History().Of(history.Down)) > 0 })
	before := string(must(os.ReadFile(filepath.Join(s.dir, ".bootui/journal.json"))))
	s.edit("timeout: 2m", "timeout: 5s")
	s.run(reset()).expect(step.Snapshot, engine.Failed, "--no-snapshot")
	if after := string(must(os.ReadFile(filepath.Join(s.dir, ".bootui/journal.json")))); after != before {
		t.Errorf("nothing was wiped, but the journal went from\n%s\nto\n%s", before, after)
	}

	s.edit("timeout: 5s", "timeout: 2m")
	r := s.start(false, reset())
	r.await(step.Snapshot, engine.Running)
	s.faults.Clear(fault.NodeDown, "")
	<-r.ended
	r.expect(step.Snapshot, engine.Done, "saved as")
	s.expectWiped("cp-1")
}

func TestSwappedRolesStillSaveEtcd(t *testing.T) {
	s := startCluster(t, "cp-1", "worker-1")
	s.edit("role: controlplane", "role: worker", "role: worker", "role: controlplane")
	s.run(reset()).expect(step.Snapshot, engine.Done, "cp-1.db")
	s.expectWiped("cp-1", "worker-1")
}

func startWithoutQuorum(t *testing.T) *site {
	s := startCluster(t, "cp-1", "cp-2")
	s.faults.Add(fault.DiskWiped, "cp-2")
	s.eventually(func() bool { return s.run(status).stage(step.Etcd).State == engine.Failed })
	return s
}

func TestWithoutQuorumTheSurvivorGivesASnapshot(t *testing.T) {
	s := startWithoutQuorum(t)
	s.run(reset()).expect(step.Snapshot, engine.Done, "cp-1.db")
	s.expectWiped("cp-1")
}

func TestWithoutQuorumOrASnapshotTheDatabaseIsSaved(t *testing.T) {
	s := startWithoutQuorum(t)
	s.faults.Add(fault.SnapshotShort, "cp-1")
	s.run(reset()).expect(step.Snapshot, engine.Done, "cp-1.raw.db")
	s.expectWiped("cp-1")
}

func status(s *stages.Session, cfg *config.Config) ([]engine.Stage, error) { return s.Status(cfg), nil }

func TestAWipedMachinesMemberIsRemovedByALaterReset(t *testing.T) {
	s := startCluster(t, "cp-1", "cp-2", "cp-3")
	s.faults.Add(fault.DiskWiped, "cp-3")
	s.eventually(func() bool { return strings.Contains(s.run(status).stage("node/cp-3").Message, "maintenance mode") })
	s.run(status).expect(step.Etcd, engine.Done, "3 members")
	s.run(reset("cp-3")).expect("reset/cp-3", engine.Done, "in maintenance mode already")
	s.run(status).expect(step.Etcd, engine.Done, "2 members")
}

func TestARetryWipesNothingThatWasNotConfirmed(t *testing.T) {
	s := startCluster(t, "cp-1", "worker-1", "worker-2")
	whole := s.config
	s.config, _, _ = strings.Cut(whole, "    - {name: worker-2")
	inTheWay := filepath.Join(s.dir, ".bootui/snapshots")
	must(0, os.WriteFile(inTheWay, nil, 0o600))
	r := s.start(true, reset())
	r.await(step.Snapshot, engine.Failed)

	s.config = whole
	must(0, os.Remove(inTheWay))
	r.reload()
	must(0, r.Retry(step.Snapshot))
	if question := r.await(step.Survey, engine.Waiting).Question; !strings.Contains(strings.Join(question.Details, "\n"), "worker-2") {
		t.Errorf("it asks %+v", question)
	}
	must(0, r.Answer(step.Survey, false))
	r.await("reset/worker-2", engine.Blocked)
	s.expectWiped()
}

func TestSkippedNodesStayInTheJournal(t *testing.T) {
	s := startCluster(t, "cp-1")
	s.run(up(stages.Selection{Skip: []string{"node/*"}, Until: []string{step.Etcd}})).expect(step.Etcd, engine.Done, "healthy")
	s.faults.Add(fault.DiskWiped, "cp-1")
	s.eventually(func() bool { return strings.Contains(s.run(status).stage("node/cp-1").Message, "maintenance mode") })
	s.run(up(stages.Selection{Until: []string{step.Etcd}})).expect(step.Etcd, engine.Failed, "the journal says that etcd ran")
}

func TestANodeIsRebootedWithoutKubernetes(t *testing.T) {
	s := startCluster(t, "cp-1", "worker-1")
	s.edit("timeout: 2m", "timeout: 40s")
	r := s.run(func(s *stages.Session, cfg *config.Config) ([]engine.Stage, error) {
		return s.Reboot(cfg, stages.RollOptions{Nodes: []string{"worker-1"}, Yes: true})
	})
	r.expect("reboot/worker-1", engine.Done, "rebooted")
	if log := fmt.Sprint(r.Log("reboot/worker-1")); !strings.Contains(log, "is not drained, and no lease") {
		t.Errorf("the log is %s", log)
	}
}
