package blueprint

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"

	"bootui/internal/cluster/talos"
	"bootui/internal/config"
)

// checkDrafts finds what would leave a cluster stuck. It reads the rendered
// configs, so it sees what patches and other tools have set.
func checkDrafts(b *Blueprint) config.Problems {
	var problems config.Problems
	hostnames := map[string]string{}
	for _, n := range b.Nodes {
		if n.Draft == nil {
			continue
		}
		problems = append(problems, checkNode(n)...)
		problems = append(problems, checkSubnets(b.Config.Talos, n)...)
		if other, taken := hostnames[n.Draft.Hostname]; taken && n.Draft.Hostname != "" {
			problems = append(problems, n.Pos.Problem(
				fmt.Sprintf("%s and %s both get the host name %s, and would evict each other from the cluster", other, n.Name, n.Draft.Hostname),
				"remove the host name from the patch that they share"))
		}
		hostnames[n.Draft.Hostname] = n.Name
	}
	if planes := b.ControlPlanes(); len(planes) > 0 && planes[0].Draft != nil {
		problems = append(problems, checkCluster(b.Config, planes[0].Draft)...)
	}
	return problems
}

func checkNode(n *Node) config.Problems {
	var problems config.Problems
	add := func(fix, format string, args ...any) {
		problems = append(problems, n.Pos.Problem(fmt.Sprintf(format, args...), fix))
	}
	if n.Draft.ControlPlane != n.ControlPlane() {
		add("make `role` and machine.type agree", "%s has the role %s, but its machine config is for a %s", n.Name, n.Role, RoleOf(n.Draft))
	}
	if n.Draft.SelfBootstraps {
		add("set machine.type to controlplane", "%s has the machine type init, which would found a second etcd after a reset", n.Name)
	}
	if !n.ImageSchematic.Plain() && talos.SchematicOf(n.Draft.Installer) != n.ImageSchematic.ID() {
		add("remove machine.install.image from the patch, or remove the extensions",
			"a patch gives %s the installer %s, which drops its extensions", n.Name, n.Draft.Installer)
	}
	return problems
}

// checkSubnets finds addresses that Talos would silently discard.
func checkSubnets(t *config.Talos, n *Node) config.Problems {
	type place struct {
		at         config.Position
		what, host string
	}
	places := []place{{n.Pos, "the address of " + n.Name, n.Host()}, {t.Pos, "the VIP", t.VIP}}
	if host := HostOf(n.Draft.Endpoint); host != t.VIP && !slices.ContainsFunc(t.Nodes, func(n config.Node) bool { return n.Host() == host }) {
		places = append(places, place{t.Pos, "the endpoint", host})
	}
	var problems config.Problems
	for _, p := range places {
		addr, err := netip.ParseAddr(p.host)
		for _, subnet := range n.Draft.Subnets {
			if err == nil && subnet.Contains(addr) {
				problems = append(problems, p.at.Problem(
					fmt.Sprintf("%s, %s, is inside the pod or service subnet %s, so the nodes could not use it", p.what, addr, subnet),
					"move that subnet off your LAN with a patch, such as {cluster: {network: {podSubnets: [172.20.0.0/16], serviceSubnets: [172.21.0.0/16]}}}"))
			}
		}
	}
	return problems
}

func checkCluster(cfg *config.Config, controlPlane *talos.Config) config.Problems {
	var problems config.Problems
	t := cfg.Talos
	if controlPlane.NoCNI && !controlPlane.OwnManifests && !slices.ContainsFunc(cfg.Apps, func(a config.App) bool { return a.CNI }) {
		problems = append(problems, t.Pos.Problem("the cluster has no CNI, so its nodes would never be Ready",
			"mark the app that installs the network plugin with `cni: true`, or use the built-in flannel"))
	}
	if len(t.Workers()) == 0 && !controlPlane.Schedulable {
		problems = append(problems, t.Pos.Problem("no node can run workloads: there is no worker, and the control planes are tainted",
			"add a worker, or set allowSchedulingOnControlPlanes to true (in a finished machine config, under cluster)"))
	}
	return problems
}

// warnings are worth a look, and stop nothing.
func warnings(b *Blueprint) []string {
	var found []string
	warn := func(format string, args ...any) { found = append(found, fmt.Sprintf(format, args...)) }
	t, endpoint := b.Config.Talos, b.Endpoint()
	for _, n := range b.Nodes {
		if n.Draft == nil {
			continue
		}
		found = append(found, n.Draft.Warnings...)
		if endpoint != "" && n.Draft.Endpoint != "" && n.Draft.Endpoint != endpoint {
			warn("the machine configs name different cluster endpoints, %s and %s", endpoint, n.Draft.Endpoint)
		}
		if !n.finished() {
			continue
		}
		if len(t.PatchesFor(n.Node))+len(n.Extensions) > 0 || n.Schematic != nil || n.Installer != "" {
			warn("%s is applied as it is: patches, extensions and installer do not reach it", n.MachineConfig)
		}
		if version := n.Draft.Kubernetes; version != "" && version != t.KubernetesVersion {
			warn("%s has Kubernetes %s, but charts are rendered for kubernetesVersion, %s", n.MachineConfig, version, t.KubernetesVersion)
		}
	}
	return found
}

// HostOf is the host in an endpoint's URL, or "".
func HostOf(endpoint string) string {
	target, err := url.Parse(endpoint)
	if err != nil {
		return ""
	}
	return target.Hostname()
}

// RoleOf is the role in a machine config.
func RoleOf(c *talos.Config) config.Role {
	if c.ControlPlane {
		return config.ControlPlane
	}
	return config.Worker
}

// Names returns the names of nodes.
func Names(nodes []*Node) []string {
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.Name
	}
	return names
}
