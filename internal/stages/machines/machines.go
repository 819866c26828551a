// Package machines holds the stages that change Talos machines: install, update,
// reboot and wipe. Each one observes first and changes only what differs, so
// running again is the recovery from anything.
package machines

import (
	"context"
	"sync"
	"time"

	"bootui/internal/cluster"
	"bootui/internal/stages/access"
)

// Machines is what the machine stages of one run share across retries: what the
// operator has confirmed, and whose turn it is. What a machine is and does is
// never kept here.
type Machines struct {
	cluster *access.Cluster
	// turn is held by the one node that may be going down. It carries the time at which a holder last failed.
	turn chan time.Time
	// changes are the confirmed installs and config changes by node name, each until its stage takes it.
	changes sync.Map
	targets targets
}

// New returns the Machines of a run.
func New(cluster *access.Cluster) *Machines {
	m := &Machines{cluster: cluster, turn: make(chan time.Time, 1)}
	m.turn <- time.Time{}
	return m
}

// inTurn runs work once no other node of this run is going down. Their deadlines
// bound the wait. afterFailure tells work that one of them has failed meanwhile.
func (m *Machines) inTurn(ctx context.Context, p cluster.Progress, what string, work func(afterFailure bool) error) (err error) {
	p.Status("waiting for " + what)
	queued := time.Now()
	select {
	case failed := <-m.turn:
		defer func() {
			if err != nil {
				failed = time.Now()
			}
			m.turn <- failed
		}()
		return work(failed.After(queued))
	case <-ctx.Done():
		return cluster.GaveUp(ctx, what, nil)
	}
}
