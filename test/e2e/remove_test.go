package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"bootui/internal/lab/history"
	"bootui/internal/report"
	"bootui/test/rig"
)

func confirmed(args ...string) []string {
	return append(args, "--yes", "--confirm", "lab", "-o", "json")
}

// unlist takes a node out of the config, and returns its entry.
func unlist(t *testing.T, lab *rig.Lab, name string) string {
	t.Helper()
	entry := regexp.MustCompile(`    - name: ` + name + `\n(      .*\n)+`).FindString(lab.Read(t, "bootui.yaml"))
	lab.Replace(t, "bootui.yaml", entry, "")
	return entry
}

func expectNodeObjects(t *testing.T, lab *rig.Lab, want ...string) {
	t.Helper()
	nodes, err := lab.Kube(t).CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	rig.Must(t, err)
	var got []string
	for _, node := range nodes.Items {
		got = append(got, node.Name)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the Nodes are %v, want %v", got, want)
	}
}

// pinPod runs a pod on a node, under a budget that lets it never be evicted.
func pinPod(t *testing.T, lab *rig.Lab, node string) {
	t.Helper()
	var deployment appsv1.Deployment
	var budget policyv1.PodDisruptionBudget
	rig.Must(t, yaml.Unmarshal([]byte(`{metadata: {name: pinned}, spec: {selector: {matchLabels: {app: pinned}}, template: {metadata: {labels: {app: pinned}},
		spec: {nodeSelector: {kubernetes.io/hostname: `+node+`}, containers: [{name: main, image: "pinned:1"}]}}}}`), &deployment))
	rig.Must(t, yaml.Unmarshal([]byte(`{metadata: {name: pinned}, spec: {minAvailable: 1, selector: {matchLabels: {app: pinned}}}}`), &budget))
	client := lab.Kube(t)
	_, err := client.AppsV1().Deployments("default").Create(t.Context(), &deployment, metav1.CreateOptions{})
	rig.Must(t, err)
	_, err = client.PolicyV1().PodDisruptionBudgets("default").Create(t.Context(), &budget, metav1.CreateOptions{})
	rig.Must(t, err)
	rig.Eventually(t, func() error {
		pods, err := client.CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{LabelSelector: "app=pinned"})
		if err != nil {
			return err
		}
		return holds(pods.String(), "Phase:Running")
	})
}

func TestRemoveAndReplaceNodes(t *testing.T) {
	t.Parallel()
	lab := startKeyedLab(t, "--controlplanes", "4", "--workers", "1")
	spare := unlist(t, lab, "cp-4")
	lab.Up(t).Exits(t, 0)
	refused := func(code string, args ...string) string {
		t.Helper()
		return lab.Run(t, confirmed(append([]string{"remove"}, args...)...)...).Exits(t, 1).Failed(t, "survey", code).Problem.Fix
	}

	refused("node-unknown", "cp-9")
	refused("node-not-dead", "cp-2", "--dead")
	refused("endpoint-node", "cp-1")
	refused("last-control-plane", "cp-1", "cp-2", "cp-3")
	rig.Contains(t, lab.Run(t, "remove", "cp-2").Exits(t, 2).Stdout, "out of etcd", "delete the Node cp-2", "--yes --confirm lab")

	// A control plane node dies, and another takes its place in the config.
	lab.AddFault(t, "node-down=cp-3")
	refused("etcd-quorum", "cp-2")
	reset := lab.Start(t, confirmed("reset", "cp-3")...)
	rig.Contains(t, reset.AwaitProblem(t, "node-unreachable").Problem.Fix, "bootui remove cp-3 --dead")
	reset.Signal(os.Interrupt)
	reset.Wait(t)
	unlist(t, lab, "cp-3")
	lab.Replace(t, "bootui.yaml", "  nodes:\n", "  nodes:\n"+unlist(t, lab, "cp-1")+spare)
	installs := len(lab.Calls(t, "ApplyConfiguration"))
	rig.Contains(t, lab.Up(t).Exits(t, 1).Failed(t, "survey", "etcd-join-blocked").Problem.Fix, "bootui remove cp-3 --dead")
	rig.Contains(t, refused("node-unreachable", "cp-3"), "--dead")
	if len(lab.Calls(t, "ApplyConfiguration")) != installs {
		t.Fatal("the replacement was installed although it cannot join")
	}
	expectCalls(t, lab, "Reset")
	expectCalls(t, lab, "EtcdRemoveMemberByID")

	killAfterCalls(t, lab, lab.Start(t, confirmed("remove", "cp-3", "--dead")...), "EtcdRemoveMemberByID", 1)
	lab.Run(t, confirmed("remove", "cp-3", "--dead")...).Exits(t, 0)
	rig.Contains(t, lab.Run(t, confirmed("remove", "cp-3", "--dead")...).Exits(t, 0).Stdout, "not in the cluster any more")
	lab.Up(t).Exits(t, 0)
	rig.Contains(t, lab.Run(t, "status").Exits(t, 0).Stdout, "healthy, 3 members")
	expectNodeObjects(t, lab, "cp-1", "cp-2", "cp-4", "worker-1")

	// It was not dead after all. Its etcd is refused, but its kubelet registers.
	lab.ClearFault(t, "node-down")
	awaitStatus(t, lab, "Node cp-3")
	lab.Run(t, confirmed("remove", "cp-3")...).Exits(t, 0)
	expectCalls(t, lab, "Reset", "cp-3")

	// A budget holds the drain for as long as it takes, and kills change nothing.
	pinPod(t, lab, "worker-1")
	unlist(t, lab, "worker-1")
	remove := confirmed("remove", "worker-1", "cp-2")
	blocked := lab.Start(t, remove...)
	blocked.Await(t, "the blocked drain", func(l report.Line) bool { return strings.Contains(l.Message, "default/pinned") })
	killAfterCalls(t, lab, blocked, "Reset", 1)
	expectCalls(t, lab, "Reset", "cp-3")
	rig.Must(t, lab.Kube(t).PolicyV1().PodDisruptionBudgets("default").Delete(t.Context(), "pinned", metav1.DeleteOptions{}))
	killAfterCalls(t, lab, lab.Start(t, remove...), "Reset", 2)
	killAfterCalls(t, lab, lab.Start(t, remove...), "Reset", 3)
	lab.Run(t, remove...).Exits(t, 0)
	expectCalls(t, lab, "Reset", "cp-2", "cp-3", "worker-1")
	expectNodeObjects(t, lab, "cp-1", "cp-4")
	if left := lab.History(t).Of(history.Leave); len(left) != 1 || left[0].Node != "cp-2" {
		t.Errorf("want cp-2 to leave etcd by itself, got %+v", left)
	}
	unlist(t, lab, "cp-2")
	rig.Contains(t, lab.Run(t, "status").Stdout, "healthy, 2 members")
}
