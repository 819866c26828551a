package machines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"bootui/internal/cluster"
	"bootui/internal/cluster/snapshot"
	"bootui/internal/cluster/talos"
	"bootui/internal/stages/blueprint"
	"bootui/internal/stages/etcd"
	"bootui/internal/stages/fleet"
	"bootui/internal/stages/step"
)

// The IDs of the stages that only a restore has.
const (
	verifyID = "verify"
	markID   = "mark"
	wipeID   = "wipe"
	// KubeletsID is the last of them.
	KubeletsID = "kubelets"
)

// RestoreOptions are the arguments of `bootui restore`.
type RestoreOptions struct {
	Path string
	// Given says that the flags answer the question.
	Given bool
	// AssumeEmpty names control plane nodes that are dead for good.
	AssumeEmpty []string
}

// Restore makes the stages of `bootui restore`. It keeps no progress of its own:
// the marks in META and the nodes' own data say how far an earlier run came.
type Restore struct {
	*Machines
	RestoreOptions
	loader *fleet.Loader
}

// Restore returns the maker of a restore's stages.
func (m *Machines) Restore(l *fleet.Loader, opts RestoreOptions) *Restore {
	return &Restore{Machines: m, RestoreOptions: opts, loader: l}
}

// file is the snapshot, once the verify stage has passed.
func (r *Restore) file() *snapshot.File { return r.restoring.Load() }

// stage makes a step whose work sees only the nodes that take part.
func (r *Restore) stage(id, title string, needs []string, essential string, work fleet.Work) step.Step {
	return step.Step{
		ID: id, Title: title, Group: step.GroupMachines, Needs: needs, Essential: essential, Inputs: r.loader.Config.TalosDigest,
		Apply: r.loader.Func(func(ctx context.Context, t *step.Task, f *fleet.Fleet) (step.Outcome, error) {
			return work(ctx, t, f.WithNodes(f.InScope(f.Nodes)))
		}),
		Inspect: r.loader.Inspector(func(ctx context.Context, f *fleet.Fleet) []cluster.Finding {
			return f.Inspect(ctx, f.InScope(f.ControlPlanes())...)
		}),
	}
}

// Verify is the stage that reads the whole file, and checks that it is this cluster's. It contacts no machine.
func (r *Restore) Verify() step.Step {
	return step.Step{
		ID: verifyID, Title: "verify the file", Group: step.GroupMachines, Needs: []string{step.Prepare},
		Essential: "nothing is wiped for a file that may not restore", Inputs: r.loader.Config.TalosDigest,
		Apply: r.loader.Func(func(_ context.Context, t *step.Task, f *fleet.Fleet) (step.Outcome, error) {
			t.Status("reading " + r.Path)
			file, err := snapshot.Read(r.Path)
			if err != nil {
				return step.Outcome{}, err
			}
			if !f.HasSecrets() {
				return step.Outcome{}, &cluster.ForeignSnapshotError{Path: r.Path, Reason: f.Config.Talos.Secrets.String() + " does not exist"}
			}
			if err := file.CheckOwner(f.Config.Name, f.Secrets, f.ControlPlanes()[0].Draft.EncryptionKeys()); err != nil {
				return step.Outcome{}, err
			}
			r.restoring.Store(file)
			return step.Unchanged("whole, and this cluster's: %s, %s", humanize.Bytes(uint64(file.Size)), step.Plural(file.Objects, "key")) //nolint:gosec // a size
		}),
	}
}

// Survey is the stage that finds out what each machine holds, and asks one question about all of it.
func (r *Restore) Survey() step.Step {
	st := SurveyStep(r.loader, r.loader.Func(r.survey))
	st.Needs, st.Timeout = []string{verifyID}, 0 // its wait has a deadline
	return st
}

// restoreSurvey is the machines as a restore found them.
type restoreSurvey struct {
	targets []Target
	// installs has the machines in maintenance mode, by node name.
	installs map[string]*change
	// members are the configured control plane nodes that answer.
	members etcd.Survey
	// strays are the etcd members that the config lacks. None of them answers with data.
	strays []string
}

func (r *Restore) survey(ctx context.Context, t *step.Task, f *fleet.Fleet) (step.Outcome, error) {
	patience := f.AppearTimeout()
	if f.Journal.Restoring() { // machines may be installing or rebooting
		patience = f.Config.Talos.Timeout
	}
	waiting, cancel := step.Within(ctx, patience)
	defer cancel()
	var found restoreSurvey
	err := cluster.Wait{For: "the control plane nodes", ProbeTimeout: 2 * fleet.ProbeTimeout}.Until(waiting, t, func(ctx context.Context) (err error) {
		found, err = r.probeAll(ctx, f)
		return err
	})
	if err != nil {
		return step.Outcome{}, err
	}
	consent, err := r.question(ctx, f, found)
	if err != nil {
		return step.Outcome{}, err
	}
	if err := r.ConfirmTargets(ctx, t, found.targets, consent); err != nil {
		return step.Outcome{}, err
	}

	for _, target := range found.targets {
		id := step.NodeID(target.Node.Name)
		switch f.Env.Scope.Restore(id); {
		case target.Err == nil, f.Journal.Install(target.Node.Name).Pending && !r.assumedEmpty(target.Node.Name):
		default:
			f.Env.Scope.SetAside(id)
		}
		if c := found.installs[target.Node.Name]; c != nil {
			r.changes.Store(c.node.Name, c)
		}
	}
	if err := dryRun(ctx, t, f, found.changes()); err != nil {
		return step.Outcome{}, err
	}
	return step.Unchanged("confirmed")
}

func (s restoreSurvey) changes() (changes []*change) {
	for _, target := range s.targets {
		if c := s.installs[target.Node.Name]; c != nil {
			changes = append(changes, c)
		}
	}
	return changes
}

func (r *Restore) assumedEmpty(name string) bool { return slices.Contains(r.AssumeEmpty, name) }

// probeAll fails until every control plane node is accounted for. One that kept its data would be a second cluster.
func (r *Restore) probeAll(ctx context.Context, f *fleet.Fleet) (s restoreSurvey, err error) {
	all, _ := Choose(f.Config, nil)
	if s.targets, err = FindTargets(ctx, f, all); err != nil {
		return s, err
	}
	var configured, fresh, answering []*blueprint.Node
	for _, target := range s.targets {
		switch n := target.Node; {
		case target.Err != nil && n.ControlPlane() && (!r.assumedEmpty(n.Name) || !fleet.Silent(target.Err)):
			return s, &cluster.SurvivorError{Node: n.Ref(), Err: target.Err}
		case target.Err != nil:
			continue
		case !target.Configured():
			fresh = append(fresh, n)
		case target.Running.ControlPlane:
			configured = append(configured, n)
		}
		answering = append(answering, target.Node)
	}
	changes, errs := fleet.Each(ctx, fresh, func(ctx context.Context, n *blueprint.Node) (*change, error) { return probe(ctx, f, n) })
	if err := cmp.Or(errs...); err != nil {
		return s, err
	}
	s.installs = map[string]*change{}
	for _, c := range changes {
		if !c.installs() {
			return s, fmt.Errorf("%s has just been given a config", c.node.Name)
		}
		s.installs[c.node.Name] = c
	}
	if len(configured) == 0 && !slices.ContainsFunc(fresh, (*blueprint.Node).ControlPlane) {
		return s, cluster.Permanent(errors.New("no control plane node is left to restore etcd on"))
	}
	s.members = etcd.ProbeRestore(ctx, f, configured)
	if err := s.members.Settled(); err != nil {
		return s, err
	}
	s.strays, err = r.findStrays(ctx, f.WithNodes(answering), s.members)
	return s, cmp.Or(err, cluster.Permanent(checkDistinct(changes)))
}

// findStrays looks for control plane nodes beyond those of f, in etcd's list and in
// discovery, which works without a quorum. It names those that do not answer.
func (r *Restore) findStrays(ctx context.Context, f *fleet.Fleet, members etcd.Survey) (silent []string, _ error) {
	var others []cluster.NodeRef
	for _, n := range members {
		for _, m := range n.Members {
			others = append(others, cluster.NodeRef{Name: cmp.Or(m.Hostname, m.Host), Address: m.Host})
		}
	}
	for _, peer := range discoveredPeers(ctx, f, members) {
		others = append(others, cluster.NodeRef{Name: peer.Hostname, Address: peer.Addresses[0]})
	}
	known := func(hostname string) bool {
		return slices.ContainsFunc(members, func(n etcd.Node) bool { return n.Is(talos.Member{Hostname: hostname}) })
	}
	others = slices.DeleteFunc(others, func(ref cluster.NodeRef) bool { return known(ref.Name) || f.Node(ref.Name) != nil })
	slices.SortFunc(others, func(a, b cluster.NodeRef) int { return cmp.Compare(a.String(), b.String()) })
	others = slices.Compact(others)

	survives, errs := fleet.Each(ctx, others, func(ctx context.Context, ref cluster.NodeRef) (bool, error) {
		conn, err := etcd.Node{NodeRef: ref}.Connect(ctx, f)
		if err != nil {
			return false, err
		}
		defer conn.Close()
		state, _ := conn.Etcd(ctx) // one with no leader fails the call
		return state.HasData && !known(conn.Name()), nil
	})
	for i, ref := range others {
		if survives[i] {
			return nil, cluster.Permanent(&cluster.SurvivorError{Node: ref})
		} else if fleet.Silent(errs[i]) && !r.assumedEmpty(ref.Name) {
			silent = append(silent, ref.Name)
		}
	}
	return slices.Compact(silent), nil
}

// discoveredPeers is empty if discovery is off, or cannot be read.
func discoveredPeers(ctx context.Context, f *fleet.Fleet, members etcd.Survey) []talos.Peer {
	found, _ := fleet.Each(ctx, members, func(ctx context.Context, n etcd.Node) ([]talos.Peer, error) {
		conn, err := n.Connect(ctx, f)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		return conn.Peers(ctx)
	})
	return slices.DeleteFunc(slices.Concat(found...), func(p talos.Peer) bool { return len(p.Addresses) == 0 || strings.TrimSpace(p.Hostname) == "" })
}
