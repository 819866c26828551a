package talos

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"bootui/internal/cluster/talos/layout"
)

// Result is the same for two changes that leave the same value in the same place. It holds secrets.
func (c Change) Result() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s/%s %q", c.kind, c.name, c.path)
	if c.value != nil {
		settings(layout.Documents{{Node: c.value}}, func(path string, value *yaml.Node) { fmt.Fprintf(&text, "\n%s=%s", path, value.Value) })
	}
	return text.String()
}

// Text is the place of the change and the values that a patch gives there. It holds secrets.
func (c Change) Text() string {
	if c.value != nil {
		c.value = c.addition()
	}
	return c.Result()
}

// Shared returns a change that serves both of two nodes whose changes have the same Result.
func (c Change) Shared(other Change) Change {
	c.replaces = c.replaces || other.replaces || c.present != other.present
	return c
}

// Secrets returns the values that the change sets, and that are secret or may be.
func (c Change) Secrets() (found []string) {
	if c.value != nil {
		settings(c.addTo(nil, c.value), func(path string, value *yaml.Node) {
			if value.Value != "" && show(path, value.Value, func(text string) string { return text }) != value.Value {
				found = append(found, value.Value)
			}
		})
	}
	return found
}

// Patches writes changes as three patches, to be applied in this order. Those that are not needed are empty.
// clearing deletes what the others replace, and private has all that holds a secret.
func Patches(changes []Change) (clearing, public, private layout.Documents) {
	for _, c := range changes {
		if c.replaces {
			clearing = c.addTo(clearing, nil)
		}
		switch {
		case c.value == nil:
			public = c.addTo(public, nil)
		case len(c.Secrets()) > 0:
			private = c.addTo(private, c.addition())
		default:
			public = c.addTo(public, c.addition())
		}
	}
	return clearing, public, private
}

// addTo writes a value, or for nil a deletion, at the change's place in a patch.
func (c Change) addTo(patch layout.Documents, value *yaml.Node) layout.Documents {
	if value == nil {
		value = layout.Literal("{$patch: delete}")
	}
	value = layout.Document{Node: value}.Plain().Node
	doc := layout.Document{Node: &yaml.Node{Kind: yaml.MappingNode}}
	if c.kind != "" {
		doc = layout.New(c.kind, "{}")
	}
	if c.name != "" {
		doc.Set("name", layout.String(c.name))
	}
	if i := slices.IndexFunc(patch, func(d layout.Document) bool { return d.ID() == doc.ID() }); i >= 0 {
		doc = patch[i]
	} else {
		patch = append(patch, doc)
	}
	if len(c.path) > 0 {
		doc.SetKeys(c.path, value)
		return patch
	}
	for key, field := range layout.Pairs(value) {
		doc.SetKeys([]string{key}, field)
	}
	return patch
}
