// Package fleet reaches the machines of a blueprint. It tells the nodes of this
// cluster from all other machines, and asks many of them at once.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"bootui/internal/cluster"
	"bootui/internal/cluster/talos"
	"bootui/internal/config"
	"bootui/internal/parallel"
	"bootui/internal/stages/blueprint"
	"bootui/internal/stages/journal"
	"bootui/internal/stages/step"
)

const (
	// atOnce bounds how many machines one stage talks to at a time.
	atOnce = 64
	// ProbeTimeout is how long a machine may leave a call unanswered.
	ProbeTimeout = 20 * time.Second
)

// Fleet is the machines of one config. It remembers nothing about them.
type Fleet struct {
	*blueprint.Blueprint
	Env     *step.Env
	Journal *journal.Journal
}

// WithNodes returns the same fleet with other nodes: fewer, or one that the config lacks.
func (f *Fleet) WithNodes(nodes []*blueprint.Node) *Fleet {
	return &Fleet{Blueprint: f.Blueprint.WithNodes(nodes), Env: f.Env, Journal: f.Journal}
}

// InScope returns those of the nodes that the run waits for.
func (f *Fleet) InScope(nodes []*blueprint.Node) []*blueprint.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n *blueprint.Node) bool { return !f.Env.Scope.Has(step.NodeID(n.Name)) })
}

// AppearTimeout bounds the wait for a machine that has no known reason to be silent.
func (f *Fleet) AppearTimeout() time.Duration { return min(3*time.Minute, f.Config.Talos.Timeout) }

// Identity is what a configured machine says that it is.
type Identity struct {
	Machine cluster.Machine
	// Running is its machine config, which has its real role.
	Running *talos.Config
}

// Identify asks a configured machine what it is. If it is not the node meant,
// the error is permanent. Every step that takes a node down calls it first, on
// the connection that then carries the call.
func (f *Fleet) Identify(ctx context.Context, conn *talos.Conn, n *blueprint.Node) (Identity, error) {
	m, err := conn.Describe(ctx)
	if err != nil {
		return Identity{}, fmt.Errorf("%s: %w", n.Name, err)
	}
	running, err := f.RunningConfig(ctx, conn, n.Name)
	if err != nil {
		return Identity{}, err
	}
	return Identity{Machine: m, Running: running}, cluster.Permanent(f.CheckIdentity(n, m, running))
}

// RunningConfig reads a node's machine config, and tells the redactor of its secrets.
func (f *Fleet) RunningConfig(ctx context.Context, conn *talos.Conn, name string) (*talos.Config, error) {
	running, err := conn.Config(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	f.Env.Secrets.Add(talos.SecretsIn(running.Data)...)
	return running, nil
}

// Each probes machines in parallel. The results are in the same order.
func Each[M, T any](ctx context.Context, machines []M, probe func(context.Context, M) (T, error)) ([]T, []error) {
	return parallel.Map(atOnce, machines, func(machine M) (T, error) {
		ctx, cancel := cluster.WithStallTimeout(ctx, ProbeTimeout)
		defer cancel()
		return probe(ctx, machine)
	})
}

// Loader builds the Fleet of one config when a stage first needs it.
type Loader struct {
	Config  *config.Config
	env     *step.Env
	journal *journal.Journal

	mu    sync.Mutex
	fleet *Fleet
}

// NewLoader returns the loader for a config with a talos section. It reads nothing yet.
func NewLoader(cfg *config.Config, env *step.Env, j *journal.Journal) *Loader {
	return &Loader{Config: cfg, env: env, journal: j}
}

// Load returns the fleet. A failure is not kept.
func (l *Loader) Load(ctx context.Context) (*Fleet, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fleet != nil {
		return l.fleet, nil
	}
	b, err := blueprint.Build(ctx, l.Config, l.env.Secrets.Add)
	if err != nil {
		return nil, err
	}
	if err := l.journal.Load(b.Secrets); err != nil {
		return nil, err
	}
	l.fleet = &Fleet{Blueprint: b, Env: l.env, Journal: l.journal}
	return l.fleet, nil
}

// Reload builds the fleet again, for secrets that have just been made.
func (l *Loader) Reload(ctx context.Context) (*Fleet, error) {
	l.mu.Lock()
	l.fleet = nil
	l.mu.Unlock()
	return l.Load(ctx)
}

// Work is the function of a step that needs the machines.
type Work func(context.Context, *step.Task, *Fleet) (step.Outcome, error)

// Func gives work its fleet, whose secrets are throwaway ones if the real ones do not exist yet.
func (l *Loader) Func(work Work) step.Func {
	return func(ctx context.Context, t *step.Task) (step.Outcome, error) {
		f, err := l.Load(ctx)
		if err != nil {
			return step.Outcome{}, err
		}
		return work(ctx, t, f)
	}
}

// WithSecrets is Func for a step that must not run with throwaway secrets.
func (l *Loader) WithSecrets(work Work) step.Func {
	return l.Func(func(ctx context.Context, t *step.Task, f *Fleet) (step.Outcome, error) {
		if !f.HasSecrets() {
			return step.Outcome{}, errors.New(f.Config.Talos.Secrets.String() + " does not exist; `bootui up` makes it in its prepare stage")
		}
		return work(ctx, t, f)
	})
}
