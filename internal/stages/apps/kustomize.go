package apps

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"bootui/internal/cluster/kube"
	"bootui/internal/config"
	"bootui/internal/config/yamlfile"
	"bootui/internal/stages/step"
)

// kustomization builds a kustomization in process and applies the result.
type kustomization struct{ objectSet }

func newKustomization(s spec) kind { return kustomization{objectSet{s}} }

// downloadError is a reference that --offline keeps a build from following.
type downloadError struct{ reference string }

func (e downloadError) Error() string { return e.reference + " must be downloaded" }

func (k kustomization) render(ctx context.Context) (rendering, error) {
	charts := &inflation{spec: k.spec}
	text, err := k.build(ctx, charts)
	if remote, ok := errors.AsType[downloadError](err); ok {
		return k.offline("a kustomization that uses " + remote.reference), nil
	}
	if err != nil {
		return rendering{}, err
	}
	doc, err := k.cfg.Expand("the build of "+k.app.Kustomize, text)
	if err != nil {
		return rendering{}, err
	}
	r, err := k.parse([]config.Document{doc})
	r.warnings = append(r.warnings, charts.warnings...)
	r.details = []string{fmt.Sprintf("apply %s built from %s", step.Plural(len(r.objects), "object"), k.app.Kustomize)}
	return r, err
}

func (k kustomization) build(ctx context.Context, charts *inflation) ([]byte, error) {
	var remote atomic.Bool
	build := kube.Kustomization{
		Target: k.app.Kustomize,
		Read: func(path string) ([]byte, error) {
			text, err := yamlfile.ReadFile(path)
			if err == nil && config.IsEncrypted(text) {
				return k.cfg.Read(ctx, config.Source{Pos: k.app.Pos, Path: path})
			}
			if filepath.Ext(path) == ".yaml" || filepath.Ext(path) == ".yml" { // a generator's other files may be binary
				text = yamlfile.Text(text)
			}
			if fault, found := yamlfile.PastLimits(text); found { // kustomize itself would write out every alias
				return nil, config.Problems{config.Position{File: path, Line: fault.Line}.Problem(fault.Message, fault.Fix)}
			}
			return text, err
		},
		Chart: func(entry kube.KustomizeChart) ([]kube.Object, error) { return charts.objects(ctx, entry) },
		Permit: func(reference string) error {
			if !config.IsURL(reference) {
				return nil
			}
			remote.Store(true)
			if k.env.Offline {
				return downloadError{reference}
			}
			return nil
		},
	}
	if err := build.Permit(build.Target); err != nil {
		return nil, err
	}
	if !config.IsURL(build.Target) {
		build.Target = k.cfg.Resolve(build.Target)
		if info, err := os.Stat(build.Target); err == nil && !info.IsDir() && kube.IsKustomizationFile(build.Target) {
			build.Target = filepath.Dir(build.Target)
		}
	}

	text, err := build.Build(ctx)
	_, explained := errors.AsType[config.Problems](err)
	_, inChart := errors.AsType[chartError](err)
	_, forbidden := errors.AsType[downloadError](err)
	switch {
	case err == nil || explained || forbidden || ctx.Err() != nil:
		return text, err
	case remote.Load() || inChart: // the fault may not be in the user's files
		return nil, fmt.Errorf("kustomize %s: %w", k.app.Kustomize, err)
	}
	return nil, config.Problems{k.app.Pos.Problem(
		fmt.Sprintf("kustomize %s: %v", k.app.Kustomize, err), "correct the kustomization; `kubectl kustomize --enable-helm` on its folder shows the same")}
}
