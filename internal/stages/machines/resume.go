package machines

import (
	"context"
	"fmt"

	"bootui/internal/cluster/kube"
	"bootui/internal/stages/blueprint"
	"bootui/internal/stages/fleet"
	"bootui/internal/stages/step"
)

// Resume ends a disruption that an earlier run began, of a node that need not go down again.
// It waits until the node is Ready, lifts bootui's cordon, and waits for storage.
func (m *Machines) Resume(ctx context.Context, t *step.Task, f *fleet.Fleet, n *blueprint.Node) error {
	return m.cluster.Exclusively(ctx, t, func(ctx context.Context, _ bool) (err error) {
		r := &disrupting{Machines: m, Disruption: Disruption{Node: n}, t: t, f: f}
		if r.client, err = m.cluster.Client(ctx); err != nil {
			return err
		}
		err = r.await(ctx, n.Name+" to be Ready", func(ctx context.Context) error {
			nodes, err := r.client.Nodes(kube.Impatient(ctx))
			if err != nil {
				return err
			}
			if r.before, r.alone = takeVitals(ctx, f, n, nodes), len(nodes) == 1; r.before.level < ready {
				return fmt.Errorf("%s %s", n.Name, r.before.lack)
			}
			return nil
		})
		if err == nil {
			err = r.end(ctx)
		}
		if err != nil {
			return err
		}
		return r.await(ctx, "storage to replicate", r.checkStorage)
	})
}

// RegisterImages makes the nodes' schematics known to their factory.
func RegisterImages(ctx context.Context, t *step.Task, f *fleet.Fleet, nodes []*blueprint.Node) error {
	for _, n := range nodes {
		if err := register(ctx, t, f, n); err != nil {
			return err
		}
	}
	return nil
}
