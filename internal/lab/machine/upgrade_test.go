package machine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/siderolabs/talos/pkg/machinery/client"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	"google.golang.org/grpc/codes"

	"bootui/internal/cluster"
	"bootui/internal/cluster/talos"
	"bootui/internal/lab/fault"
	"bootui/internal/lab/history"
	"bootui/internal/lab/machine"
)

// ready is a Node that is Ready, and has been cordoned and drained already.
var ready = machine.Report{Registered: true, Ready: true, Unschedulable: true}

func installer(version string) string {
	return "factory.talos.dev/metal-installer/" + strings.Repeat("a", 64) + ":" + version
}

// upgrade follows an upgrade to its reboot or its failure.
func (s *site) upgrade(name, version string) error {
	c := s.conn(name)
	actor, err := c.Upgrade(s.Context(), installer(version), false)
	if err != nil {
		return err
	}
	return c.FollowSequence(s.Context(), actor, func(string) {})
}

// awaitBoot waits for a boot other than the given one, until its System contains want.
func (s *site) awaitBoot(name string, last talos.System, want string) talos.System {
	s.Helper()
	return awaitCall(s, name, func(c *talos.Conn, ctx context.Context) (talos.System, error) {
		system, err := c.System(ctx)
		if system.BootID == last.BootID {
			return talos.System{Version: "of the same boot"}, err
		}
		return system, err
	}, want)
}

func (s *site) settled(name string, last talos.System, version string) talos.System {
	s.Helper()
	system := s.awaitBoot(name, last, "Staged:false OnTrial:false Ready:true")
	s.says(system.Version, version)
	return system
}

func TestUpgradeAndRollback(t *testing.T) {
	s := startCluster(t, "v1.12.6", single, "upgrade-not-ready")
	s.kubeletsReport(ready)
	admin, system := s.admin("cp-1"), s.settled("cp-1", talos.System{}, "v1.12.6")
	s.is(admin.Rollback(t.Context()), codes.Unknown, "previous UKI not found")
	s.is(s.upgrade("cp-1", "v1.15.0"), codes.Unknown, "error validating installer image")
	s.is(s.upgrade("cp-1", "v1.13.9"), codes.OK, "")
	s.awaitBoot("cp-1", system, "Schematic:"+strings.Repeat("a", 64)+" Extensions:[] Staged:false OnTrial:true Ready:false Status:{Stage:running")
	s.faults.Clear(fault.UpgradeNotReady, "")
	system = s.settled("cp-1", system, "v1.13.9")

	for _, version := range []string{"v1.12.6", "v1.13.9"} {
		s.is(admin.Rollback(t.Context()), codes.OK, "")
		system = s.settled("cp-1", system, version)
		s.awaitStage(admin, "running")
	}

	s.is(s.upgrade("cp-1", "v1.14.0"), codes.OK, "")
	s.settled("cp-1", system, "v1.14.0")
	awaitCall(s, "cp-1", (*talos.Conn).MemberStatus, "Version:3.7.1")
	s.awaitStage(admin, "running")
	s.is(admin.Rollback(t.Context()), codes.OK, "")
	s.awaitService(admin, "etcd", "invalid downgrade; server version is lower than determined cluster version")
}

func TestUpgradesThatEndInTheOldSystem(t *testing.T) {
	const installerFailed = `sequence failed: error running phase 9 in upgrade sequence: task 1/1: failed, task "upgrade" failed: exit code 1: `
	for _, test := range []struct{ fault, version, want string }{
		{"upgrade-fails", "v1.12.6", installerFailed + "failed to install bootloader"},
		{"too-far", "v1.14.0", installerFailed + "pre-flight checks failed: host version 1.11.6 is too old to upgrade to Talos 1.14.0"},
		{"upgrade-reverts", "v1.12.6", "<nil>"},
		{"upgrade-boots-old", "v1.12.6", "<nil>"},
	} {
		t.Run(test.fault, func(t *testing.T) {
			s := startCluster(t, "v1.11.6", single, test.fault)
			s.kubeletsReport(ready)
			system := s.settled("cp-1", talos.System{}, "v1.11.6")
			s.contains(fmt.Sprint(s.upgrade("cp-1", test.version)), test.want)
			s.settled("cp-1", system, "v1.11.6")
		})
	}
}

func TestAStagedUpgradeRebootsTwice(t *testing.T) {
	s := startCluster(t, "v1.12.6", single, "cold-boot-fails")
	s.kubeletsReport(ready)
	system := s.settled("cp-1", talos.System{}, "v1.12.6")
	must(s.admin("cp-1").UpgradeWithOptions(t.Context(), client.WithUpgradeImage(installer("v1.13.9")), client.WithUpgradeStage(true)))
	system = s.settled("cp-1", system, "v1.13.9")

	s.is(s.admin("cp-1").Reboot(t.Context(), client.WithPowerCycle), codes.OK, "")
	awaitCall(s, "cp-1", (*talos.Conn).BootID, "timeout")
	s.says(len(s.History().Of(history.Up)), "1")
	s.faults.Clear(fault.ColdBootFails, "")
	s.settled("cp-1", system, "v1.13.9")
}

func TestTheCheckOfEtcdHasHoles(t *testing.T) {
	s := startCluster(t, "v1.12.9", three)
	s.kubeletsReport(machine.Report{Registered: true, Ready: true, Unschedulable: true, Undrained: "default/web"})
	s.settled("cp-3", talos.System{}, "v1.12.9")
	preserving := func(name string) error {
		return errOf(s.admin(name).UpgradeWithOptions(t.Context(), client.WithUpgradeImage(installer("v1.13.9")), client.WithUpgradePreserve(true)))
	}
	for _, name := range three[:2] { // the first is still draining
		s.settled(name, talos.System{}, "v1.12.9")
		s.is(errOf(s.conn(name).Upgrade(t.Context(), installer("v1.13.9"), false)), codes.OK, "")
	}
	s.says(s.upgrade("cp-2", "v1.13.9"), "sequence not started: locked")
	dead := s.memberID("cp-1")
	s.faults.Add(fault.NodeDown, "cp-1")
	s.Settle()
	refusal := s.upgrade("cp-3", "v1.13.9")
	s.says(cluster.IsPermanent(refusal), "true")
	s.is(refusal, codes.DeadlineExceeded,
		fmt.Sprintf("error validating etcd for upgrade: etcd member %016x is not healthy; all members must be healthy to perform an upgrade", dead))
	s.is(s.removeMember("cp-3", dead), codes.OK, "")
	s.is(s.upgrade("cp-3", "v1.13.9"), codes.Unknown, "etcd member count(2) is insufficient to maintain quorum if upgrade commences")
	s.is(preserving("cp-3"), codes.OK, "")
}

func TestALostReplyAndAHungUnmount(t *testing.T) {
	s := startCluster(t, "v1.12.6", single, "lost-upgrade-reply", "unmount-hangs", "upgrade-hangs")
	s.is(s.upgrade("cp-1", "v1.13.9"), codes.Unavailable, "")
	s.awaitLog("cp-1", "phase unmount (5/13)")
	s.faults.Clear(fault.UnmountHangs, "")
	awaitCall(s, "cp-1", (*talos.Conn).BootID, "timeout")
	s.faults.Clear(fault.UpgradeHangs, "")
	awaitCall(s, "cp-1", (*talos.Conn).System, "Version:v1.13.9")
}

func TestImages(t *testing.T) {
	s := startCluster(t, "v1.12.6", single, "pull-stalls")
	c := s.conn("cp-1")
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	s.is(c.PullImage(ctx, talos.PodImages, "nginx"), codes.DeadlineExceeded, "")
	s.faults.Clear(fault.PullStalls, "")
	s.is(c.PullImage(t.Context(), talos.PodImages, "nginx"), codes.OK, "")
	s.faults.Add(fault.PullFails, "")
	s.is(c.PullImage(t.Context(), talos.PodImages, "nginx:latest"), codes.OK, "")
	s.is(c.PullImage(t.Context(), talos.SystemImages, "nginx"), codes.NotFound, "error pulling image: ")
	s.contains(fmt.Sprint(must(c.Images(t.Context(), talos.PodImages))), "docker.io/library/nginx:latest", "kube-apiserver")
	if images := fmt.Sprint(must(s.emptyEtcd("cp-1").Images(t.Context(), talos.PodImages))); images != "[]" {
		t.Errorf("%s outlived /var", images)
	}
}

func TestTheConfigVersionCountsChangesThatNobodyRead(t *testing.T) {
	s := startCluster(t, "v1.12.6", single)
	c := s.admin("cp-1")
	for _, patch := range []string{"cluster: {apiServer: {extraArgs: {v: '2'}}}", "cluster: {apiServer: {extraArgs: {cloud-config: /x}}}"} {
		must(s.apply(c, noReboot, false, s.config("cp-1", patch)))
	}
	s.says(must(safe.StateGetByID[*k8s.APIServerConfig](t.Context(), c.COSI, k8s.APIServerID)).Metadata().Version(), "3")
	s.says(must(safe.StateGetByID[*k8s.SchedulerConfig](t.Context(), c.COSI, k8s.SchedulerID)).Metadata().Version(), "1")
	s.await("ConfigVersion:3 Starting:false UnknownFlag:--cloud-config", func() (any, error) {
		if nodes := s.Clusters()[0].Nodes; len(nodes) > 0 {
			return nodes[0].StaticPods(), nil
		}
		return nil, nil
	})
}
