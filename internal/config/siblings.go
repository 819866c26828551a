package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"bootui/internal/config/yamlfile"
	"bootui/internal/workspace"
)

// Sibling is another Talos config in a folder, as far as its text tells. Its
// variables are not resolved, since that may run commands.
type Sibling struct {
	Path, Name string
	// Secrets is the absolute path of its secrets file, or "" if they come from elsewhere.
	Secrets string
	// Addresses are those of its nodes that are written out.
	Addresses []string
}

// Siblings returns the other Talos configs in dir.
func (c *Config) Siblings(dir string) []Sibling {
	entries, _ := os.ReadDir(dir)
	var siblings []Sibling
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if ext := filepath.Ext(path); path == c.Path || ext != ".yaml" && ext != ".yml" || isPipe(path) {
			continue
		}
		if sibling, ok := readSibling(path); ok {
			siblings = append(siblings, sibling)
		}
	}
	return siblings
}

func readSibling(path string) (Sibling, bool) {
	var doc struct {
		Version int
		Name    string
		Talos   *struct{ Secrets, Nodes yaml.Node }
	}
	data, err := yamlfile.ReadFile(path)
	if err != nil || !strings.Contains(string(data), "kubernetesVersion") || yaml.Unmarshal(data, &doc) != nil || doc.Version == 0 || doc.Talos == nil {
		return Sibling{}, false
	}
	sibling := Sibling{Path: path, Name: doc.Name}
	secrets := cmp.Or(yamlfile.Get(&doc.Talos.Secrets, "file"), &doc.Talos.Secrets)
	if secrets.Kind != yaml.MappingNode {
		sibling.Secrets = (&Config{Dir: filepath.Dir(path)}).Resolve(cmp.Or(secrets.Value, DefaultSecrets))
	}
	for _, node := range doc.Talos.Nodes.Content {
		if address := yamlfile.Get(node, "address"); address != nil && !strings.Contains(address.Value, "${") {
			host, _, _ := strings.Cut(address.Value, "/")
			sibling.Addresses = append(sibling.Addresses, host)
		}
	}
	return sibling, true
}

// Workspace returns the place for this cluster's credentials, journal, logs and
// snapshots. One cluster in a folder has the plain names: the one that the
// talosconfig there is for, else that of the default config. Each other one has
// names that start with its config's.
func (c *Config) Workspace() *workspace.Dir {
	plain, own := workspace.Open(c.Dir), workspace.OpenNamed(c.Dir, Stem(c.Path))
	if c.Talos == nil {
		return plain
	}
	if workspace.Exists(own.Talosconfig()) {
		return own
	}
	self := Sibling{Path: c.Path, Name: c.Name, Secrets: c.SecretsPath()}
	others := slices.DeleteFunc(c.Siblings(c.Dir), func(s Sibling) bool { return s.Name == self.Name && s.Secrets == self.Secrets })
	if len(others) == 0 {
		return plain
	}

	var talosconfig struct{ Context string }
	data, _ := os.ReadFile(plain.Talosconfig()) // without one, the default config decides
	_ = yaml.Unmarshal(data, &talosconfig)
	claimants := slices.Concat(others, []Sibling{self})
	if named := slices.DeleteFunc(slices.Clone(claimants), func(s Sibling) bool { return s.Name != talosconfig.Context }); len(named) > 0 {
		claimants = named
	}
	owner, _ := Find(c.Dir)
	if len(claimants) == 1 {
		owner = claimants[0].Path
	}
	if owner == c.Path {
		return plain
	}
	return own
}

// SecretsPath is the absolute path of the Talos secrets, or "" if they are not in a file.
func (c *Config) SecretsPath() string {
	if c.Talos.Secrets.Path == "" {
		return ""
	}
	return c.Resolve(c.Talos.Secrets.Path)
}

// Stem is a config's file name without its extension.
func Stem(path string) string {
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

// OwnSecrets is the name of a secrets file that only the config at path would use.
func OwnSecrets(path string) string { return Stem(path) + "." + DefaultSecrets }
