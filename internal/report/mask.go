package report

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"bootui/internal/safetext"
)

// MaskConfig returns a config document without its comments, and with only the
// values that cannot be secret. A key that it does not know is masked.
func MaskConfig(document []byte) string {
	var root yaml.Node
	if err := yaml.Unmarshal(document, &root); err != nil {
		return "# It is not valid YAML, so its secrets cannot be told from the rest.\n"
	}
	mask(&root, "", false)
	var b strings.Builder
	encoder := yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	if encoder.Encode(&root) != nil {
		return ""
	}
	return b.String()
}

// mask masks n, the value of key. Inside content that the user wrote for another
// program, such as Helm values, the keys say nothing about what is secret.
func mask(n *yaml.Node, key string, foreign bool) {
	n.HeadComment, n.LineComment, n.FootComment = "", "", ""
	switch n.Kind {
	case yaml.MappingNode:
		foreign = foreign || !slices.Contains([]string{"", "talos", "nodes", "disk", "kubeconfig", "from", "apps", "wait", "flux"}, key)
		for i := 0; i+1 < len(n.Content); i += 2 {
			name := n.Content[i]
			name.HeadComment, name.LineComment, name.FootComment = "", "", ""
			mask(n.Content[i+1], name.Value, foreign)
		}
	case yaml.ScalarNode:
		if !harmless(n, key) && (foreign || !public(key)) {
			n.SetString(safetext.Mask)
		} else if address := safetext.PublicURL(n.Value); address != n.Value {
			n.SetString(address)
		}
	default:
		for _, item := range n.Content {
			mask(item, key, foreign)
		}
	}
}

// public reports whether the values of one of bootui's own keys are never secret.
func public(key string) bool {
	return slices.Contains(strings.Fields(`version name kubernetesVersion endpoint vip endpointProvidedBy secrets cni
		extensions installer schematic factory timeout patches controlPlanePatches workerPatches machineConfig
		role address bootAddress disk path model size type from context server env namespace podSecurity needs
		chart repo release values manifests kustomize resource condition url branch components registry extraComponents`), key)
}

// harmless reports whether a value is one of a kind that helps and hides nothing:
// a switch, a small count, an address, or the name of a var.
func harmless(n *yaml.Node, key string) bool {
	if strings.HasPrefix(n.Value, "${") && strings.Index(n.Value, "}") == len(n.Value)-1 {
		return true
	}
	count := n.Tag == "!!int" && len(n.Value) <= 3
	return n.Tag == "!!bool" || n.Tag == "!!null" || (count || safetext.IsPlain(n.Value)) && !safetext.IsSecret(key, n.Value)
}
