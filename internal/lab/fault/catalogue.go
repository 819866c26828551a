package fault

import (
	"fmt"
	"slices"
	"strings"
)

// All lists every fault.
func All() []Kind { return slices.Concat(Machine(), Lifecycle(), Cluster()) }

// Parse reads NAME or NAME=NODE. The node is empty if none is named.
func Parse(text string) (kind Kind, node string, err error) {
	name, node, _ := strings.Cut(text, "=")
	var similar []string
	for _, kind := range All() {
		if string(kind.Name) == name {
			return kind, node, nil
		}
		if name != "" && strings.Contains(string(kind.Name), strings.ToLower(name)) {
			similar = append(similar, string(kind.Name))
		}
	}
	if len(similar) > 0 {
		return Kind{}, "", fmt.Errorf("there is no fault %q; did you mean %s?", name, strings.Join(similar, " or "))
	}
	return Kind{}, "", fmt.Errorf("there is no fault %q; `bootlab fault list` names them all", name)
}
