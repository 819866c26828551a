// Package adopt writes a config, patches and secrets that reproduce a running Talos cluster. It only reads from the cluster.
package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"bootui/internal/cluster"
	"bootui/internal/cluster/helm"
	"bootui/internal/cluster/kube"
	"bootui/internal/cluster/talos"
	"bootui/internal/parallel"
)

const (
	// readTimeout bounds the reading of one node, and of Kubernetes.
	readTimeout = time.Minute
	parallelism = 16
)

// Node is a running node.
type Node struct {
	Machine cluster.Machine
	Config  *talos.Config
}

// Name is the node's name in the config: the host name that it is configured with, else the one that it has.
func (n Node) Name() string { return cmp.Or(n.Config.Hostname, n.Machine.Hostname) }

// Cluster is what was found of a running cluster.
type Cluster struct {
	Secrets *talos.Secrets
	// Nodes are sorted by name, with the control plane nodes first.
	Nodes    []Node
	Releases []helm.Installed
	// Missing says which nodes exist and could not be read, and Unchecked what else could not.
	Missing, Unchecked []string
}

// Survey reads the nodes at some addresses, and then those that Talos's discovery
// or Kubernetes know of. One must be a control plane node. hide hears of each secret.
func Survey(ctx context.Context, credentials *talos.Credentials, addresses []string, hide func(...string)) (*Cluster, error) {
	s := &surveyor{credentials: credentials, hide: hide}
	addresses = slices.Compact(slices.Sorted(slices.Values(addresses)))
	given, errs := parallel.Map(parallelism, addresses, func(address string) (Node, error) { return s.read(ctx, address) })
	first := slices.IndexFunc(given, func(n Node) bool { return n.Config != nil && n.Config.ControlPlane })
	if first < 0 {
		errs = append(errs, errors.New("no control plane node could be read, and only those hold the cluster's secrets: name one with --nodes"))
		return nil, errors.Join(errs...)
	}
	c := &Cluster{}
	var err error
	if c.Secrets, err = talos.SecretsOf(given[first].Config.Data); err != nil {
		return nil, fmt.Errorf("recover the cluster's secrets from %s: %w", given[first].Name(), err)
	}
	hide(c.Secrets.Values()...)

	members, err := s.members(ctx, c, addresses[first])
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(members))
	listed, listedErrs := parallel.Map(parallelism, names, func(name string) (Node, error) { return s.find(ctx, members[name], given) })
	c.add(slices.Concat(listed, given))
	for i, name := range names {
		if listedErrs[i] != nil && !slices.ContainsFunc(c.Nodes, func(n Node) bool { return shortName(n.Machine.Hostname) == name }) {
			c.Missing = append(c.Missing, fmt.Sprintf("the node %s could not be read: %v", name, listedErrs[i]))
		}
	}
	for _, err := range errs {
		if err != nil {
			c.Unchecked = append(c.Unchecked, "left out "+err.Error())
		}
	}
	return c, ctx.Err()
}

// add takes each machine once, at the first address that it was read at.
func (c *Cluster) add(nodes []Node) {
	for _, n := range nodes {
		if n.Config != nil && !slices.ContainsFunc(c.Nodes, func(other Node) bool { return other.Machine.Hostname == n.Machine.Hostname }) {
			c.Nodes = append(c.Nodes, n)
		}
	}
	slices.SortFunc(c.Nodes, func(a, b Node) int { return cmp.Or(cmp.Compare(a.role(), b.role()), cmp.Compare(a.Name(), b.Name())) })
}

type surveyor struct {
	credentials *talos.Credentials
	hide        func(...string)
}

func (s *surveyor) read(ctx context.Context, address string) (n Node, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	conn, err := talos.Dial(ctx, address, s.credentials)
	if err != nil {
		return n, fmt.Errorf("%s: %w", address, err)
	}
	defer conn.Close()
	switch conn.State {
	case cluster.Maintenance:
		return n, fmt.Errorf("%s: it is in maintenance mode", address)
	case cluster.Foreign:
		return n, fmt.Errorf("%s: it belongs to another cluster than the talosconfig", address)
	}
	running, err := conn.Config(ctx)
	if err != nil {
		return n, fmt.Errorf("%s: %w (that takes a valid talosconfig with the role os:admin)", address, err)
	}
	s.hide(talos.SecretsIn(running.Data)...)
	m, err := conn.Describe(ctx)
	if err != nil {
		return n, fmt.Errorf("%s: %w", address, err)
	}
	return Node{Machine: m, Config: running}, nil
}

// find reads a node at the first of its own addresses that answers. Those are preferred to the
// talosconfig's, which may be a VIP's or a load balancer's, and lead to another node tomorrow.
func (s *surveyor) find(ctx context.Context, addresses []string, known []Node) (n Node, err error) {
	var errs []string
	for _, address := range addresses {
		if i := slices.IndexFunc(known, func(n Node) bool { return n.Machine.Address == address }); i >= 0 {
			n = known[i]
		} else if n, err = s.read(ctx, address); err != nil {
			errs = append(errs, err.Error())
			continue
		}
		if !slices.Contains(n.Config.VIPs(), address) {
			return n, nil
		}
	}
	return Node{}, errors.New(cmp.Or(strings.Join(errs, "; "), "it has no address of its own"))
}

// members returns the addresses of the cluster's nodes by their short names, and notes its Helm releases.
func (s *surveyor) members(ctx context.Context, c *Cluster, address string) (map[string][]string, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	conn, err := talos.Dial(ctx, address, s.credentials)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	peers, err := conn.MemberAddresses(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	nodes, err := s.readKubernetes(ctx, c, conn)
	if err != nil {
		c.Unchecked = append(c.Unchecked, "Kubernetes could not be read, so Helm releases are not listed: "+err.Error())
		if len(peers)+len(nodes) == 0 {
			c.Unchecked = append(c.Unchecked, "discovery knows no member either, so only the nodes in the talosconfig and --nodes were found")
		}
	}
	members := map[string][]string{}
	for _, source := range []map[string][]string{nodes, peers} {
		for name, addresses := range source {
			name = shortName(name)
			members[name] = append(members[name], slices.DeleteFunc(addresses, func(a string) bool { return slices.Contains(members[name], a) })...)
		}
	}
	return members, nil
}

func (s *surveyor) readKubernetes(ctx context.Context, c *Cluster, conn *talos.Conn) (nodes map[string][]string, err error) {
	kubeconfig, err := conn.Kubeconfig(ctx)
	if err != nil {
		return nil, err
	}
	const apiPort = 6443
	opts := kube.Options{Secret: s.hide}
	if ip, err := netip.ParseAddr(talos.Host(conn.Address)); err == nil {
		opts.Fallbacks = []string{netip.AddrPortFrom(ip, apiPort).String()}
	}
	client, err := kube.New(kubeconfig, opts)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	if nodes, err = client.NodeAddresses(ctx); err == nil {
		c.Releases, err = helm.ListInstalled(ctx, client)
	}
	return nodes, err
}

func shortName(host string) string {
	name, _, _ := strings.Cut(strings.ToLower(host), ".")
	return name
}
