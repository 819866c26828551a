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

	"github.com/dustin/go-humanize"

	"bootui/internal/cluster"
	"bootui/internal/cluster/snapshot"
	"bootui/internal/cluster/talos"
	"bootui/internal/stages/blueprint"
	"bootui/internal/stages/fleet"
)

// ProbeRestore surveys control plane nodes with all that a restore goes by. A member with no leader is no error here.
func ProbeRestore(ctx context.Context, f *fleet.Fleet, nodes []*blueprint.Node) Survey {
	return probeEach(ctx, f, nodes, func(ctx context.Context, conn *talos.Conn, n *Node) (err error) {
		if err = n.read(ctx, conn); err != nil && !n.HasData {
			return err
		}
		if n.upload, err = conn.HasUpload(ctx); err != nil {
			return err
		}
		// A restore that ended between those two readings has left data in place of the upload.
		if !n.HasData && !n.upload {
			if err = n.read(ctx, conn); err != nil && !n.HasData {
				return err
			}
		}
		if n.mark, err = conn.Mark(ctx); err != nil {
			return err
		}
		if n.bootID, err = conn.BootID(ctx); err != nil {
			return err
		}
		if n.timeSynced, err = conn.TimeSynced(ctx); err != nil {
			return err
		}
		// Read last, this shows that none of the above is from a node that is going down.
		_, err = fleet.Steady(ctx, conn, f.Node(n.Name))
		return err
	})
}

// Settled returns nil if it is known of every node whether it has etcd's data.
func (s Survey) Settled() error {
	for _, n := range s {
		if n.Err != nil {
			return n.Err
		} else if !n.HasData && !n.Blank {
			return fmt.Errorf("%s has not mounted /var", n.Name)
		}
	}
	return nil
}

func (n Node) restoreFailed() bool {
	return n.Service.State == "Failed" && strings.Contains(n.Service.Event, "snapshot")
}

// spoiled reports whether a node that was sent a snapshot has data that did not come
// from a good restore of it. Talos deletes the upload before it starts etcd on its data.
func (n Node) spoiled() bool { return n.HasData && n.upload && (n.restoreFailed() || n.running()) }

// founder returns the node that was sent a file while every control plane node was empty.
func (s Survey) founder(file *snapshot.File) (Node, bool) {
	i := slices.IndexFunc(s, func(n Node) bool { return n.mark == talos.MarkRestoringFrom(file.SHA256) })
	if i < 0 {
		return Node{}, false
	}
	return s[i], true
}

// Restored reports whether an unfinished restore of the file has given etcd its data already.
func (s Survey) Restored(file *snapshot.File) bool {
	founder, ok := s.founder(file)
	return ok && founder.HasData && !founder.spoiled()
}

// InTheWay returns the nodes that must be wiped before the file can be restored:
// each that has data, and each that may be about to restore something else.
func (s Survey) InTheWay(file *snapshot.File) Survey {
	if s.Restored(file) {
		return nil // the others have joined it
	}
	founder, _ := s.founder(file)
	return slices.DeleteFunc(slices.Clone(s), func(n Node) bool { return !n.HasData && (!n.upload || n.Name == founder.Name) })
}

// MarkRestoring marks every node but one that is further on with the same file.
func (s Survey) MarkRestoring(ctx context.Context, p cluster.Progress, f *fleet.Fleet, file *snapshot.File) error {
	founder, _ := s.founder(file)
	_, errs := fleet.Each(ctx, s, func(ctx context.Context, n Node) (none struct{}, _ error) {
		if n.Name == founder.Name {
			return none, nil
		}
		conn, err := n.Connect(ctx, f)
		if err != nil {
			return none, err
		}
		defer conn.Close()
		return none, MustMark(ctx, p, conn, talos.MarkRestoring)
	})
	return cmp.Or(errs...)
}

// MustMark sets a mark, and fails unless it is set or the node has nowhere to keep it.
func MustMark(ctx context.Context, p cluster.Progress, conn *talos.Conn, mark talos.Mark) error {
	err := conn.SetMark(ctx, mark)
	if errors.Is(err, talos.ErrNoRoomForMark) {
		p.Log(fmt.Sprintf("%s has no mark that tells other runs of the restore: %v", conn.Name(), err))
		return nil
	}
	return err
}

// Recovery founds etcd from a file, on control plane nodes that are all empty.
type Recovery struct {
	Fleet *fleet.Fleet
	Nodes []*blueprint.Node
	File  *snapshot.File
	// Check must pass on the connection that then carries the file.
	Check func(context.Context, *talos.Conn, *blueprint.Node) error

	// asked is the node as it was when this attempt asked it. Until then, since is the attempt's start.
	asked    Node
	since    time.Time
	accepted bool
}

// Run returns the name of the node on which the restored etcd works, and whether this call asked it.
func (r *Recovery) Run(ctx context.Context, p cluster.Progress) (founder string, asked bool, err error) {
	r.since = time.Now()
	err = cluster.Wait{For: "etcd", ProbeTimeout: 2 * fleet.ProbeTimeout}.Until(ctx, p, func(ctx context.Context) error {
		chosen, done, err := r.decide(ProbeRestore(ctx, r.Fleet, r.Nodes))
		if founder = chosen.Name; done || err != nil {
			return err
		}
		return r.ask(ctx, p, chosen)
	})
	return founder, r.asked.Name != "", err
}

// decide returns the node that has restored the file, or else the one to ask now. An error is the reason to wait, or if permanent, to stop.
func (r *Recovery) decide(s Survey) (_ Node, done bool, _ error) {
	founder, begun := s.Named(r.asked.Name) // a container keeps no mark
	if !begun {
		founder, begun = s.founder(r.File)
	}
	sameBoot := begun && founder.bootID == r.asked.bootID
	switch patient := time.Since(r.since) < patience; {
	case founder.Err != nil:
		return founder, false, founder.Err
	case founder.spoiled(), sameBoot && r.accepted && founder.restoreFailed():
		return founder, false, cluster.Permanent(&cluster.RestoreFailedError{Node: founder.NodeRef, Service: founder.Service.String()})
	case founder.Works():
		return founder, true, nil
	case founder.HasData:
		return founder, false, fmt.Errorf("it is starting on %s (%s)", founder.Name, founder.Service)
	case sameBoot && (r.accepted || patient), // a reboot forgets the request
		r.asked.Name == "" && founder.upload && !founder.restoreFailed() && patient: // an earlier run may have asked
		return founder, false, fmt.Errorf("%s is restoring the snapshot (%s)", founder.Name, founder.Service)
	}

	if err := s.Settled(); err != nil {
		return founder, false, err
	}
	if !begun {
		founder = slices.MinFunc(s, func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	}
	for _, n := range s {
		if n.HasData || n.upload && n.Name != founder.Name {
			return founder, false, cluster.Permanent(fmt.Errorf("%s has been given other etcd data meanwhile; restore again to wipe it", n.Name))
		}
	}
	if !founder.timeSynced {
		return founder, false, fmt.Errorf("%s has not set its clock yet", founder.Name)
	}
	return founder, false, nil
}

// ask uploads the file and asks for its restore. The mark comes between the two, so
// that a marked node with data and no upload has restored this very file.
func (r *Recovery) ask(ctx context.Context, p cluster.Progress, n Node) error {
	conn, err := n.Connect(ctx, r.Fleet)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := r.Check(ctx, conn, r.Fleet.Node(n.Name)); err != nil {
		return err
	}
	if n.bootID, err = conn.BootID(ctx); err != nil {
		return err
	}
	err = r.File.Send(func(data io.Reader) error {
		return conn.UploadSnapshot(ctx, io.TeeReader(data, &meter{tell: func(sent uint64) {
			cluster.Replied(ctx) // an upload has no reply until its end
			p.Status(fmt.Sprintf("uploading the snapshot to %s: %s", n.Name, humanize.Bytes(sent)))
		}}))
	})
	if err != nil {
		return err
	}
	if err := MustMark(ctx, p, conn, talos.MarkRestoringFrom(r.File.SHA256)); err != nil {
		return err
	}
	p.Log("every control plane node is empty; asking " + n.Name + " to restore " + r.File.Path)
	err = conn.Recover(ctx, r.File.Copied)
	r.asked, r.since, r.accepted = n, time.Now(), err == nil
	return cmp.Or(err, fmt.Errorf("%s is restoring the snapshot", n.Name))
}

// meter tells how much has been written to it, at most once a second.
type meter struct {
	tell  func(total uint64)
	total uint64
	told  time.Time
}

func (m *meter) Write(p []byte) (int, error) {
	if m.total += uint64(len(p)); time.Since(m.told) >= time.Second {
		m.told = time.Now()
		m.tell(m.total)
	}
	return len(p), nil
}

// EndRestore puts the marks and the journal back to those of a cluster that runs.
func EndRestore(ctx context.Context, p cluster.Progress, f *fleet.Fleet, nodes []*blueprint.Node) error {
	s := probeEach(ctx, f, nodes, func(ctx context.Context, conn *talos.Conn, n *Node) (err error) {
		if n.identity, err = conn.Identity(ctx); err != nil {
			return err
		}
		return MustMark(ctx, p, conn, talos.MarkRunning)
	})
	for _, n := range s {
		if n.Err != nil {
			return fmt.Errorf("end the restore: %w", n.Err)
		}
	}
	return f.Journal.RecordEtcd(s.identities())
}
