package monitor

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"bootui/internal/cluster/kube"
	"bootui/internal/engine"
	"bootui/internal/stages/step"
)

// objectWatches knows which stages a change to an object makes stale. There is one watch for each kind.
type objectWatches struct {
	// start begins the watch of a kind.
	start func(schema.GroupVersionKind)

	mu sync.Mutex
	// followed holds, for each kind, the objects of each stage.
	followed map[schema.GroupVersionKind]map[string][]objectName
}

type objectName struct{ namespace, name string }

// follow replaces the objects of a stage.
func (w *objectWatches) follow(id string, objects []kube.Object) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, stages := range w.followed {
		delete(stages, id)
	}
	for _, obj := range objects {
		kind := obj.GroupVersionKind()
		if w.followed[kind] == nil {
			w.followed[kind] = map[string][]objectName{}
			w.start(kind)
		}
		w.followed[kind][id] = append(w.followed[kind][id], objectName{obj.GetNamespace(), obj.GetName()})
	}
}

// stages returns those that follow an object or, given no name, any object of the kind.
func (w *objectWatches) stages(kind schema.GroupVersionKind, namespace, name string) (ids []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for id, objects := range w.followed[kind] {
		for _, obj := range objects {
			if name == "" || obj.name == name && (obj.namespace == namespace || obj.namespace == "" || namespace == "") {
				ids = append(ids, id)
				break
			}
		}
	}
	return ids
}

func (m *Monitor) watchKubernetes(ctx context.Context) {
	m.objects.followed = map[schema.GroupVersionKind]map[string][]objectName{}
	m.objects.start = func(kind schema.GroupVersionKind) {
		changed := func(namespace, name string) { m.expire(m.objects.stages(kind, namespace, name)...) }
		m.watchAPI(ctx, func() { changed("", "") }, func(client *kube.Client, began func()) error {
			return client.WatchKind(ctx, kind, "", began, changed)
		})
	}
	m.watchAPI(ctx, func() { m.expire(step.Nodes) }, func(client *kube.Client, began func()) error {
		return client.WatchNodes(ctx, began, func(name string) { m.expire(step.Nodes, step.NodeID(name), step.Health) })
	})
	if m.sources.Fleet != nil {
		m.watchAPI(ctx, func() { m.expire(step.Health) }, func(client *kube.Client, began func()) error {
			pods := schema.GroupVersionKind{Version: "v1", Kind: "Pod"}
			return client.WatchKind(ctx, pods, "kube-system", began, func(string, string) { m.expire(step.Health) })
		})
	}
}

// watchAPI keeps a watch going while the API passes its check. It calls missed whenever a change may have
// gone unseen, so what cannot be watched, for lack of rights for instance, is checked at each attempt.
func (m *Monitor) watchAPI(ctx context.Context, missed func(), watch func(client *kube.Client, began func()) error) {
	m.keepWatching(ctx, retry, func() {
		for !m.passes(step.API) {
			if !pause(ctx, shortestPause) {
				return
			}
		}
		client, err := m.sources.Cluster.Client(ctx)
		if err != nil {
			return
		}
		watching := false
		_ = watch(client, func() { // the checks say what is wrong
			watching = true
			missed()
		})
		if watching {
			m.expire(step.API)
		} else {
			missed()
		}
	})
}

func (m *Monitor) passes(id string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.byID[id].result.State == engine.Done
}
