package e2e

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"bootui/test/rig"
)

func TestAWrongCommandLineIsReportedInJSON(t *testing.T) {
	t.Parallel()
	p, untouched := trappedProject(t, "")
	for want, args := range map[string][]string{
		"unknown flag: --bogus":           {"up", "--bogus", "-o", "json"},
		"--parallel takes a whole number": {"up", "--parallel", "x", "--output=json"},
		`takes only flags, not "x.yaml"`:  {"status", "x.yaml", "-ojson"},
		"--only is empty":                 {"up", "--yes", "--only", "", "-o", "json"},
		"--config is empty":               {"reset", "-c", "", "-o", "json"},
		`there is no stage "nope"`:        {"up", "--skip", "nope", "-o", "json"},
	} {
		rig.Contains(t, p.Run(t, args...).Exits(t, 2).Failed(t, "prepare", "command-misused").Problem.Cause, want)
	}
	p.Env = append(p.Env, "BOOTUI_OUTPUT=json")
	rig.Contains(t, p.Run(t, "plan", "--bogus").Exits(t, 2).Stdout, `"problems":[{"code":"command-misused"`)
	if out := p.Run(t, "up", "--bogus", "-o", "text").Exits(t, 2).Stdout; out != "" {
		t.Errorf("the variable beat the flag: %s", out)
	}
	untouched()
}

func TestARunOutlivesItsReader(t *testing.T) {
	t.Parallel()
	p := rig.NewProject(t)
	p.Write(t, "bootui.yaml", "version: 1\nname: piped\nkubeconfig: {from: later.yaml}\n")
	reader, writer, err := os.Pipe()
	rig.Must(t, err)
	defer writer.Close()
	rig.Must(t, reader.Close())
	cmd := p.Command(t, "bootui", "up", "--until", "prepare", "-o", "json")
	cmd.Stdout = writer
	rig.Must(t, cmd.Run())
}

func TestPlanWritesWhatAFaultDoesNotTouch(t *testing.T) {
	t.Parallel()
	p, _ := trappedProject(t, `apps:
  - {name: good, chart: ./web, version: 2.0.0}
  - {name: bad, chart: ./web, needs: [nothing]}
  - {name: gone, chart: ./web, values: [gone.yaml]}
  - {name: jq, manifests: [jq.json]}
`)
	writeChart(t, p, "web", "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }}")
	const object = "{\n  \"apiVersion\": \"v1\", \"kind\": \"ConfigMap\",\n  \"metadata\": {\"name\": %q}\n}"
	p.Write(t, "jq.json", fmt.Sprintf(object+"\n"+object+object+"\n", "one", "two", "three"))
	out := t.TempDir()
	rig.Contains(t, p.Run(t, "plan", "--out", out).Exits(t, 2).Stderr, "2 problems", "version 2.0.0 has no effect")
	files := folderContent(t, out)
	if got := strings.Join(slices.Sorted(maps.Keys(files)), " "); got != "apps/good.yaml apps/jq.yaml machines/cp-1.yaml" {
		t.Errorf("wrote %s", got)
	}
	rig.Contains(t, files["apps/jq.yaml"], "name: one", "name: two", "name: three")

	p.Append(t, "bootui.yaml", "vars: {ANY: {env: NOT_SET}}\n")
	out = t.TempDir()
	p.Run(t, "plan", "--out", out).Exits(t, 2)
	if got := folderContent(t, out); len(got) != len(files) {
		t.Errorf("with a variable that nothing uses unset, %d files were written", len(got))
	}
}

func TestPlanExplainsUnusableSources(t *testing.T) {
	t.Parallel()
	p, _ := trappedProject(t, `apps:
  - {name: bomb, kustomize: base}
  - {name: command, manifests: [{command: [sh, -c, "exit 7"]}]}
  - {name: pattern, manifests: ["*.json"]}
`)
	bomb := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: x}\na0: &a0 [x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	p.Write(t, "base/bomb.yaml", bomb)
	p.Write(t, "base/kustomization.yaml", "resources: [bomb.yaml]\n")
	rig.Contains(t, p.Run(t, "plan").Exits(t, 2).Stderr, "aliases expand past the limit", "source-command-failed", "patterns are not expanded")
}
