package apps

import (
	"fmt"
	"strings"
	"testing"

	"bootui/internal/cluster/helm"
	"bootui/internal/cluster/kube"
)

func (p *project) crd() kube.Object {
	return p.get("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.NS.example.test")
}

func (p *project) widget() kube.Object { return p.get(p.ns+".example.test/v1", "Widget", "w") }

func (p *project) patchWidget(patch string) {
	p.edit("kubectl-patch", p.ns+".example.test/v1", "Widget", "w", patch)
}

func TestCRDIsAppliedEarlyAndItsSupplierAdoptsIt(t *testing.T) {
	p := newProject(t, "early")
	p.chart("cni", `{{ if not (.Capabilities.APIVersions.Has "NS.example.test/v1") }}{{ fail "no CRD" }}{{ end }}`, aWidget("name: w", "a: one"))
	p.chart("monitoring", aCRD("a"))
	p.apps("{name: cni, cni: true, namespace: NS, chart: ./cni}", "{name: monitoring, needs: [cni], namespace: NS, chart: ./monitoring}")
	p.up().says("cni", "installed").says("monitoring", "installed")
	if owner := helm.ReleaseOf(p.crd()); owner != "early/monitoring" || p.widget() == nil {
		t.Errorf("the CRD belongs to %q, and the widget is %v", owner, p.widget())
	}
	p.up().says("cni", "done: ").says("monitoring", "done: ")

	p.down(crds).says("monitoring", "uninstalled").says("cni", "uninstalled")
	if p.crd() != nil {
		t.Error("the CRD was kept")
	}
}

func TestCRDFolderIsUpgradedAndCustomResourcesAreRepaired(t *testing.T) {
	p := newProject(t, "folder")
	p.apps(webApp)
	p.chart("web", aWidget("name: w", "a: one"))
	p.write("web/crds/widget.yaml", aCRD("a"))
	p.up().says("web", "installed")

	p.patchWidget(`{"spec": {"a": "edited"}}`)
	p.write("web/crds/widget.yaml", aCRD("a", "b"))
	p.write("web/crds/gadget.yaml", strings.NewReplacer("widget", "gadget", "Widget", "Gadget").Replace(aCRD("a")))
	p.chart("web", `{{ $none := lookup "NS.example.test/v1" "Gadget" "NS" "g" }}`, aWidget("name: w", "a: one, b: two"))
	p.up().says("web", "updated").logged("update customresourcedefinition widgets")
	if w := p.widget(); text(w, "spec", "a") != "one" || text(w, "spec", "b") != "two" {
		t.Errorf("the widget's spec is %v", w.Object["spec"])
	}

	p.down(DownOptions{}).says("web", "uninstalled")
	if p.crd() == nil {
		t.Fatal("the CRD was removed unasked")
	}
	p.down(crds).says("web", "deleted 2 objects")
}

func TestResourceWaitsForItsOwnCRDAndWebhook(t *testing.T) {
	p := newProject(t, "webhook")
	p.chart("web", aCRD("a"), aDeployment("hook", "app"), aWebhook, aWidget("name: w", "a: one"))
	p.chart("bad", aWidget("name: bad, annotations: {bootlab/deny: not like that}", "a: one"))
	p.apps(webApp, "{name: bad, namespace: NS, needs: [web], chart: ./bad}")
	p.up().says("web", "installed").says("bad", "failed", "webhook-denied", "not like that")
	p.wantHistory("deployed")
}

func TestCRDsOnly(t *testing.T) {
	p := newProject(t, "crdsonly")
	p.chart("web", aCRD("a"), aConfigMap("settings", ""))
	const first = "{name: crds, namespace: NS, chart: ./web, crdsOnly: true}"
	p.apps(first)
	p.status().says("crds", "would apply 1 CRD")
	p.up().says("crds", "done changed: applied 1 CRD")
	p.up().says("crds", "done: 1 CRD up to date")
	p.down(DownOptions{}).says("crds", "done: CRDs kept")
	if p.crd() == nil || p.get("v1", "ConfigMap", "settings") != nil {
		t.Fatal("want the CRD and nothing else")
	}

	p.apps(first, "{name: web, namespace: NS, needs: [crds], chart: ./web}")
	p.up().says("web", "installed")
	p.up().says("crds", "done: left alone: release NS/web").says("web", "done: ")
}

// hasField reports whether the cluster's CRD has a field that aCRD was given.
func (p *project) hasField(name string) bool {
	return strings.Contains(fmt.Sprint(p.crd().Object["spec"]), name+":map[type:string]")
}

func TestCRDFolderLeavesOthersCRDsAlone(t *testing.T) {
	const after = "{name: web, namespace: NS, needs: [first], chart: ./web}"
	for name, first := range map[string]func(*project) string{
		"manifests": func(p *project) string {
			p.write("crd.yaml", aCRD("theirs"))
			return "manifests: [crd.yaml]"
		},
		"release": func(p *project) string {
			p.chart("first", aCRD("theirs"))
			return "chart: ./first"
		},
		"folder": func(p *project) string {
			p.chart("first", "")
			p.write("first/crds/crd.yaml", aCRD("theirs"))
			return "chart: ./first"
		},
		"kubectl": func(p *project) string {
			p.createAs("kubectl-create", p.objects(aCRD("theirs"))...)
			return "run: ['true']"
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "crdof"+name)
			p.apps("{name: first, namespace: NS, "+first(p)+"}", after)
			p.chart("web", aConfigMap("settings", ""))
			p.write("web/crds/crd.yaml", aCRD("ours"))
			p.up().says("web", "installed").logged("widgets.NS.example.test is left to")
			p.down(only(crds, "web")).says("web", "uninstalled")
			if p.crd() == nil || !p.hasField("theirs") {
				t.Errorf("the CRD is %v", p.crd())
			}
		})
	}
}

func TestCRDIsNeverDowngraded(t *testing.T) {
	p := newProject(t, "downgrade")
	deploy := func(version, field, settings string) *trial {
		p.chart("web", aConfigMap("settings", ""))
		p.write("web/Chart.yaml", "apiVersion: v2\nname: web\nversion: "+version)
		p.write("web/crds/crd.yaml", aCRD(field))
		p.apps("{name: web, namespace: NS, chart: ./web, " + settings + "}")
		return p.up().says("web", "done changed")
	}
	if deploy("3.0.0", "three", "skipCRDs: true"); p.crd() != nil {
		t.Fatal("skipCRDs applied the CRD")
	}
	deploy("3.0.0", "three", "").says("web", "restored customresourcedefinition")
	deploy("1.0.0", "one", "").logged("the cluster's is newer")
	if deploy("2.0.0", "two", ""); !p.hasField("three") {
		t.Fatal("an older chart replaced the CRD")
	}
	if deploy("4.0.0", "four", ""); !p.hasField("four") {
		t.Fatal("a newer chart left the CRD")
	}

	bundle := func(version, field string) {
		p.write("crd.yaml", annotated(aCRD(field), "example.test/bundle-version: "+version))
	}
	p.apps("{name: bundle, manifests: [crd.yaml]}")
	bundle("v1.5.1", "new")
	p.up().says("bundle", "applied 1")
	bundle("v1.4.0", "old")
	if p.up().says("bundle", "1 object left to a newer version"); !p.hasField("new") {
		t.Error("an older bundle replaced the CRD")
	}
}
