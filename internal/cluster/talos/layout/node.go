package layout

import (
	"iter"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Pairs yields the keys and values of a mapping, and nothing for any other node.
func Pairs(node *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		if node == nil || node.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(slices.Clone(node.Content), 2) {
			if !yield(pair[0].Value, pair[1]) {
				return
			}
		}
	}
}

// Child returns the value of a mapping's key, or nil.
func Child(node *yaml.Node, key string) *yaml.Node {
	if i := index(node, key); i >= 0 {
		return node.Content[i+1]
	}
	return nil
}

// RemoveKey reports whether the mapping had the key.
func RemoveKey(node *yaml.Node, key string) bool {
	i := index(node, key)
	if i >= 0 {
		node.Content = slices.Delete(node.Content, i, i+2)
	}
	return i >= 0
}

// String returns a node that is text, whatever it looks like.
func String(value string) *yaml.Node {
	node := &yaml.Node{}
	node.SetString(value)
	return node
}

// Bool returns a node that is true or false.
func Bool(value bool) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: strconv.FormatBool(value)}
}

func mapping() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"} }

func list(values ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq", Content: values}
}

func items(node *yaml.Node) []*yaml.Node {
	if node == nil || node.Kind != yaml.SequenceNode {
		return nil
	}
	return node.Content
}

func isNull(node *yaml.Node) bool { return node == nil || node.Tag == "!!null" }

func index(node *yaml.Node, key string) int {
	for i := 0; node != nil && node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func put(node *yaml.Node, key string, value *yaml.Node) {
	if i := index(node, key); i >= 0 {
		node.Content[i+1] = value
	} else {
		node.Content = append(node.Content, String(key), value)
	}
}

// clone copies a node deeply. Aliases and merge keys become what they stand for.
func clone(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return clone(node.Alias)
	}
	c := *node
	c.Anchor, c.Content = "", make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		c.Content[i] = clone(child)
	}
	if i := index(&c, "<<"); i >= 0 && c.Content[i].Tag == "!!merge" {
		merged := c.Content[i+1]
		RemoveKey(&c, "<<")
		for _, source := range append([]*yaml.Node{merged}, items(merged)...) {
			for key, value := range Pairs(source) {
				if index(&c, key) < 0 {
					put(&c, key, value)
				}
			}
		}
	}
	return &c
}

// plain removes comments and flow style from a node, and returns it.
func plain(node *yaml.Node) *yaml.Node {
	node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	node.Style &^= yaml.FlowStyle
	for _, child := range node.Content {
		plain(child)
	}
	return node
}

// descend returns what lies at a path, in every item of the lists on the way.
func descend(node *yaml.Node, path []string) (found []*yaml.Node) {
	switch {
	case node == nil:
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			found = append(found, descend(item, path)...)
		}
	case len(path) == 0:
		found = append(found, node)
	default:
		found = descend(Child(node, path[0]), path[1:])
	}
	return found
}
