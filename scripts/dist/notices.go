package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const noticesFile = "THIRD_PARTY_NOTICES.txt"

var (
	noticeName = regexp.MustCompile(`(?i)^(un)?(licen[cs]e|copying|notice|patents)([-._][\w.-]*)?$`)
	// licenceSection is the end of a README, where a module with no licence file may state its terms and author.
	licenceSection = regexp.MustCompile(`(?ims)^#+ *licen[cs]e\s*$.*`)
)

// linkedPackage is what `go list -json` says of a package.
type linkedPackage struct {
	Dir      string
	Standard bool
	Root     string
	Module   struct {
		Path, Version, Dir string
		Main               bool
	}
}

// notices returns the licences and notices of the modules, and of Go itself, that are linked into program for a platform.
func notices(program, goos, goarch string) ([]byte, error) {
	cmd := goCommand(goos, goarch, "list", "-deps", "-json=Dir,Standard,Root,Module", program)
	listing, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("list the dependencies: %w", err)
	}
	// A package may hold code under a licence of its own, so every folder up to its module's counts.
	folders, roots := map[string]map[string]bool{}, map[string]string{}
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var p linkedPackage
		if err := decoder.Decode(&p); err != nil {
			return nil, err
		}
		if p.Module.Main {
			continue
		}
		name := cmp.Or(strings.TrimSpace(p.Module.Path+" "+p.Module.Version), "Go")
		if folders[name] == nil {
			roots[name] = cmp.Or(p.Module.Dir, p.Root)
			folders[name] = map[string]bool{roots[name]: true}
		}
		for dir := p.Dir; len(dir) > len(roots[name]); dir = filepath.Dir(dir) {
			folders[name][dir] = true
		}
	}

	out := bytes.NewBufferString("bootui contains the software below, under these terms. Each module's source is published under its path and version.\n")
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		before := out.Len()
		for _, dir := range slices.Sorted(maps.Keys(folders[name])) {
			if err := copyNotices(out, name, roots[name], dir); err != nil {
				return nil, err
			}
		}
		if out.Len() > before {
			continue
		}
		readme, _ := os.ReadFile(filepath.Join(roots[name], "README.md"))
		terms := licenceSection.Find(readme)
		if terms == nil {
			return nil, fmt.Errorf("%s states no licence in %s", name, roots[name])
		}
		writeNotice(out, name, "README.md", terms)
	}
	return out.Bytes(), nil
}

func copyNotices(out *bytes.Buffer, module, root, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() || !noticeName.MatchString(entry.Name()) || filepath.Ext(entry.Name()) == ".go" {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		writeNotice(out, module, filepath.ToSlash(path[len(root)+1:]), text)
	}
	return nil
}

func writeNotice(out *bytes.Buffer, module, file string, text []byte) {
	rule := strings.Repeat("=", 80)
	fmt.Fprintf(out, "\n%s\n%s: %s\n%s\n\n%s\n", rule, module, file, rule, bytes.TrimRight(text, "\r\n"))
}

// goCommand runs go for a static build, for this machine if goos and goarch are empty.
func goCommand(goos, goarch string, args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	cmd.Stderr = os.Stderr
	return cmd
}
