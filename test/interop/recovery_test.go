package interop

import (
	"fmt"
	"strings"
	"testing"

	"bootui/test/rig"
)

func TestSnapshotsGoBothWaysWithTalosctl(t *testing.T) {
	t.Parallel()
	lab := rig.StartLab(t)
	lab.Run(t, "up", "--yes").Exits(t, 0)
	talosctl := talosctlOnLab{t, lab, lab.Nodes[0].Address}
	kubectl := func(args string) rig.Result {
		return lab.Exec(t, "kubectl", strings.Fields("--kubeconfig kubeconfig "+args)...)
	}

	kubectl("create secret generic theirs").Exits(t, 0)
	talosctl.says("etcd snapshot theirs.db", 0, "snapshot info: hash")
	kubectl("delete secret theirs").Exits(t, 0)
	kubectl("create secret generic ours").Exits(t, 0)
	lab.Run(t, "backup", "--out", "ours.db").Exits(t, 0)

	lab.Run(t, "restore", "theirs.db", "--yes", "--confirm", "lab").Exits(t, 0)
	if got := kubectl("get secrets -o name").Exits(t, 0).Stdout; got != "secret/theirs\n" {
		t.Fatalf("after bootui restored talosctl's snapshot, the Secrets are %q", got)
	}

	talosctl.says("reset --graceful=false --reboot --system-labels-to-wipe EPHEMERAL --wait=false", 0)
	talosctl.comesToSay("service etcd", "STATE    Preparing")
	talosctl.says("bootstrap --recover-from ours.db", 0, "recovering from snapshot")
	rig.Eventually(t, func() error {
		if result := kubectl("get secrets -o name"); result.Stdout != "secret/ours\n" {
			return fmt.Errorf("after talosctl restored bootui's snapshot: %s", result)
		}
		return nil
	})
}
