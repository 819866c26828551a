package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"bootui/internal/cluster"
	"bootui/internal/parallel"
)

// Object is a Kubernetes object of any kind. The client never changes one that
// it is given, and ignores the namespace of one whose kind has none.
type Object = *unstructured.Unstructured

// Ref makes an object that only names one in the cluster.
func Ref(apiVersion, kind, namespace, name string) Object {
	obj := &unstructured.Unstructured{}
	obj.SetAPIVersion(apiVersion)
	obj.SetKind(kind)
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj
}

// Name names an object as findings do, as in "deployment kube-system/coredns".
func Name(obj Object) string { return about(obj, "", "").Subject() }

// Same reports whether a and b are one object. It allows for a namespace that is missing, or that the kind does not have.
func Same(a, b Object) bool {
	return a.GetName() == b.GetName() && kindOf(a) == kindOf(b) &&
		(a.GetNamespace() == b.GetNamespace() || a.GetNamespace() == "" || b.GetNamespace() == "")
}

// IsCRD reports whether obj is a CustomResourceDefinition.
func IsCRD(obj Object) bool { return kindOf(obj) == "CustomResourceDefinition.apiextensions.k8s.io" }

// DefaultNamespace gives a namespace to those of the objects that have none.
func DefaultNamespace(objects []Object, namespace string) {
	for _, obj := range objects {
		if obj.GetNamespace() == "" && !IsCRD(obj) && kindOf(obj) != "Namespace" {
			obj.SetNamespace(namespace)
		}
	}
}

// IsSystemNamespace reports whether obj is one of the namespaces that a cluster is born with.
func IsSystemNamespace(obj Object) bool {
	return kindOf(obj) == "Namespace" && slices.Contains([]string{"default", "kube-system", "kube-public", "kube-node-lease"}, obj.GetName())
}

// IsNode reports whether obj is a Node, which a manifest can label but never makes.
func IsNode(obj Object) bool { return kindOf(obj) == "Node" }

// LastOfEach keeps only the last declaration of each object, as applying them
// in turn would, and names those that had several.
func LastOfEach(objects []Object) (unique []Object, repeated []string) {
	index := map[string]int{}
	for _, obj := range objects {
		id := kindOf(obj) + "/" + cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault) + "/" + obj.GetName()
		if i, seen := index[id]; seen {
			unique[i], repeated = obj, append(repeated, Name(obj))
		} else {
			index[id], unique = len(unique), append(unique, obj)
		}
	}
	return unique, repeated
}

// kindOf is an object's kind and group, as in "Deployment.apps" or "Pod".
func kindOf(obj Object) string { return obj.GroupVersionKind().GroupKind().String() }

func about(obj Object, reason, message string) cluster.Finding {
	return cluster.Finding{Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName(), Reason: reason, Message: message}
}

// location is where the server keeps an object.
type location struct {
	resource        schema.GroupVersionResource
	namespace, name string
}

func (c *Client) locate(ctx context.Context, obj Object) (location, error) {
	kind := obj.GroupVersionKind()
	mapping, err := c.mapper.RESTMappingWithContext(ctx, kind.GroupKind(), kind.Version)
	if err != nil {
		return location{}, err
	}
	at := location{resource: mapping.Resource, name: obj.GetName()}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		at.namespace = cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault)
	}
	return at, nil
}

func (c *Client) resource(at location) dynamic.ResourceInterface {
	return c.dynamic.Resource(at.resource).Namespace(at.namespace)
}

// Get returns the cluster's copy of an object, or nil if there is none.
func (c *Client) Get(ctx context.Context, obj Object) (Object, error) {
	at, err := c.locate(ctx, obj)
	if err == nil {
		var live Object
		if live, err = c.resource(at).Get(ctx, at.name, metav1.GetOptions{}); err == nil {
			return live, nil
		}
	}
	if absent(err) {
		return nil, nil
	}
	return nil, fmt.Errorf("read %s: %w", Name(obj), err)
}

// absent reports whether an error means that the object, or its kind, does not exist.
func absent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// each calls do for every item, several at once, and returns the results in order.
func each[In, Out any](items []In, do func(In) (Out, error)) ([]Out, []error) {
	return parallel.Map(parallelism, items, do)
}

// indices counts from 0 to the last of the objects, for work on slices that run in step with them.
func indices(objects []Object) []int {
	all := make([]int, len(objects))
	for i := range all {
		all[i] = i
	}
	return all
}
