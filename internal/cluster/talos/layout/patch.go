package layout

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const directive = "$patch"

// Deletes reports whether a document of a patch deletes the whole document that it names.
func (d Document) Deletes() bool { return deletes(d.Node) }

func deletes(node *yaml.Node) bool { return Document{node}.Text(directive) == "delete" }

// OrderMatters reports whether patches of one of Talos 1.14's kinds depend on their order even where
// they set different fields: one erases or replaces what another set, or the documents are tried in turn.
func OrderMatters(kind string) bool {
	k := kinds[kind]
	return k.since == Split && (k.selectors != "" || k.whole != "" && kind != networkKind) || kind == authorizerKind
}

// ReplacedWhole reports whether a patch replaces the value at a path in a kind of document, and does not merge it.
func ReplacedWhole(kind, path string) bool {
	const inMain paths = "cluster.network.podSubnets cluster.network.serviceSubnets cluster.apiServer.auditPolicy"
	return kinds[kind].whole.has(path) || kind == "" && inMain.has(path)
}

// Patch applies one document of a patch as Talos does: its deletions come first, and the rest is merged.
// It changes the documents in place, and keeps no part of the patch.
func (ds Documents) Patch(patch Document) (Documents, error) {
	if patch.Kind() != "" && patch.Text("apiVersion") == "" {
		return nil, fmt.Errorf("missing apiVersion in the document %s (line %d)", patch.ID(), patch.Line)
	}
	if patch.Deletes() {
		return slices.DeleteFunc(ds, func(d Document) bool { return d.ID() == patch.ID() }), nil
	}
	rest := patch.Plain()
	deletions, err := takeDeletions(rest.Node, nil)
	if err != nil {
		return nil, err
	}
	target, rules := ds.Find(patch.ID()), kinds[patch.Kind()]
	if target.Node == nil {
		if len(rest.Content) == 0 {
			return ds, nil
		}
		return append(ds, rest), nil
	}
	for _, d := range deletions {
		if !d.apply(target, rules) {
			path := strings.Join(d.path, ".")
			return nil, fmt.Errorf("patch delete: path '%s' in document 'v1alpha1/%s': failed to delete path '%[1]s': lookup failed", path, patch.Kind())
		}
	}
	for _, selector := range rules.selectors.all() {
		target.Remove(selector)
	}
	return ds, rules.merge(target.Node, rest.Node, "", false)
}

// DeleteWith removes from a document whatever a patch deletes, and ignores what is not there.
func (d Document) DeleteWith(patch Document) {
	deletions, _ := takeDeletions(clone(patch.Node), nil) // applying the patch reports what is wrong with it
	for _, deletion := range deletions {
		deletion.apply(d, kind{})
	}
}

// deletion is one `$patch: delete`. For an item of a list, the path ends in its index, and key and value find the item.
type deletion struct {
	path       []string
	key, value string
}

// takeDeletions removes the deletions from a patch, with the mappings and lists that held nothing else.
func takeDeletions(node *yaml.Node, path []string) (found []deletion, err error) {
	// visit reports whether the child is used up.
	visit := func(child *yaml.Node, step string) bool {
		at := append(slices.Clone(path), step)
		switch inList := node.Kind == yaml.SequenceNode; {
		case !deletes(child):
			inner, innerErr := takeDeletions(child, at)
			found, err = append(found, inner...), errors.Join(err, innerErr)
			return len(inner) > 0 && len(child.Content) == 0
		case slices.ContainsFunc(path, func(step string) bool { return strings.HasPrefix(step, "[") }):
			err = errors.Join(err, fmt.Errorf("cannot delete an inner key in '%s'", strings.Join(at, ".")))
		case inList && RemoveKey(child, directive) && len(child.Content) > 0:
			found = append(found, deletion{at, child.Content[0].Value, child.Content[1].Value})
		case inList:
			err = errors.Join(err, fmt.Errorf("the item '%s' has no key to find it by", strings.Join(at, ".")))
		default:
			found = append(found, deletion{path: at})
		}
		return true
	}
	for key, value := range Pairs(node) {
		if key == directive {
			return nil, fmt.Errorf("`$patch: %s` (line %d) does not exist; Talos has only `$patch: delete`", value.Value, value.Line)
		}
		if visit(value, key) {
			RemoveKey(node, key)
		}
	}
	if node.Kind == yaml.SequenceNode {
		var kept []*yaml.Node
		for i, item := range node.Content {
			if !visit(item, fmt.Sprintf("[%d]", i)) {
				kept = append(kept, item)
			}
		}
		node.Content = kept
	}
	return found, err
}

// apply reports whether there was something to delete. A field counts even if it is unset, unlike the key of a map.
func (d deletion) apply(target Document, rules kind) bool {
	last := len(d.path) - 1
	parent, parentPath := target.Node, strings.Join(d.path[:last], ".")
	for _, key := range d.path[:last] {
		parent = Child(parent, key)
	}
	if d.key == "" {
		// The kinds that machinery knows have no keys here, and no maps either.
		isField := rules.keys == "" || rules.keys.has(strings.Join(d.path, ".")) || rules.keys.below(strings.Join(d.path, "."))
		return RemoveKey(parent, d.path[last]) || isField
	}
	i := slices.IndexFunc(items(parent), func(item *yaml.Node) bool { return Child(item, d.key) != nil && Child(item, d.key).Value == d.value })
	if top, _, _ := strings.Cut(parentPath, "."); i < 0 || rules.free.has(top) {
		return false
	}
	parent.Content = slices.Delete(parent.Content, i, i+1)
	return true
}

// merge merges two mappings at a path. Maps merge by key, lists append, and an empty scalar changes nothing.
func (k kind) merge(into, patch *yaml.Node, parent string, free bool) error {
	for key, value := range Pairs(patch) {
		old, path := Child(into, key), strings.TrimPrefix(parent+"."+key, ".")
		switch {
		case isNull(old):
			put(into, key, value)
		case isNull(value):
		case k.whole.has(path), strings.HasSuffix(parent, "extraArgs"):
			put(into, key, value)
		case old.Kind != value.Kind, free && old.ShortTag() != value.ShortTag():
			return fmt.Errorf("%s (line %d): merge type mismatch left %s right %s", path, value.Line, typeName(old), typeName(value))
		case value.Kind == yaml.MappingNode:
			if err := k.merge(old, value, path, free || k.free.has(path)); err != nil {
				return err
			}
		case value.Kind == yaml.SequenceNode:
			old.Content = append(old.Content, value.Content...)
		case !isZero(value) || value.Value == "0" && k.texts.has(parent):
			put(into, key, value)
		}
	}
	return nil
}

func isZero(scalar *yaml.Node) bool {
	return scalar.Value == "" || scalar.Value == "0" && scalar.ShortTag() == "!!int"
}

func typeName(node *yaml.Node) string {
	return strings.NewReplacer("!!str", "string", "!!seq", "list", "!!", "").Replace(node.ShortTag())
}
