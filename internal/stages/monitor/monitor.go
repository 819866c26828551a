// Package monitor keeps the checks of `status` up to date, and changes nothing.
//
// Watches carry no facts: they only say which checks are stale. So a lost watch
// costs one more check, and what the console shows is what `status` would print.
package monitor

import (
	"context"
	"slices"
	"sync"

	"bootui/internal/config"
	"bootui/internal/engine"
	"bootui/internal/overview"
	"bootui/internal/stages/access"
	"bootui/internal/stages/apps"
	"bootui/internal/stages/fleet"
	"bootui/internal/stages/step"
)

// atOnce bounds the checks of one group, so that silent machines do not hold up the apps.
const atOnce = 8

// Sources are the ways to the cluster of one config.
type Sources struct {
	Config *config.Config
	// Fleet is nil for a cluster that bootui did not make.
	Fleet      *fleet.Loader
	Cluster    *access.Cluster
	Kubeconfig *access.Kubeconfig
	Apps       *apps.Set
}

// Options connect a Monitor to its views.
type Options struct {
	// Clean is applied to all text.
	Clean func(string) string
	// Changed is called when Rows has news. It must not block.
	Changed func()
}

// Monitor is safe for concurrent use.
type Monitor struct {
	sources Sources
	opts    Options
	// subjects has each after its needs.
	subjects []*subject
	byID     map[string]*subject
	slots    map[string]chan struct{} // by group
	objects  objectWatches
	running  sync.WaitGroup

	mu sync.Mutex // guards each subject's result and held
}

// New returns a monitor of steps, each of which follows its needs. It does nothing until Run.
func New(steps []step.Step, sources Sources, opts Options) *Monitor {
	m := &Monitor{sources: sources, opts: opts, byID: map[string]*subject{}, slots: map[string]chan struct{}{}}
	for _, st := range steps {
		st.Group = step.GroupCluster
		s := &subject{Step: st, stale: make(chan struct{}, 1), resync: resync, retry: retry, held: true}
		s.observe = func(ctx context.Context, t *step.Task, _ *result) (step.Outcome, error) { return s.Check(ctx, t) }
		m.subjects, m.byID[s.ID] = append(m.subjects, s), s
	}
	m.addMachines()
	m.addKubernetes()
	for _, s := range m.subjects {
		m.slots[s.Group] = make(chan struct{}, atOnce)
	}
	m.review()
	return m
}

// Run checks and watches until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	m.watchMachines(ctx)
	m.watchKubernetes(ctx)
	for _, s := range m.subjects {
		m.running.Go(func() { m.keepChecking(ctx, s) })
	}
	m.running.Wait()
}

// Rows returns the machines, the cluster's own stages and the apps, always in the same order.
func (m *Monitor) Rows() []overview.Row {
	m.mu.Lock()
	defer m.mu.Unlock()
	rows := make([]overview.Row, 0, len(m.subjects))
	for _, group := range []string{step.GroupMachines, step.GroupCluster, step.GroupApps} {
		for _, s := range m.subjects {
			if s.Group == group {
				row := s.result.Row
				row.ID, row.Title, row.Group = s.ID, s.Title, s.Group
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// expire has stages checked again soon. It ignores IDs that this config lacks.
func (m *Monitor) expire(ids ...string) {
	for _, id := range ids {
		if s := m.byID[id]; s != nil {
			s.expire()
		}
	}
}

// publish records a check's result, and reports whether it is news.
func (m *Monitor) publish(s *subject, r result) (news bool) {
	defer m.opts.Changed()
	m.mu.Lock()
	defer m.mu.Unlock()
	news, s.result = !s.result.same(r), r
	m.review()
	for _, other := range m.subjects {
		if news && slices.Contains(other.Needs, s.ID) && !other.held && other.resync > 0 {
			other.expire()
		}
	}
	return news
}

// review holds the subjects that cannot be checked, forgetting what was known
// of them, and releases those that now can. The caller holds the lock.
func (m *Monitor) review() {
	for _, s := range m.subjects {
		switch state, reason := m.obstacle(s); {
		case state != "":
			s.held, s.result = true, unchecked(state, reason)
		case s.held:
			s.held, s.result = false, unchecked(engine.Pending, "")
			s.expire()
		}
	}
}

// obstacle returns no state for a subject that can be checked.
func (m *Monitor) obstacle(s *subject) (state engine.State, reason string) {
	for _, id := range s.Needs {
		switch need := m.byID[id]; {
		case need.result.State == engine.Blocked:
			return engine.Blocked, need.result.Message
		case need.result.absent:
			return engine.Blocked, "cannot be checked until " + id + " is done"
		case need.result.State == engine.Failed && need.Essential != "":
			return engine.Blocked, "cannot be checked while " + id + " has a problem"
		case need.result.State == engine.Pending:
			state = engine.Pending
		}
	}
	return state, ""
}

func (m *Monitor) isHeld(s *subject) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return s.held
}
