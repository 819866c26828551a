package machine

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"bootui/internal/lab/fault"
	"bootui/internal/lab/release"
)

// etcd's own errors.
var (
	errNoLeader       = errors.New("etcdserver: no leader")
	errUnhealthy      = errors.New("etcdserver: unhealthy cluster")
	errTooFewStarted  = errors.New("etcdserver: re-configuration failed due to not enough started members")
	errMemberNotFound = errors.New("etcdserver: member not found")
	errPeerURLExists  = errors.New("etcdserver: Peer URLs already exists")
	errTooManyLearner = errors.New("etcdserver: too many learner members in cluster")
	errLearner        = errors.New("etcdserver: rpc not supported for learner")
)

// etcdCluster is the membership of one etcd. It lasts while a disk holds its data.
type etcdCluster struct {
	id     ClusterID
	config *release.Config // of the node that formed it
	origin []byte          // the database that it was restored from, if any

	members     []*etcdMember
	leader      *etcdMember // nil without quorum
	term, index uint64
	minor       uint64 // of etcd: the newest that all members have run
	vipHolder   *system
}

type etcdMember struct {
	cluster  *etcdCluster
	node     *node
	id       uint64
	hostname string
	address  netip.Addr
	added    time.Time
	learner  bool
	// started is false until it has run for a moment. Until then, etcd knows it by no name.
	started bool
	// joiner is the boot that added it, which alone asks for its promotion.
	joiner  *system
	minor   uint64 // of the etcd that it last ran
	applied uint64
	// stale returns its snapshot while it is cut off.
	stale func() ([]byte, error)
}

func (m *etcdMember) hasData() bool { return m.node.etcdData == m }

func (m *etcdMember) removed() bool { return !slices.Contains(m.cluster.members, m) }

// running is false for a member whose process only starts in order to exit.
func (m *etcdMember) running() bool {
	return m.hasData() && m.node.sys != nil && m.node.sys.running("etcd") && !m.removed() && m.minor >= m.cluster.minor
}

func (m *etcdMember) cutOff() bool { return len(m.cluster.members) > 1 && m.node.has(fault.EtcdCutOff) }

func (m *etcdMember) connected() bool { return m.running() && !m.cutOff() }

func (m *etcdMember) votes() bool { return m.connected() && !m.learner }

// led reports whether the member knows a leader.
func (m *etcdMember) led() bool { return m.connected() && m.cluster.leader != nil }

func (c *etcdCluster) exists() bool { return slices.ContainsFunc(c.members, (*etcdMember).hasData) }

// voters counts the voting members and those of them that take part, leaving one out if it is not nil.
func (c *etcdCluster) voters(without *etcdMember) (all, connected int) {
	for _, m := range c.members {
		if m != without && !m.learner {
			all++
			if m.connected() {
				connected++
			}
		}
	}
	return all, connected
}

func (c *etcdCluster) quorate(without *etcdMember) bool {
	all, connected := c.voters(without)
	return connected > all/2
}

func (c *etcdCluster) add(s *system, learner bool) *etcdMember {
	m := &etcdMember{
		cluster: c, node: s.node, id: rand.Uint64(), hostname: s.hostname(), address: s.address(),
		added: s.site.now, learner: learner, started: !learner, joiner: s,
	}
	c.members = append(c.members, m)
	return m
}

// admits says why etcd would refuse a learner at an address.
func (c *etcdCluster) admits(address netip.Addr) error {
	switch all, connected := c.voters(nil); {
	case connected < all:
		return errUnhealthy
	case slices.ContainsFunc(c.members, func(m *etcdMember) bool { return m.address == address }):
		return errPeerURLExists
	case slices.ContainsFunc(c.members, func(m *etcdMember) bool { return m.learner }):
		return errTooManyLearner
	}
	return nil
}

func (c *etcdCluster) drop(m *etcdMember) {
	c.members = slices.DeleteFunc(c.members, func(other *etcdMember) bool { return other == m })
}

// remove takes a member out as etcd does: only if those left keep a quorum.
func (c *etcdCluster) remove(m *etcdMember) error {
	switch others, _ := c.voters(m); {
	case !c.quorate(nil):
		return errNoLeader
	case others == 0:
		return errTooFewStarted
	case !c.quorate(m):
		return errUnhealthy
	}
	c.drop(m)
	return nil
}

// removeByID words its errors as Talos's client of etcd does.
func (m *etcdMember) removeByID(id uint64) error {
	err := errMemberNotFound
	switch at := slices.IndexFunc(m.cluster.members, func(other *etcdMember) bool { return other.id == id }); {
	case !m.led():
		err = errNoLeader
	case at >= 0:
		err = m.cluster.remove(m.cluster.members[at])
	}
	if err != nil {
		return fmt.Errorf("failed to remove member %d: %w", id, err)
	}
	return nil
}

func (c *etcdCluster) lead(m *etcdMember) { c.leader, c.term = m, c.term+1 }

// elect chooses the leader and the holder of the VIP. Both keep their place while they can.
func (c *etcdCluster) elect(vipTaken bool) {
	if !c.quorate(nil) {
		c.leader, c.vipHolder = nil, nil
		return
	}
	if c.leader == nil || !c.leader.votes() {
		c.lead(c.members[slices.IndexFunc(c.members, (*etcdMember).votes)])
	}
	holder := c.vipHolder
	c.vipHolder = nil
	for _, m := range c.members {
		if sys := m.node.sys; !vipTaken && m.votes() && sys.wantsVIP() && (c.vipHolder == nil || sys == holder) {
			c.vipHolder = sys
		}
	}
}

// replicate lets the log grow, as it does in any cluster that Kubernetes runs on.
func (c *etcdCluster) replicate() {
	c.index++
	oldest := c.leader.minor
	for _, m := range c.members {
		if oldest = min(oldest, m.minor); m.connected() {
			m.applied = c.index
		}
	}
	c.minor = max(c.minor, oldest)
}

func (s *system) wantsVIP() bool {
	return s.wiring.vip.IsValid() && s.healthy("etcd") && !s.has(fault.VIPUnassigned)
}

func (s *Site) stepClusters() {
	s.clusters = slices.DeleteFunc(s.clusters, func(c *etcdCluster) bool {
		return !slices.ContainsFunc(s.slots, func(slot *slot) bool { return slot.own.holds(c) || slot.active().holds(c) })
	})
	vipTaken := false // an address can have only one listener, even in a split
	for _, c := range s.clusters {
		leader, holder := c.leader, c.vipHolder
		if c.elect(vipTaken); c.leader != leader || c.vipHolder != holder {
			s.stir()
		}
		if c.leader != nil {
			c.replicate()
		}
		vipTaken = vipTaken || c.vipHolder != nil
	}
}

func (n *node) holds(c *etcdCluster) bool { return n.etcdData != nil && n.etcdData.cluster == c }
