package importer

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	topfPatchName = regexp.MustCompile(`\.ya?ml(\.tpl)?$`)
	nodeFact      = regexp.MustCompile(`\.Node\.(Host|IP|Endpoint|Data)\b`)
)

// render parses a patch or a schematic, working it out first if it is a template.
func (f *file) render(content []byte, data *yaml.Node) []*yaml.Node {
	source := string(content)
	if strings.HasSuffix(f.path, ".tpl") {
		resolved, _ := f.resolve(source, 0, data)
		source = resolved.Text
	}
	docs, _ := f.parseText(source, 0)
	return docs
}

// folder converts the patches under a folder, in the order of their paths.
func (t *topfConfig) folder(tr tier, dir string, data *yaml.Node) []patch {
	var patches []patch
	for _, path := range patchFiles(dir, 0) {
		f := t.sibling(path)
		content, err := f.text()
		if err != nil {
			f.lose(nil, "cannot read this patch: %s", reason(err))
			continue
		}
		docs, widest, copyBecause := f.render(content, data), tr, ""
		if strings.HasSuffix(path, ".tpl") {
			copyBecause = "it is a template"
			if bytes.Contains(content, []byte(".RuntimeData")) {
				f.note(nil, "this template asks what the node runs, and is worked out for the talosVersion and schematic in %s", t.name())
			}
			if nodeFact.Match(content) {
				widest = oneNode // a node added later must not inherit this one's name or address
			}
		}
		patches = append(patches, f.filePatches(widest, content, docs, copyBecause)...)
	}
	return patches
}

// patchFiles follows links to folders, as topf does, but not for ever.
func patchFiles(dir string, links int) []string {
	const maxLinks = 3
	var files []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(relative string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, relative)
		info, statErr := os.Stat(path)
		switch {
		case err != nil || entry.IsDir():
		case statErr == nil && info.IsDir():
			if links < maxLinks {
				files = append(files, patchFiles(path, links+1)...)
			}
		case topfPatchName.MatchString(path):
			files = append(files, path)
		}
		return nil
	})
	return files
}
