package config

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"bootui/internal/config/yamlfile"
)

// Escape returns text that replacing variables turns back into the original.
func Escape(text string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return varReference.ReplaceAllString(text, "$$$0")
}

// expander replaces the variables in one file.
type expander struct {
	values map[string]value
	file   string
	// typed means that the reader knows each setting's type, so any value that looks like a number or boolean may be one.
	typed              bool
	added              int
	changed            bool
	incomplete         bool // a variable had no value to give
	warned             map[string]bool
	warnings, problems Problems
	unset              Problems // of the variables used
}

func (x *expander) text(text string, line int) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return varReference.ReplaceAllStringFunc(text, func(reference string) string {
		if strings.HasPrefix(reference, "$$") {
			return reference[1:]
		}
		name := reference[2 : len(reference)-1]
		v, declared := x.values[name]
		switch {
		case !declared:
			x.undeclared(name, line)
		case v.unset || x.added > yamlfile.MaxSize:
			x.incomplete, x.unset = true, append(x.unset, v.why...).sorted()
		default:
			if x.added += len(v.text); x.added <= yamlfile.MaxSize {
				return v.text
			}
			x.incomplete = true
			x.problems = append(x.problems, Position{x.file, line}.Problem("variables make the text "+yamlfile.ErrTooLarge.Error(), "use shorter values"))
		}
		return reference
	})
}

func (x *expander) undeclared(name string, line int) {
	if x.warned[name] {
		return
	}
	if x.warned == nil {
		x.warned = map[string]bool{}
	}
	x.warned[name] = true
	x.warnings = append(x.warnings, Position{x.file, line}.Problem(
		fmt.Sprintf("${%s} stays as it is, because vars does not declare it", name),
		fmt.Sprintf("add %[1]s to vars, or write $${%[1]s} if it is meant literally", name)))
}

// tree replaces variables in the values under node. The result stays a string, except that an unquoted
// ${NAME} standing alone becomes the whole number or boolean that the variable was written as.
func (x *expander) tree(node *yaml.Node) {
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			x.tree(child)
		}
	}
	text := x.text(node.Value, node.Line)
	if text == node.Value {
		return
	}
	x.changed = true
	whole := x.values[strings.TrimSuffix(strings.TrimPrefix(node.Value, "${"), "}")]
	switch node.Value = text; {
	case node.Style == 0 && whole.tag != "":
		node.Tag = whole.tag
	case node.Style == 0 && x.typed && plainValue.MatchString(whole.text):
		node.Tag = ""
	default:
		node.Tag, node.Style = "!!str", yaml.DoubleQuotedStyle
	}
}
