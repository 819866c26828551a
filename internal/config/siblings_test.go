package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const smallCluster = `version: 1
name: cluster
talos:
  version: v1.12.6
  kubernetesVersion: v1.35.2
  patches: [patch.yaml]
  nodes:
    - {name: a, role: controlplane, address: 192.0.2.1, disk: /dev/sda}
    - {name: b, role: worker, address: 192.0.2.2, disk: /dev/sda}
apps:
  - {name: web, chart: ./web, values: [{replicas: 1}]}
`

func folderWith(t *testing.T, files map[string]string) (load func(name string) *Config, write func(name, text string)) {
	dir := t.TempDir()
	write = func(name, text string) {
		t.Helper()
		_ = os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("patch.yaml", "machine: {}\n")
	write("web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n")
	for name, text := range files {
		write(name, text)
	}
	return func(name string) *Config {
		t.Helper()
		cfg, err := Load(t.Context(), filepath.Join(dir, name), Options{})
		if err != nil {
			t.Fatal(err)
		}
		return cfg
	}, write
}

func TestOneClusterInAFolderHasThePlainNames(t *testing.T) {
	named := func(name string) string { return strings.Replace(smallCluster, "cluster", name, 1) }
	for name, c := range map[string]struct {
		files map[string]string
		plain string
	}{
		"alone, under any name":      {map[string]string{"a.yaml": named("a")}, "a.yaml"},
		"two configs of one cluster": {map[string]string{"a.yaml": named("a"), "bootui.yaml": named("a")}, "a.yaml bootui.yaml"},
		"beside the default config":  {map[string]string{"a.yaml": named("a"), "bootui.yaml": named("b")}, "bootui.yaml"},
		"no default config":          {map[string]string{"a.yaml": named("a"), "b.yaml": named("b")}, ""},
		"it had them already":        {map[string]string{"a.yaml": named("a"), "bootui.yaml": named("b"), "talosconfig": "context: a\n"}, "a.yaml"},
		"the other one has gone":     {map[string]string{"a.yaml": named("a"), "a.talosconfig": "context: a\n"}, ""},
	} {
		load, _ := folderWith(t, c.files)
		for file := range c.files {
			if filepath.Ext(file) != ".yaml" {
				continue
			}
			want := Stem(file) + ".kubeconfig"
			if strings.Contains(c.plain, file) {
				want = "kubeconfig"
			}
			if got := filepath.Base(load(file).Workspace().Kubeconfig()); got != want {
				t.Errorf("%s: %s has %s, want %s", name, file, got, want)
			}
		}
	}
}

func TestDigestsFollowOnlyWhatAnEditAffects(t *testing.T) {
	for _, c := range []struct{ file, text, affects string }{
		{"bootui.yaml", "# a comment moves every line\n" + smallCluster, ""},
		{"secrets.yaml", "made during the run", ""},
		{"bootui.yaml", strings.Replace(smallCluster, "192.0.2.2", "192.0.2.3", 1), "b"},
		{"bootui.yaml", strings.Replace(smallCluster, "replicas: 1", "replicas: 2", 1), "web"},
		{"patch.yaml", "machine: {time: {servers: [192.0.2.9]}}\n", "a b"},
		{"web/templates/new.yaml", "{}", "web"},
	} {
		load, write := folderWith(t, map[string]string{"bootui.yaml": smallCluster})
		digests := func() []string {
			cfg := load("bootui.yaml")
			return []string{cfg.NodeDigest(cfg.Talos.Nodes[0]), cfg.NodeDigest(cfg.Talos.Nodes[1]), cfg.AppDigest(cfg.Apps[0])}
		}
		before := digests()
		write(c.file, c.text)
		var affected []string
		for i, digest := range digests() {
			if digest != before[i] {
				affected = append(affected, []string{"a", "b", "web"}[i])
			}
		}
		if got := strings.Join(affected, " "); got != c.affects {
			t.Errorf("%s as %q affects %q, want %q", c.file, c.text, got, c.affects)
		}
	}
}
