package kube

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

var (
	documentStart = regexp.MustCompile(`^---(\s|$)`)
	lineNumber    = regexp.MustCompile(`^yaml: line (\d+): `)
)

// ParseError is a fault in one document of a text.
type ParseError struct {
	Origin string
	// Document counts from 0, and Line from 1.
	Document, Line int
	Message        string
}

func (e *ParseError) Error() string { return fmt.Sprintf("%s:%d: %s", e.Origin, e.Line, e.Message) }

// Parse reads the objects in YAML or JSON text, as kubectl would: it skips empty
// documents and opens lists. Its error is a *ParseError.
func Parse(origin string, text []byte) ([]Object, error) {
	var objects []Object
	index := 0
	for line, document := range documents(text) {
		found, err := parseDocument(document)
		if err != nil {
			message := err.Error()
			if match := lineNumber.FindStringSubmatch(message); match != nil {
				offset, _ := strconv.Atoi(match[1])
				line, message = line+offset-1, message[len(match[0]):]
			}
			return nil, &ParseError{Origin: origin, Document: index, Line: line, Message: message}
		}
		objects = append(objects, found...)
		index++
	}
	return objects, nil
}

// documents yields each YAML document with the number of its first line.
func documents(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		start, end, first, number := 0, 0, 1, 0
		for line := range bytes.Lines(text) {
			number++
			if line[0] == '-' && documentStart.Match(line) {
				if !yield(first, text[start:end]) {
					return
				}
				start, first = end, number
			}
			end += len(line)
		}
		yield(first, text[start:])
	}
}

func parseDocument(document []byte) ([]Object, error) {
	data, err := yaml.YAMLToJSON(document)
	if err != nil {
		return nil, err
	}
	var content any
	if err := utiljson.Unmarshal(data, &content); err != nil {
		return nil, err
	}
	return objectsIn(content)
}

func objectsIn(content any) ([]Object, error) {
	fields, ok := content.(map[string]any)
	switch {
	case content == nil || ok && len(fields) == 0:
		return nil, nil
	case !ok:
		return nil, errors.New("this is not a Kubernetes object: expected a map with apiVersion, kind and metadata")
	}
	obj := &unstructured.Unstructured{Object: fields}
	if items, has := fields["items"]; has && strings.HasSuffix(obj.GetKind(), "List") {
		list, _ := items.([]any)
		var objects []Object
		for _, item := range list {
			found, err := objectsIn(item)
			if err != nil {
				return nil, err
			}
			objects = append(objects, found...)
		}
		return objects, nil
	}

	_, err := schema.ParseGroupVersion(obj.GetAPIVersion())
	switch {
	case obj.GetKind() == "":
		return nil, errors.New("this object has no kind")
	case obj.GetAPIVersion() == "" || err != nil:
		return nil, fmt.Errorf("this %s has no valid apiVersion", obj.GetKind())
	case obj.GetName() == "" && obj.GetGenerateName() == "":
		return nil, fmt.Errorf("this %s has no metadata.name", obj.GetKind())
	}
	return []Object{obj}, nil
}
