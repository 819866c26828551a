package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bootui/test/rig"
)

func backUp(t *testing.T, lab *rig.Lab) string {
	t.Helper()
	run := lab.Run(t, "backup").Exits(t, 0)
	if run.Stderr != "" || strings.Count(run.Stdout, "\n") != 1 {
		t.Fatalf("a backup with no terminal prints its path and no more: %s", run)
	}
	return strings.TrimSpace(run.Stdout)
}

func TestRestoreAfterLossThenKilledThenWithNoQuorum(t *testing.T) {
	t.Parallel()
	lab := startKeyedLab(t, "--controlplanes", "3", "--workers", "1", "--vip", "--fault", "local-volumes=cp-2")
	lab.Up(t).Exits(t, 0)
	createSecret(t, lab, "kept")
	// The worker's kubelet has registered, and will not again unless it is restarted.
	rig.Must(t, lab.Kube(t).CoreV1().Nodes().Delete(t.Context(), "worker-1", metav1.DeleteOptions{}))
	file := backUp(t, lab)

	asked := lab.Run(t, "restore", file).Exits(t, 2)
	rig.Contains(t, asked.Stdout, "wipe /var on 3 nodes", "cp-2 loses the data in /opt/local-path-provisioner, /var/lib/longhorn", "--yes --confirm lab")
	expectCalls(t, lab, "Reset")

	lab.Exec(t, "bootlab", "fault", "--dir", lab.Dir, "add", "etcd-data-lost=cp-1", "etcd-data-lost=cp-2", "etcd-data-lost=cp-3").Exits(t, 0)
	awaitStatus(t, lab, "etcd-data-lost")
	rig.Contains(t, lab.Up(t).Exits(t, 1).Failed(t, "etcd", "etcd-data-lost").Problem.Fix, "bootui restore")
	restored := lab.Run(t, confirmed("restore", file)...).Exits(t, 0)
	rig.Contains(t, restored.Stage(t, "nodes").Message, "4 nodes ready")
	expectSecrets(t, lab, "kept")
	expectCalls(t, lab, "Reset")
	expectRestores(t, lab, 1)

	// The cluster runs this time. Each run is killed one call further on.
	file = backUp(t, lab)
	createSecret(t, lab, "later")
	for _, method := range []string{"MetaWrite", "Reset", "Bootstrap", "ServiceRestart"} {
		before := len(lab.Calls(t, method))
		killAfterCalls(t, lab, lab.Start(t, confirmed("restore", file)...), method, before+1)
	}
	resumed := lab.Run(t, confirmed("restore", file)...).Exits(t, 0)
	rig.Contains(t, resumed.Stdout, "Finish the restore", "nothing to wipe")
	expectSecrets(t, lab, "kept", "later")
	expectRestores(t, lab, 2)
	expectChanged(t, lab.Up(t))

	// Two of three die, and their Nodes are Ready in what the survivor holds.
	createSecret(t, lab, "rescued")
	lab.Exec(t, "bootlab", "fault", "--dir", lab.Dir, "add", "node-down=cp-1", "node-down=cp-2").Exits(t, 0)
	lab.Replace(t, "bootui.yaml", "  nodes:\n", "  timeout: 4s\n  nodes:\n")
	rescue := lab.Run(t, "backup", "--out", "rescue/", "-o", "json").Exits(t, 1).Failed(t, "snapshot", "backup-doubtful")
	lab.Replace(t, "bootui.yaml", "  timeout: 4s\n", "")
	_, file, _ = strings.Cut(rescue.Problem.Error, "saved as ")
	waiting := lab.Start(t, confirmed("restore", file)...)
	rig.Contains(t, waiting.AwaitProblem(t, "restore-survivor").Problem.Fix, "--assume-empty cp-1")
	waiting.Signal(os.Interrupt)
	waiting.Wait(t).Exits(t, 130)

	restored = lab.Run(t, confirmed("restore", file, "--assume-empty", "cp-1,cp-2", "--no-snapshot")...).Exits(t, 0)
	rig.Contains(t, restored.Stage(t, "etcd").Message, "cp-3")
	expectSecrets(t, lab, "rescued")
	dead, err := lab.Kube(t).CoreV1().Nodes().Get(t.Context(), "cp-1", metav1.GetOptions{})
	rig.Must(t, err)
	if slices.ContainsFunc(dead.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}) {
		t.Error("the restore ended while a dead node was still Ready")
	}
}
