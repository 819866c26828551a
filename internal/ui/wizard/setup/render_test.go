package setup

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"bootui/internal/config"
	"bootui/internal/safetext"
	"bootui/internal/stages/blueprint"
	"bootui/internal/ui/screen/screentest"
	"bootui/internal/ui/wizard/setup/setuptest"
)

// load writes the answers and reads them back as bootui would.
func load(t *testing.T, a *Answers) *config.Config {
	t.Helper()
	files, err := a.Render()
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "bootui.yaml")
	if _, err := files.Write(path); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(t.Context(), path, config.Options{})
	if err != nil || len(cfg.Warnings) > 0 {
		t.Fatalf("%v, %+v in:\n%s", err, cfg, files.Config)
	}
	return cfg
}

// machineConfigs renders and validates every node's config.
func machineConfigs(t *testing.T, cfg *config.Config) map[string][]byte {
	t.Helper()
	preview := blueprint.Plan(t.Context(), cfg, &safetext.Redactor{}, false)
	if len(preview.Problems) > 0 || len(preview.Files) != len(cfg.Talos.Nodes) {
		t.Fatalf("%d machine configs; %v", len(preview.Files), preview.Problems)
	}
	return preview.Files
}

func withAddons(a *Answers, addons ...Addon) *Answers {
	a.Addons, a.Pool, a.Flux.URL = addons, "192.0.2.208/28", "https://git.example.test/fleet.git"
	return a
}

func TestEveryChoiceOfAppsLoads(t *testing.T) {
	t.Setenv(TokenVariable, "a-long-enough-token")
	for set := range 1 << len(Addons()) {
		var addons []Addon
		for bit, addon := range Addons() {
			if set>>bit&1 == 1 {
				addons = append(addons, addon)
			}
		}
		want := len(addons) + set&1 // MetalLB brings its pool
		for _, cni := range CNIs() {
			a := withAddons(answers(t, setuptest.Machines(1), Presets{}), addons...)
			a.CNI = cni
			apps := load(t, a).Apps
			if cni != Flannel && apps[0].CNI && apps[0].Name == string(cni) {
				apps = apps[1:]
			} else if cni != Flannel {
				t.Errorf("%s is not the network plugin: %+v", cni, apps)
			}
			if len(apps) != want {
				t.Errorf("%s with %v gives %+v", cni, addons, apps)
			}
		}
		existing := withAddons(&Answers{Name: "1e3", CNI: Flannel, Existing: true, Kubeconfig: "my kube", Flux: Flux{Branch: "1.10"}}, addons...)
		if cfg := load(t, existing); len(cfg.Apps) != want || cfg.Name != "1e3" || cfg.Kubeconfig.From.Path != "my kube" {
			t.Errorf("an existing cluster with %v gives %+v", addons, cfg)
		}
	}
}

func TestEveryChoiceOfMachinesValidates(t *testing.T) {
	t.Parallel()
	for n := range 2 * 2 * 2 * len(CNIs()) {
		static, vip, count, cni := n&1 == 1, n&2 == 2, 1+n&4/4*3, CNIs()[n/8]
		t.Run(fmt.Sprint(count, " nodes ", cni, " static ", static, " vip ", vip), func(t *testing.T) {
			a := answers(t, setuptest.Machines(count), Presets{Addresses: []string{"192.0.2.11=192.0.2.31"}})
			a.Static, a.CNI, a.TalosVersion = static, cni, []string{"1.10.9", "v1.11.6", "v1.12.6", "v1.13.9", "v1.14.0"}[n%5]
			if vip {
				a.VIP = "192.0.2.10"
			}
			first := string(machineConfigs(t, load(t, a))["machines/cp-1.yaml"])
			for text, want := range map[string]bool{"192.0.2.31/24": static, "gateway: 192.0.2.1\n": static, "192.0.2.10": vip, "name: none": cni != Flannel} {
				if strings.Contains(first, text) != want {
					t.Errorf("cp-1 has %q: %t", text, !want)
				}
			}
			if static && strings.Contains(first, "dhcp: true") {
				t.Error("DHCP is still on")
			}
		})
	}
}

func TestTheInstallerSuitsWhatWasBooted(t *testing.T) {
	custom, extensions := strings.Repeat("ab", 32), []string{"siderolabs/iscsi-tools"}
	chosen := (&Answers{Extensions: extensions}).Schematic().ID()
	for _, c := range []struct {
		booted     string
		secure     bool
		extensions []string
		want       string
	}{
		{custom, false, nil, "metal-installer/" + custom},
		{custom, true, nil, "metal-installer-secureboot/" + custom},
		{custom, false, extensions, "metal-installer/" + chosen},
		{"", true, extensions, "metal-installer-secureboot/" + chosen},
		{"", true, nil, "metal-installer-secureboot/" + (&Answers{}).Schematic().ID()},
	} {
		found := setuptest.Machines(1)
		found[0].Schematic, found[0].SecureBoot = c.booted, c.secure
		a := answers(t, found, Presets{})
		a.Extensions = c.extensions
		if got := machineConfigs(t, load(t, a))["machines/cp-1.yaml"]; !strings.Contains(string(got), c.want+":"+DefaultTalos) {
			t.Errorf("%+v gives another installer", c)
		}
	}
}

func TestOddMachines(t *testing.T) {
	t.Setenv(TokenVariable, "a-long-enough-token")
	found := setuptest.Machines(4)
	serial := "0x1F: {a}, #\"b\"\n${GIT_TOKEN}\x1b"
	found[0].Disks[2].Serial, found[0].Disks[2].Model = serial, "model\napps: []"
	found[1].Disks[2].Serial = ""
	found[2].Platform, found[2].Disks = "container", nil
	found[3].Address = "localhost:50001"
	cfg := load(t, withAddons(answers(t, found, Presets{}), FluxCD))
	if n := cfg.Talos.Nodes; n[0].Disk.Serial != serial || n[1].Disk.Path != "/dev/nvme0n1" || !n[2].Disk.IsZero() || n[3].Address != "localhost:50001" {
		t.Errorf("got %+v", n)
	}
	machineConfigs(t, cfg)
}

func TestGoldenConfigs(t *testing.T) {
	full := withAddons(answers(t, setuptest.Machines(1), Presets{}), Addons()...)
	full.CNI, full.Static, full.VIP, full.Extensions = Cilium, true, "192.0.2.10", []string{"siderolabs/iscsi-tools"}
	full.Flux.URL, full.Flux.Key = "git@git.example.test:me/fleet.git", "~/.ssh/fleet"
	for name, a := range map[string]*Answers{"defaults.yaml": answers(t, setuptest.Machines(3), Presets{}), "full.yaml": full} {
		files, err := a.Render()
		if err != nil {
			t.Fatal(err)
		}
		screentest.Golden(t, name, string(files.Config))
	}
}
