package release

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// documents returns nothing for broken YAML, which is machinery's to report.
func documents(raw []byte) (docs []*yaml.Node) {
	for decoder := yaml.NewDecoder(bytes.NewReader(raw)); ; {
		var doc yaml.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return docs
		} else if err != nil {
			return nil
		}
		docs = append(docs, doc.Content...)
	}
}

func child(mapping *yaml.Node, key string) *yaml.Node {
	if mapping.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

func text(mapping *yaml.Node, key string) string {
	if value := child(mapping, key); value != nil {
		return value.Value
	}
	return ""
}

func nest(path []string, value *yaml.Node) *yaml.Node {
	for _, key := range slices.Backward(path) {
		value = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: key}, value}}
	}
	return value
}

func join(docs []*yaml.Node) (string, error) {
	var all strings.Builder
	for _, doc := range docs {
		encoded, err := yaml.Marshal(doc)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&all, "---\n%s", encoded)
	}
	return all.String(), nil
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
		found = descend(child(node, path[0]), path[1:])
	}
	return found
}

// at returns the value at a dotted path, or nil if it is absent or null. It takes the first of the lists on the way.
func at(node *yaml.Node, path string) *yaml.Node {
	keys := strings.Split(path, ".")
	for _, parent := range descend(node, keys[:len(keys)-1]) {
		if value := child(parent, keys[len(keys)-1]); value != nil && value.Tag != "!!null" {
			return value
		}
	}
	return nil
}

// store puts a value at a dotted path.
func store(node *yaml.Node, path string, value *yaml.Node) {
	keys := strings.Split(path, ".")
	for i, key := range keys {
		switch next := child(node, key); {
		case next == nil:
			node.Content = append(node.Content, nest(keys[i:], value).Content...)
			return
		case i == len(keys)-1 || next.Kind != yaml.MappingNode:
			*next = *nest(keys[i+1:], value)
			return
		default:
			node = next
		}
	}
}

// push appends to the list at a dotted path.
func push(node *yaml.Node, path string, item *yaml.Node) {
	if at(node, path) == nil {
		store(node, path, &yaml.Node{Kind: yaml.SequenceNode})
	}
	list := at(node, path)
	list.Content = append(list.Content, item)
}

func scalar(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

func duplicate(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return duplicate(node.Alias)
	}
	twin := *node
	twin.Anchor, twin.Content = "", nil
	for _, part := range node.Content {
		twin.Content = append(twin.Content, duplicate(part))
	}
	return &twin
}
