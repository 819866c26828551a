package machines

import (
	"context"
	"errors"
	"fmt"

	"bootui/internal/cluster"
	"bootui/internal/cluster/talos"
	"bootui/internal/stages/blueprint"
	"bootui/internal/stages/fleet"
)

// change is what must be done to a machine to match its config. It may be empty.
type change struct {
	node    *blueprint.Node
	machine cluster.Machine
	config  *talos.Config
	// cluster is the name of the cluster that a configured node is in.
	cluster string
	// disk is what an install would wipe.
	disk *cluster.Disk
	// doubts are about the network of a machine that is to be installed.
	doubts []string
	// diff is what would change on a configured node, without secrets.
	diff talos.Differences
	// reboots is known once the change had a dry run.
	reboots bool
}

func (c *change) installs() bool { return c.machine.State == cluster.Maintenance }
func (c *change) needed() bool   { return c.installs() || len(c.diff) > 0 }

// probe connects to a node and works out its change. A configured node also
// validates it; a machine in maintenance mode sees no secret before it is confirmed.
func probe(ctx context.Context, f *fleet.Fleet, n *blueprint.Node) (*change, error) {
	conn, err := f.Connect(ctx, n)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	c, err := assess(ctx, conn, f, n)
	if err == nil && c.installs() {
		err = c.forecast(ctx, conn)
	}
	if err != nil || len(c.diff) == 0 {
		return c, err
	}
	if c.reboots, err = conn.DryRun(ctx, c.config); err != nil {
		return nil, fmt.Errorf("%s: %w", n.Name, err)
	}
	return c, nil
}

// assess works out the change. It sends nothing to the machine.
func assess(ctx context.Context, conn *talos.Conn, f *fleet.Fleet, n *blueprint.Node) (*change, error) {
	_, unsteady := fleet.Steady(ctx, conn, n)
	if unsteady != nil && !errors.Is(unsteady, fleet.ErrBooting) {
		return nil, unsteady
	}
	m, err := conn.Describe(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", n.Name, err)
	}
	if err := n.CheckPins(m); err != nil {
		return nil, cluster.Permanent(err)
	}
	c := &change{node: n, machine: m}
	if c.installs() {
		if err := checkNewcomer(n, m, f.Journal.Install(n.Name).Machine); err != nil {
			return nil, cluster.Permanent(err)
		}
		if c.config, err = f.FirstConfig(n, m); err == nil {
			c.disk, err = chooseDisk(n.Ref(), m, c.config.Disk, n.DiskSelector())
		}
		return c, cluster.Permanent(err)
	}

	running, err := f.RunningConfig(ctx, conn, n.Name)
	if err != nil {
		return nil, err
	}
	c.cluster = running.Cluster
	if c.config, err = f.LaterConfig(n, m, running); err == nil {
		err = f.CheckFixed(n, m, running, c.config)
	}
	if err != nil {
		return nil, cluster.Permanent(err)
	}
	if c.diff = talos.Diff(running, c.config, f.Env.Secrets.Redact); c.needed() {
		return c, nil // even while it boots: a bad config can stall the boot, and this may fix it
	}
	return c, unsteady
}

// checkNewcomer refuses another machine than last time at a boot address. That is
// a lease which the node gave up, and the node itself may only be switched off.
func checkNewcomer(n *blueprint.Node, m cluster.Machine, known string) error {
	if n.BootAddress == "" || n.Pinned() || known == "" || known == m.Identity() {
		return nil
	}
	return &cluster.WrongMachineError{Node: cluster.NodeRef{Name: n.Name, Address: m.Address}, What: "identity", Want: known + " as installed", Got: m.Identity()}
}
