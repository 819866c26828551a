package e2e

import (
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bootui/test/rig"
)

func TestTopfRepositoryBootstrapsTalos114(t *testing.T) {
	t.Parallel()
	lab := startKeyedLab(t, "--talos", "v1.14.0", "--workers", "1", "--fault", "install-fails=cp-1")
	rig.Must(t, os.Remove(lab.Path("bootui.yaml")))
	doc := func(fields string) string { return "---\n{apiVersion: v1alpha1, kind: " + fields + "}\n" }
	for name, text := range map[string]string{
		"topf.yaml": "clusterName: grove\nclusterEndpoint: https://NET.11:6443\ntalosVersion: v1.14.0\nkubernetesVersion: v1.37.0\nnodes:\n" +
			"  - {host: cp-1, ip: NET.11, role: control-plane, data: {disk: /dev/sda}}\n" +
			"  - {host: worker-1, ip: NET.21, role: worker, data: {disk: /dev/sda}}\n",
		"all/disk.yaml.tpl": doc(`UnattendedInstallConfig, provisioning: {diskSelector: {match: 'disk.dev_path == "{{ .Node.Data.disk }}" && !disk.cdrom'}}`),
		"all/node.yaml":     doc("KubeNodeConfig, labels: {room: attic}") + doc("KubeNetworkConfig, podSubnets: [172.20.0.0/16]"),
		"control-plane/node.yaml": doc("KubeNodeConfig, taints: {node-role.kubernetes.io/control-plane: {$patch: delete}}") +
			doc("KubeProxyConfig, enabled: false") + doc("KubeAPIServerConfig, certExtraSANs: [api.grove.test]"),
	} {
		lab.Write(t, name, strings.ReplaceAll(text, "NET", lab.Net))
	}
	lab.Run(t, "import", "topf.yaml", "--out", "bootui.yaml").Exits(t, 0)
	rig.Contains(t, lab.Run(t, "plan").Exits(t, 0).Stdout, "0 problems, 0 warnings")

	// Talos calls this stage booting, and tries the install again in place.
	up := lab.StartUp(t)
	rig.Eventually(t, func() error {
		return holds(up.Output().Stdout, "cannot install Talos, and keeps trying (failed: the installer exited")
	})
	lab.ClearFault(t, "install-fails=cp-1")
	up.Wait(t).Exits(t, 0)
	expectChanged(t, lab.Up(t))

	client := lab.Kube(t)
	nodes, err := client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{LabelSelector: "room=attic"})
	rig.Must(t, err)
	if len(nodes.Items) != 2 || len(nodes.Items[0].Spec.Taints) > 0 || nodes.Items[0].Status.NodeInfo.KubeletVersion != "v1.37.0" {
		t.Errorf("the nodes are not as their documents say: %+v", nodes.Items)
	}
	if _, err := client.AppsV1().DaemonSets("kube-system").Get(t.Context(), "kube-proxy", metav1.GetOptions{}); err == nil {
		t.Error("kube-proxy runs")
	}

	adopted := rig.NewProject(t)
	rig.Contains(t, adopted.Run(t, "adopt", "--talosconfig", lab.Path("talosconfig")).Exits(t, 0).Stdout, "Read cp-1, worker-1.")
	adopted.Run(t, "diff").Exits(t, 0)

	lab.Write(t, "control-plane/node.yaml", doc("KubeProxyConfig, enabled: false"))
	rig.Contains(t, lab.Run(t, "up").Exits(t, 2).String(), "- KubeAPIServerConfig.certExtraSANs[1]", "! the control plane nodes will be tainted")

	lab.AddFault(t, "node-down=worker-1")
	rig.Contains(t, rig.NewProject(t).Run(t, "adopt", "--talosconfig", lab.Path("talosconfig")).Exits(t, 1).Stdout,
		"Not adopted: the node worker-1 could not be read")
}
