package apps

import (
	"context"
	"slices"

	"bootui/internal/cluster/kube"
	"bootui/internal/config"
	"bootui/internal/stages/step"
)

// Background is a context that lasts until Close.
func (s *Set) Background() context.Context { return s.background }

// Rendered returns the objects of the apps in the run that have rendered so far,
// each app after those that it needs. It does not wait.
func (s *Set) Rendered(cfg *config.Config) (objects []kube.Object) {
	b := s.batch(cfg)
	for _, name := range b.order.sequence {
		u := b.units[slices.IndexFunc(b.units, func(u *unit) bool { return u.app.Name == name })]
		if !u.leftOut() && u.resolution().ended() {
			objects = append(objects, u.resolution().value.objects...)
		}
	}
	return objects
}

// awaitFirstPods holds an app that runs before the nodes stage. A new cluster's
// API is ready before any Node registers, and until then a DaemonSet is complete with no pods.
func (u *unit) awaitFirstPods(ctx context.Context, t *target) error {
	if u.cfg.Talos == nil || !u.batch.order.beforeNodes[u.app.Name] {
		return nil // another cluster may rightly have no nodes
	}
	s := u.batch.set
	s.mu.Lock()
	objects := s.tracked[step.AppID(u.app.Name)]
	s.mu.Unlock()
	return t.client.WaitScheduled(ctx, t, objects)
}
