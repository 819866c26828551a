package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"bootui/internal/cluster"
	"bootui/internal/cluster/talos"
	"bootui/internal/stages/fleet"
	"bootui/internal/stages/step"
	"bootui/internal/workspace"
)

// Saved is a record of the etcd data that is on this workstation's disk.
type Saved struct {
	// Snapshots are verified. Databases are copied files, from an etcd that could not serve a snapshot.
	Snapshots, Databases []string
	// Nodes are those whose data the files hold.
	Nodes []string
}

// Outcome describes the files.
func (s Saved) Outcome() (step.Outcome, error) {
	switch {
	case len(s.Snapshots) > 0:
		return step.Changed("verified and saved as %s", strings.Join(s.Snapshots, " and "))
	case len(s.Databases) > 0:
		return step.Changed("etcd does not serve, so its database was copied and saved as %s", strings.Join(s.Databases, " and "))
	}
	return step.Unchanged("none: every control plane is empty")
}

// SaveCluster saves all of the etcd data that the cluster has. It saves nothing
// only if every control plane node is known to have none. The error is a *cluster.SnapshotError.
func SaveCluster(ctx context.Context, p cluster.Progress, f *fleet.Fleet) (Saved, error) {
	waiting, cancel := step.Within(ctx, f.AppearTimeout())
	defer cancel()
	var s Survey
	began := time.Now()
	err := cluster.Wait{For: "etcd", ProbeTimeout: 2 * fleet.ProbeTimeout}.Until(waiting, p, func(ctx context.Context) error {
		s = ProbeCluster(ctx, f)
		if err := s.readyToSave(time.Since(began) >= min(patience, f.AppearTimeout()/2)); err != nil {
			return &cluster.SnapshotError{Err: err}
		}
		return nil
	})
	if _, typed := errors.AsType[*cluster.SnapshotError](err); err != nil && !typed {
		err = &cluster.SnapshotError{Err: err}
	}
	if err != nil {
		return Saved{}, err
	}
	return s.Save(ctx, p, f)
}

// readyToSave returns nil once it is known what there is to save. A snapshot is
// better than a copied file, so until waited, a quorum that may return is waited for.
func (s Survey) readyToSave(waited bool) error {
	if _, works := s.Working(); works {
		return nil
	}
	if len(s) == 0 {
		return cluster.Permanent(errors.New("none of the config's nodes is a control plane"))
	}
	if waited && slices.ContainsFunc(s, func(n Node) bool { return n.HasData }) {
		return nil
	}
	for _, n := range s {
		switch {
		case n.HoldsNothing(), n.HasData && !n.running():
		case n.Err != nil:
			return n.Err
		default:
			return fmt.Errorf("etcd does not serve on %s (%s)", n.Name, n.Service)
		}
	}
	return nil
}

// Save takes a snapshot of each working etcd cluster in the survey. If there is
// none, it copies the database file of each node that has data.
func (s Survey) Save(ctx context.Context, p cluster.Progress, f *fleet.Fleet) (saved Saved, _ error) {
	for _, side := range s.Sides() {
		path, err := side[0].save(ctx, p, f, ".db", (*talos.Conn).Snapshot)
		if err != nil {
			return saved, err
		}
		saved.Snapshots, saved.Nodes = append(saved.Snapshots, path), append(saved.Nodes, side.names(Node.Works)...)
	}
	for _, n := range s {
		if len(saved.Snapshots) > 0 || !n.HasData {
			continue
		}
		path, err := n.save(ctx, p, f, ".raw.db", (*talos.Conn).EtcdDatabase)
		if err != nil {
			return saved, err
		}
		saved.Databases, saved.Nodes = append(saved.Databases, path), append(saved.Nodes, n.Name)
	}
	return saved, nil
}

func (n Node) save(ctx context.Context, p cluster.Progress, f *fleet.Fleet, suffix string, read func(*talos.Conn, context.Context, io.Writer) error) (string, error) {
	p.Status("reading etcd from " + n.Name)
	ctx, cancel := cluster.WithStallTimeout(ctx, time.Minute)
	defer cancel()
	// A stray's name comes from the cluster, and must not choose the folder.
	name := cmp.Or(strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(n.Name), "member")
	path := f.Env.Workspace.State("snapshots", "etcd-"+time.Now().Format(workspace.Stamp)+"-"+name+suffix)
	conn, err := n.Connect(ctx, f)
	if err == nil {
		defer conn.Close()
		err = workspace.WriteStream(path, 0o600, func(w io.Writer) error { return read(conn, ctx, w) })
	}
	if err != nil {
		return "", &cluster.SnapshotError{Err: fmt.Errorf("read it from %s: %w", n.Name, err)}
	}
	return path, nil
}
