package machine

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/nethelpers"
	"github.com/siderolabs/talos/pkg/machinery/resources/k8s"
	"github.com/siderolabs/talos/pkg/machinery/resources/network"
)

const (
	loopbackIndex = 1
	nicIndex      = 8
)

func networkSources() []source {
	const ns = network.NamespaceName
	return []source{
		derived((*system).links),
		derived((*system).addressStatuses),
		derived((*system).addressSpecs),
		derived((*system).nodeAddresses),
		derived((*system).routes),
		derived(func(s *system) []*network.HostnameStatus {
			host, domain, _ := strings.Cut(s.fqdn(), ".")
			return one(with(network.NewHostnameStatus(ns, network.HostnameID), network.HostnameStatusSpec{Hostname: host, Domainname: domain}))
		}),
		derived(func(s *system) []*network.Status {
			return one(with(network.NewStatus(ns, network.StatusID), network.StatusSpec{
				AddressReady: len(s.wiring.addresses) > 0, ConnectivityReady: s.gateway().IsValid(), HostnameReady: true, EtcFilesReady: true,
			}))
		}),
		derived(func(s *system) []*network.ResolverStatus {
			return one(with(network.NewResolverStatus(ns, network.ResolverID),
				network.ResolverStatusSpec{DNSServers: s.resolvers(), SearchDomains: s.searchDomains()}))
		}),
		derived(func(s *system) []*network.ResolverSpec {
			return one(with(network.NewResolverSpec(ns, network.ResolverID), network.ResolverSpecSpec{
				DNSServers: s.resolvers(), SearchDomains: s.searchDomains(), ConfigLayer: layer(s.ownResolvers()),
			}))
		}),
		derived(func(s *system) []*network.TimeServerStatus {
			return one(with(network.NewTimeServerStatus(ns, network.TimeServerID), network.TimeServerStatusSpec{NTPServers: s.timeServers()}))
		}),
		derived(func(s *system) []*network.TimeServerSpec {
			return one(with(network.NewTimeServerSpec(ns, network.TimeServerID),
				network.TimeServerSpecSpec{NTPServers: s.timeServers(), ConfigLayer: layer(s.ownTimeServers())}))
		}),
		empty[*network.LinkSpec](),
	}
}

// layer says where a setting comes from, given what the config holds for it.
func layer[T any](configured []T) network.ConfigLayer {
	if len(configured) > 0 {
		return network.ConfigMachineConfiguration
	}
	return network.ConfigDefault
}

func (s *system) searchDomains() []string {
	if !s.configured() || s.config.NetworkResolverConfig() == nil {
		return nil
	}
	return s.config.NetworkResolverConfig().SearchDomains()
}

func (s *system) nicStatus(name string) *network.LinkStatus {
	mac := nethelpers.HardwareAddr(s.mac())
	spec := network.LinkStatusSpec{
		Index: nicIndex, Type: nethelpers.LinkEther, HardwareAddr: mac, MTU: 1500, SpeedMegabits: 1000,
		Flags: nethelpers.LinkFlags(nethelpers.LinkUp | nethelpers.LinkRunning), OperationalState: nethelpers.OperStateUp, LinkState: true,
	}
	if s.container {
		spec.Kind, spec.Driver = "veth", "veth"
	} else {
		spec.PermanentAddr, spec.BusPath, spec.PCIID, spec.Driver = mac, "0000:00:12.0", "1AF4:1000", "virtio_net"
	}
	return with(network.NewLinkStatus(network.NamespaceName, name), spec)
}

// links includes the idle virtual links that every Talos kernel has.
func (s *system) links() []*network.LinkStatus {
	virtual := func(name string, index uint32, linkType nethelpers.LinkType, kind string) *network.LinkStatus {
		return with(network.NewLinkStatus(network.NamespaceName, name),
			network.LinkStatusSpec{Index: index, Type: linkType, Kind: kind, MTU: 1500, LinkState: index == loopbackIndex})
	}
	nic := s.nicStatus(s.wiring.nic)
	nic.TypedSpec().Alias = s.wiring.alias
	return []*network.LinkStatus{
		virtual("lo", loopbackIndex, nethelpers.LinkLoopbck, ""),
		virtual("bond0", 2, nethelpers.LinkEther, "bond"),
		virtual("dummy0", 3, nethelpers.LinkEther, "dummy"),
		nic,
	}
}

func family(address netip.Addr) nethelpers.Family {
	if address.Is6() {
		return nethelpers.FamilyInet6
	}
	return nethelpers.FamilyInet4
}

func (s *system) addressStatuses() (all []*network.AddressStatus) {
	add := func(link string, index uint32, address netip.Prefix, scope nethelpers.Scope) {
		all = append(all, with(network.NewAddressStatus(network.NamespaceName, network.AddressID(link, address)), network.AddressStatusSpec{
			Address: address, Local: address.Addr(), LinkIndex: index, LinkName: link, Family: family(address.Addr()), Scope: scope,
			Flags: nethelpers.AddressFlags(nethelpers.AddressPermanent),
		}))
	}
	add("lo", loopbackIndex, netip.MustParsePrefix("127.0.0.1/8"), nethelpers.ScopeHost)
	for _, address := range s.prefixes() {
		add(s.wiring.nic, nicIndex, address, nethelpers.ScopeGlobal)
	}
	return all
}

// addressSpecs say where each address comes from: DHCP is an operator.
func (s *system) addressSpecs() (all []*network.AddressSpec) {
	for _, address := range s.wiring.addresses {
		spec := network.AddressSpecSpec{
			Address: address, LinkName: s.wiring.nic, Family: family(address.Addr()), Scope: nethelpers.ScopeGlobal,
			ConfigLayer: network.ConfigMachineConfiguration,
		}
		if s.wiring.dhcp && address.Addr() == s.wiring.lease {
			spec.ConfigLayer = network.ConfigOperator
		}
		all = append(all, with(network.NewAddressSpec(network.NamespaceName, network.AddressID(s.wiring.nic, address)), spec))
	}
	return all
}

func (s *system) nodeAddresses() (all []*network.NodeAddress) {
	add := func(id string, addresses []netip.Prefix) {
		all = append(all, with(network.NewNodeAddress(network.NamespaceName, id), network.NodeAddressSpec{Addresses: slices.Clone(addresses)}))
	}
	add(network.NodeAddressDefaultID, s.wiring.addresses[:min(1, len(s.wiring.addresses))])
	for _, id := range []string{network.NodeAddressCurrentID, network.NodeAddressRoutedID, network.NodeAddressAccumulativeID} {
		add(id, s.prefixes())
		if filtered := network.FilteredNodeAddressID(id, k8s.NodeAddressFilterNoK8s); s.overlaps() {
			add(filtered, nil)
		} else if s.configured() {
			add(filtered, s.prefixes())
		}
	}
	return all
}

func (s *system) routes() (all []*network.RouteStatus) {
	add := func(destination netip.Prefix, gateway netip.Addr, scope nethelpers.Scope) {
		id := network.RouteID(nethelpers.TableMain, nethelpers.FamilyInet4, destination, gateway, network.DefaultRouteMetric, s.wiring.nic)
		all = append(all, with(network.NewRouteStatus(network.NamespaceName, id), network.RouteStatusSpec{
			Family: nethelpers.FamilyInet4, Destination: destination, Gateway: gateway, Source: s.address(), Scope: scope,
			OutLinkIndex: nicIndex, OutLinkName: s.wiring.nic, Table: nethelpers.TableMain, Priority: network.DefaultRouteMetric,
			Type: nethelpers.TypeUnicast, Protocol: nethelpers.ProtocolBoot,
		}))
	}
	add(s.site.opts.LAN, netip.Addr{}, nethelpers.ScopeLink)
	if gateway := s.gateway(); gateway.IsValid() {
		add(netip.Prefix{}, gateway, nethelpers.ScopeGlobal)
	}
	return all
}
