package machines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"bootui/internal/cluster"
	"bootui/internal/cluster/talos"
	"bootui/internal/stages/access"
	"bootui/internal/stages/blueprint"
	"bootui/internal/stages/etcd"
	"bootui/internal/stages/fleet"
	"bootui/internal/stages/step"
)

const (
	// leasePatience is how long an API that serves may take to grant the lease. A full etcd never does.
	leasePatience = 20 * time.Second
	// mostWipes bounds the wipes of one node, which can come back in time to join a member that is slow to go down.
	mostWipes = 3
)

// Steps are the stages from the operator's consent to a working etcd. New machines are
// installed before anything is wiped, so that a failed install has cost nothing.
func (r *Restore) Steps() []step.Step {
	steps := []step.Step{
		r.stage(step.Snapshot, "save etcd's data", []string{step.Survey}, "", r.saveEtcd),
		r.stage(markID, "mark the nodes", []string{step.Snapshot}, "the marks keep `bootui up` from starting an empty etcd", r.mark),
	}
	var installs []string
	for _, n := range r.loader.Config.Talos.Nodes {
		st := r.stage(step.NodeID(n.Name), n.Name, []string{markID}, "", func(ctx context.Context, t *step.Task, f *fleet.Fleet) (step.Outcome, error) {
			return r.installNode(ctx, t, f, f.Node(n.Name))
		})
		st.Inspect = InspectNode(r.loader, n.Name)
		steps, installs = append(steps, st), append(installs, st.ID)
	}
	found := r.stage(step.Etcd, "restore etcd", []string{wipeID}, "it is the restore", r.recoverEtcd)
	found.Group = step.GroupCluster
	return append(steps, r.stage(wipeID, "wipe etcd's data", installs, "a node that keeps its data is a second cluster", r.wipe), found)
}

// controlPlanes goes by the role that each confirmed machine runs in.
func (r *Restore) controlPlanes(f *fleet.Fleet, installed bool) []*blueprint.Node {
	r.targets.mu.Lock()
	defer r.targets.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.Nodes), func(n *blueprint.Node) bool {
		if target := r.targets.byName[n.Name]; target.Configured() {
			return !target.Running.ControlPlane
		}
		return installed || !n.ControlPlane()
	})
}

// mark tells every later `up`, from any folder, that a restore has begun. A machine
// in maintenance mode can keep no mark, so until it can, this folder's journal stands in.
func (r *Restore) mark(ctx context.Context, t *step.Task, f *fleet.Fleet) (step.Outcome, error) {
	if err := f.Journal.RecordRestore(); err != nil {
		return step.Outcome{}, err
	}
	nodes := r.controlPlanes(f, true)
	if err := r.markNodes(ctx, t, f, nodes); err != nil {
		return step.Outcome{}, err
	}
	if _, err := access.EnsureTalosconfig(t, f); err != nil {
		return step.Outcome{}, err
	}
	return step.Changed("no other run will start an empty etcd")
}

func (r *Restore) markNodes(ctx context.Context, t *step.Task, f *fleet.Fleet, nodes []*blueprint.Node) error {
	ctx, cancel := step.Within(ctx, f.AppearTimeout())
	defer cancel()
	return cluster.Wait{For: "the marks", ProbeTimeout: 2 * fleet.ProbeTimeout}.Until(ctx, t, func(ctx context.Context) error {
		s := etcd.ProbeRestore(ctx, f, nodes)
		if err := s.Settled(); err != nil {
			return err
		}
		return s.MarkRestoring(ctx, t, f, r.file())
	})
}

// installNode gives a machine in maintenance mode its config. It never changes that of a configured node.
func (r *Restore) installNode(ctx context.Context, t *step.Task, f *fleet.Fleet, n *blueprint.Node) (step.Outcome, error) {
	if n == nil {
		return step.Unchanged("does not answer, and is left out")
	}
	r.targets.mu.Lock()
	target := r.targets.byName[n.Name]
	r.targets.mu.Unlock()
	if target.Configured() || target.Err != nil {
		if err := resumeInstall(ctx, t, f, n); errors.Is(err, errJoining) {
			return step.Unchanged("%v", err)
		} else if err != nil {
			return step.Outcome{}, err
		}
		return step.Unchanged("configured")
	}

	c, err := r.installOf(ctx, t, f, target, n)
	outcome := step.Outcome{Message: "configured"}
	if err == nil && c.installs() {
		outcome, err = install(ctx, t, f, c)
	}
	if err != nil {
		return step.Outcome{}, err
	}
	r.confirmInstalled(c)
	if n.ControlPlane() {
		err = r.markNodes(ctx, t, f, []*blueprint.Node{n})
	}
	return outcome, err
}

// installOf returns the install that the survey confirmed. On a retry, one that has to be repeated is asked about again.
func (r *Restore) installOf(ctx context.Context, t *step.Task, f *fleet.Fleet, target Target, n *blueprint.Node) (*change, error) {
	if kept, ok := r.changes.LoadAndDelete(n.Name); ok && target.Node == n {
		return kept.(*change), nil
	}
	if err := resumeInstall(ctx, t, f, n); err != nil {
		return nil, err
	}
	c, err := probe(ctx, f, n)
	if err != nil || !c.installs() {
		return c, err
	}
	return c, Options{}.confirm(ctx, t, f, []*change{c})
}

func (r *Restore) wipe(ctx context.Context, t *step.Task, f *fleet.Fleet) (step.Outcome, error) {
	wiped, err := r.clear(ctx, t, f)
	switch {
	case err != nil:
		return step.Outcome{}, err
	case len(wiped) == 0:
		return step.Unchanged("nothing to wipe")
	}
	return step.Changed("wiped /var on %s", strings.Join(wiped, ", "))
}

// clearing is one attempt to leave no etcd data but that of the restore.
type clearing struct {
	*Restore
	t *step.Task
	f *fleet.Fleet
	// boots holds, by node name, each boot in which the node accepted a wipe.
	boots map[string][]string
}

// clear returns once no node is in the way of the restore, and names those that it wiped.
func (r *Restore) clear(ctx context.Context, t *step.Task, f *fleet.Fleet) (wiped []string, err error) {
	nodes := r.controlPlanes(f, false)
	if len(nodes) == 0 {
		return nil, errors.New("no control plane node is left to restore etcd on")
	}
	c := &clearing{Restore: r, t: t, f: f, boots: map[string][]string{}}
	defer r.cluster.ReleaseLease() // it ends with the etcd that holds it
	ctx, cancel := step.Within(ctx, f.Config.Talos.Timeout)
	defer cancel()
	err = cluster.Wait{For: "empty control plane nodes", ProbeTimeout: leasePatience + 2*fleet.ProbeTimeout}.Until(ctx, t, func(ctx context.Context) error {
		s := etcd.ProbeRestore(ctx, f, nodes)
		unsettled, doomed := s.Settled(), slices.DeleteFunc(s.InTheWay(r.file()), func(n etcd.Node) bool { return n.Err != nil })
		switch {
		case len(doomed) == 0 && unsettled != nil && len(c.boots) > 0:
			return cluster.Awaiting("the wiped nodes to boot", unsettled)
		case len(doomed) == 0, unsettled != nil && len(c.boots) == 0: // none is wiped unless all can be
			return unsettled
		case len(c.boots) == 0:
			if err := cmp.Or(r.file().Unchanged(), c.takeLease(ctx)); err != nil {
				return err
			}
		}
		return cmp.Or(c.send(ctx, doomed), fmt.Errorf("%s is wiping /var and rebooting", doomed[0].Name))
	})
	for _, n := range nodes {
		if len(c.boots[n.Name]) > 0 {
			wiped = append(wiped, n.Name)
		}
	}
	return wiped, err
}

// takeLease waits for another run that is at work in the cluster. A cluster that cannot grant the lease is restored without.
func (c *clearing) takeLease(ctx context.Context) error {
	if _, err := c.cluster.Serving(ctx); err != nil {
		return nil
	}
	ctx, cancel := step.Within(ctx, leasePatience)
	defer cancel()
	err := c.cluster.Exclusively(ctx, c.t, func(context.Context, bool) error { return nil })
	if held, ok := errors.AsType[*cluster.LeaseHeldError](err); ok {
		return held
	} else if err != nil {
		c.t.Log("no lease keeps other runs out: " + err.Error())
	}
	return nil
}

// send saves what is not saved yet, and then wipes the nodes together, so that none comes back and joins another.
func (c *clearing) send(ctx context.Context, doomed etcd.Survey) error {
	for _, n := range doomed {
		c.targets.mu.Lock()
		w := &wipe{Machines: c.Machines, t: c.t, f: c.f, saved: c.targets.saved}
		c.targets.mu.Unlock()
		if err := w.save(ctx, n, talos.Status{Booted: true}); err != nil {
			return err
		}
		c.targets.mu.Lock()
		c.targets.saved = w.saved
		c.targets.mu.Unlock()
	}
	boots, errs := fleet.Each(ctx, doomed, func(ctx context.Context, n etcd.Node) (string, error) { return c.sendOne(ctx, c.f.Node(n.Name)) })
	for i, boot := range boots {
		if boot != "" {
			c.boots[doomed[i].Name] = append(c.boots[doomed[i].Name], boot)
		}
	}
	return gravest(errs)
}

// sendOne returns the boot in which the node has just accepted a wipe, if it has.
func (c *clearing) sendOne(ctx context.Context, n *blueprint.Node) (string, error) {
	conn, err := c.f.ConnectConfigured(ctx, n)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	boot, err := conn.BootID(ctx)
	switch earlier := c.boots[n.Name]; {
	case err != nil || slices.Contains(earlier, boot):
		return "", err
	case len(earlier) >= mostWipes:
		return "", cluster.Permanent(fmt.Errorf("%s has etcd data again after %d wipes; it may be joining a node that the config lacks", n.Name, mostWipes))
	}
	if id, err := c.CheckTarget(ctx, c.f, conn, n); err != nil {
		return "", err
	} else if id.Machine.InContainer() {
		return "", cluster.Permanent(&cluster.ContainerResetError{Node: n.Ref()})
	}
	if err := etcd.MustMark(ctx, c.t, conn, talos.MarkRestoring); err != nil {
		return "", err
	}
	if err := conn.WipeVar(ctx); err != nil {
		return "", fmt.Errorf("%s: %w", n.Name, err)
	}
	return boot, nil
}

// recoverEtcd begins with a wipe of its own, for the data that a failed attempt leaves behind.
func (r *Restore) recoverEtcd(ctx context.Context, t *step.Task, f *fleet.Fleet) (step.Outcome, error) {
	if _, err := r.clear(ctx, t, f); err != nil {
		return step.Outcome{}, err
	}
	ctx, cancel := step.Within(ctx, f.Config.Talos.Timeout)
	defer cancel()
	recovery := etcd.Recovery{
		Fleet: f, Nodes: r.controlPlanes(f, false), File: r.file(),
		Check: func(ctx context.Context, conn *talos.Conn, n *blueprint.Node) error {
			_, err := r.CheckTarget(ctx, f, conn, n)
			return err
		},
	}
	switch founder, asked, err := recovery.Run(ctx, t); {
	case err != nil:
		return step.Outcome{}, err
	case asked:
		return step.Changed("restored on %s", founder)
	default:
		return step.Unchanged("an earlier run restored it on %s", founder)
	}
}

// Ending makes the last stage end the restore once it passes. Until then, another run carries on and wipes nothing.
func (r *Restore) Ending(last step.Step) step.Step {
	apply := last.Apply
	last.Apply = r.loader.Func(func(ctx context.Context, t *step.Task, f *fleet.Fleet) (step.Outcome, error) {
		outcome, err := apply(ctx, t)
		if err != nil {
			return outcome, err
		}
		return outcome, etcd.EndRestore(ctx, t, f, r.controlPlanes(f.WithNodes(f.InScope(f.Nodes)), false))
	})
	return last
}
