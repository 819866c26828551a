package e2e

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bootui/test/rig"
)

// adviceTexts returns every string in the rules' source, and so every fix,
// however rare its cause.
func adviceTexts(t *testing.T) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(rig.Root(t), "internal/diagnose/*.go"))
	rig.Must(t, err)
	pasted, err := filepath.Glob(filepath.Join(rig.Root(t), "internal/diagnose/paste/*.go"))
	rig.Must(t, err)
	var texts []string
	for _, name := range slices.Concat(files, pasted) {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		rig.Must(t, err)
		ast.Inspect(file, func(node ast.Node) bool {
			text, ok := constantText(node)
			if ok {
				texts = append(texts, text)
			}
			return !ok
		})
	}
	return texts
}

// constantText returns the value of a string literal, or of a sum of them.
func constantText(node ast.Node) (string, bool) {
	switch node := node.(type) {
	case *ast.BasicLit:
		text, err := strconv.Unquote(node.Value)
		return text, err == nil
	case *ast.BinaryExpr:
		left, leftOK := constantText(node.X)
		right, rightOK := constantText(node.Y)
		return left + right, leftOK && rightOK
	}
	return "", false
}

// mentions returns the distinct first groups of an expression in texts. There must be some.
func mentions(t *testing.T, texts []string, expr string) []string {
	t.Helper()
	var found []string
	for _, match := range regexp.MustCompile(expr).FindAllStringSubmatch(strings.Join(texts, "\n\n"), -1) {
		found = append(found, match[1])
	}
	if len(found) == 0 {
		t.Fatalf("nothing matches %s", expr)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// keyPaths lists the keys of a JSON Schema as dotted paths. Lists add nothing to a path.
func keyPaths(schema any, path string) (paths []string) {
	switch schema := schema.(type) {
	case []any:
		for _, choice := range schema {
			paths = append(paths, keyPaths(choice, path)...)
		}
	case map[string]any:
		properties, _ := schema["properties"].(map[string]any)
		for key, inner := range properties {
			paths = append(append(paths, path+"."+key), keyPaths(inner, path+"."+key)...)
		}
		paths = slices.Concat(paths, keyPaths(schema["items"], path), keyPaths(schema["anyOf"], path))
	}
	return paths
}

func TestFixesNameOnlyWhatExists(t *testing.T) {
	t.Parallel()
	texts, project := adviceTexts(t), rig.NewProject(t)

	t.Run("config keys", func(t *testing.T) {
		var schema any
		rig.Must(t, json.Unmarshal([]byte(project.Run(t, "schema").Exits(t, 0).Stdout), &schema))
		paths := keyPaths(schema, "")
		ofOthers := []string{"latest", "op", "machine", "resources", "resources.requests"} // Helm's, Talos's and charts' own words
		for _, key := range mentions(t, texts, "`([a-z][A-Za-z.]*)(?::[^`]*)?`") {
			if !slices.Contains(ofOthers, key) && !slices.ContainsFunc(paths, func(p string) bool { return strings.HasSuffix(p, "."+key) }) {
				t.Errorf("the config has no key %s", key)
			}
		}
	})

	t.Run("commands and flags", func(t *testing.T) {
		for _, command := range mentions(t, texts, "(?m)(?:^  |`|\\| )bootui ([a-z][^\n`|]*)") {
			words := strings.Fields(command)
			help := project.Run(t, words[0], "--help").Exits(t, 0).Stdout
			rig.Contains(t, help, "bootui "+words[0])
			for _, word := range words[1:] {
				if strings.HasPrefix(word, "--") {
					rig.Contains(t, help, " "+word+" ")
				}
			}
		}
	})

	// Each is pasted into a config, which bootui loads and Talos's own code validates.
	t.Run("talos settings and patches", func(t *testing.T) {
		blanks := strings.NewReplacer("ROUTER_ADDRESS", "192.0.2.1", "LAN_CIDR", "192.0.2.0/24", "vX.Y.Z", "v1.12.6", "{message|VIP}", "192.0.2.10",
			"{wanted|NAME}", "name.example.test", "{host}", "k8s.example.test", "{link}", "eth0", "ip: ADDRESS", "ip: 192.0.2.10",
			"{imagehost|REGISTRY}", "registry.example.test", "{module}", "dm_crypt", "{sysctl}", "net.core.somaxconn", "${TOKEN}", "token")
		const nodes = "  nodes: [{name: cp-1, role: controlplane, address: 127.0.0.1, disk: /dev/sda}]\n"
		check := func(fix, settings string) {
			config := "version: 1\nname: fixes\ntalos:\n" + nodes + blanks.Replace(settings) + "\n"
			for key, value := range map[string]string{"version": "v1.12.6", "kubernetesVersion": "v1.35.2"} {
				if !strings.Contains(settings, key+":") {
					config += "  " + key + ": " + value + "\n"
				}
			}
			project.Write(t, "bootui.yaml", config)
			if r := project.Run(t, "plan", "--offline"); r.Status != 0 {
				t.Errorf("this fix cannot be pasted:\n%s\n%s", fix, r)
			}
		}
		for _, fix := range mentions(t, texts, `\n  talos:((?:\n    .*)+)`) {
			check(fix, strings.ReplaceAll(fix, "\n  ", "\n")[1:])
		}
		for _, fix := range mentions(t, texts, `\n  (?:- )?((?:machine|cluster): \{.*)`) {
			check(fix, "  controlPlanePatches:\n    - "+fix)
		}
	})
}
