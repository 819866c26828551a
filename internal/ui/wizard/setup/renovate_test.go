package setup

import (
	"cmp"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bootui/internal/ui/wizard/setup/setuptest"
)

// dependencies applies the manual's rules as Renovate does, whose regular expressions are RE2 too.
func dependencies(t *testing.T, text []byte) (found []string) {
	page, err := os.ReadFile("../../../../docs/renovate.md")
	_, block, _ := strings.Cut(string(page), "```json\n")
	var rules struct {
		CustomManagers []struct {
			ManagerFilePatterns, MatchStrings []string
			DatasourceTemplate                string
		}
	}
	if err := cmp.Or(err, json.NewDecoder(strings.NewReader(block)).Decode(&rules)); err != nil {
		t.Fatal(err)
	}
	for _, rule := range rules.CustomManagers {
		if !regexp.MustCompile(strings.Trim(rule.ManagerFilePatterns[0], "/")).MatchString("clusters/home/bootui.yaml") {
			continue
		}
		pattern := regexp.MustCompile(rule.MatchStrings[0])
		for _, match := range pattern.FindAllSubmatchIndex(text, -1) {
			line := pattern.Expand(nil, []byte(rule.DatasourceTemplate+"$datasource $registryUrl $depName $currentValue"), text, match)
			found = append(found, strings.Join(strings.Fields(string(line)), " "))
		}
	}
	slices.Sort(found)
	return found
}

func TestRenovateFindsEveryVersionThatTheWizardWrites(t *testing.T) {
	t.Setenv(TokenVariable, "a-long-enough-token")
	full := func(cni CNI, mirror string) *Answers {
		a := withAddons(answers(t, setuptest.Machines(1), Presets{}), Addons()...)
		a.CNI, a.ChartMirror = cni, mirror
		return a
	}
	for _, a := range []*Answers{answers(t, setuptest.Machines(1), Presets{}), full(Cilium, ""), full(Calico, ""), full(Cilium, "http://[::1]:8080/charts")} {
		cfg := load(t, a)
		want := []string{"github-releases siderolabs/talos " + cfg.Talos.Version, "docker ghcr.io/siderolabs/kubelet " + cfg.Talos.KubernetesVersion}
		for _, app := range cfg.Apps {
			if image, oci := strings.CutPrefix(app.Chart, "oci://"); oci {
				want = append(want, "docker "+image+" "+app.Version)
			} else if app.Chart != "" {
				want = append(want, "helm "+app.Repo+" "+app.Chart+" "+app.Version)
			}
		}
		slices.Sort(want)
		files, _ := a.Render() // load has checked it
		if got := dependencies(t, files.Config); !slices.Equal(got, want) {
			t.Errorf("Renovate would find\n%q, not\n%q", got, want)
		}
	}
}
