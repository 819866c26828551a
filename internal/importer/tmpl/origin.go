package tmpl

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"bootui/internal/config/yamlfile"
)

// container is a map or list that was made from YAML.
type container struct {
	Value
	native any // held so that its address is not used again
}

// missingPart matches what stands for a part of a file that does not exist.
var missingPart = regexp.MustCompile(`<missing \d+>`)

// native returns YAML as a template sees it. A number that would lose its spelling, such as 1.10, is a string.
func (r *resolver) native(node *yaml.Node) any {
	var v any
	switch {
	case yamlfile.IsNull(node):
		return nil
	case node.Kind == yaml.MappingNode:
		fields := map[string]any{}
		for key, value := range yamlfile.Pairs(node) {
			fields[key.Value] = r.native(value)
		}
		v = fields
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content), len(node.Content)+1) // with room, so that an empty list has an address too
		for i, item := range node.Content {
			items[i] = r.native(item)
		}
		v = items
	case node.Decode(&v) == nil && (node.ShortTag() == "!!bool" || fmt.Sprint(v) == node.Value):
		return v
	default:
		return node.Value
	}
	r.containers[address(v)] = container{Value{Node: node}, v}
	return v
}

// address identifies a map or list, and is 0 for anything else.
func address(v any) uintptr {
	if value := reflect.ValueOf(v); value.Kind() == reflect.Map || value.Kind() == reflect.Slice {
		return value.Pointer()
	}
	return 0
}

// origin returns what is known about where a value came from.
func (r *resolver) origin(v any) Value {
	if address(v) != 0 {
		return r.containers[address(v)].Value
	}
	return r.texts[strings.TrimSpace(fmt.Sprint(v))]
}

// from records where a value came from, and returns it. For a missing file it returns a placeholder.
func (r *resolver) from(origin Value, v any) any {
	switch {
	case origin.File == "":
	case origin.Node == nil:
		v = fmt.Sprintf("<missing %d>", len(r.texts))
		fallthrough
	case address(v) == 0:
		r.texts[strings.TrimSpace(fmt.Sprint(v))] = origin
	default:
		r.containers[address(v)] = container{origin, v}
	}
	return v
}

// deferMissing turns the placeholders for missing files into the host's.
func (r *resolver) deferMissing(text string) string {
	return missingPart.ReplaceAllStringFunc(text, func(placeholder string) string {
		if origin := r.texts[placeholder]; origin.File != "" {
			return r.host.Defer(origin.File, origin.Key)
		}
		return placeholder
	})
}

// field follows a dotted path down from a value. A missing key is an error, as it is for the tools that own these templates.
func (r *resolver) field(v any, path string) (any, error) {
	for name := range strings.SplitSeq(path, ".") {
		child, found := r.child(v, name)
		switch {
		case found:
			v = child
		case name != "String" || address(v) != 0: // talhelper's templates call that method of a URL
			return nil, refusal("nothing is known of ." + path)
		}
	}
	return v, nil
}

func (r *resolver) child(v any, key string) (child any, found bool) {
	parent := r.origin(v)
	origin := Value{Node: yamlfile.Get(parent.Node, key), File: parent.File, Key: strings.TrimPrefix(parent.Key+"."+key, ".")}
	switch fields := v.(type) {
	case map[string]string: // as Sprig's split returns
		child, found = fields[key]
	case map[string]any:
		child, found = fields[key]
	}
	switch {
	case parent.File != "" && parent.Node == nil:
		return r.from(origin, nil), true
	case parent.File != "" && origin.Key == "spec.values" && child == nil: // a HelmRelease without values
		origin.Node = &yaml.Node{Kind: yaml.MappingNode}
		return r.from(origin, map[string]any{}), true
	case origin.Node == nil || child == nil:
		return child, found
	}
	return r.from(origin, child), true
}
