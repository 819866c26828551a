package machine

import (
	"errors"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	machinetype "github.com/siderolabs/talos/pkg/machinery/config/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"

	"bootui/internal/lab/fault"
	"bootui/internal/lab/history"
	"bootui/internal/lab/release"
)

// maxBootstrapRepeats is how many calls in a row etcd survives.
const maxBootstrapRepeats = 4

// etcdCluster is the membership of one etcd. It lasts while a disk holds its data.
type etcdCluster struct {
	id        ClusterID
	config    *release.Config // of the node that formed it
	members   []*etcdMember
	leader    *etcdMember // nil without quorum
	vipHolder *system
}

type etcdMember struct {
	cluster  *etcdCluster
	node     *node
	id       uint64
	hostname string
	address  netip.Addr
	learner  bool
	added    time.Time
}

func (m *etcdMember) hasData() bool { return m.node.etcdData == m }

func (m *etcdMember) running() bool {
	return m.hasData() && m.node.sys != nil && m.node.sys.running("etcd")
}

// started is false for a moment after a member was added. Until then, etcd knows it by no name.
func (m *etcdMember) started() bool { return !m.learner || m.node.site.now.Sub(m.added) >= healthTime }

func (m *etcdMember) removed() bool { return !slices.Contains(m.cluster.members, m) }

func (m *etcdMember) votes() bool { return m.running() && !m.learner && !m.removed() }

func (c *etcdCluster) exists() bool { return slices.ContainsFunc(c.members, (*etcdMember).hasData) }

// quorate reports whether most voting members run, leaving one out if it is not nil.
func (c *etcdCluster) quorate(without *etcdMember) bool {
	var voters, running int
	for _, m := range c.members {
		if m != without && !m.learner {
			voters++
			if m.running() {
				running++
			}
		}
	}
	return running > voters/2
}

func (c *etcdCluster) add(s *system, learner bool) {
	s.etcdData = &etcdMember{
		cluster: c, node: s.node, id: rand.Uint64(), hostname: s.hostname(), address: s.address(),
		learner: learner, added: s.site.now,
	}
	c.members = append(c.members, s.etcdData)
}

func (c *etcdCluster) drop(match func(*etcdMember) bool) {
	c.members = slices.DeleteFunc(c.members, match)
}

// remove takes a member out as etcd does: only if those left keep a quorum.
func (c *etcdCluster) remove(m *etcdMember) error {
	if !c.quorate(nil) || !c.quorate(m) {
		return errors.New("etcdserver: re-configuration failed due to not enough started members")
	}
	c.drop(func(other *etcdMember) bool { return other == m })
	return nil
}

// elect chooses the leader and the holder of the VIP. Both keep their place while they can.
func (c *etcdCluster) elect(vipTaken bool) {
	if !c.quorate(nil) {
		c.leader, c.vipHolder = nil, nil
		return
	}
	if c.leader == nil || !c.leader.votes() {
		c.leader = c.members[slices.IndexFunc(c.members, (*etcdMember).votes)]
	}
	holder := c.vipHolder
	c.vipHolder = nil
	for _, m := range c.members {
		if sys := m.node.sys; !vipTaken && m.votes() && sys.wantsVIP() && (c.vipHolder == nil || sys == holder) {
			c.vipHolder = sys
		}
	}
}

func (s *system) wantsVIP() bool {
	return s.wiring.vip.IsValid() && s.healthy("etcd") && !s.has(fault.VIPUnassigned)
}

func (s *Site) stepClusters() {
	s.clusters = slices.DeleteFunc(s.clusters, func(c *etcdCluster) bool {
		return !c.exists()
	})
	vipTaken := false // an address can have only one listener, even in a split
	for _, c := range s.clusters {
		leader, holder := c.leader, c.vipHolder
		if c.elect(vipTaken); c.leader != leader || c.vipHolder != holder {
			s.stir()
		}
		vipTaken = vipTaken || c.vipHolder != nil
	}
}

func (s *system) formEtcd(cause string) {
	c := &etcdCluster{id: ClusterID(rand.Uint64()), config: s.config}
	c.add(s, false)
	founded := history.Event{Kind: history.Found, Cause: cause, Etcd: c.id.String()}
	for _, other := range s.site.clusters {
		if other.exists() && other.config.Cluster().ID() == s.config.Cluster().ID() {
			founded.Others = append(founded.Others, other.id.String())
		}
	}
	s.record(founded)
	s.site.clusters = append(s.site.clusters, c)
	s.note("formed an etcd cluster")
}

func (s *system) stepEtcd() {
	svc := s.service("etcd")
	switch {
	case s.etcdStopped:
		svc.finish()
	case svc.state == stateRunning:
		s.checkEtcd(svc)
	case svc.state == stateFailed:
	case !s.timeSynced:
		svc.wait("time sync")
	case s.overlaps():
		svc.wait("etcd spec")
	default:
		ready := svc.prepare()
		if s.pull(s.config.Cluster().Etcd().Image(), fault.EtcdImagePull) && ready && s.findEtcdData(svc) {
			svc.start()
			s.logf("etcd", `{"level":"info","msg":"starting etcd server","local-member-id":"%x"}`, s.etcdData.id)
		}
	}
}

// findEtcdData ends the pre state: by data on disk, by a Bootstrap, or by joining.
func (s *system) findEtcdData(svc *service) bool {
	switch {
	case s.etcdData != nil:
	case s.bootstraps > 0 || s.config.Machine().Type() == machinetype.TypeInit:
		s.formEtcd("Bootstrap")
	case s.joinEtcd():
	case svc.elapsed() > constants.EtcdJoinTimeout:
		svc.set(stateFailed, "Failed to run pre stage: failed to build initial etcd cluster: failed to build cluster arguments: timeout")
	case s.due("join"):
		s.logf("machined", "etcd is waiting to join the cluster, if this node is the first node in the cluster, "+
			"please run `talosctl bootstrap` against one of the following IPs:")
		s.logf("machined", "%s", s.addresses())
	}
	return s.etcdData != nil
}

// joinEtcd replaces any member with the node's hostname. etcd takes one learner at a time.
func (s *system) joinEtcd() bool {
	for peer := range s.peers {
		if peer.etcdData == nil || !peer.etcdData.votes() || peer.etcdData.cluster.leader == nil {
			continue
		}
		c := peer.etcdData.cluster
		if s.strikes(fault.EtcdSplit) {
			s.formEtcd(string(fault.EtcdSplit))
			return true
		}
		c.drop(func(m *etcdMember) bool { return m.hostname == s.hostname() })
		if slices.ContainsFunc(c.members, func(m *etcdMember) bool { return m.learner }) {
			return false
		}
		c.add(s, true)
		return true
	}
	return false
}

func (s *system) checkEtcd(svc *service) {
	m := s.etcdData
	switch {
	case m.removed():
		s.logf("etcd", `{"level":"warn","msg":"server error","error":"the member has been permanently removed from the cluster"}`)
		s.etcdStopped = true
	case s.strikes(fault.EtcdStopped):
		s.etcdStopped = true
	case len(m.cluster.members) > 1 && s.strikes(fault.EtcdSplit):
		m.cluster.drop(func(other *etcdMember) bool { return other == m })
		s.formEtcd(string(fault.EtcdSplit))
	case m.learner && m.cluster.leader != nil && s.site.now.Sub(m.added) >= promotionTime && !s.has(fault.EtcdLearner):
		m.learner = false
		s.logf("machined", "successfully promoted etcd member")
	case svc.elapsed() < healthTime || s.site.now.Sub(svc.checked) < healthPeriod:
	case m.cluster.leader == nil:
		svc.check("context deadline exceeded")
	case m.learner:
		svc.check("etcdserver: rpc not supported for learner")
	default:
		s.podsRendered = true
		svc.check("")
	}
}

// bootstrap restarts the etcd service with orders to form a cluster. A repeat
// that finds the last one writing its data, or one too many, leaves etcd stopped.
func (s *system) bootstrap() error {
	svc := s.service("etcd")
	starting := s.bootstraps > 0 && svc.state == statePreparing && svc.elapsed() >= pullTime-etcdStartTime &&
		s.online() && !s.has(fault.EtcdImagePull)
	if starting || s.bootstraps >= maxBootstrapRepeats {
		s.formEtcd("Bootstrap")
		s.etcdStopped = true
		svc.finish()
		return errors.New("etcd data directory is not empty")
	}
	s.bootstraps++
	s.etcdStopped = false
	svc.set(stateFinished, "Bootstrap requested")
	s.unload("etcd")
	s.service("etcd").wait(`service "cri" to be "up", time sync, network, etcd spec`)
	return nil
}

// leaveEtcd removes the node's member, and then its data.
func (s *system) leaveEtcd(cause string) error {
	if s.etcdData == nil || !s.etcdData.running() {
		return errors.New("error getting etcd member list: context deadline exceeded")
	}
	if err := s.etcdData.cluster.remove(s.etcdData); err != nil {
		return err
	}
	s.recordLoss(history.Event{Kind: history.Leave, Cause: cause}, func() { s.etcdData = nil })
	s.etcdStopped = true
	s.service("etcd").finish()
	return nil
}
