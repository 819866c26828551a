package apps

import (
	"cmp"
	"slices"
	"strings"

	"bootui/internal/cluster/helm"
	"bootui/internal/cluster/kube"
)

// recordVersion is the format of a stored record.
const recordVersion = 1

// record is what one app of one config has put in the cluster. It holds names and no values.
type record struct {
	Version int    `json:"version"`
	Config  string `json:"config"`
	App     string `json:"app"`
	// File is the folder and file that the config's first app came from. Later apps
	// inherit it, so it tells apart two configs of one name, on any workstation.
	File string `json:"file"`
	// Needs and CNI order its removal once it has left the config.
	Needs []string `json:"needs,omitempty"`
	CNI   bool     `json:"cni,omitempty"`
	Items []item   `json:"items"`
	// SecretFields have held a secret outside a Secret, so their old values are never shown.
	SecretFields []string `json:"secretFields,omitempty"`

	// applying means that this run is deploying the app.
	applying bool
}

// The kinds of item that stand for more than one object.
const (
	kindRelease = "release"
	kindFlux    = "flux"
)

// item is an object, a Helm release or a Flux installation. Of a release's
// objects only those that hold data are items, since they outlive its record.
type item struct {
	// APIVersion is empty unless it is an object.
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// Owner is the result of ownerOf for as long as the object is the app's.
	Owner string `json:"owner,omitempty"`
	// Borrowed means that the app uses or amends it, and never deletes it.
	Borrowed bool `json:"borrowed,omitempty"`
	// Chart and ChartVersion are where a CRD with no release came from.
	Chart        string `json:"chart,omitempty"`
	ChartVersion string `json:"chartVersion,omitempty"`
	// Left means that the config no longer asks for it.
	Left bool `json:"left,omitempty"`

	// declared is the whole object, if the item was made from one in this run.
	declared kube.Object
}

func itemOf(obj kube.Object) item {
	return item{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName(), Owner: ownerOf(obj), declared: obj}
}

func itemsOf(objects []kube.Object) []item {
	items := make([]item, len(objects))
	for i, obj := range objects {
		items[i] = itemOf(obj)
	}
	return items
}

func releaseItem(namespace, name string) item {
	return item{Kind: kindRelease, Namespace: namespace, Name: name}
}

func namespaceInUse(name string) item {
	return item{APIVersion: "v1", Kind: "Namespace", Name: name, Borrowed: true}
}

func (it item) isObject() bool { return it.APIVersion != "" }

func (it item) holdsData() bool { return it.isObject() && kube.HoldsData(it.ref()) }

func (it item) ref() kube.Object { return kube.Ref(it.APIVersion, it.Kind, it.Namespace, it.Name) }

func refs(items []item) []kube.Object {
	objects := make([]kube.Object, len(items))
	for i, it := range items {
		objects[i] = it.ref()
	}
	return objects
}

func (it item) String() string { return kube.Name(it.ref()) }

func (it item) group() string {
	if group, _, ok := strings.Cut(it.APIVersion, "/"); ok {
		return group
	}
	return ""
}

func (it item) key() string {
	return it.group() + "/" + it.Kind + "/" + cmp.Or(it.Namespace, "default") + "/" + it.Name
}

// is reports whether an item names the same thing as live. The item may give a
// namespace to a kind that has none, which only the live object shows.
func (it item) is(live item) bool {
	return it.Name == live.Name && it.Kind == live.Kind && it.group() == live.group() &&
		(live.Namespace == "" || live.Namespace == cmp.Or(it.Namespace, "default"))
}

// owns reports whether a live object is still the item's. Flux marks its own parts once it has synced.
func (it item) owns(live kube.Object) bool {
	owner := ownerOf(live)
	return !it.Borrowed && (owner == it.Owner || it.Owner == ownerFlux && owner == "")
}

// ownerOf names the GitOps tool or the release whose marks an object carries.
func ownerOf(obj kube.Object) string {
	tool, release := takenOver(obj), helm.ReleaseOf(obj)
	if tool != "" || release == "" {
		return tool
	}
	return kindRelease + " " + release
}

func (r *record) find(it item) *item {
	if i := slices.IndexFunc(r.Items, func(other item) bool { return other.Name == it.Name && other.key() == it.key() }); i >= 0 {
		return &r.Items[i]
	}
	return nil
}

// add appends those of the items that the record lacks.
func (r *record) add(items []item, left bool) {
	known := make(map[string]bool, len(r.Items))
	for _, it := range r.Items {
		known[it.key()] = true
	}
	for _, it := range items {
		if it.Left = left; !known[it.key()] {
			known[it.key()], r.Items = true, append(r.Items, it)
		}
	}
}

// want makes items all that the config asks for, and marks the rest as left.
func (r *record) want(items []item) {
	earlier := r.Items
	r.Items = nil
	r.add(items, false)
	fluxStays := slices.ContainsFunc(earlier, func(it item) bool { return it.Kind == kindFlux && r.find(it) != nil })
	r.add(slices.DeleteFunc(earlier, func(it item) bool {
		return it.Borrowed || fluxStays && it.Owner == ownerFlux // Flux prunes its own parts
	}), true)
}

func (r *record) left() []item {
	return slices.DeleteFunc(slices.Clone(r.Items), func(it item) bool { return !it.Left })
}

// ledger is a copy of every record in the cluster, as they would be if some apps were gone.
type ledger struct {
	config  string
	records []record
}

func (l ledger) of(app string) *record {
	for i, r := range l.records {
		if r.Config == l.config && r.App == app {
			return &l.records[i]
		}
	}
	return &record{}
}

// has reports whether the inventory has a record of an app.
func (l ledger) has(app string) bool { return l.of(app).Version > 0 }

// user names an app that stays and has an item that match accepts, or returns "".
func (l ledger) user(match func(item) bool) string {
	for _, r := range l.records {
		if slices.ContainsFunc(r.Items, func(it item) bool { return !it.Left && match(it) }) {
			return l.name(r)
		}
	}
	return ""
}

// userOf names an app that stays and needs a live object.
func (l ledger) userOf(live kube.Object) string {
	subject, isNamespace := itemOf(live), kube.IsNamespace(live)
	return l.user(func(it item) bool { return it.is(subject) || isNamespace && it.Namespace == subject.Name })
}

func (l ledger) name(r record) string {
	if r.Config != l.config {
		return "app " + r.App + " of config " + r.Config
	}
	return "app " + r.App
}
