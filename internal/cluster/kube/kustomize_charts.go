package kube

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"
)

// KustomizeChart is an entry of helmCharts. Its Namespace is filled in from the kustomizations above it, if one has any.
type KustomizeChart struct {
	types.HelmChart
	// File is the kustomization, from whose folder the entry's paths start.
	File string
	// Folder is where kustomize looks for the chart before it downloads it.
	Folder string
}

// chartsFile is a file beside a kustomization that only the build sees. It holds what the charts rendered.
const chartsFile = "helmCharts.rendered.yaml"

// inflate returns the text of a kustomization with its charts turned into one
// more resource. kustomize's own generator would run the helm program.
func (f *kustomizeFiles) inflate(path string, k types.Kustomization, text []byte) ([]byte, error) {
	dir := filepath.Dir(path)
	namespace := cmp.Or(k.Namespace, f.namespaces[dir])
	for _, reference := range slices.Concat(k.Resources, k.Components) {
		if below, _, err := f.CleanedAbs(filepath.Join(dir, reference)); err == nil && below.String() != dir {
			f.namespaces[below.String()] = namespace
		}
	}
	if len(k.HelmCharts) == 0 {
		return text, nil
	}

	home := types.HelmDefaultHome
	if k.HelmGlobals != nil {
		home = cmp.Or(k.HelmGlobals.ChartHome, home)
	}
	if !filepath.IsAbs(home) {
		home = filepath.Join(dir, home)
	}
	var rendered bytes.Buffer
	for _, entry := range k.HelmCharts {
		chart := KustomizeChart{HelmChart: entry, File: path, Folder: filepath.Join(home, entry.Name)}
		if chart.Namespace = cmp.Or(entry.Namespace, namespace); entry.Repo != "" && entry.Version != "" {
			chart.Folder = filepath.Join(home, entry.Name+"-"+entry.Version, entry.Name)
		}
		objects, err := f.Chart(chart)
		if err != nil {
			return nil, err
		}
		for _, obj := range objects {
			data, err := yaml.Marshal(keepNamespace(obj).Object)
			if err != nil {
				return nil, err
			}
			fmt.Fprintf(&rendered, "---\n%s", data)
		}
	}
	f.rendered[filepath.Join(dir, chartsFile)] = rendered.Bytes()
	k.HelmCharts, k.HelmGlobals, k.Resources = nil, nil, append(k.Resources, chartsFile)
	return json.Marshal(k)
}

// keepNamespace marks a chart's object so that a kustomization's namespace
// leaves it alone, unless it needs a namespace and the chart gave it none.
func keepNamespace(obj Object) Object {
	kind := obj.GroupVersionKind()
	if obj.GetNamespace() != "" || resid.NewGvk(kind.Group, kind.Version, kind.Kind).IsClusterScoped() {
		annotate(obj, konfig.HelmGeneratedAnnotation)
	}
	return obj
}

// LeaveOutOfBuild marks an object that patches may target, and that a kustomization drops from its result.
func LeaveOutOfBuild(obj Object) { annotate(obj, konfig.IgnoredByKustomizeAnnotation) }

func annotate(obj Object, key string) {
	if unstructured.SetNestedField(obj.Object, "true", "metadata", "annotations", key) != nil { // annotations is null
		obj.SetAnnotations(map[string]string{key: "true"})
	}
}

// CleanedAbs admits the files of rendered charts, which a remote kustomization's loader checks before it reads them.
func (f *kustomizeFiles) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if _, ok := f.rendered[path]; ok {
		return filesys.ConfirmedDir(filepath.Dir(path)), chartsFile, nil
	}
	return f.FileSystem.CleanedAbs(path)
}
