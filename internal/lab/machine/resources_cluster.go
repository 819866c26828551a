package machine

import (
	"encoding/json"
	"math/big"
	"net/netip"
	"slices"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/resources/cluster"
	"github.com/siderolabs/talos/pkg/machinery/resources/etcd"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
)

func clusterSources() []source {
	return []source{
		onceConfigured((*system).members),
		onceConfigured((*system).endpoints),
		onceConfigured((*system).staticPods),
		onceConfigured(func(s *system) []*cluster.Info {
			return one(with(cluster.NewInfo(), cluster.InfoSpec{ClusterID: s.config.Cluster().ID(), ClusterName: s.config.Cluster().Name()}))
		}),
		derived((*system).metaKeys),
		onceConfigured(func(s *system) []*cluster.Identity {
			if s.saved == nil {
				return nil
			}
			return one(with(cluster.NewIdentity(cluster.NamespaceName, cluster.LocalIdentity), cluster.IdentitySpec{NodeID: s.nodeID()}))
		}),
		onceConfigured(func(s *system) []*etcd.Member {
			if !s.healthy("etcd") || s.etcdData == nil {
				return nil
			}
			return one(with(etcd.NewMember(etcd.NamespaceName, etcd.LocalMemberID), etcd.MemberSpec{MemberID: etcd.FormatMemberID(s.etcdData.id)}))
		}),
		onceConfigured(func(s *system) []*k8s.Nodename {
			return one(with(k8s.NewNodename(k8s.NamespaceName, k8s.NodenameID), k8s.NodenameSpec{Nodename: s.nodeName()}))
		}),
		onceConfigured(func(s *system) []*k8s.NodeStatus {
			if !s.report.Registered {
				return nil
			}
			return one(with(k8s.NewNodeStatus(k8s.NamespaceName, s.nodeName()),
				k8s.NodeStatusSpec{Nodename: s.nodeName(), NodeReady: s.report.Ready, Unschedulable: s.report.Unschedulable}))
		}),
	}
}

// nodeID lasts as long as the STATE partition.
func (s *system) nodeID() string {
	return new(big.Int).SetBytes(s.seed("identity" + s.stateSeed)).Text(62)
}

// lingerTime is how long the discovery service remembers a node that stopped without a reset.
const lingerTime = 30 * time.Minute

// lingering is what the discovery service still says of a machine that is off.
type lingering struct {
	cluster, name string
	spec          cluster.MemberSpec
	until         time.Time
}

func (s *system) announcement() *lingering {
	if !s.configured() || !s.discovers() {
		return nil
	}
	return &lingering{cluster: s.config.Cluster().ID(), name: s.nodeName(), until: s.site.now.Add(lingerTime), spec: cluster.MemberSpec{
		NodeID: s.nodeID(), Addresses: s.addresses(), Hostname: s.fqdn(), MachineType: s.config.Machine().Type(),
		OperatingSystem: "Talos (" + s.release.Tag + ")",
	}}
}

func (s *system) linger() { s.lingering = s.announcement() }

// members is empty without the discovery service, however healthy the cluster.
func (s *system) members() (all []*cluster.Member) {
	for _, slot := range s.site.slots {
		peer := slot.active().lingering
		if sys := slot.active().sys; sys != nil {
			peer = sys.announcement()
		}
		if peer == nil || !s.discovers() || peer.cluster != s.config.Cluster().ID() || peer.until.Before(s.site.now) {
			continue
		}
		if !slices.ContainsFunc(all, func(m *cluster.Member) bool { return m.Metadata().ID() == peer.name }) {
			all = append(all, with(cluster.NewMember(cluster.NamespaceName, peer.name), peer.spec))
		}
	}
	return all
}

func (s *system) endpoints() (all []*k8s.Endpoint) {
	add := func(id string, addresses []netip.Addr) {
		all = append(all, with(k8s.NewEndpoint(k8s.ControlPlaneNamespaceName, id), k8s.EndpointSpec{Addresses: addresses}))
	}
	if address, ok := s.endpointAddress(); ok {
		add(k8s.ControlPlaneKubernetesEndpointsID, one(address))
	}
	var discovered []netip.Addr
	for peer := range s.peers {
		if s.discovers() && peer.discovers() {
			discovered = append(discovered, peer.address())
		}
	}
	add(k8s.ControlPlaneDiscoveredEndpointsID, discovered)
	return all
}

func (s *system) staticPods() (all []*k8s.StaticPodStatus) {
	for _, pod := range s.podStatuses {
		var spec k8s.StaticPodStatusSpec
		if encoded, err := json.Marshal(pod.Status); err == nil && json.Unmarshal(encoded, &spec.PodStatus) == nil {
			all = append(all, with(k8s.NewStaticPodStatus(k8s.NamespaceName, pod.Namespace+"/"+pod.Name), spec))
		}
	}
	return all
}
