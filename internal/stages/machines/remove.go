package machines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"bootui/internal/cluster"
	"bootui/internal/cluster/talos"
	"bootui/internal/stages/blueprint"
	"bootui/internal/stages/etcd"
	"bootui/internal/stages/fleet"
	"bootui/internal/stages/step"
)

const removeAction = "leave the cluster"

// RemoveOptions are the arguments of `bootui remove`.
type RemoveOptions struct {
	// Names need not be in the config.
	Names []string
	// Dead is the operator's word that the machines are gone for good.
	Dead bool
	// Given says that the flags answer the question.
	Given bool
}

// ConfirmRemove is the survey of `bootui remove`.
func (m *Machines) ConfirmRemove(l *fleet.Loader, opts RemoveOptions) step.Step {
	return SurveyStep(l, l.WithSecrets(func(ctx context.Context, t *step.Task, f *fleet.Fleet) (step.Outcome, error) {
		waiting, cancel := step.Within(ctx, f.AppearTimeout())
		defer cancel()
		var found []removal
		err := cluster.Wait{For: "the cluster", ProbeTimeout: 2 * fleet.ProbeTimeout}.Until(waiting, t, func(ctx context.Context) (err error) {
			found, err = m.findRemovals(ctx, f, opts)
			return err
		})
		if err != nil {
			return step.Outcome{}, err
		}

		var targets []Target
		var details []string
		for _, r := range found {
			if r.Node != nil {
				targets, details = append(targets, r.Target), append(details, r.details(ctx, f)...)
			}
		}
		if f.Env.Scope.Skipped(step.Snapshot) {
			details = append(details, "No etcd snapshot is taken.")
		}
		name := f.Config.Name
		if err := m.ConfirmTargets(ctx, t, targets, step.Consent{
			Question: fmt.Sprintf("Remove %s from %s?", strings.Join(opts.Names, ", "), name), Details: details,
			Phrase: name, Flag: "--yes --confirm " + name, Given: opts.Given,
		}); err != nil {
			return step.Outcome{}, err
		}
		for i, r := range found {
			m.removals.Store(opts.Names[i], r)
		}
		etcd.MarkRunning(ctx, t, f, f.ControlPlanes()...)
		return step.Outcome{Message: "confirmed"}, f.Journal.RecordRemovals(opts.Names)
	}))
}

// findRemovals identifies the nodes, and checks that the cluster can lose them all.
func (m *Machines) findRemovals(ctx context.Context, f *fleet.Fleet, opts RemoveOptions) ([]removal, error) {
	s, err := m.surveyCluster(ctx, f)
	if err != nil {
		return nil, err
	}
	found, errs := fleet.Each(ctx, opts.Names, func(ctx context.Context, name string) (removal, error) {
		switch n := s.resolve(name); {
		case n != nil:
			r, err := s.identify(ctx, n)
			if err != nil {
				return r, err
			}
			return r, s.judge(ctx, r, opts.Dead)
		case f.Journal.Removed(name):
			return removal{}, nil
		}
		return removal{}, s.unknown(name)
	})
	if err := gravest(errs); err != nil {
		return nil, err
	}
	var leaving []talos.Member
	for _, r := range found {
		leaving = append(leaving, r.members...)
	}
	if err := s.etcd.MayRemove(leaving); err != nil {
		return nil, cluster.Permanent(err)
	}
	return found, cluster.Permanent(checkEndpoint(ctx, found))
}

// gravest returns the first permanent error, or else the first.
func gravest(errs []error) error {
	if i := slices.IndexFunc(errs, cluster.IsPermanent); i >= 0 {
		return errs[i]
	}
	return cmp.Or(errs...)
}

// checkEndpoint refuses to remove the last working nodes behind the endpoint. It goes by their own
// configs, since the config's default endpoint moves when its first control plane is taken out.
func checkEndpoint(ctx context.Context, found []removal) error {
	var leaving []string
	var last removal
	for _, r := range found {
		if !r.Configured() || !r.Running.ControlPlane {
			continue
		}
		own := resolveHost(ctx, r.Node.Host())
		for _, m := range r.members {
			own = append(own, m.Host)
		}
		behind := resolveHost(ctx, blueprint.HostOf(r.Running.Endpoint))
		if leaving = append(leaving, own...); slices.ContainsFunc(behind, func(a string) bool { return slices.Contains(own, a) }) {
			last = r
		}
	}
	stays := func(address string) bool { return !slices.Contains(leaving, address) }
	if last.Node == nil || slices.ContainsFunc(resolveHost(ctx, blueprint.HostOf(last.Running.Endpoint)), stays) {
		return nil
	}
	return &cluster.EndpointNodeError{Node: last.Node.Ref(), Endpoint: last.Running.Endpoint}
}

// resolveHost returns a name that does not resolve as it is, so that it still equals itself.
func resolveHost(ctx context.Context, host string) []string {
	if addresses, err := net.DefaultResolver.LookupHost(ctx, host); err == nil {
		return addresses
	}
	return []string{host}
}

func isAddress(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

func (r removal) details(ctx context.Context, f *fleet.Fleet) []string {
	var lines []string
	switch {
	case r.Err != nil:
		lines = []string{"is taken for dead, and is not wiped: it must not be switched on again as it is"}
	case !r.Configured():
		lines = []string{"is in maintenance mode already"}
	default:
		lines = []string{"drain it, and wipe its config and data on " + r.Machine.SystemDisk}
		if data := localData(ctx, f, r.Node); data != "" {
			lines = append(lines, "! that destroys "+data)
		}
	}
	for _, member := range r.members {
		lines = append(lines, fmt.Sprintf("take its member %x out of etcd", member.ID))
	}
	if r.registered != "" {
		lines = append(lines, "delete the Node "+r.registered)
	}
	return r.Details(lines...)
}

// RemoveSteps returns a stage for each node. Each needs the one before, so a failure stops the rest.
func (m *Machines) RemoveSteps(l *fleet.Loader, names []string) []step.Step {
	steps, previous := make([]step.Step, len(names)), step.Snapshot
	for i, name := range names {
		steps[i] = step.Step{
			ID: "remove/" + name, Title: name, Group: step.GroupMachines, Needs: []string{previous},
			Apply: l.Func(func(ctx context.Context, t *step.Task, f *fleet.Fleet) (step.Outcome, error) {
				r, _ := m.removals.Load(name)
				return m.remove(ctx, t, f, r.(removal))
			}),
		}
		previous = steps[i].ID
	}
	return steps
}

func (m *Machines) remove(ctx context.Context, t *step.Task, f *fleet.Fleet, r removal) (step.Outcome, error) {
	if r.Node == nil || !r.Configured() && r.registered == "" && len(r.members) == 0 {
		return step.Unchanged("not in the cluster any more")
	}
	declared, message := f.Node(r.Node.Name), "removed; the machine was not wiped"
	if r.Err == nil {
		message = "removed; in maintenance mode"
	}
	with := f
	if declared == nil {
		with = f.WithNodes(append(slices.Clone(f.Nodes), r.Node))
	} else {
		r.Node = declared // the config may have been read again
	}
	err := m.cluster.Exclusively(ctx, t, func(ctx context.Context, _ bool) error {
		if r.Configured() {
			err := m.retire(ctx, t, with, r.Node, declared == nil)
			if errors.Is(err, errUnseen) {
				message = "removed; it accepted its wipe, and has left " + r.Node.Address
			} else if err != nil {
				return err
			}
		}
		return m.purge(ctx, t, f, r)
	})
	if err != nil {
		return step.Outcome{}, err
	}
	return step.Changed("%s", message)
}

// retire is the first half of Disrupt, followed by a wipe.
func (m *Machines) retire(ctx context.Context, t *step.Task, f *fleet.Fleet, n *blueprint.Node, stray bool) error {
	client, err := m.cluster.Client(ctx)
	if err != nil {
		return err
	}
	d := &disrupting{Machines: m, t: t, f: f, client: client, Disruption: Disruption{Node: n, Action: removeAction}}
	d.Needed = func(ctx context.Context) (bool, error) {
		conn, err := f.Connect(ctx, n)
		if err != nil {
			return false, err
		}
		defer conn.Close()
		if conn.State == cluster.Maintenance {
			return false, nil
		}
		_, err = m.CheckTarget(ctx, f, conn, n)
		return true, err
	}
	if err := d.awaitSafeMoment(ctx); errors.Is(err, errNotNeeded) {
		return nil
	} else if err != nil {
		return err
	}
	m.targets.mu.Lock()
	w := &wipe{Machines: m, t: t, f: f, node: n, saved: m.targets.saved, controlPlane: d.before.controlPlane}
	m.targets.mu.Unlock()
	if err = d.begin(ctx); err == nil {
		w.handOver(ctx)
		err = w.erase(ctx, stray)
	}
	if err != nil && w.bootID == "" {
		return errors.Join(err, d.callOff(ctx))
	}
	return err
}

var errUnseen = errors.New("it has not been seen since its wipe")

// erase wipes the machine, which leaves etcd on the way. A node that the config lacks has no
// known address in maintenance mode, so for such a one a long silence ends the wait.
func (w *wipe) erase(ctx context.Context, stray bool) error {
	asking, cancel := step.Within(ctx, w.f.AppearTimeout())
	defer cancel()
	if err := (cluster.Wait{For: w.node.Ref().String(), ProbeTimeout: 2 * fleet.ProbeTimeout}).Until(asking, w.t, w.send); err != nil || w.bootID == "" {
		return err
	}
	waiting, cancel := step.Within(ctx, w.f.Config.Talos.Timeout)
	defer cancel()
	heard := time.Now()
	return cluster.Wait{For: w.node.Name + " to reset"}.Until(waiting, w.t, func(ctx context.Context) error {
		err := w.wiped(ctx)
		if err == nil || !stray {
			return err
		}
		if conn, silence := w.f.Connect(ctx, w.node); silence == nil {
			conn.Close()
			heard = time.Now()
		} else if fleet.Silent(silence) && time.Since(heard) > w.f.AppearTimeout()/2 {
			return cluster.Permanent(errUnseen)
		}
		return err
	})
}

// handOver spares etcd an election. If it fails, there is one.
func (w *wipe) handOver(ctx context.Context) {
	if !w.controlPlane {
		return
	}
	ctx, cancel := cluster.WithStallTimeout(ctx, fleet.ProbeTimeout)
	defer cancel()
	self := etcd.Probe(ctx, w.f, []*blueprint.Node{w.node})[0]
	if len(self.Members) < 2 {
		return
	}
	if conn, err := self.Connect(ctx, w.f); err == nil {
		defer conn.Close()
		if leader, _ := conn.ForfeitLeadership(ctx); leader != "" {
			w.t.Log(leader + " leads etcd now")
		}
	}
}

// purge removes what the cluster still has of a machine that is wiped or dead. The
// Node goes last, since it is how another run finds a node that the config lacks.
func (m *Machines) purge(ctx context.Context, t *step.Task, f *fleet.Fleet, r removal) error {
	ctx, cancel := step.Within(ctx, f.AppearTimeout())
	defer cancel()
	return cluster.Wait{For: "the cluster to forget " + r.Node.Name, ProbeTimeout: 2 * fleet.ProbeTimeout}.Until(ctx, t, func(ctx context.Context) error {
		if !r.Configured() { // it may have come back since the question
			s, err := m.surveyCluster(ctx, f)
			if err != nil {
				return err
			}
			if err := s.checkGone(ctx, r); err != nil {
				return err
			}
		}
		for _, member := range r.members {
			if err := m.cluster.ConfirmLease(ctx); err != nil {
				return err
			}
			if err := etcd.RemoveDead(ctx, f, member); err != nil {
				return err
			}
		}
		if err := f.Journal.Forget(r.Node.Name); err != nil || r.registered == "" {
			return cluster.Permanent(err)
		}
		client, err := m.cluster.Client(ctx)
		if err != nil {
			return err
		}
		return client.DeleteNode(ctx, r.registered)
	})
}
