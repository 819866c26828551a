package e2e

import (
	"testing"

	"bootui/test/rig"
)

func TestAnUnsetVariableBlocksOnlyItsApp(t *testing.T) {
	t.Parallel()
	lab := rig.StartLab(t)
	lab.Write(t, "a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	lab.Append(t, "bootui.yaml", `vars: {GIT_TOKEN: {env: GIT_TOKEN}}
apps:
  - {name: flux, flux: {url: "`+lab.Git+`", token: "${GIT_TOKEN}"}}
  - {name: other, manifests: [a.yaml]}
`)
	rig.Contains(t, lab.Run(t, "plan", "--offline").Exits(t, 2).Stdout, "app/other", "problem: bootui.yaml", "export GIT_TOKEN", "1 problem")
	lab.Up(t, "--until", "kubeconfig").Exits(t, 0)

	r := lab.Up(t).Exits(t, 2)
	if flux, other := r.Stage(t, "app/flux"), r.Stage(t, "app/other"); flux.State != "failed" || other.State != "done" {
		t.Fatalf("flux is %s and the other app is %s", flux.State, other.State)
	}
	rig.Contains(t, r.Stage(t, "app/flux").Problem.Error, "variable GIT_TOKEN is not set")
	lab.Run(t, "reset", "--yes", "--confirm", "lab").Exits(t, 0)
}

func TestASourcesCommandMayPromptOnTheTerminal(t *testing.T) {
	t.Parallel()
	p := existingProject(t, "kubeconfig: {from: k}\nvars: {NAME: {command: [./ask]}}\napps: [{name: '${NAME}', wait: {resource: deploy/a}}]")
	p.Write(t, "ask", "#!/bin/sh\necho 'Which app?' >/dev/tty\nhead -n 1 /dev/tty\n")
	terminal := p.Terminal(t, 80, 24, "plan")
	terminal.Expect(t, "Which app")
	terminal.Type(t, "typed\r")
	rig.Contains(t, terminal.Wait(t).Exits(t, 0).Stdout, "app/typed")
}
