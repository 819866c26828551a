package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Digest changes with any edit of the config or of a local file that it names.
func (c *Config) Digest() string {
	digests := []string{c.TalosDigest(), c.AccessDigest()}
	for _, app := range c.Apps {
		digests = append(digests, c.AppDigest(app))
	}
	return c.digest(digests)
}

// TalosDigest changes when an edit could change which machines there are, or any machine config.
func (c *Config) TalosDigest() string {
	var digests []string
	for _, node := range cmp.Or(c.Talos, &Talos{}).Nodes {
		digests = append(digests, c.NodeDigest(node))
	}
	return c.digest(digests)
}

// AccessDigest changes when an edit could change how Kubernetes is reached.
func (c *Config) AccessDigest() string {
	k, t := c.Kubeconfig, cmp.Or(c.Talos, &Talos{})
	return c.digest(k.From.id(), k.Context, k.Server, k.Merge, t.Endpoint, t.EndpointProvidedBy, t.Secrets.id())
}

// NodeDigest changes when an edit could change a node's machine config.
func (c *Config) NodeDigest(node Node) string {
	t := *c.Talos
	patches, secrets := t.PatchesFor(node), t.Secrets.id()
	t.Nodes, t.Patches, t.ControlPlanePatches, t.WorkerPatches = nil, nil, nil, nil
	t.Secrets = Source{} // bootui makes the file itself, during the run
	t.Timeout = 0
	return c.digest(c.Name, secrets, t, node, patches)
}

// AppDigest changes when an edit could change what an app deploys.
func (c *Config) AppDigest(app App) string {
	app.Timeout = 0
	var folders []Source
	if app.LocalChart {
		folders = append(folders, Source{Path: app.Chart})
	}
	if app.Kustomize != "" && !IsURL(app.Kustomize) {
		folders = append(folders, Source{Path: app.Kustomize})
	}
	return c.digest(app, folders)
}

// digest sums up settings and the local files that they name. It runs no command and downloads nothing.
func (c *Config) digest(settings ...any) string {
	sum := sha256.New()
	c.describe(sum, reflect.ValueOf(settings))
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}

func (c *Config) describe(w io.Writer, v reflect.Value) {
	switch setting := v.Interface().(type) {
	case Position: // lines move when something else is edited
		return
	case Entry:
		for _, node := range setting.inline {
			_ = yaml.NewEncoder(w).Encode(node)
		}
		if len(setting.inline) > 0 {
			c.describeVars(w)
		}
	case Source:
		if setting.Path != "" {
			c.describeFiles(w, c.Resolve(setting.Path))
			c.describeVars(w)
		}
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			c.describe(w, v.Elem())
		}
	case reflect.Slice:
		for _, item := range v.Seq2() {
			c.describe(w, item)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				c.describe(w, value)
			}
		}
	default:
		fmt.Fprint(w, v)
	}
	fmt.Fprint(w, "\x00")
}

// describeVars covers the text that is expanded only when it is read.
func (c *Config) describeVars(w io.Writer) {
	for _, name := range slices.Sorted(maps.Keys(c.values)) {
		fmt.Fprintf(w, "%q=%q", name, c.values[name].text)
	}
}

func (c *Config) describeFiles(w io.Writer, root string) {
	root, _ = filepath.EvalSymlinks(root)
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // the stage that reads it reports that
		case entry.IsDir() && path != root && entry.Name()[0] == '.':
			return fs.SkipDir
		case entry.Type().IsRegular():
			if info, err := entry.Info(); err == nil {
				fmt.Fprintln(w, path, info.Size(), info.ModTime().UnixNano())
			}
		}
		return nil
	})
}
