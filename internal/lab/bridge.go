package lab

import (
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"bootui/internal/lab/host"
	"bootui/internal/lab/kubesim"
	"bootui/internal/lab/machine"
)

// bridgeInterval is how late the machines may learn how their kubelets fare.
const bridgeInterval = 500 * time.Millisecond

// bridge runs a Kubernetes control plane for each etcd that the machines form,
// and tells the machines how their kubelets fare.
type bridge struct {
	*lab
	mu       sync.Mutex // only the bridge's goroutine changes clusters
	clusters map[machine.ClusterID]*bridged
}

type bridged struct {
	*kubesim.Cluster
	dir       string
	nodes     map[string]host.Node
	vipHolder string
}

func (b *bridge) start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	b.clusters = map[machine.ClusterID]*bridged{}
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(bridgeInterval)
		defer ticker.Stop()
		var last string
		for ctx.Err() == nil {
			if err := b.follow(b.site.Clusters()); err != nil && err.Error() != last {
				last = err.Error()
				b.log.Error("Kubernetes does not match the machines", "error", err)
			}
			select {
			case <-ctx.Done():
			case <-ticker.C:
			case <-b.site.Changed():
			}
		}
		for _, c := range b.clusters {
			_ = c.discard()
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

func (b *bridge) follow(wanted []machine.Cluster) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for id, c := range b.clusters {
		if !slices.ContainsFunc(wanted, func(w machine.Cluster) bool { return w.ID == id }) {
			err = errors.Join(err, c.discard())
			delete(b.clusters, id)
		}
	}
	for _, want := range wanted {
		c, failed := b.cluster(want)
		if failed == nil {
			failed = c.follow(want)
			b.site.Tell(want.ID, c.reports())
		}
		err = errors.Join(err, failed)
	}
	return err
}

func (b *bridge) cluster(want machine.Cluster) (*bridged, error) {
	if c := b.clusters[want.ID]; c != nil {
		return c, nil
	}
	dir := b.folder.private("cluster-" + want.ID.String())
	started, err := kubesim.Start(kubesim.Options{Dir: dir, Net: b.net, Config: want.Config, Snapshot: want.Snapshot, Faults: &b.active})
	if err != nil {
		return nil, err
	}
	b.clusters[want.ID] = &bridged{Cluster: started, dir: dir, nodes: map[string]host.Node{}}
	return b.clusters[want.ID], nil
}

func (c *bridged) discard() error {
	c.Stop()
	return os.RemoveAll(c.dir)
}

// follow leaves what fails for the next round.
func (c *bridged) follow(want machine.Cluster) (err error) {
	c.SetQuorum(want.Quorum)
	c.SetFull(want.Full)
	nodes := map[string]host.Node{}
	for _, n := range want.Nodes {
		nodes[n.Name] = n
	}
	maps.DeleteFunc(c.nodes, func(name string, _ host.Node) bool {
		_, stays := nodes[name]
		if !stays {
			c.StopNode(name, slices.Contains(want.Stopping, name))
		}
		return !stays
	})
	for name, n := range nodes {
		if c.nodes[name] == n {
			continue
		}
		failed := c.SetNode(n)
		if failed != nil {
			err, n = errors.Join(err, failed), host.Node{}
		}
		c.nodes[name] = n
	}
	if c.vipHolder != want.VIPHolder {
		if failed := c.SetVIP(want.VIP, want.VIPHolder); failed != nil {
			return errors.Join(err, failed)
		}
		c.vipHolder = want.VIPHolder
	}
	return err
}

func (c *bridged) reports() map[string]machine.Report {
	reports := map[string]machine.Report{}
	for name := range c.nodes {
		status := c.NodeStatus(name)
		report := machine.Report{
			Registered: status.Registered, Ready: status.Ready, Unschedulable: status.Unschedulable,
			PendingCSR: status.PendingCSR, Undrained: status.Undrained,
		}
		for _, pod := range c.StaticPods(name) {
			report.StaticPods = append(report.StaticPods, machine.StaticPod(pod))
		}
		reports[name] = report
	}
	return reports
}

func (b *bridge) snapshot(ctx context.Context, id machine.ClusterID, w io.Writer) error {
	b.mu.Lock()
	c := b.clusters[id]
	b.mu.Unlock()
	if c == nil {
		return errors.New("etcdserver: server stopped")
	}
	return c.Snapshot(ctx, w)
}
