package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bootui/internal/config"
	"bootui/internal/config/yamlfile"
)

func TestLimits(t *testing.T) {
	laughs := "x-0: &a0 [ha]\n"
	for i := range 12 {
		laughs += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	variables := "vars:\n  V0: 0123456789\n"
	for i := range 20 {
		variables += fmt.Sprintf("  V%d: %s\n", i+1, strings.Repeat(fmt.Sprintf("${V%d}", i), 10))
	}
	nested := func(depth int) string { return "x-deep: " + strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for name, c := range map[string]struct{ more, want string }{
		"nesting":               {nested(yamlfile.MaxDepth + 1), ":8: nesting is deeper than the limit of 200"},
		"nesting without bound": {nested(50_000), "nesting is deeper than the limit of 200"},
		"an alias of itself":    {"x-a: &a [*a]", ":8: nesting is deeper"},
		"aliases":               {laughs, "aliases expand past the limit"},
		"values":                {"x-a: [" + strings.Repeat("1,", yamlfile.MaxValues) + "]", "more lines and commas than the limit"},
		"variables":             {variables, "larger than the limit of 32 MiB"},
		"nodes":                 {strings.Repeat("    - {}\n", config.MaxNodes), "1001 nodes are more than the limit of 1000"},
		"apps":                  {"apps:\n" + strings.Repeat("  - {}\n", config.MaxApps+1), "2001 apps are more than the limit of 2000"},
		"a file without end":    {"  patches: [/dev/zero]", ":8: cannot read /dev/zero: larger than the limit of 32 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := tryLoad(t, oneNode+c.more, nil)
			wantProblems(t, err, c.want)
		})
	}
	t.Run("file size", func(t *testing.T) {
		path := filepath.Join(files{config.FileName: oneNode}.write(t), config.FileName)
		if err := os.Truncate(path, yamlfile.MaxSize+1); err != nil {
			t.Fatal(err)
		}
		_, err := config.Load(t.Context(), path, config.Options{})
		wantProblems(t, err, "larger than the limit of 32 MiB")
	})
	t.Run("just within them", func(t *testing.T) {
		var nodes strings.Builder
		for i := range config.MaxNodes - 1 {
			fmt.Fprintf(&nodes, "    - {name: w%d, role: worker, address: w%[1]d.test}\n", i)
		}
		same(t, "nodes", len(load(t, oneNode+nodes.String()+nested(yamlfile.MaxDepth), nil).Talos.Nodes), config.MaxNodes)
	})
}
