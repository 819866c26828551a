// Package layout holds what bootui knows about machine configs that are newer
// than the linked machinery: the documents of Talos 1.13 and 1.14, the sections
// of the main document that they replace, and how they are patched and checked.
//
// A setting is always named by its path in the main document, such as
// "machine.kubelet.image", whichever form a config has it in.
package layout

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Document is one YAML document of a machine config or patch. The zero value is an absent one, and can be read.
type Document struct{ *yaml.Node }

// Documents are a machine config or a patch.
type Documents []Document

// Parse skips empty documents, and replaces aliases with what they stand for.
func Parse(data []byte) (Documents, error) {
	var docs Documents
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, err
		}
		node := root.Content[0]
		if bytes.ContainsRune(data, '&') {
			// Only a full decoding finds an alias that contains itself, or multiplies.
			if err := root.Decode(new(any)); err != nil {
				return nil, err
			}
			node = clone(node)
		}
		if !isNull(node) {
			docs = append(docs, Document{node})
		}
	}
}

// Encode returns nothing for no documents.
func (ds Documents) Encode() ([]byte, error) {
	if len(ds) == 0 {
		return nil, nil
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	for _, doc := range ds {
		if err := encoder.Encode(doc.Node); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// Find returns the document with an ID, or an absent one.
func (ds Documents) Find(id string) Document {
	if i := slices.IndexFunc(ds, func(d Document) bool { return d.ID() == id }); i >= 0 {
		return ds[i]
	}
	return Document{}
}

// Main returns the document that has the machine and cluster sections.
func (ds Documents) Main() Document { return ds.Find("") }

// Has reports whether there is a document of a kind.
func (ds Documents) Has(kind string) bool {
	return slices.ContainsFunc(ds, func(d Document) bool { return d.Kind() == kind })
}

// Kind is empty for the main document.
func (d Document) Kind() string { return d.Text("kind") }

// ID is what Talos matches a patch to a document by: the kind, and "/name" if it has one.
func (d Document) ID() string { return strings.TrimSuffix(d.Kind()+"/"+d.Text("name"), "/") }

// Clone returns a deep copy.
func (d Document) Clone() Document { return Document{clone(d.Node)} }

// Plain returns a deep copy in block style, and without comments, which may hold secrets.
func (d Document) Plain() Document { return Document{plain(clone(d.Node))} }

// At returns the value at a path such as "machine.install". It is nil if that is absent or null.
func (d Document) At(path string) *yaml.Node {
	node := d.Node
	for key := range strings.SplitSeq(path, ".") {
		node = Child(node, key)
	}
	if isNull(node) {
		return nil
	}
	return node
}

// Text returns the scalar at a path, or "".
func (d Document) Text(path string) string {
	if value := d.At(path); value != nil {
		return value.Value
	}
	return ""
}

// Set puts a value at a path, and makes the mappings on the way.
func (d Document) Set(path string, value *yaml.Node) { d.SetKeys(strings.Split(path, "."), value) }

// SetKeys is Set for keys that may have dots in them.
func (d Document) SetKeys(keys []string, value *yaml.Node) {
	node := d.Node
	for _, key := range keys[:len(keys)-1] {
		if next := Child(node, key); next == nil || next.Kind != yaml.MappingNode {
			put(node, key, mapping())
		}
		node = Child(node, key)
	}
	put(node, keys[len(keys)-1], value)
}

// Remove takes out the value at a path, and the mappings that held nothing else.
func (d Document) Remove(path string) {
	key, rest, deeper := strings.Cut(path, ".")
	if next := Child(d.Node, key); deeper {
		if next == nil || len(next.Content) == 0 {
			return
		}
		if (Document{next}).Remove(rest); len(next.Content) > 0 {
			return
		}
	}
	RemoveKey(d.Node, key)
}
