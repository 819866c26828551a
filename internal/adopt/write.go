package adopt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"bootui/internal/cluster/talos"
	"bootui/internal/config"
	"bootui/internal/stages/blueprint"
	"bootui/internal/workspace"
)

// Written is what Write did.
type Written struct {
	// Files are paths, as the config's own was given.
	Files []string
	Notes []string
}

// Write creates the config at path, and beside it the patches, the secrets and the schema. If one of
// them is in the way it writes nothing. Files with secrets are encrypted if a .sops.yaml covers them, and kept out of git if not.
func (c *Cluster) Write(ctx context.Context, path string) (*Written, error) {
	cfg, err := config.Empty(path, config.Options{})
	if err != nil {
		return nil, err
	}
	w := &writer{dir: filepath.Dir(path), cfg: cfg}
	secretsPath, have := w.findSecrets(ctx, c.Secrets)
	patchDir := "patches"
	if _, err := os.Lstat(w.path(patchDir)); err == nil {
		patchDir = config.Stem(path) + ".patches"
	}
	draft, err := c.Draft(secretsPath, patchDir)
	if err != nil {
		return nil, err
	}
	w.Notes = draft.Notes
	files := draft.Patches
	if have {
		w.Notes = append(w.Notes, w.path(secretsPath)+" has this cluster's secrets already, so the config uses it")
	} else {
		bundle, err := c.Secrets.Bytes()
		if err != nil {
			return nil, err
		}
		files = append(files, File{Path: secretsPath, Data: bundle, Secrets: slices.DeleteFunc(c.Secrets.Values(), func(v string) bool { return v == "" })})
	}
	if !workspace.Exists(w.path(config.SchemaFile)) {
		schema, err := config.Schema()
		if err != nil {
			return nil, err
		}
		files = append(files, File{Path: config.SchemaFile, Data: schema})
	}
	// The config comes last, so that there is none until all that it names exists.
	err = w.create(ctx, append(files, File{Path: filepath.Base(path), Data: draft.Config}))
	return &w.Written, err
}

type writer struct {
	Written
	dir string
	cfg *config.Config
}

func (w *writer) path(name string) string { return filepath.Join(w.dir, name) }

// findSecrets chooses the secrets file: one that has these secrets, else a free name.
func (w *writer) findSecrets(ctx context.Context, secrets *talos.Secrets) (name string, exists bool) {
	want, _ := secrets.Bytes() // if that fails, so does writing them
	for _, name = range []string{config.DefaultSecrets, config.OwnSecrets(w.cfg.Path)} {
		claimed := slices.ContainsFunc(w.cfg.Siblings(w.cfg.Dir), func(s config.Sibling) bool { return s.Secrets == w.cfg.Resolve(name) })
		if _, err := os.Lstat(w.path(name)); err != nil && !claimed {
			return name, false
		}
		data, _ := w.cfg.Read(ctx, config.Source{Path: name}) // what cannot be read is someone else's
		if found, err := talos.ParseSecrets(data); err == nil {
			if text, _ := found.Bytes(); bytes.Equal(text, want) {
				return name, true
			}
		}
	}
	return name, false
}

func (w *writer) create(ctx context.Context, files []File) (err error) {
	exposed := make([]bool, len(files))
	for i, f := range files {
		if _, err := os.Lstat(w.path(f.Path)); err == nil {
			return fmt.Errorf("%s exists, and is never overwritten: move it away, or use another folder. Nothing was written", w.path(f.Path))
		}
		if len(f.Secrets) == 0 {
			continue
		}
		sealed, encrypted, err := w.cfg.Seal(ctx, f.Path, f.Data)
		if err != nil {
			return err
		}
		// A rule may encrypt some keys only, and leave a file's content or a manifest as it is.
		files[i].Data, exposed[i] = sealed, !encrypted || slices.ContainsFunc(f.Secrets, func(secret string) bool { return showsAnyLine(sealed, secret) })
	}
	defer func() {
		if err != nil { // so that the command can be run again
			for _, path := range w.Files {
				err = errors.Join(err, os.Remove(path))
			}
		}
	}()
	for i, f := range files {
		path, perm := w.path(f.Path), os.FileMode(0o644)
		if len(f.Secrets) > 0 {
			perm = 0o600
		}
		if exposed[i] {
			if err := workspace.Open(w.dir).KeepOutOfGit(path); err != nil {
				return err
			}
			w.Notes = append(w.Notes, path+" holds secrets, so it is listed in .gitignore: back it up, or encrypt it with SOPS")
		}
		if err := workspace.CreateFile(path, f.Data, perm); err != nil {
			return err
		}
		w.Files = append(w.Files, path)
	}
	return nil
}

// showsAnyLine looks line by line, since YAML indents a text of several. A short line may be there by chance.
func showsAnyLine(data []byte, secret string) bool {
	const telling = 8
	return slices.ContainsFunc(bytes.Split([]byte(secret), []byte("\n")), func(line []byte) bool {
		line = bytes.TrimSpace(line)
		return (len(line) >= telling || len(line) == len(secret)) && bytes.Contains(data, line)
	})
}

// Remaining renders a config as `bootui up` would, and returns what that would change on the nodes
// as they were surveyed: for each node with a difference, its name and the lines of its diff.
func (c *Cluster) Remaining(ctx context.Context, cfg *config.Config, hide func(...string), redact func(string) string) (map[string][]string, error) {
	b, err := blueprint.Build(ctx, cfg, hide)
	if err != nil {
		return nil, err
	}
	remaining := map[string][]string{}
	for i, n := range c.Nodes {
		wanted, err := b.LaterConfig(b.Nodes[i], n.Machine, n.Config)
		if err != nil {
			return nil, err
		}
		if lines := talos.Diff(n.Config, wanted, redact).Lines(); len(lines) > 0 {
			remaining[n.Name()] = lines
		}
	}
	return remaining, nil
}
