package interop

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"bootui/test/rig"
)

func TestClusterMadeByTalosctlIsAdopted(t *testing.T) {
	t.Parallel()
	const password = "correct-horse-battery"
	for version, patch := range map[string]string{
		// With discovery off, only Kubernetes knows of the worker.
		"v1.12.6": "machine: {sysctls: {vm.swappiness: '1'}, install: {diskSelector: {size: '>= 100GB'}}}\ncluster: {discovery: {enabled: false}}\n---\n" +
			"{apiVersion: v1alpha1, kind: RegistryAuthConfig, name: registry.test, username: me, password: " + password + "}",
		"v1.11.6": "machine: {registries: {config: {registry.test: {auth: {username: me, password: " + password + "}}}}, " +
			"features: {hostDNS: {forwardKubeDNSToHost: false}}}",
	} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			lab := rig.StartLab(t, "--talos", version, "--workers", "1")
			controlPlane, worker := talosctlOnLab{t, lab, lab.Nodes[0].Address}, talosctlOnLab{t, lab, lab.Nodes[1].Address}
			lab.Write(t, "all.yaml", patch)
			lab.Exec(t, "talosctl", "gen", "config", "grove", "https://"+controlPlane.node+":6443", "--talos-version", version, "--kubernetes-version",
				"1.34.1",
				"--install-image", "ghcr.io/siderolabs/installer:"+version, "--config-patch", "@all.yaml",
				"--config-patch-control-plane", "cluster: {apiServer: {certSANs: [api.grove.test]}}", "--config-patch-worker",
				"machine: {nodeLabels: {pool: big}}").Exits(t, 0)
			lab.Exec(t, "talosctl", "--talosconfig", "talosconfig", "config", "endpoint", controlPlane.node).Exits(t, 0)
			controlPlane.says("apply-config --insecure -f controlplane.yaml", 0)
			worker.says("apply-config --insecure -f worker.yaml", 0)
			controlPlane.comesToSay("service etcd", "Running pre state")
			controlPlane.says("bootstrap", 0)
			controlPlane.says("kubeconfig ./kubeconfig", 0)
			worker.comesToSay("get machinestatus -o yaml", "stage: running")
			worker.comesToSay("get nodestatus -o yaml", "nodeReady: true")
			lab.Write(t, "notes/Chart.yaml", "{apiVersion: v2, name: notebook, version: 1.2.3}")
			lab.Exec(t, "helm", "--kubeconfig", "kubeconfig", "install", "notes", "./notes").Exits(t, 0)
			calls := len(lab.Calls(t, ""))

			p := rig.NewProject(t)
			p.Exec(t, "git", "init", "-q").Exits(t, 0)
			result := p.Run(t, "adopt", "--talosconfig", lab.Path("talosconfig"), "-o", "json").Exits(t, 0)
			var adoption struct {
				Nodes    []string
				Releases []struct{ Name, Chart, Version string }
			}
			rig.Must(t, json.Unmarshal([]byte(result.Stdout), &adoption))
			if len(adoption.Nodes) != 2 || len(adoption.Releases) != 1 || adoption.Releases[0].Chart != "notebook" ||
				strings.Contains(result.String(), password) {
				t.Errorf("got %s", result)
			}
			p.Exec(t, "git", "add", "-A").Exits(t, 0)
			p.Exec(t, "git", "grep", "--cached", "-e", password, "-e", "LS0tLS1CRUdJT").Exits(t, 1)
			rig.Contains(t, p.Run(t, "adopt", "--talosconfig", lab.Path("talosconfig")).Exits(t, 2).Stderr, "never overwritten")

			p.Run(t, "diff").Exits(t, 0)
			changed := p.Up(t).Exits(t, 0).Changed(t)
			if slices.ContainsFunc(changed, func(stage string) bool { return strings.HasPrefix(stage, "node/") }) || len(lab.Calls(t, "")) != calls {
				t.Errorf("%v changed, with the calls %v", changed, lab.Calls(t, "")[calls:])
			}
		})
	}
}
