package config

import (
	"context"
	"os"
	"slices"
	"strings"

	"bootui/internal/config/yamlfile"
	"bootui/internal/workspace"
)

// checkFiles checks that what the config names is there, and parses the plain local files.
// It runs no command and decrypts nothing: that waits until the text is needed.
func (l *loader) checkFiles(ctx context.Context) {
	l.checkLateSource(&l.cfg.Kubeconfig.From)
	if t := l.cfg.Talos; t != nil && l.usable(t) {
		l.checkTalosFiles(ctx, t)
	}
	for i := range l.cfg.Apps {
		l.checkAppFiles(ctx, &l.cfg.Apps[i])
	}
}

func (l *loader) checkTalosFiles(ctx context.Context, t *Talos) {
	l.checkLateSource(&t.Secrets)
	lists, schematics := [][]Entry{t.Patches, t.ControlPlanePatches, t.WorkerPatches}, []*Entry{t.Schematic}
	mayAddCNI := false
	for i := range t.Nodes {
		n := &t.Nodes[i]
		if lists = append(lists, n.Patches); n.Schematic != t.Schematic {
			schematics = append(schematics, n.Schematic)
		}
		l.checkSource(&n.MachineConfig)
		mayAddCNI = mayAddCNI || n.Role == ControlPlane && !n.MachineConfig.IsZero()
	}
	for _, schematic := range schematics {
		if schematic != nil {
			l.checkEntry(ctx, schematic)
		}
	}
	for _, patches := range lists {
		for i := range patches {
			mayAddCNI = l.checkEntry(ctx, &patches[i]) || mayAddCNI
		}
	}
	if !mayAddCNI {
		l.checkCNI(t)
	}
}

func (l *loader) checkCNI(t *Talos) {
	apps := l.cfg.Apps
	for i := range apps {
		if l.field(&apps[i].CNI).faulty {
			return
		}
	}
	if t.CNI == CNINone && !slices.ContainsFunc(apps, func(a App) bool { return a.CNI }) && !l.field(&l.cfg.Apps).faulty {
		l.reject(&t.CNI, "the cluster has no CNI, so no node would become Ready", "mark the app that installs one with `cni: true`, or use `cni: flannel`")
	}
}

// checkEntry reports whether the entry, as a patch, could bring a CNI: it sets one, adds manifests, or cannot be read yet.
func (l *loader) checkEntry(ctx context.Context, entry *Entry) (mayAddCNI bool) {
	if !l.usable(entry) || l.field(&entry.Source).faulty {
		return true
	}
	if src := &entry.Source; !src.IsZero() && (!l.checkSource(src) || l.cfg.Encrypted(src.Path)) {
		return true
	}
	doc, nodes, err := l.cfg.entryNodes(ctx, *entry)
	l.collect(entry.Pos, err, doc)
	for _, node := range nodes {
		cluster := yamlfile.Get(node, "cluster")
		cni := yamlfile.String(cluster, "network", "cni", "name")
		mayAddCNI = mayAddCNI || cni != "" && cni != string(l.talosCNI()) ||
			yamlfile.Get(cluster, "inlineManifests") != nil || yamlfile.Get(cluster, "extraManifests") != nil ||
			strings.Contains(yamlfile.String(node, "kind"), "Manifest") || strings.Contains(yamlfile.String(node, "kind"), "CNI")
	}
	return mayAddCNI
}

func (l *loader) talosCNI() CNI {
	if l.cfg.Talos == nil {
		return ""
	}
	return l.cfg.Talos.CNI
}

func (l *loader) checkAppFiles(ctx context.Context, a *App) {
	for i := range a.Values {
		l.checkEntry(ctx, &a.Values[i])
	}
	for i := range a.Manifests {
		if l.checkSource(&a.Manifests[i]) {
			l.checkManifests(ctx, a.Manifests[i])
		}
	}
	if a.LocalChart && !workspace.Exists(l.cfg.Resolve(a.Chart)) {
		l.reject(&a.Chart, "chart "+a.Chart+" does not exist as a folder or an archive", "correct the path, or add repo with the URL of the chart's repository")
	}
	if !IsURL(a.Kustomize) {
		l.checkPath(&a.Kustomize)
	}
	if len(a.Run) > 0 && strings.ContainsAny(a.Run[0], `/\`) {
		l.checkPath(&a.Run[0])
	}
	if f := a.Flux; f != nil {
		l.checkSource(&f.PrivateKey)
		l.checkSource(&f.KnownHosts)
		l.checkSource(&f.CA)
		if !IsURL(f.Components) {
			l.checkPath(&f.Components)
		}
	}
}

func (l *loader) checkManifests(ctx context.Context, src Source) {
	files, err := l.cfg.manifestFiles(src)
	l.collect(src.Pos, err, Document{})
	for _, file := range files {
		if l.cfg.Encrypted(file.Path) {
			continue
		}
		doc, nodes, err := l.cfg.readNodes(ctx, file)
		if err == nil {
			_, err = l.cfg.expand(&doc, expander{file: doc.Name}, nodes)
		}
		l.collect(src.Pos, err, doc)
	}
}

func (l *loader) collect(pos Position, err error, doc Document) {
	l.cfg.Warnings = append(l.cfg.Warnings, doc.Warnings...)
	if err != nil {
		// An unset variable fails whatever reads this text later.
		l.problems = append(l.problems, slices.DeleteFunc(asProblems(pos, err), func(p Problem) bool { return p.unset })...)
	}
}

// checkSource checks that a file or an environment variable is there, and reports whether the source is such a file.
func (l *loader) checkSource(src *Source) bool {
	if !l.usable(src) {
		return false
	}
	l.checkEnv(src)
	if src.Path == "" {
		return false
	}
	_, err := os.Stat(l.cfg.Resolve(src.Path))
	if err != nil {
		l.collect(src.Pos, fileError(src.Pos, src.Path, err), Document{})
	}
	return err == nil && !isPipe(l.cfg.Resolve(src.Path))
}

// checkLateSource checks credentials, which a plan does without and whose file may come later.
func (l *loader) checkLateSource(src *Source) {
	l.checkEnv(src)
	if info, err := os.Stat(l.cfg.Resolve(src.Path)); src.Path != "" && err == nil && info.IsDir() {
		l.reject(src, src.Path+" is a folder", "name a file")
	}
}

func (l *loader) checkEnv(src *Source) {
	if _, set := os.LookupEnv(src.Env); src.Env != "" && !set {
		l.cfg.Warnings = append(l.cfg.Warnings, unsetProblem(*src))
	}
}

func (l *loader) checkPath(path *string) {
	if *path == "" || !l.usable(path) {
		return
	}
	if _, err := os.Stat(l.cfg.Resolve(*path)); err != nil {
		pos := l.field(path).pos
		l.collect(pos, fileError(pos, *path, err), Document{})
	}
}
