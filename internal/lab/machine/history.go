package machine

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"bootui/internal/lab/history"
)

// causeCrash is why a node went down when no call and no fault stopped it.
const causeCrash = "crash"

// History returns what has befallen the machines so far.
func (s *Site) History() history.Events {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.history)
}

func (n *node) record(e history.Event) {
	e.Time, e.Node = time.Now().UTC(), n.Name
	n.site.history = append(n.site.history, e)
	if witness := n.site.opts.Witness; witness != nil {
		witness(e)
	}
}

// recordDown keeps the first cause that ends a boot.
func (s *system) recordDown(cause string) {
	if s.phase == serving && !s.ended {
		s.record(history.Event{Kind: history.Down, Cause: cause})
		s.down, s.ended = true, true
	}
}

func (s *system) recordUp() {
	serves := s.phase == serving && s.running("kubelet") && (s.etcdData == nil || s.running("etcd"))
	if s.down && !s.ended && (serves || s.phase == maintenance) {
		s.record(history.Event{Kind: history.Up})
		s.down = false
	}
}

// recordLoss makes a change to the disk, and records it with the etcd data that it cost.
func (n *node) recordLoss(e history.Event, change func()) {
	held := n.etcdData
	if change(); held != nil && n.etcdData == nil {
		e.Etcd, e.LastCopy = held.cluster.id.String(), !held.removed() && !held.cluster.exists()
	}
	n.record(e)
}

func (n *node) recordSnapshot(of ClusterID, cause string, file []byte) {
	n.site.mu.Lock()
	defer n.site.mu.Unlock()
	n.record(history.Event{Kind: history.Snapshot, Cause: cause, Etcd: of.String(), SHA256: digest(file)})
}

func digest(file []byte) string { return fmt.Sprintf("%x", sha256.Sum256(file)) }
