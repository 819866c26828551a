package apps

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"bootui/internal/cluster"
	"bootui/internal/cluster/flux"
	"bootui/internal/cluster/kube"
	"bootui/internal/config"
	"bootui/internal/stages/step"
)

// fluxApp bootstraps Flux from a git repository.
type fluxApp struct {
	spec
	// manifests are set by render.
	manifests *flux.Manifests
}

func newFlux(s spec) kind { return &fluxApp{spec: s} }

func (f *fluxApp) render(ctx context.Context) (rendering, error) {
	if _, err := f.remote(ctx); err != nil {
		return rendering{}, err
	}
	manifests, err := f.renderManifests(ctx)
	if err != nil {
		return rendering{}, err
	}
	f.manifests = manifests

	r := rendering{objects: manifests.Objects, opaque: true, details: []string{
		fmt.Sprintf("commit %s to %s, branch %s, if it differs", manifests.Folder(), manifests.URL, manifests.Branch),
		"install Flux, and wait until it has applied that branch",
	}}
	if strings.HasPrefix(manifests.URL, "http://") && f.app.Flux.Token != "" {
		r.warnings = []string{"flux.url is http://, so the token travels unencrypted"}
	}
	return r, nil
}

func (f *fluxApp) renderManifests(ctx context.Context) (*flux.Manifests, error) {
	c := f.app.Flux
	components := c.Components
	local := components != "" && !config.IsURL(components)
	if local {
		components = f.cfg.Resolve(components)
	}
	manifests, err := flux.Render(ctx, flux.Settings{
		Namespace: f.app.Namespace, URL: c.URL, Branch: c.Branch, Path: c.Path,
		Version: c.Version, Components: components, Registry: c.Registry, ClusterDomain: c.ClusterDomain, ExtraComponents: c.ExtraComponents,
		CacheDir: f.env.CacheDir, Offline: f.env.Offline, Downloading: f.downloading,
	})
	if err != nil && local {
		err = config.Problems{f.app.Pos.Problem(err.Error(), "point flux.components at a Flux release's manifests.tar.gz, or at a folder that holds its files")}
	}
	return manifests, err
}

// remote reads the credentials afresh, so that a retry sees a corrected file.
func (f *fluxApp) remote(ctx context.Context) (*flux.Remote, error) {
	c := f.app.Flux
	var errs []error
	read := func(source config.Source) []byte {
		if source.IsZero() {
			return nil
		}
		text, err := f.cfg.Read(ctx, source)
		errs = append(errs, err)
		return text
	}
	credentials := flux.Credentials{
		Username: c.Username, Token: c.Token, CA: read(c.CA),
		PrivateKey: read(c.PrivateKey), Passphrase: c.Passphrase, KnownHosts: read(c.KnownHosts),
	}
	f.env.Secrets.Add(string(credentials.PrivateKey))
	if err := config.Join(errs); err != nil {
		return nil, err
	}
	if c.KnownHosts.IsZero() && !c.PrivateKey.IsZero() {
		credentials.KnownHosts, _ = os.ReadFile(f.cfg.Resolve("~/.ssh/known_hosts")) // without it, the host is unknown
	}
	remote, err := flux.NewRemote(c.URL, credentials)
	if _, unknownHost := errors.AsType[*cluster.GitHostError](err); err != nil && !unknownHost {
		return nil, config.Problems{f.app.Pos.Problem(err.Error(), "give an OpenSSH or PEM private key with its passphrase, and PEM certificates as ca")}
	}
	return remote, err
}

func (f *fluxApp) bootstrap(ctx context.Context, t *target) (*flux.Bootstrap, error) {
	remote, err := f.remote(ctx)
	if err == nil {
		err = t.record(ctx, func(*record, ledger) []item { return f.items(rendering{}) })
	}
	return &flux.Bootstrap{Manifests: f.manifests, Remote: remote, Client: t.client, Track: t.track}, err
}

func (f *fluxApp) apply(ctx context.Context, t *target) (step.Outcome, error) {
	b, err := f.bootstrap(ctx, t)
	if err != nil {
		return step.Outcome{}, err
	}
	result, err := b.Apply(ctx, t)
	switch {
	case err != nil:
		return step.Outcome{}, err
	case result.Changed:
		return step.Changed("bootstrapped; Flux has applied %s", result.Revision)
	}
	return step.Unchanged("Flux has applied %s", result.Revision)
}

func (f *fluxApp) check(ctx context.Context, t *target) (step.Outcome, error) {
	b, err := f.bootstrap(ctx, t)
	if err != nil {
		return step.Outcome{}, err
	}
	pending, err := b.Check(ctx)
	if err != nil {
		return step.Outcome{}, err
	}
	lines := t.diffOf(pending.Objects)
	for _, file := range pending.Files {
		lines = append(append(lines, "commit "+file.Path), lineDiff(file.Before, file.After)...)
	}
	if t.show(lines); pending.Work != "" {
		return step.Outcome{Changed: true, Absent: len(pending.Files) > 0 || creates(pending.Objects), Message: pending.Work}, nil
	}
	return step.Unchanged("Flux has applied %s", pending.Revision)
}

func (f *fluxApp) items(rendering) []item {
	parts := refs(itemsOf(f.manifests.Parts()))
	kube.DefaultNamespace(parts, f.app.Namespace)
	items := itemsOf(parts)
	for i := range items {
		items[i].Owner = ownerFlux
	}
	return items
}

// probe finds credentials that the repository refuses, before anything is changed.
func (f *fluxApp) probe(ctx context.Context) error {
	remote, err := f.remote(ctx)
	if err != nil || f.env.Offline {
		return err
	}
	return remote.CheckLogin(ctx, f.app.Flux.Branch)
}
