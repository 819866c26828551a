package interop

import (
	"fmt"
	"strings"
	"testing"

	"bootui/test/rig"
)

// talosctl and kubectl are a check on the lab that owes nothing to bootui's own calls.
func TestTalosctlUpgradesAndRestoresOnTheLab(t *testing.T) {
	t.Parallel()
	lab := rig.StartLab(t, "--workers", "1", "--pull-time", "200ms")
	lab.Run(t, "up", "--yes").Exits(t, 0)
	talosctl, worker := talosctlOnLab{t, lab, lab.Nodes[0].Address}, talosctlOnLab{t, lab, lab.Nodes[1].Address}
	kubectl := func(args ...string) string {
		return lab.Exec(t, "kubectl", append([]string{"--kubeconfig", "kubeconfig"}, args...)...).Exits(t, 0).Stdout
	}

	rig.Contains(t, kubectl("drain", "worker-1", "--ignore-daemonsets"), "node/worker-1 drained")
	kubectl("uncordon", "worker-1")
	worker.says("upgrade --image ghcr.io/siderolabs/installer:v1.12.9", 0, "post check passed")
	worker.says("version", 0, "v1.12.9")
	worker.says("image list", 0, "registry.k8s.io/kube-proxy")

	talosctl.says("upgrade-k8s --to 1.35.3", 0, "successfully updated")
	rig.Contains(t, kubectl("get", "nodes", "worker-1"), "v1.35.3")
	rig.Contains(t, kubectl("get", "-n", "kube-system", "daemonset", "kube-proxy", "-o", "wide"), "kube-proxy:v1.35.3")

	kubectl("create", "secret", "generic", "kept")
	talosctl.says("etcd snapshot etcd.db", 0, "snapshot info: hash")
	talosctl.says("reset --graceful=false --reboot --system-labels-to-wipe EPHEMERAL --wait=false", 0)
	talosctl.comesToSay("service etcd", "STATE    Preparing")
	talosctl.says("bootstrap --recover-from etcd.db", 0, "recovering from snapshot")
	rig.Eventually(t, func() error {
		if result := lab.Exec(t, "kubectl", "--kubeconfig", "kubeconfig", "get", "secret", "kept"); !strings.Contains(result.Stdout, "kept") {
			return fmt.Errorf("the Secret has not come back: %s", result)
		}
		return nil
	})
}
