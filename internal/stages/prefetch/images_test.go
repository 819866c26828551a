package prefetch

import (
	"fmt"
	"strings"
	"testing"

	"bootui/internal/cluster/kube"
	"bootui/internal/cluster/talos"
	"bootui/internal/stages/blueprint"
)

func TestOnlyWhatWillCertainlyRunIsPulled(t *testing.T) {
	var text strings.Builder
	add := func(kind, image, pod, spec string) {
		fmt.Fprintf(&text, "---\n{apiVersion: %s, metadata: {name: x}, spec: {template: {spec: {containers: [{name: c, image: %s}], %s}}, %s}}\n",
			kind, image, pod, spec)
	}
	const daemons, deployment, anywhere = "apps/v1, kind: DaemonSet", "apps/v1, kind: Deployment", "tolerations: [{operator: Exists}], "
	add(daemons, "cni", anywhere+"nodeSelector: {kubernetes.io/os: linux}, initContainers: [{name: i, image: setup}]", "")
	add(deployment, "web", "", "")
	add(daemons, "agent", "", "")
	add(daemons, "gpu", anywhere+"nodeSelector: {gpu: big}", "")
	add(daemons, "vip", anywhere+`nodeSelector: {node-role.kubernetes.io/control-plane: ""}`, "")
	add(deployment, "cni", "", "")
	add(daemons, "private", anywhere+"imagePullSecrets: [{name: login}]", "")
	add(daemons, "private-by-account", anywhere+"serviceAccountName: puller", "")
	add(daemons, "local, imagePullPolicy: Never", anywhere, "")
	add(deployment, "idle", "", "replicas: 0")
	add("batch/v1, kind: Job", "paused", "", "suspend: true")
	text.WriteString("---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: puller}, imagePullSecrets: [{name: login}]}\n")
	objects, err := kube.Parse("test", []byte(text.String()))
	if err != nil {
		t.Fatal(err)
	}

	for _, c := range []struct {
		config string
		only   bool
		want   string
	}{
		{"{machine: {type: controlplane}, cluster: {allowSchedulingOnControlPlanes: true}}", true, "setup cni web agent vip"},
		{"machine: {type: controlplane}", false, "setup cni vip"},
		{"machine: {type: worker}", false, "setup cni agent"},
		{"machine: {type: worker, nodeLabels: {gpu: big}, nodeTaints: {gpu: 'big:NoSchedule'}}", false, "setup cni gpu"},
		{"machine: {type: worker, kubelet: {extraConfig: {registerWithTaints: [{key: a, effect: NoExecute}]}}}", false, "setup cni"},
		{"machine: {type: worker}\n---\n{apiVersion: v1alpha1, kind: KubeNodeConfig, labels: {gpu: big}, taints: {a: NoSchedule}}", false, "setup cni gpu"},
	} {
		draft, err := talos.ReadConfig([]byte(c.config))
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(Images(objects, asNode(&blueprint.Node{Draft: draft}), c.only), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.config, got, c.want)
		}
	}
}
