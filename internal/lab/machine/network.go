package machine

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/constants"

	"bootui/internal/lab/fault"
)

// prefixes lists the node's addresses, and the VIP while it holds it.
func (s *system) prefixes() []netip.Prefix {
	if s.holdsVIP() {
		return append(slices.Clip(s.wiring.addresses), netip.PrefixFrom(s.wiring.vip, s.wiring.vip.BitLen()))
	}
	return s.wiring.addresses
}

func (s *system) addresses() []netip.Addr { return addressesOf(s.prefixes()) }

func addressesOf(prefixes []netip.Prefix) []netip.Addr {
	addresses := make([]netip.Addr, len(prefixes))
	for i, prefix := range prefixes {
		addresses[i] = prefix.Addr()
	}
	return addresses
}

// address is the node's own address on the LAN. It is zero if there is none.
func (s *system) address() netip.Addr {
	for _, prefix := range s.wiring.addresses {
		if s.site.opts.LAN.Contains(prefix.Addr()) {
			return prefix.Addr()
		}
	}
	return netip.Addr{}
}

func (s *system) holdsVIP() bool { return s.etcdData != nil && s.etcdData.cluster.vipHolder == s }

// overlaps reports whether Talos discards the node's address as one of Kubernetes's.
func (s *system) overlaps() bool {
	if !s.configured() {
		return false
	}
	cluster := s.config.Cluster().Network()
	return s.has(fault.AddressOverlap) || slices.ContainsFunc(slices.Concat(cluster.PodCIDRs(), cluster.ServiceCIDRs()), func(cidr string) bool {
		subnet, err := netip.ParsePrefix(cidr)
		return err == nil && subnet.Contains(s.address())
	})
}

func (s *system) endpointAddress() (netip.Addr, bool) {
	address, err := netip.ParseAddr(s.config.Cluster().Endpoint().Hostname())
	return address, err == nil
}

func (s *system) fqdn() string {
	if s.configured() {
		if named := s.config.NetworkHostnameConfig(); named != nil && named.Hostname() != "" {
			return named.Hostname()
		}
	}
	return fmt.Sprintf("talos-%03x-%03x", s.seed("hostname")[0], s.index)
}

func (s *system) hostname() string {
	name, _, _ := strings.Cut(s.fqdn(), ".")
	return name
}

func (s *system) nodeName() string {
	if s.config.Machine().Kubelet().RegisterWithFQDN() {
		return strings.ToLower(s.fqdn())
	}
	return strings.ToLower(s.hostname())
}

// gateway is zero without a default route.
func (s *system) gateway() netip.Addr {
	if s.has(fault.NoDefaultRoute) {
		return netip.Addr{}
	}
	return s.wiring.gateway
}

func (s *system) ownResolvers() []netip.Addr {
	if !s.configured() || s.config.NetworkResolverConfig() == nil {
		return nil
	}
	return s.config.NetworkResolverConfig().Resolvers()
}

func (s *system) resolvers() []netip.Addr {
	if own := s.ownResolvers(); len(own) > 0 {
		return own
	}
	return []netip.Addr{netip.MustParseAddr(constants.DefaultPrimaryResolver), netip.MustParseAddr(constants.DefaultSecondaryResolver)}
}

// online reports whether the node reaches the internet's servers by name.
func (s *system) online() bool {
	return s.gateway().IsValid() && !s.has(fault.DNSFailure)
}

// lookupError is what a node that is not online gets for a name.
func (s *system) lookupError(name string) error {
	return fmt.Errorf("lookup %s on 127.0.0.53:53: server misbehaving", name)
}

func (s *system) resolverError() error {
	if !s.gateway().IsValid() {
		return fmt.Errorf("dial udp %s:53: connect: network is unreachable", s.resolvers()[0])
	}
	return fmt.Errorf("read udp %s:41873->%s:53: i/o timeout", s.address(), s.resolvers()[0])
}

// pull reports whether an image can be pulled. Like Talos, it logs each reason
// why not only once, however long it goes on trying.
func (s *system) pull(image string, missing fault.Name) bool {
	reason := image + ": not found"
	if err := s.registryError(image); err != nil {
		reason = err.Error()
	} else if !s.has(missing) {
		return true
	}
	if s.first(reason) {
		s.logf("machined", "retrying error: failed to pull image %q: failed to resolve reference %q: %s", image, image, reason)
	}
	return false
}

// registryError says why an image's registry is out of reach, or is nil.
func (s *system) registryError(image string) error {
	registry, rest, _ := strings.Cut(image, "/")
	request := fmt.Sprintf("failed to do request: Head \"https://%s/v2/%s\"", registry, strings.Replace(rest, ":", "/manifests/", 1))
	switch {
	case !s.online():
		return fmt.Errorf("%s: dial tcp: %w", request, s.lookupError(registry))
	case s.has(fault.ClockUnset):
		const day = 24 * time.Hour
		return fmt.Errorf("%s: tls: failed to verify certificate: x509: certificate has expired or is not yet valid: current time %s is before %s",
			request, s.clock().UTC().Truncate(day).Format(time.RFC3339), time.Now().UTC().Truncate(day).Format(time.RFC3339))
	}
	return nil
}
