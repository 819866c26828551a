package apps

import (
	"context"

	"bootui/internal/cluster/helm"
	"bootui/internal/stages/step"
)

// crdsOnly is a chart's CRDs without a release.
type crdsOnly struct{ *chartSource }

func (c crdsOnly) items(r rendering) []item { return c.crdItems(r.objects) }

// observe decides which CRDs to apply, and records them.
func (c crdsOnly) observe(ctx context.Context, t *target) (plan crdPlan, err error) {
	r := t.resolved
	live, err := t.client.Read(ctx, r.objects)
	if err != nil {
		return plan, err
	}
	err = t.record(ctx, func(_ *record, l ledger) []item {
		plan = c.planCRDs(l, r.objects, live, helm.State{})
		return plan.items
	})
	return plan, err
}

func (p crdPlan) unchanged() (step.Outcome, error) {
	switch {
	case len(p.apply) > 0:
		return step.Unchanged("%s up to date", step.Plural(len(p.apply), "CRD"))
	case p.owner != "":
		return leftTo(p.owner)
	case len(p.awaited) > 0:
		return step.Unchanged("left alone: another app has applied them")
	}
	return step.Unchanged("left alone: the cluster's CRDs are newer")
}

func (c crdsOnly) apply(ctx context.Context, t *target) (step.Outcome, error) {
	plan, err := c.observe(ctx, t)
	if err != nil {
		return step.Outcome{}, err
	}
	t.track(plan.apply)
	changes, err := plan.carryOut(ctx, t)
	if err != nil {
		return step.Outcome{}, err
	}
	if len(changes) == 0 {
		return plan.unchanged()
	}
	t.showChanges(changes...)
	return step.Changed("applied %s of %s", step.Plural(len(changes), "CRD"), c.release.Chart.Version)
}

func (c crdsOnly) check(ctx context.Context, t *target) (step.Outcome, error) {
	plan, err := c.observe(ctx, t)
	if err != nil {
		return step.Outcome{}, err
	}
	changes, err := t.client.DryRun(ctx, plan.apply)
	if err != nil {
		return step.Outcome{}, err
	}
	if len(changes) == 0 {
		return plan.unchanged()
	}
	t.showChanges(changes...)
	return step.Outcome{Changed: true, Absent: creates(changes), Message: "would apply " + step.Plural(len(changes), "CRD")}, nil
}
