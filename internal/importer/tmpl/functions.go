package tmpl

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"go.yaml.in/yaml/v3"

	"bootui/internal/config/yamlfile"
)

var (
	// changing matches the functions that Sprig calls hermetic although they give something else each time.
	changing = regexp.MustCompile(`^(gen[A-Z].*|rand.*|bcrypt|htpasswd|shuffle|encryptAES|ago)$`)
	// yqPath is a yq expression that only picks a part of a file.
	yqPath = regexp.MustCompile(`^(?:explode\(\.\) *\| *)?(?:select\(\.kind *== *"(\w+)"\) *\|? *)?\.([\w.]+)$`)
)

// functions are Sprig's, with helmfile's own and those that must know of placeholders and origins.
func (r *resolver) functions() template.FuncMap {
	funcs := sprig.HermeticTxtFuncMap()
	maps.DeleteFunc(funcs, func(name string, _ any) bool { return changing.MatchString(name) })
	maps.Copy(funcs, template.FuncMap{
		knownFunc: r.known, carriedFunc: r.carried, fieldFunc: r.field,
		refuseFunc: func(name string, _ ...any) (any, error) {
			return nil, refusal("it calls " + name + ", which bootui does not run")
		},
		"fail":     func(why string) (any, error) { return nil, refusal("it fails: " + why) },
		"fromYaml": func(text string) (any, error) { return r.fromYAML(text, "") },
		"toYaml":   r.toYAML, "index": r.index, "get": r.get, "getOrNil": r.get, "default": r.orDefault, "required": required,
		"readFile": r.readFile, "isFile": r.isFile, "tpl": r.execute, "env": r.env, "requiredEnv": r.host.Env, "exec": r.exec,
	})
	return funcs
}

func required(why string, v any) (any, error) {
	if v == nil || v == "" {
		return nil, refusal("it fails: " + why)
	}
	return v, nil
}

func (r *resolver) env(name string) string {
	placeholder := r.host.Env(name)
	r.optional[placeholder] = name
	return placeholder
}

// orDefault takes an environment variable that has a default to be unset.
func (r *resolver) orDefault(fallback, v any) (any, error) {
	if text, _ := v.(string); r.optional[text] != "" {
		r.defaulted = append(r.defaulted, r.optional[text])
		return fallback, nil
	}
	if set, _ := template.IsTrue(v); !set {
		return fallback, nil
	}
	return r.known(v)
}

// index is the built-in function, except that it tracks origins and gives nil for an item past the end.
func (r *resolver) index(v any, keys ...any) (any, error) {
	for _, key := range keys {
		if _, err := r.known(key); err != nil {
			return nil, err
		}
		i, isNumber := key.(int)
		if list := reflect.ValueOf(v); isNumber && list.Kind() == reflect.Slice && i >= 0 && i < list.Len() {
			v = list.Index(i).Interface()
		} else {
			v, _ = r.child(v, fmt.Sprint(key))
		}
	}
	return v, nil
}

// get is Sprig's get MAP KEY, or helmfile's get PATH [DEFAULT] MAP.
func (r *resolver) get(first, second any, rest ...any) (any, error) {
	path, isPath := first.(string)
	if !isPath || missingPart.MatchString(path) {
		return r.index(first, second)
	}
	from, fallback := second, any(nil)
	if len(rest) > 0 {
		from, fallback = rest[0], second
	}
	if found, err := r.field(from, path); err == nil {
		return found, nil
	}
	return fallback, nil
}

// toYAML keeps the order and spelling of YAML that the template has not changed.
func (r *resolver) toYAML(v any) (any, error) {
	origin := r.origin(v)
	switch text, isText := v.(string); {
	case origin.File != "" && origin.Node == nil:
		return v, nil
	case origin.Node != nil && reflect.DeepEqual(v, r.native(origin.Node)):
	case isText:
		origin = Value{Node: textNode(text)}
	default:
		data, err := json.Marshal(v) // since the YAML encoder cannot read back every string that it writes
		docs, _ := yamlfile.Parse(data)
		if len(docs) == 0 {
			return "null", err
		}
		origin = Value{Node: docs[0]}
	}
	text, err := yamlfile.Encode(origin.Node)
	return r.from(origin, strings.TrimSuffix(string(text), "\n")), err
}

func textNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// fromYAML parses a text and takes its first document, or the first of a kind.
func (r *resolver) fromYAML(text, kind string) (any, error) {
	origin := r.origin(text)
	if origin.File != "" && origin.Node == nil {
		return text, nil
	}
	docs, faults := yamlfile.Parse([]byte(text))
	if len(docs) == 0 && len(faults) > 0 {
		return nil, refusal(fmt.Sprintf("line %d of the YAML that it reads: %s", faults[0].Line, faults[0].Message))
	}
	origin.Node = &yaml.Node{Kind: yaml.MappingNode}
	if i := slices.IndexFunc(docs, func(doc *yaml.Node) bool { return kind == "" || yamlfile.String(doc, "kind") == kind }); i >= 0 {
		origin.Node = docs[i]
	}
	return r.from(origin, r.native(origin.Node)), nil
}

func (r *resolver) readFile(name string) (string, error) {
	path, text, err := r.host.ReadFile(r.deferMissing(name))
	if err != nil {
		return "", refusal(err.Error())
	}
	origin := Value{File: path}
	if text != nil {
		origin.Node = textNode(string(text))
	}
	return fmt.Sprint(r.from(origin, string(text))), nil
}

func (r *resolver) isFile(name string) (bool, error) {
	text, err := r.readFile(name)
	return r.origin(text).Node != nil, err
}

// exec understands the one use that is common: yq picking a part of a file.
func (r *resolver) exec(program string, arguments []any) (any, error) {
	var words []string
	for _, argument := range arguments {
		if word := fmt.Sprint(argument); !slices.Contains([]string{"e", "eval", "ea", "eval-all", "-r", "-e", "--exit-status"}, word) {
			words = append(words, word)
		}
	}
	if program != "yq" || len(words) != 2 || !yqPath.MatchString(words[0]) {
		return nil, refusal("it would start " + program + ", which bootui does not do")
	}
	match := yqPath.FindStringSubmatch(words[0])
	text, err := r.readFile(words[1])
	if err != nil {
		return nil, err
	}
	v, err := r.fromYAML(text, match[1])
	if err == nil {
		v, err = r.field(v, match[2])
	}
	if err != nil {
		return nil, err
	}
	return r.toYAML(v)
}
