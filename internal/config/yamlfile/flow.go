package yamlfile

import (
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// bare matches every plain scalar that a parser could take for something other than a string.
var bare = regexp.MustCompile(`^-?[\w.+~][\w.+~-]*$`)

// Flow is Encode for text that only a parser will read. It writes each document
// on one line, and so avoids the YAML encoder, which holds about 1 KB for each value.
func Flow(docs ...*yaml.Node) []byte {
	var out []byte
	for i, doc := range docs {
		if i > 0 {
			out = append(out, "---\n"...)
		}
		out = append(appendFlow(out, doc), '\n')
	}
	return out
}

func appendFlow(out []byte, node *yaml.Node) []byte {
	const longestImplicitKey = 100 // YAML allows 1,024 characters, escapes included
	if node.Style&yaml.TaggedStyle != 0 {
		out = append(out, "!<"+node.LongTag()+"> "...)
	}
	switch {
	case node.Kind == yaml.ScalarNode && IsNull(node):
		return append(out, "null"...)
	case node.Kind == yaml.ScalarNode && node.Style&^yaml.TaggedStyle == 0 && bare.MatchString(node.Value):
		return append(out, node.Value...)
	case node.Kind == yaml.ScalarNode:
		return strconv.AppendQuote(out, node.Value) // Go's escapes are YAML's too
	}
	brackets, isMap := "[]", node.Kind == yaml.MappingNode
	if isMap {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, child := range node.Content {
		if isMap && i%2 == 1 {
			out = append(out, ": "...)
		} else if i > 0 {
			out = append(out, ", "...)
		}
		if isMap && i%2 == 0 && len(child.Value) > longestImplicitKey {
			out = append(out, "? "...)
		}
		out = appendFlow(out, child)
	}
	return append(out, brackets[1])
}
