package config

import (
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"bootui/internal/config/yamlfile"
)

// Names are those that a config spells out.
type Names struct {
	// Talos means that it has machines, even if it does not list them itself.
	Talos                      bool
	Nodes, ControlPlanes, Apps []string
}

// ReadNames is for shell completion. It reads nothing but the document and runs
// nothing, so it leaves out what is encrypted or comes from a variable or a source.
func ReadNames(path string) (names Names) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return names
	}
	data, _ := yamlfile.ReadFile(path) // what cannot be read has no names
	docs, _ := yamlfile.Parse(data)
	if len(docs) == 0 {
		return names
	}
	plain := regexp.MustCompile(`^\w[\w.-]*$`)
	add := func(list *[]string, item *yaml.Node) {
		if name := yamlfile.String(item, "name"); plain.MatchString(name) {
			*list = append(*list, strings.ToLower(name))
		}
	}
	names.Talos = !yamlfile.IsNull(yamlfile.Get(docs[0], "talos"))
	for _, node := range yamlfile.Items(yamlfile.Get(docs[0], "talos", "nodes")) {
		if add(&names.Nodes, node); fold(yamlfile.String(node, "role")) != string(Worker) {
			add(&names.ControlPlanes, node)
		}
	}
	for _, app := range yamlfile.Items(yamlfile.Get(docs[0], "apps")) {
		add(&names.Apps, app)
	}
	return names
}
