package lab

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"bootui/internal/lab/history"
)

// TestAClustersLife runs in order, on one cluster.
func TestAClustersLife(t *testing.T) {
	r := startCluster(t)
	for _, part := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"a budget holds an eviction back", r.testEviction},
		{"a reboot shows on the Node", r.testReboot},
		{"the database can be read", r.testDatabase},
	} {
		if !t.Run(part.name, part.run) {
			return
		}
	}
}

func decode[T any](text string) *T {
	object := new(T)
	check(yaml.Unmarshal([]byte(text), object))
	return object
}

func (r *running) cordon(t *testing.T, name string, cordoned bool) {
	must(r.kube.CoreV1().Nodes().Patch(t.Context(), name, types.MergePatchType,
		fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, cordoned), metav1.PatchOptions{}))
}

func (r *running) pods(t *testing.T, selector string) []corev1.Pod {
	return must(r.kube.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{LabelSelector: selector})).Items
}

// web says where the pods of the Deployment "web" run.
func (r *running) web(t *testing.T) func() (any, error) {
	return func() (any, error) {
		var places []string
		for _, pod := range r.pods(t, "app=web") {
			places = append(places, pod.Spec.NodeName+" "+string(pod.Status.Phase))
		}
		return slices.Sorted(slices.Values(places)), nil
	}
}

func (r *running) testEviction(t *testing.T) {
	r.cordon(t, "worker-2", true)
	must(r.kube.AppsV1().Deployments("default").Create(t.Context(), decode[appsv1.Deployment](`{metadata: {name: web}, spec: {replicas: 2,
		selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}}}`), metav1.CreateOptions{}))
	must(r.kube.PolicyV1().PodDisruptionBudgets("default").Create(t.Context(),
		decode[policyv1.PodDisruptionBudget](`{metadata: {name: web}, spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}`), metav1.CreateOptions{}))
	eventually(t, r.web(t), "[worker-1 Running worker-1 Running]")
	r.cordon(t, "worker-1", true)
	pods := r.pods(t, "app=web")
	evict := func(pod corev1.Pod) func() (any, error) {
		return func() (any, error) {
			return "evicted", r.kube.PolicyV1().Evictions("default").Evict(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: pod.Name}})
		}
	}
	eventually(t, evict(pods[0]), "evicted")
	eventually(t, evict(pods[1]), "would violate the pod's disruption budget")
	r.cordon(t, "worker-2", false)
	eventually(t, evict(pods[1]), "evicted")
	eventually(t, r.web(t), "[worker-2 Running worker-2 Running]")
}

func (r *running) testReboot(t *testing.T) {
	before := must(r.dial(t, "worker-1").BootID(t.Context()))
	eventually(t, r.node(t, "worker-1"), "boot="+before)
	nodes := must(r.kube.CoreV1().Nodes().Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=worker-1", ResourceVersion: "0"}))
	defer nodes.Stop()
	check(r.talosctl(t, "worker-1").Reboot(t.Context()))
	wasUnready := false
	for event := range nodes.ResultChan() {
		node := event.Object.(*corev1.Node)
		if readiness(node) != corev1.ConditionTrue {
			wasUnready = true
		} else if node.Status.NodeInfo.BootID != before {
			break
		}
	}
	if !wasUnready {
		t.Error("the Node stayed Ready")
	}
	eventually(t, r.node(t, "worker-1"), "Ready=True cordoned=true", "boot="+must(r.dial(t, "worker-1").BootID(t.Context())))
	r.cordon(t, "worker-1", false)
}

func (r *running) testDatabase(t *testing.T) {
	file := must(io.ReadAll(must(r.talosctl(t, "cp-1").Read(t.Context(), "/var/lib/etcd/member/snap/db"))))
	if len(file) == 0 || len(file)%512 != 0 {
		t.Errorf("%d bytes are not a database without a hash", len(file))
	}
	eventually(t, func() (any, error) { return r.site.History().Of(history.Snapshot), nil }, "Cause:Read", fmt.Sprintf("%x", sha256.Sum256(file)))
}
