package diagnose

import (
	"bootui/internal/cluster"
)

// linkPages explain network settings that do not fit the machine.
func linkPages() []Page {
	return []Page{{
		Code: "link-not-found", Title: "The network settings match none of the machine's links",
		About: "Talos accepts a selector, an alias or a link name that matches nothing, and applies its settings to nothing. " +
			"Link documents also turn off default DHCP, so the node goes silent. " +
			"bootui compares them with the machine's links in maintenance mode, and stops even with --yes if the node would not come up at its address.",
		Fix: "Put the name or MAC address of one of the links above in the node's patch. " +
			"If the NIC needs an extension's driver or firmware, boot the machine from an image that has it.",
		Rules: []Rule{{Match: onError(func(e *cluster.LinkError) *Problem {
			return &Problem{Cause: e.Error() + ".", Evidence: e.Links}
		})}},
	}}
}
