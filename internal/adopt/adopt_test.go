package adopt_test

import (
	"fmt"
	"io/fs"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	machinery "github.com/siderolabs/talos/pkg/machinery/config"
	"github.com/siderolabs/talos/pkg/machinery/config/configpatcher"
	"github.com/siderolabs/talos/pkg/machinery/config/generate"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"github.com/siderolabs/talos/pkg/machinery/config/machine"
	"go.yaml.in/yaml/v3"

	"bootui/internal/adopt"
	"bootui/internal/cluster"
	"bootui/internal/cluster/talos"
	"bootui/internal/config"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var testSecrets = sync.OnceValue(func() *talos.Secrets { return must(talos.NewSecrets()) })

// origin is how a cluster of cp-1, cp-2, worker-1 and worker-2 was made. In a patch, HOST and ADDRESS stand for the node's.
type origin struct {
	// contract is the version that talosctl generated for. At 14, bootui's own generator stands in.
	contract                  int
	version                   string
	all, controlPlane, worker []string
}

func (o origin) cluster() *adopt.Cluster {
	c := &adopt.Cluster{Secrets: testSecrets()}
	for i, name := range []string{"cp-1", "cp-2", "worker-1", "worker-2"} {
		address := fmt.Sprint("192.0.2.", 11+i)
		m := cluster.Machine{
			Address: address, State: cluster.Ours, Hostname: name, Version: o.version, Platform: "metal",
			Links: []cluster.Link{{Name: "eth0", Addresses: []netip.Prefix{netip.MustParsePrefix(address + "/24")}}},
		}
		var patches [][]byte
		for _, patch := range slices.Concat(o.all, [][]string{o.controlPlane, o.worker}[i/2]) {
			patches = append(patches, []byte(strings.NewReplacer("HOST", name, "ADDRESS", address).Replace(patch)))
		}
		c.Nodes = append(c.Nodes, adopt.Node{Machine: m, Config: o.generate(m, i < 2, patches)})
	}
	return c
}

func (o origin) generate(m cluster.Machine, controlPlane bool, patches [][]byte) *talos.Config {
	const endpoint, kubernetes = "https://192.0.2.10:6443", "1.33.6"
	if o.contract == 14 {
		return must(talos.Render(talos.Spec{
			Cluster: "grove", Endpoint: endpoint, Kubernetes: kubernetes, Release: 14, NewLayout: true, Hostname: m.Hostname, Address: m.Address,
			ControlPlane: controlPlane, Installer: talos.Schematic{}.Installer(o.version, "metal", false), DefaultDisk: "/dev/sda", Patches: patches,
		}, testSecrets()))
	}
	bundle := &secrets.Bundle{Clock: secrets.NewClock()}
	if err := yaml.Unmarshal(must(testSecrets().Bytes()), bundle); err != nil {
		panic(err)
	}
	input := must(generate.NewInput("grove", endpoint, kubernetes, generate.WithSecretsBundle(bundle), generate.WithInstallDisk("/dev/sda"),
		generate.WithVersionContract(&machinery.VersionContract{Major: 1, Minor: o.contract}),
		generate.WithInstallImage("ghcr.io/siderolabs/installer:"+o.version)))
	provider := must(input.Config(map[bool]machine.Type{true: machine.TypeControlPlane, false: machine.TypeWorker}[controlPlane]))
	for _, patch := range patches {
		provider = must(must(configpatcher.Apply(configpatcher.WithConfig(provider), []configpatcher.Patch{must(configpatcher.LoadPatch(patch))})).Config())
	}
	return must(talos.ReadConfig(must(provider.Bytes())))
}

// adoptIn returns the texts of the files in dir, but for the schema, and what `up` would change.
func adoptIn(t *testing.T, dir string, c *adopt.Cluster) (files map[string]string, remaining map[string][]string) {
	t.Helper()
	path := filepath.Join(dir, "bootui.yaml")
	if _, err := c.Write(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	files = map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != config.SchemaFile {
			files[name] = string(must(os.ReadFile(filepath.Join(dir, name))))
		}
		return err
	})
	var cfg *config.Config
	if err == nil {
		cfg, err = config.Load(t.Context(), path, config.Options{})
	}
	if err == nil && strings.Contains(cfg.Warnings.Error(), "${") {
		err = cfg.Warnings
	}
	if err == nil {
		remaining, err = c.Remaining(t.Context(), cfg, func(...string) {}, func(text string) string { return text })
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, shown(files))
	}
	return files, remaining
}

func shown(files map[string]string) (text string) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if name != "secrets.yaml" {
			text += "== " + name + "\n" + files[name]
		}
	}
	return text
}

func doc(fields string) string { return "{apiVersion: v1alpha1, kind: " + fields + "}" }

func TestAdoptedClusterHasNoDiff(t *testing.T) {
	const planted = "planted-password"
	exempt := "name: PodSecurity, configuration: {exemptions: {namespaces: [storage]}}"
	for name, c := range map[string]struct {
		origin
		// patches are all the files under patches/. want and not are fragments of the files, with white space squeezed.
		patches   string
		want, not []string
	}{
		"as talosctl makes it":  {origin: origin{contract: 12, version: "v1.12.6"}, want: []string{"disk: /dev/sda"}, not: []string{"installer", "atches"}},
		"made for 1.10":         {origin: origin{contract: 10, version: "v1.10.9"}},
		"upgraded since 1.11":   {origin: origin{contract: 11, version: "v1.13.9", all: []string{doc("LinkConfig, name: eth1")}}, patches: "all.yaml"},
		"upgraded since 1.5":    {origin: origin{contract: 5, version: "v1.12.6"}, patches: "all.yaml controlplane.yaml worker.yaml"},
		"in the layout of 1.14": {origin: origin{contract: 14, version: "v1.14.0"}, want: []string{"disk: /dev/sda"}},
		"host names the old way": {
			origin: origin{contract: 12, version: "v1.12.6", all: []string{doc("HostnameConfig, $patch: delete"), "machine: {network: {hostname: HOST}}"}},
		},
		"assorted patches": {
			origin: origin{
				contract: 12, version: "v1.12.6",
				all: []string{
					"machine: {certSANs: [192.0.2.11, 192.0.2.12], install: {diskSelector: {size: '>= 1TB'}}, sysctls: {vm.swappiness: '0'}, " +
						"features: {hostDNS: {forwardKubeDNSToHost: false}, kubePrism: {$patch: delete}}, " +
						"files: [{op: create, path: /var/a, permissions: 0o600, content: 'echo ${HOME} ${A:-b} $${C} " + planted + "'}]}\n" +
						"cluster: {network: {cni: {name: none}, podSubnets: [10.244.0.0/16, 'fd00::/56'], serviceSubnets: [10.96.0.0/12, 'fd01::/112']}}",
					doc("LinkConfig, name: eth0, addresses: [{address: ADDRESS/24}]"),
					doc("RegistryAuthConfig, name: a.test, username: me, password: " + planted),
				},
				controlPlane: []string{
					"cluster: {allowSchedulingOnControlPlanes: true, proxy: {disabled: true}, apiServer: {admissionControl: [{" + exempt + "}], " +
						"auditPolicy: {apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: Metadata}, {level: None}]}}}",
					doc("Layer2VIPConfig, name: 192.0.2.10, link: eth0"),
				},
				worker: []string{"machine: {nodeLabels: {pool: big}}"},
			},
			patches: "all.clear.yaml all.secret.yaml all.yaml controlplane.yaml " +
				"nodes/cp-1.yaml nodes/cp-2.yaml nodes/worker-1.yaml nodes/worker-2.yaml worker.yaml",
			want: []string{
				"cni: none kubeProxy: false allowSchedulingOnControlPlanes: true", "worker.yaml machine: nodeLabels: pool: big",
				"- name: PodSecurity configuration: exemptions: namespaces: - storage",
			},
			not: []string{"enforce"},
		},
		"assorted documents of 1.14": {
			origin: origin{
				contract: 14, version: "v1.14.0",
				all: []string{
					doc("UnattendedInstallConfig, provisioning: {diskSelector: {match: 'disk.serial == \"HOST\"'}, wipe: true}"),
					doc("KubeletConfig, $patch: delete"), "machine: {kubelet: {extraMounts: [{destination: /var/a, source: /var/a, type: bind}]}}",
					doc("VolumeConfig, name: EPHEMERAL, provisioning: {maxSize: 9GiB, diskSelector: {match: system_disk}}"),
					doc("SecurityProfileConfig, workloadIsolation: false"), doc("DiscoveryServiceConfig, name: default, $patch: delete"),
					doc("KubeNodeConfig, labels: {host: HOST, zone: a}"), doc("EtcFileConfig, name: a.conf, contents: " + planted),
				},
				controlPlane: []string{
					doc("KubeNodeConfig, taints: {node-role.kubernetes.io/control-plane: {$patch: delete}}"), doc("KubeFlannelCNIConfig, $patch: delete"),
					doc("KubeAdmissionControlConfig, " + exempt), doc("KubeAuditPolicyConfig, configuration: {rules: [{level: None}]}"),
					doc("KubeEtcdEncryptionConfig, $patch: delete"),
					doc("KubeEtcdEncryptionConfig, config: {resources: [{resources: [secrets], " +
						"providers: [{secretbox: {keys: [{name: key1, secret: " + planted + "}]}}]}]}"),
				},
			},
			patches: "all.secret.yaml all.yaml controlplane.clear.yaml controlplane.secret.yaml controlplane.yaml " +
				"nodes/cp-1.yaml nodes/cp-2.yaml nodes/worker-1.yaml nodes/worker-2.yaml",
			want: []string{"name: key1", `match: disk.serial == "worker-2"`, "labels: zone: a", "labels: host: cp-1", "cni: none"},
			not:  []string{"enforce", "installer"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			files, remaining := adoptIn(t, t.TempDir(), c.cluster())
			var patches []string
			for name, text := range files {
				if patch, ok := strings.CutPrefix(name, "patches/"); ok && patch != ".gitignore" {
					patches = append(patches, patch)
				}
				ignored := strings.Contains(files[filepath.Join(filepath.Dir(name), ".gitignore")], "/"+filepath.Base(name)+"\n")
				for _, secret := range append(testSecrets().Values(), planted, "LS0tLS1CRUdJT") {
					if secret != "" && strings.Contains(text, secret) && !ignored {
						t.Errorf("%s has a secret, and git would take it", name)
					}
				}
			}
			if slices.Sort(patches); len(remaining) > 0 || strings.Join(patches, " ") != c.patches {
				t.Errorf("patches %v leave %v", patches, remaining)
			}
			text := strings.Join(strings.Fields(shown(files)), " ")
			for _, fragment := range slices.Concat(c.want, c.not) {
				if strings.Contains(text, fragment) != slices.Contains(c.want, fragment) {
					t.Errorf("%q is there: %v", fragment, strings.Contains(text, fragment))
				}
			}
			if t.Failed() {
				t.Log(shown(files))
			}
		})
	}
}

func TestWhatCannotBeReproducedIsNamed(t *testing.T) {
	c := origin{contract: 12, version: "v1.12.2"}.cluster()
	for i := range c.Nodes { // as after `talosctl upgrade`, which leaves the machine config alone
		m := &c.Nodes[i].Machine
		m.Version, m.Extensions, m.Schematic = "v1.12.6", []string{"zfs"}, talos.Schematic{Extensions: []string{"siderolabs/zfs"}}.ID()
	}
	files, remaining := adoptIn(t, t.TempDir(), c)
	if got := remaining["cp-1"]; len(got) != 2 || !strings.HasSuffix(got[1], c.Nodes[0].Machine.Schematic+":v1.12.6") ||
		!strings.Contains(files["bootui.yaml"], "\n  extensions:\n    - siderolabs/zfs\n") {
		t.Errorf("got %v from %s", remaining, shown(files))
	}
}

func TestOnlyNodeOfARoleKeepsItsAddress(t *testing.T) {
	c := origin{contract: 12, version: "v1.12.6", all: []string{doc("LinkConfig, name: eth0, addresses: [{address: ADDRESS/24}]")},
		controlPlane: []string{"cluster: {etcd: {extraArgs: {a: b}}}"}}.cluster()
	c.Nodes = c.Nodes[1:3]
	files, _ := adoptIn(t, t.TempDir(), c)
	if !strings.Contains(files["patches/nodes/cp-2.yaml"], "192.0.2.12") || !strings.Contains(files["patches/controlplane.yaml"], "etcd") {
		t.Error(shown(files))
	}
}

func TestNothingIsOverwritten(t *testing.T) {
	c := origin{contract: 12, version: "v1.12.6", all: []string{"machine: {sysctls: {a: b}}"}}.cluster()
	folder := func(files map[string]string) string {
		dir := t.TempDir()
		for name, text := range files {
			if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		return dir
	}

	files, _ := adoptIn(t, folder(map[string]string{"secrets.yaml": "another", "patches/all.yaml": "mine"}), c)
	if files["secrets.yaml"] != "another" || files["patches/all.yaml"] != "mine" || files["bootui.secrets.yaml"] == "" ||
		files["bootui.patches/all.yaml"] == "" {
		t.Error(shown(files))
	}
	own := "# from talosctl\n" + string(must(testSecrets().Bytes()))
	if files, _ = adoptIn(t, folder(map[string]string{"secrets.yaml": own}), c); files["secrets.yaml"] != own || files["bootui.secrets.yaml"] != "" {
		t.Error("the cluster's own secrets file is not used as it is")
	}
	dir := folder(map[string]string{"secrets.yaml": "another", "bootui.secrets.yaml": "a third"})
	if _, err := c.Write(t.Context(), filepath.Join(dir, "bootui.yaml")); err == nil || len(must(os.ReadDir(dir))) != 2 {
		t.Errorf("got %v, and %v", err, must(os.ReadDir(dir)))
	}
}
