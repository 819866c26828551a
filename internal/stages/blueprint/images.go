package blueprint

import (
	"slices"
	"strings"

	"bootui/internal/cluster/talos"
)

// BuiltByFactory reports whether the node's installer is made from its
// ImageSchematic, and is not one that `installer`, a patch or another tool names.
func (n *Node) BuiltByFactory() bool {
	return n.Draft != nil && n.Installer == "" && !n.finished() && strings.Contains(n.Draft.Installer, "/"+n.ImageSchematic.ID()+":")
}

// Images returns the schematics that the Image Factory must build for some nodes, each once.
func Images(nodes []*Node) (schematics []talos.Schematic) {
	var ids []string
	for _, n := range nodes {
		if id := n.ImageSchematic.ID(); n.BuiltByFactory() && !slices.Contains(ids, id) {
			ids, schematics = append(ids, id), append(schematics, n.ImageSchematic)
		}
	}
	return schematics
}
