package blueprint

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bootui/internal/cluster"
	"bootui/internal/cluster/talos"
	"bootui/internal/config"
)

// draftOf builds a config's text with throwaway keys, in a folder with these other files.
func draftOf(t *testing.T, text string, files map[string]string) (*Blueprint, string) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		write(t, filepath.Join(dir, name), content)
	}
	cfg, err := config.Parse(t.Context(), filepath.Join(dir, "bootui.yaml"), []byte(text), config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	b, problems := build(t.Context(), cfg, func(...string) {}, false)
	return b, strings.ReplaceAll(fmt.Sprint(problems.Err(), b.Warnings), dir+"/", "")
}

func changes(t *testing.T, b *Blueprint, n *Node, version string, running *talos.Config) []string {
	t.Helper()
	wanted, err := b.LaterConfig(n, cluster.Machine{Version: version, Hostname: n.Name}, running)
	if err != nil {
		t.Fatal(err)
	}
	return talos.Diff(running, wanted, func(s string) string { return s }).Lines()
}

func TestClustersOfTheFirstReleaseDoNotChange(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/released/*/bootui.yaml")) {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			text := string(must(os.ReadFile(path)))
			b, said := draftOf(t, text, nil)
			if said != "<nil> []" {
				t.Fatal(said)
			}
			// The same cluster after Talos was upgraded, and talos.version with it.
			upgraded, _ := draftOf(t, strings.NewReplacer(b.Config.Talos.Version, "v1.14.1").Replace(text), nil)
			for i, n := range b.Nodes {
				running := must(talos.ReadConfig(must(os.ReadFile(filepath.Join(filepath.Dir(path), n.Name+".yaml")))))
				if lines := changes(t, b, n, b.Config.Talos.Version, running); len(lines) > 0 {
					t.Errorf("%s would change:\n%s", n.Name, strings.Join(lines, "\n"))
				}
				for _, line := range changes(t, upgraded, upgraded.Nodes[i], "v1.14.1", running) {
					if !strings.Contains(line, "machine.install.image") {
						t.Errorf("after an upgrade, %s would get %s", n.Name, line)
					}
				}
			}
		})
	}
}

const twoNodes = `version: 1
name: c
talos:
  version: v1.14.0
  kubernetesVersion: v1.36.0
  controlPlanePatches: [patch.yaml]
  nodes:
    - {name: a, role: controlplane, address: 192.0.2.1, disk: /dev/sda}
    - {name: b, role: worker, address: 192.0.2.2, disk: /dev/sda}
`

func patch(fields string) map[string]string {
	return map[string]string{"patch.yaml": "{apiVersion: v1alpha1, kind: " + fields + "}"}
}

func TestAClusterHasOneLayout(t *testing.T) {
	b, said := draftOf(t, twoNodes, patch("KubeProxyConfig, enabled: false"))
	if said != "<nil> []" || !strings.Contains(string(b.Node("b").Draft.Data), "kind: KubeletConfig") {
		t.Errorf("the worker is in the old layout; %s", said)
	}
}

func TestNodeIsSentNothingThatItsTalosLacks(t *testing.T) {
	old, _ := draftOf(t, strings.Replace(twoNodes, "v1.14.0", "v1.13.9", 1), map[string]string{"patch.yaml": ""})
	b, _ := draftOf(t, twoNodes, patch("KubeProxyConfig, enabled: false"))
	_, err := b.LaterConfig(b.Node("a"), cluster.Machine{Version: "v1.13.9"}, old.Node("a").Draft)
	if got := fmt.Sprint(err); !strings.Contains(got, "a still runs Talos v1.13.9") || !strings.Contains(got, "bootui upgrade") {
		t.Errorf("got %v", err)
	}
	if lines := changes(t, b, b.Node("b"), "v1.13.9", old.Node("b").Draft); len(lines) != 2 {
		t.Errorf("more than the worker's installer changes: %q", lines)
	}
}

func TestChecksFollowTheForm(t *testing.T) {
	const cniApp = "apps: [{name: mesh, cni: true, wait: {resource: node/a, condition: Ready}}]\n"
	alone := twoNodes[:strings.LastIndex(twoNodes, "    - {name: b")]
	finished := func(spec talos.Spec) map[string]string {
		spec.Cluster, spec.Endpoint, spec.Kubernetes, spec.Hostname, spec.Address = "c", "https://192.0.2.1:6443", "v1.36.0", "a", "192.0.2.1"
		spec.Release, spec.NewLayout, spec.ControlPlane = talos.Split, true, true
		return map[string]string{"a.yaml": string(must(talos.Render(spec, testSecrets())).Data)}
	}
	finishedAlone := strings.NewReplacer("  controlPlanePatches: [patch.yaml]\n", "", "disk: /dev/sda", "machineConfig: a.yaml").Replace(alone)
	for _, c := range []struct {
		config string
		files  map[string]string
		says   string
	}{
		{finishedAlone, finished(talos.Spec{Schedulable: true}), "<nil> []"},
		{finishedAlone, finished(talos.Spec{}), "take node-role.kubernetes.io/control-plane out of KubeNodeConfig's taints in a.yaml"},
		{finishedAlone, finished(talos.Spec{Schedulable: true, NoCNI: true}), "the cluster has no CNI"},
		{finishedAlone + cniApp, finished(talos.Spec{Schedulable: true}), "remove KubeFlannelCNIConfig from a.yaml"},
		{alone, patch("KubeFlannelCNIConfig, $patch: delete"), "the cluster has no CNI"},
		{alone + cniApp, patch("KubeFlannelCNIConfig, $patch: delete"), "<nil> []"},
		{
			alone + cniApp, patch("KubeInlineManifestConfig, name: a"),
			"<nil> [app mesh is a CNI, and Talos installs Flannel too: unless you want both, set `cni: none`",
		},
		{
			alone, patch("KubeNetworkConfig, podSubnets: [192.0.2.0/24]"),
			"such as {apiVersion: v1alpha1, kind: KubeNetworkConfig, podSubnets: [172.20.0.0/16], serviceSubnets:",
		},
		{alone, patch("KubeNodeConfig, nodeIP: {validSubnets: [10.100.0.0/24]}"), "patch.yaml: 10.100.0.0/24 in KubeNodeConfig.nodeIP.validSubnets is inside"},
		{alone, patch("ResolverConfig, nameservers: [{address: 10.100.0.1}]"), "<nil> [patch.yaml: 10.100.0.1 in ResolverConfig.nameservers.address is inside"},
		{
			alone, patch("KubeAdmissionControlConfig, name: PodSecurity, configuration: {exemptions: {namespaces: [kube-system]}}"),
			"fix: leave kube-system out of the patch",
		},
		{alone + "  extensions: [zfs]\n", patch("UnattendedInstallConfig, installer: {image: a.test/b}"), "remove UnattendedInstallConfig's installer.image"},
		{strings.Replace(alone, "v1.14.0", "v1.15.0", 1), patch("KubeProxyConfig"), "<nil> [Talos v1.15.0 is newer than this bootui"},
	} {
		if _, said := draftOf(t, c.config, c.files); !strings.Contains(said, c.says) {
			t.Errorf("got %s\nwant %s", said, c.says)
		}
	}
}
