package kube

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Manager is the name under which a program has written an object's fields.
type Manager string

// IsBootui reports whether the manager is one of bootui's.
func (m Manager) IsBootui() bool { return strings.HasPrefix(string(m), fieldManager) }

// IsHelm reports whether the manager is the helm command.
func (m Manager) IsHelm() bool { return strings.EqualFold(string(m), "helm") }

// ByHand reports whether the manager is a tool that people edit objects with.
// Lens writes as node-fetch, and dashboards pass on the browser's name.
func (m Manager) ByHand() bool {
	return slices.ContainsFunc([]string{"kubectl", "k9s", "node-fetch", "Mozilla", "headlamp", "dashboard"}, func(tool string) bool {
		return strings.HasPrefix(string(m), tool)
	})
}

// isController takes any other manager for a program that would write its value again.
func (m Manager) isController() bool {
	return !m.IsBootui() && !m.IsHelm() && !m.ByHand() && m != "before-first-apply"
}

// Managers returns those that have written a live object's field, or any field
// outside its status if the path is empty.
func Managers(live metav1.Object, path ...string) (managers []Manager) {
	for _, entry := range live.GetManagedFields() {
		if entry.Subresource != "status" && (len(path) == 0 || fieldsOf(entry).has(path...)) {
			managers = append(managers, Manager(entry.Manager))
		}
	}
	return managers
}

// fieldSet is the fields that one manager owns, in the form FieldsV1. An empty
// set stands for a whole value.
type fieldSet map[string]any

func fieldsOf(entry metav1.ManagedFieldsEntry) (owned fieldSet) {
	if entry.FieldsV1 != nil {
		_ = json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) // the server wrote it
	}
	return owned
}

func (s fieldSet) child(key string) (fieldSet, bool) {
	part, ok := s[key].(map[string]any)
	return part, ok
}

func (s fieldSet) has(path ...string) (ok bool) {
	for _, name := range path {
		if s, ok = s.child("f:" + name); !ok {
			return false
		}
	}
	return true
}

// indexOf finds the item of a list that a key of a fieldSet names, or returns
// -1. An item may leave a part of the key to its default, as a port does its protocol.
func indexOf(list any, key string) int {
	items, _ := list.([]any)
	form, encoded, _ := strings.Cut(key, ":")
	var wanted any
	if utiljson.Unmarshal([]byte(encoded), &wanted) != nil {
		return -1
	}
	return slices.IndexFunc(items, func(item any) bool {
		if form == "v" {
			return reflect.DeepEqual(item, wanted)
		}
		fields, _ := item.(map[string]any)
		parts, _ := wanted.(map[string]any)
		for name, part := range parts {
			if fields[name] != nil && !reflect.DeepEqual(fields[name], part) {
				return false
			}
		}
		return form == "k"
	})
}

// extract returns the part of a live value that the set covers.
func (s fieldSet) extract(live any) any {
	if len(s) == 0 {
		return live
	}
	switch live := live.(type) {
	case map[string]any:
		part := map[string]any{}
		for name, value := range live {
			if owned, ok := s.child("f:" + name); ok {
				part[name] = owned.extract(value)
			}
		}
		return part
	case []any:
		byIndex := map[int]any{}
		for key := range s {
			if i := indexOf(live, key); i >= 0 {
				owned, _ := s.child(key)
				byIndex[i] = owned.extract(live[i])
			}
		}
		part := []any{}
		for _, i := range slices.Sorted(maps.Keys(byIndex)) {
			part = append(part, byIndex[i])
		}
		return part
	}
	return live
}

// lastApplied rebuilds what bootui last applied to an object, less what others have changed since.
func lastApplied(live Object) Object {
	applied := Ref(live.GetAPIVersion(), live.GetKind(), "", "")
	for _, entry := range live.GetManagedFields() {
		ours := entry.Manager == fieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.APIVersion == live.GetAPIVersion()
		if owned := fieldsOf(entry); ours && len(owned) > 0 {
			maps.Copy(applied.Object, owned.extract(live.Object).(map[string]any))
		}
	}
	applied = applied.DeepCopy()
	applied.SetName(live.GetName())
	applied.SetNamespace(live.GetNamespace())
	return applied
}

// yieldToControllers gives want the live value of each field that a controller
// has changed, such as an autoscaler's replicas, unless want changes that field from base.
func yieldToControllers(want, base, live Object) {
	for _, entry := range live.GetManagedFields() {
		if entry.Subresource == "status" || !Manager(entry.Manager).isController() {
			continue
		}
		if owned := fieldsOf(entry); len(owned) > 0 {
			owned.yield(want.Object, base.Object, live.Object)
		}
	}
}

// yield alters and returns want.
func (s fieldSet) yield(want, base, live any) any {
	if len(s) == 0 && live != nil && reflect.DeepEqual(want, base) {
		return live
	}
	switch want := want.(type) {
	case map[string]any:
		baseFields, _ := base.(map[string]any)
		liveFields, _ := live.(map[string]any)
		for name := range want {
			if owned, ok := s.child("f:" + name); ok {
				want[name] = owned.yield(want[name], baseFields[name], liveFields[name])
			}
		}
	case []any:
		for key := range s {
			if i, j, k := indexOf(want, key), indexOf(base, key), indexOf(live, key); min(i, j, k) >= 0 {
				owned, _ := s.child(key)
				want[i] = owned.yield(want[i], base.([]any)[j], live.([]any)[k])
			}
		}
	}
	return want
}
