package machines

import (
	"context"
	"fmt"
	"slices"

	"bootui/internal/stages/etcd"
	"bootui/internal/stages/fleet"
	"bootui/internal/stages/step"
)

// checkMayJoin comes before a new control plane node is installed. It could not join an etcd that lists a dead member.
func checkMayJoin(ctx context.Context, t *step.Task, f *fleet.Fleet, changes []*change) error {
	i := slices.IndexFunc(changes, func(c *change) bool { return c.installs() && c.config.ControlPlane })
	if i < 0 || !slices.ContainsFunc(changes, func(c *change) bool { return !c.installs() }) {
		return nil
	}
	members, newcomer := etcd.ProbeCluster(ctx, f), changes[i].node.Name
	for _, name := range members.Absent() { // the config still has it, so it may only be rebooting
		const warning = "warning: %s cannot join etcd while %s is down; if that is gone for good, run `bootui remove %[2]s --dead` first"
		t.Announce(fmt.Sprintf(warning, newcomer, name), nil)
	}
	return members.MayJoin(newcomer)
}
