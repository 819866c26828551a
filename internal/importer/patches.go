package importer

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"bootui/internal/cluster/talos/layout"
	"bootui/internal/config/yamlfile"
)

// tier is one of a config's lists of patches, in the order in which bootui applies them.
type tier int

const (
	everyNode tier = iota
	oneRole
	oneNode
)

// patch is an entry of a list of patches.
type patch struct {
	tier    tier
	entry   *yaml.Node
	docs    []*yaml.Node // its content, as far as it can be read
	id      string
	touches []string
}

func newPatch(t tier, entry *yaml.Node, docs []*yaml.Node) patch {
	p := patch{tier: t, entry: entry, docs: docs, id: strconv.Itoa(int(t)) + fingerprint(entry)}
	for _, doc := range docs {
		if doc.Kind == yaml.SequenceNode {
			for _, operation := range doc.Content {
				p.touches = append(p.touches, "/"+strings.TrimSuffix(yamlfile.String(operation, "path"), "/-")+"/")
			}
			continue
		}
		if kind := yamlfile.String(doc, "kind"); layout.OrderMatters(kind) {
			p.touches = append(p.touches, kind+"/")
			continue
		}
		p.touches = appendLeaves(p.touches, identity(doc)+"/", without(doc, "apiVersion", "kind", "name", "sops"))
	}
	return p
}

// inlinePatches makes a patch of each document.
func inlinePatches(t tier, docs ...*yaml.Node) []patch {
	var patches []patch
	for _, doc := range docs {
		if !isEmpty(doc) {
			patches = append(patches, newPatch(t, doc, []*yaml.Node{doc}))
		}
	}
	return patches
}

// identity names a Talos document. It is "/" for the main one.
func identity(doc *yaml.Node) string {
	return yamlfile.String(doc, "kind") + "/" + yamlfile.String(doc, "name")
}

func appendLeaves(paths []string, path string, node *yaml.Node) []string {
	if node.Kind != yaml.MappingNode || len(node.Content) == 0 || yamlfile.Get(node, "$patch") != nil {
		return append(paths, path)
	}
	for key, value := range yamlfile.Pairs(node) {
		paths = appendLeaves(paths, path+key.Value+"/", value)
	}
	return paths
}

// overlaps reports whether the order of two patches may matter.
func (p patch) overlaps(other patch) bool {
	return slices.ContainsFunc(p.touches, func(a string) bool {
		return slices.ContainsFunc(other.touches, func(b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) })
	})
}

// placePatches gives each patch the widest tier in which every node still gets the result of its original order.
func placePatches(nodes []*node) map[string]tier {
	tiers := map[string]tier{}
	counts := map[string]int{} // of nodes by patch and role
	for _, n := range nodes {
		counts[n.role()]++
		for _, p := range n.patches {
			tiers[p.id] = p.tier
			counts[p.id+n.role()]++
		}
	}
	for id := range tiers {
		controlPlanes, workers := counts[id+roleControlPlane], counts[id+roleWorker]
		switch allControlPlanes, allWorkers := controlPlanes == counts[roleControlPlane], workers == counts[roleWorker]; {
		case controlPlanes > 0 && !allControlPlanes || workers > 0 && !allWorkers:
			tiers[id] = oneNode
		case !allControlPlanes || !allWorkers:
			tiers[id] = max(tiers[id], oneRole)
		}
	}
	for moved := true; moved; {
		moved = false
		for _, n := range nodes {
			for i, later := range n.patches {
				for _, earlier := range n.patches[:i] {
					if tiers[earlier.id] > tiers[later.id] && earlier.overlaps(later) {
						tiers[later.id], moved = tiers[earlier.id], true
					}
				}
			}
		}
	}
	return tiers
}

// mergePatches turns a JSON patch, which Talos refuses for a config of several documents, into strategic merge patches.
func (f *file) mergePatches(operations *yaml.Node) []*yaml.Node {
	var docs []*yaml.Node
	for _, operation := range operations.Content {
		path := strings.Split(strings.TrimPrefix(yamlfile.String(operation, "path"), "/"), "/")
		op, value := yamlfile.String(operation, "op"), yamlfile.Get(operation, "value")
		appends := op == "add" && value != nil && path[len(path)-1] == "-"
		if appends {
			path, value = path[:len(path)-1], toNode([]*yaml.Node{value})
		}
		indexed := false
		for i, key := range path {
			_, err := strconv.Atoi(key)
			indexed, path[i] = indexed || err == nil || key == "-", strings.NewReplacer("~1", "/", "~0", "~").Replace(key)
		}
		removal := nested(path, mapping("$patch", "delete"))
		switch {
		case indexed || len(path) < 2 || len(path) > yamlfile.MaxDepth || op != "remove" && (value == nil || op != "add" && op != "replace"):
			f.lose(operation, "Talos refuses JSON patches for a config of several documents, and this one has no strategic merge form: rewrite it")
			continue
		case op == "remove" || op == "replace" && isEmpty(value):
			docs = append(docs, removal)
		case op == "replace" && value.Kind != yaml.ScalarNode:
			docs = append(docs, removal, nested(path, value))
		default:
			docs = append(docs, nested(path, value))
		}
		f.note(operation, "this JSON patch is copied as a strategic merge patch, since Talos refuses JSON patches for a config of several documents")
	}
	return docs
}

// filePatches points at a patch file if bootui would read it as docs, and otherwise copies them.
func (f *file) filePatches(t tier, content []byte, docs []*yaml.Node, copyBecause string) []patch {
	seen := map[string]bool{}
	for _, doc := range docs {
		newer := layout.Document{Node: doc}.Since() > layout.Native // from Talos 1.13, bootui takes a document twice
		if seen[identity(doc)] && copyBecause == "" && !newer {
			copyBecause = "it patches one document twice"
		}
		seen[identity(doc)] = true
	}
	if copyBecause != "" && !isEncrypted(docs) {
		f.note(nil, "this patch is copied into the config, because %s", copyBecause)
		return inlinePatches(t, docs...)
	}
	entry := f.secretSource(content)
	if entry.Kind == yaml.MappingNode {
		entry = mapping("$from", entry)
	}
	return []patch{newPatch(t, entry, docs)}
}
