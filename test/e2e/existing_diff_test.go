package e2e

import (
	"strings"
	"testing"

	"bootui/test/rig"
)

func (c existingCluster) diffAndPrune(t *testing.T) {
	const old = ", {name: old, namespace: diff, manifests: [old.yaml]}"
	p := c.project(t, "[{name: web, namespace: diff, manifests: [web.yaml]}"+old+"]")
	p.Write(t, "web.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {color: red}}")
	p.Write(t, "old.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: old}, data: {a: b}}")
	rig.Contains(t, p.Run(t, "diff").Exits(t, 4).Stdout, "create namespace diff", "create configmap diff/web", "+   color: red")
	p.Up(t).Healthy(t)
	rig.Contains(t, p.Run(t, "diff").Exits(t, 0).Stdout, "no differences")
	p.Run(t, "status", "--detailed-exit-code").Exits(t, 0)

	p.Replace(t, "web.yaml", "red", "blue")
	p.Replace(t, "bootui.yaml", old, "")
	all := p.Run(t, "diff").Exits(t, 4).Stdout
	rig.Contains(t, all, "-   color: red\n+   color: blue\n", "--prune", "delete configmap diff/old")
	if one := p.Run(t, "diff", "app/web", "-o", "json").Exits(t, 4).Stdout; !strings.Contains(one, `"+   color: blue"`) || strings.Contains(one, "old") {
		t.Errorf("the diff of one app:\n%s", one)
	}
	if strings.Contains(all, "\x1b") {
		t.Error("a pipe got colours")
	}
	terminal := p.Terminal(t, 100, 40, "diff", "app/web")
	terminal.Wait(t).Exits(t, 4)
	rig.Contains(t, terminal.Raw(), "\x1b[32m+   color: blue")
	rig.Contains(t, p.Run(t, "diff", "web").Exits(t, 2).Stderr, "did you mean app/web")
	p.Run(t, "status").Exits(t, 1)
	rig.Contains(t, p.Run(t, "status", "--detailed-exit-code").Exits(t, 4).Stdout, "no longer in the config: app old")
	if got := c.setting(t, "diff", "web", "color"); got != "red" {
		t.Fatalf("a diff changed the color to %s", got)
	}

	rig.Contains(t, p.Run(t, "up", "-v").Exits(t, 0).Stdout, "+   color: blue", "delete configmap diff/old", "bootui up --prune")
	p.Env = append(p.Env, "BOOTUI_YES=true")
	p.Run(t, "up", "--prune", "-o", "json").Exits(t, 2).Failed(t, "prune", "confirmation-needed")
	c.setting(t, "diff", "old", "a")
	rig.Contains(t, p.Run(t, "up", "--prune", "--yes").Exits(t, 0).Stdout, "removed app old")
	p.Run(t, "diff").Exits(t, 0)
}
