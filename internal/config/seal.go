package config

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"go.yaml.in/yaml/v3"

	"bootui/internal/config/yamlfile"
	"bootui/internal/safetext"
	"bootui/internal/workspace"
)

// Seal returns what to write to path: the YAML in data, encrypted if a .sops.yaml rule covers the path.
// It fails rather than return a file that is only partly encrypted or that the user cannot decrypt.
func (c *Config) Seal(ctx context.Context, path string, data []byte) (out []byte, encrypted bool, err error) {
	target := c.Resolve(path)
	rule, covered, err := sopsRule(target)
	if err != nil || !covered {
		return data, false, err
	}
	argv := []string{"sops", "--config", rule.File, "encrypt", "--filename-override", target, "--input-type", "yaml", "--output-type", "yaml"}
	if runtime.GOOS != "windows" {
		argv = append(argv, "/dev/stdin") // SOPS before 3.10 needs a file
	}
	if out, err = c.run(ctx, argv, data); err != nil {
		return nil, false, sopsError(ctx, rule, "cannot encrypt "+path, err)
	}
	if leavesKeysPlain(data, out) {
		return nil, false, Problems{rule.Problem(
			"this rule would leave the keys in "+path+" unencrypted", "put a rule for that file, with no encrypted_regex, above it")}
	}
	if _, err := c.decrypt(ctx, "", ".yaml", out); err != nil {
		return nil, false, sopsError(ctx, rule, "this rule would encrypt "+path+" to a key that you do not hold", err)
	}
	return out, true, nil
}

func leavesKeysPlain(plain, sealed []byte) bool {
	docs, _ := yamlfile.Parse(plain)
	found := false
	for _, doc := range docs {
		yamlfile.Walk(doc, func(node *yaml.Node) {
			for key, value := range yamlfile.Pairs(node) {
				found = found || safetext.IsSecret(key.Value, value.Value) && value.Value != "" && bytes.Contains(sealed, []byte(value.Value))
			}
		})
	}
	return found
}

// sopsRule finds the creation rule for a file in the nearest .sops.yaml, matching as SOPS does.
func sopsRule(target string) (rule Position, covered bool, err error) {
	file := sopsConfig(filepath.Dir(target))
	if file == "" {
		return rule, false, nil
	}
	data, err := yamlfile.ReadFile(file)
	if err != nil {
		return rule, false, fileError(Position{File: file}, file, err)
	}
	docs, faults := yamlfile.Parse(data)
	if len(docs) == 0 {
		return rule, false, faultProblems(file, faults).Err()
	}
	if relative, err := filepath.Rel(filepath.Dir(file), target); err == nil && filepath.IsLocal(relative) {
		target = relative
	}
	for _, node := range yamlfile.Items(yamlfile.Get(docs[0], "creation_rules")) {
		rule = Position{File: file, Line: node.Line}
		covered, err := regexp.MatchString(yamlfile.String(node, "path_regex"), target)
		if err != nil {
			return rule, false, Problems{rule.Problem("path_regex: "+err.Error(), "correct the expression")}
		}
		if covered {
			return rule, true, nil
		}
	}
	return rule, false, nil
}

func sopsConfig(dir string) string {
	if file := os.Getenv("SOPS_CONFIG"); file != "" {
		if abs, err := filepath.Abs(file); err == nil {
			return abs
		}
	}
	for ; !workspace.Exists(filepath.Join(dir, ".sops.yaml")); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return filepath.Join(dir, ".sops.yaml")
}
