package apps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bootui/internal/config"
	"bootui/internal/stages/step"
)

// ConfirmDown is the ID of the stage that asks before any app is removed.
const ConfirmDown = "confirm"

// DownSteps returns a confirmation and then a removal for each app, one at a
// time and in reverse order. So an object that is stuck keeps in place the
// operator and the network that could still release it.
func (s *Set) DownSteps(cfg *config.Config, opts DownOptions) ([]step.Step, error) {
	b := s.batch(cfg)
	for _, name := range opts.Only {
		if _, ok := cfg.App(name); !ok {
			return nil, fmt.Errorf("there is no app %q; the config has: %s", name, strings.Join(b.order.sequence, ", "))
		}
	}
	units := make(map[string]*unit, len(b.units))
	for _, u := range b.units {
		units[u.app.Name] = u
	}
	names := slices.DeleteFunc(slices.Clone(b.order.sequence), func(name string) bool {
		return len(opts.Only) > 0 && !slices.Contains(opts.Only, name)
	})
	slices.Reverse(names)

	steps := []step.Step{{
		ID: ConfirmDown, Title: "Confirm", Group: step.GroupApps, Needs: []string{step.API},
		Essential: "nothing is removed without consent",
		Apply: func(ctx context.Context, t *step.Task) (step.Outcome, error) {
			return s.confirmDown(ctx, t, b, names, opts)
		},
	}}
	for _, name := range names {
		removal := s.step(units[name].app, []string{steps[len(steps)-1].ID})
		removal.Apply = s.attempt(units[name], func(ctx context.Context, u *unit, t *target) (step.Outcome, error) {
			return s.exclusively(ctx, t, func(ctx context.Context) (step.Outcome, error) { return u.kind.remove(ctx, t, opts) })
		})
		steps = append(steps, removal)
	}
	return steps, nil
}

func (s *Set) confirmDown(ctx context.Context, t *step.Task, b *batch, names []string, opts DownOptions) (step.Outcome, error) {
	if len(names) == 0 {
		return step.Unchanged("the config has no apps")
	}
	client, err := s.cluster.Client(ctx)
	if err != nil {
		return step.Outcome{}, err
	}
	details := []string{"Cluster: " + client.Server(), "In this order: " + strings.Join(names, ", ")}
	for _, app := range b.cfg.Apps {
		needsOne := slices.ContainsFunc(names, func(name string) bool { return b.order.follows(app.Name, name) })
		if needsOne && !slices.Contains(names, app.Name) {
			details = append(details, "App "+app.Name+" stays, though it needs one of them.")
		}
	}
	crds, volumes := "CRDs are kept.", "Volumes and namespaces are kept."
	if opts.CRDs {
		crds = "Their CRDs are deleted, and with them every object of those kinds."
	}
	if opts.Volumes {
		volumes = "Their volumes and the namespaces that they declare are deleted, with the data."
	}
	err = t.Confirm(ctx, step.Consent{
		Question: fmt.Sprintf("Remove %s from %s?", step.Plural(len(names), "app"), b.cfg.Name),
		Details:  append(details, crds, volumes), Flag: "--yes", Given: opts.Yes,
	})
	if err != nil {
		return step.Outcome{}, err
	}
	return step.Unchanged("confirmed")
}
