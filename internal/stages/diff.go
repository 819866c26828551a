package stages

import (
	"context"
	"slices"

	"bootui/internal/config"
	"bootui/internal/engine"
	"bootui/internal/stages/apps"
	"bootui/internal/stages/machines"
	"bootui/internal/stages/step"
)

// Diff is the graph of `bootui diff`. A stage that ends as changed has a
// difference, and announces it under step.DiffTitle. chosen are IDs or patterns; none means all.
func (s *Session) Diff(cfg *config.Config, chosen []string) ([]engine.Stage, error) {
	b := s.builder(cfg)
	survey, nodes, bootstrap := b.machineSteps(machines.Options{})
	deployed := b.apps.Steps(cfg, apps.Options{Diff: true})
	for i := range deployed { // an app can be compared whether or not what it needs is ready
		deployed[i].Needs = []string{step.API}
	}
	prune := []step.Step{b.apps.PruneStep(cfg, append([]string{step.API}, ids(deployed)...), apps.Options{Diff: true})}

	steps := slices.Concat(
		[]step.Step{b.prepare()},
		survey,
		nodes,
		bootstrap,
		[]step.Step{b.kubeconfig.Step(), b.gates.API()},
		deployed,
		prune,
	)
	steps, err := b.narrow(Selection{Until: chosen}, steps)
	if err != nil {
		return nil, err
	}
	subjects := ids(nodes, deployed, prune)
	stages := b.checking(steps)
	for i, stage := range stages {
		if !slices.Contains(subjects, stage.ID) || len(chosen) > 0 && !matches(chosen, stage.ID) {
			stages[i].Run = func(ctx context.Context, r engine.Reporter) (engine.Outcome, error) {
				outcome, err := stage.Run(ctx, r)
				return engine.Outcome{Message: outcome.Message}, err
			}
		}
	}
	return stages, nil
}
