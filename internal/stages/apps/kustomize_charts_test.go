package apps

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
)

func TestKustomizationsWithHelmCharts(t *testing.T) {
	p := newProject(t, "inflate")
	p.chart("k/base/charts/web",
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }, data: {values: '{{ toJson .Values }}', script: '${HOST} $${HOST}',
		  facts: '{{ .Release.Namespace }} {{ .Capabilities.APIVersions.Has "a.test/v1/A" }}', encoded: '{{ b64enc .Values.a }}'}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: made, namespace: other}, stringData: {a: {{ randAlpha 20 }} }}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: setup, annotations: {helm.sh/hook: pre-install}}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: wipe, annotations: {helm.sh/hook: pre-delete}}}`)
	p.write("k/base/charts/web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")
	p.write("k/base/charts/web/values.yaml", "{a: chart, b: chart, c: chart}")
	p.write("k/base/charts/web/crds/crd.yaml", aCRD("a"))
	p.write("k/base/v.yaml", "{a: '${HOST}', b: file}")
	p.write("k/base/more.yaml", "{c: more}")
	p.write("k/kustomization.yaml", "{namespace: shop, resources: [base]}")
	p.configure(existingCluster+"\nvars: {HOST: host}", "{name: k, kustomize: k}")

	chart, err := loader.Load(p.dir + "/k/base/charts/web")
	p.must(err)
	archive, err := chartutil.Save(chart, t.TempDir())
	p.must(err)
	repository := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/index.yaml" {
			fmt.Fprint(w, "apiVersion: v1\nentries:\n  web:\n  - {name: web, version: 1.0.0, urls: [web.tgz]}\n")
			return
		}
		http.ServeFile(w, r, archive)
	}))
	defer repository.Close()

	const patchHook = `patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: wipe, labels: {a: b}}}'}]`
	for _, c := range []struct{ entry, more, want, not string }{
		{
			entry: "releaseName: web, valuesFile: v.yaml, valuesInline: {b: inline}, additionalValuesFiles: [more.yaml], apiVersions: [a.test/v1/A]", more: patchHook,
			want: `{"a":"host","b":"inline","c":"more"}|encoded: aG9zdA==|script: ${HOST} $${HOST}|facts: shop true|name: web` + "\n  namespace: shop" +
				"|namespace: other|name: setup|generates values in secret other/made",
			not: "name: wipe|CustomResourceDefinition|meta.helm.sh|config.kubernetes.io|stays as it is",
		},
		{entry: "valuesFile: v.yaml, valuesInline: {b: inline, c: inline}, valuesMerge: merge", want: `{"a":"host","b":"file","c":"inline"}|name: release-name`},
		{entry: "valuesFile: v.yaml, valuesInline: {b: inline}, valuesMerge: replace", want: `{"a":"chart","b":"inline","c":"chart"}`},
		{entry: "includeCRDs: true, skipHooks: true, namespace: own", want: "CustomResourceDefinition|facts: own false", not: "name: setup"},
		{entry: "version: 1.0.0, repo: " + repository.URL, want: "name: release-name", not: "not pinned"},
		{entry: "version: 2.0.0, repo: " + repository.URL, want: "problem: |2.0.0", not: "correct the kustomization"},
		{entry: "valuesFile: gone.yaml", want: "problem: |base/kustomization.yaml: |gone.yaml does not exist"},
		{entry: "", more: "helmGlobals: {chartHome: elsewhere}", want: "problem: |it has no repo"},
	} {
		p.write("k/base/kustomization.yaml", "helmCharts: [{name: web, "+c.entry+"}]\n"+c.more)
		preview := p.plan(false)
		got := string(preview.Files[PlanFile("k")]) + strings.Join(preview.Warnings, "\n")
		for _, problem := range preview.Problems {
			got += "problem: " + problem.Error()
		}
		for want := range strings.SplitSeq(c.want, "|") {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %q:\n%s", c.entry, want, got)
			}
		}
		for not := range strings.SplitSeq(c.not, "|") {
			if not != "" && strings.Contains(got, not) {
				t.Errorf("%s has %q:\n%s", c.entry, not, got)
			}
		}
	}
}
