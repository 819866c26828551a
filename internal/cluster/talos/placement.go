package talos

import (
	"github.com/siderolabs/talos/pkg/machinery/constants"

	"bootui/internal/cluster/talos/layout"
)

// Placement returns the labels and taints that the config gives its Node. A taint is "VALUE:EFFECT" or "EFFECT".
func (c *Config) Placement() (labels, taints map[string]string) {
	read := func(setting string) map[string]string {
		entries := map[string]string{}
		doc, path := c.docs.Place(setting)
		for key, value := range layout.Pairs(doc.At(path)) {
			entries[key] = value.Value
		}
		return entries
	}
	labels, taints = read("machine.nodeLabels"), read("machine.nodeTaints")
	if registered := c.docs.Fold().At("machine.kubelet.extraConfig.registerWithTaints"); registered != nil {
		for _, taint := range registered.Content {
			entry := layout.Document{Node: taint}
			taints[entry.Text("key")] = entry.Text("value") + ":" + entry.Text("effect")
		}
	}
	if c.ControlPlane {
		labels[constants.LabelNodeRoleControlPlane] = ""
		if !c.Schedulable {
			taints[constants.LabelNodeRoleControlPlane] = "NoSchedule"
		}
	}
	return labels, taints
}
