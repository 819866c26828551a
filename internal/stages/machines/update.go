package machines

import (
	"context"

	"bootui/internal/cluster"
	"bootui/internal/cluster/talos"
	"bootui/internal/stages/etcd"
	"bootui/internal/stages/step"
)

// update changes the config of a configured node.
func (s *nodeStage) update(ctx context.Context, c *change) (step.Outcome, error) {
	if err := register(ctx, s.t, s.f, s.node); err != nil {
		return step.Outcome{}, err
	}
	if s.node.ControlPlane() {
		etcd.MarkRunning(ctx, s.t, s.f, s.node)
	}
	if c.reboots {
		return s.updateWithReboot(ctx, c)
	}
	if _, err := send(ctx, s.t, s.f, c); err != nil {
		return step.Outcome{}, err
	}
	if release, _ := talos.MinorOf(c.machine.Version); release >= talos.SilentReboots {
		return step.Changed("changed its config; Talos %s does not say whether that needs a reboot", c.machine.Version)
	}
	return step.Changed("changed its config, with no reboot")
}

func (s *nodeStage) updateWithReboot(ctx context.Context, c *change) (step.Outcome, error) {
	outcome := step.Outcome{Message: "another run has changed its config"}
	err := s.Disrupt(ctx, s.t, s.f, Disruption{
		Node: s.node, Action: "reboot",
		Needed: func(ctx context.Context) (bool, error) {
			now, err := probe(ctx, s.f, s.node)
			if err != nil || !now.needed() {
				return false, err
			}
			return true, cluster.Permanent(c.sameAs(now))
		},
		Act: func(ctx context.Context) (reboots bool, err error) {
			if reboots, err = send(ctx, s.t, s.f, c); reboots {
				outcome, _ = step.Changed("changed its config and rebooted")
			} else {
				outcome, _ = step.Changed("changed its config, with no reboot")
			}
			return reboots, err
		},
	})
	return outcome, err
}
