package stages

import (
	"context"
	"fmt"
	"slices"

	"bootui/internal/cluster"
	"bootui/internal/config"
	"bootui/internal/engine"
	"bootui/internal/stages/etcd"
	"bootui/internal/stages/gates"
	"bootui/internal/stages/machines"
	"bootui/internal/stages/step"
)

// UpOptions are the flags of `bootui up`.
type UpOptions struct {
	machines.Options
	Selection
}

// Up is the graph of `bootui up`.
func (s *Session) Up(cfg *config.Config, opts UpOptions) ([]engine.Stage, error) {
	for _, name := range opts.AssumeEmpty {
		if cfg.Talos == nil || !slices.ContainsFunc(cfg.Talos.ControlPlanes(), func(n config.Node) bool { return n.Name == name }) {
			return nil, fmt.Errorf("--assume-empty: the config has no control plane named %s", name)
		}
		s.env.Scope.Skip(step.NodeID(name)) // until it answers
	}
	b := s.builder(cfg)
	return b.selected(opts.Selection, b.up(opts.Options))
}

// up lists the steps of `up` in the order that they are shown.
func (b *builder) up(opts machines.Options) []step.Step {
	var survey, nodes, bootstrap []step.Step
	if b.fleet != nil {
		survey = []step.Step{b.machines.Survey(b.fleet, opts)}
		nodes = b.machines.NodeSteps(b.fleet, opts)
		bootstrap = []step.Step{etcd.Step(b.fleet, etcd.Options{Yes: opts.Yes, AssumeEmpty: opts.AssumeEmpty})}
	}
	var cni, apps []step.Step
	beforeNodes := b.apps.BeforeNodes(b.cfg)
	for _, app := range b.apps.Steps(b.cfg) {
		if slices.Contains(beforeNodes, app.ID) {
			cni = append(cni, app)
		} else {
			apps = append(apps, app)
		}
	}

	return slices.Concat(
		[]step.Step{b.prepare()},
		survey,
		nodes,
		bootstrap,
		[]step.Step{b.kubeconfig.Step(), b.gates.API()},
		cni,
		[]step.Step{b.gates.Nodes(append([]string{step.API}, ids(cni, nodes)...))},
		apps,
		[]step.Step{b.health(append([]string{step.Nodes}, ids(cni, apps, nodes)...), b.appsPart())},
	)
}

func (b *builder) appsPart() gates.Part {
	return gates.Part{
		Name:    "apps",
		Probe:   func(ctx context.Context) error { return b.apps.Healthy(ctx, b.cfg) },
		Inspect: func(ctx context.Context) []cluster.Finding { return b.apps.Inspect(ctx, b.cfg) },
	}
}

func ids(lists ...[]step.Step) (ids []string) {
	for _, st := range slices.Concat(lists...) {
		ids = append(ids, st.ID)
	}
	return ids
}
