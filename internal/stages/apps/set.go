package apps

import (
	"context"
	"errors"
	"slices"
	"sync"

	"bootui/internal/cluster"
	"bootui/internal/cluster/helm"
	"bootui/internal/cluster/kube"
	"bootui/internal/config"
	"bootui/internal/stages/step"
)

// Cluster gives access to the cluster once its kubeconfig exists.
type Cluster interface {
	Client(context.Context) (*kube.Client, error)
	KubeconfigPath(context.Context) (string, error)
	// Exclusively runs work under the cluster's lease. held is false for a user whose rights do not reach it.
	Exclusively(ctx context.Context, p cluster.Progress, work func(ctx context.Context, held bool) error) error
}

// Set is the apps of one run. It outlives a config that is read again.
type Set struct {
	env     *step.Env
	cluster Cluster
	// background lasts until Close, since a download may outlast the stage that began it.
	background context.Context
	stop       context.CancelFunc

	mu      sync.Mutex
	batches map[*config.Config]*batch
	// tracked holds each app's objects of interest, and outcomes how its latest attempt ended, if it has.
	tracked  map[string][]kube.Object
	outcomes map[string]error
}

// New returns the set. It does nothing yet. cluster may be nil if only Plan is called.
func New(env *step.Env, cluster Cluster) *Set {
	s := &Set{
		env: env, cluster: cluster,
		batches: map[*config.Config]*batch{}, tracked: map[string][]kube.Object{}, outcomes: map[string]error{},
	}
	s.background, s.stop = context.WithCancel(context.Background())
	return s
}

// Close ends the downloads.
func (s *Set) Close() { s.stop() }

func (s *Set) batch(cfg *config.Config) *batch {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.batches[cfg] == nil {
		s.batches[cfg] = s.newBatch(cfg, kubeVersionOf(cfg), false)
	}
	return s.batches[cfg]
}

// Steps returns a step for each app.
func (s *Set) Steps(cfg *config.Config) []step.Step {
	b := s.batch(cfg)
	steps := make([]step.Step, len(b.units))
	for i, u := range b.units {
		needs := []string{step.Nodes}
		if b.order.beforeNodes[u.app.Name] {
			needs = []string{step.API}
		}
		for _, need := range u.app.Needs {
			needs = append(needs, step.AppID(need))
		}
		steps[i] = s.step(u.app, needs)
		steps[i].Limited = u.app.Wait == nil // a wait must not take the place of the app that it waits for
		steps[i].Inputs = func() string { return cfg.AppDigest(u.app) }
		steps[i].Apply = s.attempt(u, s.apply)
		steps[i].Check = s.attempt(u, s.check)
	}
	return steps
}

// BeforeNodes returns the stages without which no node turns Ready.
func (s *Set) BeforeNodes(cfg *config.Config) []string {
	var ids []string
	for _, app := range cfg.Apps {
		if app.CNI {
			ids = append(ids, step.AppID(app.Name))
		}
	}
	return ids
}

func (s *Set) step(app config.App, needs []string) step.Step {
	return step.Step{
		ID: step.AppID(app.Name), Title: app.Name, Group: step.GroupApps, Needs: needs, Timeout: app.Timeout,
		Inspect: func(ctx context.Context) []cluster.Finding {
			s.mu.Lock()
			objects, failure := s.tracked[app.Name], s.outcomes[app.Name]
			s.mu.Unlock()
			if hook, ok := errors.AsType[*cluster.HookError](failure); ok && len(hook.Findings) > 0 {
				return slices.Clone(hook.Findings) // the hook itself may have been deleted
			}
			return s.inspect(ctx, objects)
		},
	}
}

// attempt gives work a target, and notes whether it succeeded.
func (s *Set) attempt(u *unit, work func(context.Context, *unit, *target) (step.Outcome, error)) step.Func {
	return func(ctx context.Context, task *step.Task) (outcome step.Outcome, err error) {
		t := &target{Task: task, kubeconfig: s.cluster.KubeconfigPath, rendered: u.rendered, track: func(objects []kube.Object) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.tracked[u.app.Name] = objects
		}}
		s.mu.Lock()
		delete(s.tracked, u.app.Name)
		delete(s.outcomes, u.app.Name)
		s.mu.Unlock()
		u.forgetFailure()
		if t.client, err = s.cluster.Client(ctx); err != nil {
			return outcome, err
		}
		outcome, err = work(ctx, u, t)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.outcomes[u.app.Name] = err
		return outcome, err
	}
}

func (s *Set) apply(ctx context.Context, u *unit, t *target) (step.Outcome, error) {
	ready, err := u.await(ctx, t)
	if err != nil {
		return step.Outcome{}, err
	}
	return s.exclusively(ctx, t, func(ctx context.Context) (step.Outcome, error) { return deploy(ctx, u, t, ready) })
}

// exclusively runs work under the cluster's lease.
func (s *Set) exclusively(ctx context.Context, t *target, work func(context.Context) (step.Outcome, error)) (outcome step.Outcome, err error) {
	err = s.cluster.Exclusively(ctx, t, func(ctx context.Context, held bool) (err error) {
		t.exclusive = held
		outcome, err = work(ctx)
		return err
	})
	return outcome, err
}

func deploy(ctx context.Context, u *unit, t *target, ready resolution) (_ step.Outcome, err error) {
	prepared := false
	if u.app.Namespace != "" {
		if prepared, err = t.client.EnsureNamespace(ctx, t, u.app.Namespace, string(u.app.PodSecurity)); err != nil {
			return step.Outcome{}, err
		}
	}
	supplied, err := t.applyEarly(ctx, ready.early)
	if err != nil {
		return step.Outcome{}, err
	}
	outcome, err := u.kind.apply(ctx, t)
	if err == nil && !outcome.Changed && (prepared || supplied) {
		outcome.Changed = true
		if prepared {
			outcome.Message += "; prepared namespace " + u.app.Namespace
		}
	}
	return outcome, err
}

func (s *Set) check(ctx context.Context, u *unit, t *target) (step.Outcome, error) {
	if _, err := u.await(ctx, t); err != nil {
		return step.Outcome{}, err
	}
	outcome, err := u.kind.check(ctx, t)
	if err != nil || outcome.Changed || u.app.Namespace == "" {
		return outcome, err
	}
	if fits, err := t.client.HasNamespace(ctx, u.app.Namespace, string(u.app.PodSecurity)); err != nil || fits {
		return outcome, err
	}
	return step.Changed("would create or label namespace %s", u.app.Namespace)
}

// Healthy returns nil if the apps that finished in this run are still ready.
func (s *Set) Healthy(ctx context.Context, cfg *config.Config) error {
	objects := s.running(cfg)
	if len(objects) == 0 {
		return nil
	}
	client, err := s.cluster.Client(ctx)
	if err != nil {
		return err
	}
	readiness, err := client.Ready(ctx, objects)
	if err != nil {
		return err
	}
	return readiness.Err()
}

// Inspect says why Healthy fails.
func (s *Set) Inspect(ctx context.Context, cfg *config.Config) []cluster.Finding {
	return s.inspect(ctx, s.running(cfg))
}

// running returns those objects of the finished apps that can stop being ready:
// workloads and custom resources.
func (s *Set) running(cfg *config.Config) []kube.Object {
	settled := map[string]bool{}
	for _, kind := range helm.BuiltinKinds("") {
		settled[kind.Group] = kind.Group != "apps"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var objects []kube.Object
	for _, app := range cfg.Apps {
		if err, ended := s.outcomes[app.Name]; ended && err == nil {
			objects = append(objects, s.tracked[app.Name]...)
		}
	}
	return slices.DeleteFunc(objects, func(obj kube.Object) bool { return settled[obj.GroupVersionKind().Group] })
}

func (s *Set) inspect(ctx context.Context, objects []kube.Object) []cluster.Finding {
	if len(objects) == 0 {
		return nil
	}
	client, err := s.cluster.Client(ctx)
	if err != nil {
		return nil
	}
	return client.Inspect(ctx, objects)
}
