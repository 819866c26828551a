package paste

// NodeOnline lists what a Talos node logs once it has got over the errors of its first seconds.
func NodeOnline() []string {
	return []string{"adjusting time", "synchronized RTC", "service[<kubelet|etcd|trustd>](<Preparing|Running>)", "etcd is waiting to join",
		"KubeletStaticPodController"}
}

// nodeNetworkRules recognise a Talos node that lacks an address, a route, names or the time.
func nodeNetworkRules() []Rule {
	return []Rule{
		cause("node-link-failed",
			text("error adding route: netlink receive: network is unreachable").UnlessLater(NodeOnline()...).
				UnlessLater("created route ... destination: default", "read udp").
				Says("{node|The node} cannot add a route: its gateway is not on the subnet of any address of that link.",
					"Compare the gateway with the link's addresses:\n  {talosctl} get addresses\n"+
						"- The address has the wrong prefix length, or is on another link. Correct the config, or add a route to the gateway itself.\n"+
						"- They fit. The route came before the address, which is harmless once. If it repeats, DHCP keeps changing the address: reserve one."),
			text("error enslaving/unslaving link {link} under ... netlink receive: {why...}").UnlessLater(NodeOnline()...).
				Says("The kernel refuses to move {link} into or out of a bond or bridge: {why}.",
					"See what the link is and belongs to:\n  {talosctl} get links\n"+
						"- It is a VLAN or the bond itself, which share a member's MAC address. Select members by permanentAddr, or with physical: true.\n"+
						"- It is also configured by itself, which brings it up. Take it out of the rest of the config.\n"+
						"- Another program, such as Open vSwitch, has taken it. Set ignore: true for it."),
			text("error creating logical link {link}: ... numerical result out of range").
				Says("The name {link} is longer than the 15 characters that a link may have.",
					"Give the link, or a VLAN's parent, a shorter name: by a LinkAliasConfig, or the kernel argument net.ifnames=0."),
			text("error <adding route|adding address|creating logical link|setting MTU for|setting hardware address>... netlink receive: {why...}",
				"error <updating bond settings|updating bridge settings|updating rings|changing flags for|configuring wireguard device>... "+
					"netlink receive: {why...}").
				Unless("file exists", "network is unreachable").UnlessLater(NodeOnline()...).
				Means("The kernel refuses a link, address or route in the config of {node|the node}: {why}."),
			text("failed to select <an interface|interfaces> for a", "no matching network device for defined <bond |>selector").UnlessLater(NodeOnline()...).
				Means("A device selector in the config matches no interface of {node|the node}."),
			text("link selector matched multiple links").Means("A link alias's selector matches several interfaces, so Talos gives none of them the alias."),
			text("Detected Hardware Unit Hang", "NETDEV WATCHDOG: ... timed out").Says("The network card hangs, and its driver resets it.",
				"Turn off its segmentation offloads (TSO and GSO) and its power saving, and update its firmware.\n"+
					"[talos] An EthernetConfig document sets offloads."),
			text("No 802.3ad response from the link partner").UnlessLater(NodeOnline()...).
				Says("The bond has had no LACP answer from the switch. Once, as its links come up, that is normal.",
					"- The switch's ports are not in one LACP group. Put them in one, or give the bond the mode active-backup.\n"+
						"- The bond has the wrong members, as when a selector matches its VLAN too, or lacks miimon: 100. To see them:\n"+
						"  {talosctl} get links"),
		),
		cause("node-no-route",
			text("config.yaml: dial tcp ... network is unreachable").Unless("tcp [").Means("{node|The node} has no route to the server that holds its config."),
			text("node IP: {address} not found in the host's network interfaces").Says("The kubelet is set to use {address}, which the node does not have.",
				"Correct or remove the kubelet's node-ip.\n"+
					"[talos] Choose the address by its subnet, in a patch:\n  machine: {kubelet: {nodeIP: {validSubnets: [LAN_CIDR]}}}"),
			text("no suitable <node IP|advertise address> found").Says("{node|The node} has no address in the subnets that its config selects.",
				"Make nodeIP.validSubnets (in machine.kubelet or KubeNodeConfig) and cluster.etcd.advertisedSubnets cover the node's LAN, and keep that "+
					"LAN outside the pod and service subnets."),
		),
		// Talos asks on every link that the config leaves out, so a healthy node logs this too.
		vague("node-no-route",
			text("operator: dhcp4, error: ... link: {link}").UnlessLater("assigned address").
				Says("{node|The node} gets no answer from a DHCP server on {link}.",
					"- The node needs that link. Check its cable, its VLAN or a VM's bridge, and the DHCP server; without one, give it a static address.\n"+
						"- It keeps its lease. Only the renewal by unicast goes unanswered, and a broadcast then succeeds.\n"+
						"- It has its address another way, or the link is a bond's member. "+
						"Talos tries DHCP on every link that the config leaves out, which is harmless. "+
						"To end it, in a patch:\n  machine: {network: {interfaces: [{interface: {link}, dhcp: false}]}}"),
			text("request/renew failed", "unable to receive an offer").UnlessLater("assigned address").
				Means("{node|The node} gets no answer from a DHCP server."),
			stuck("network").With("ago Waiting for", "[Waiting]: ").
				Means("Talos's services wait for the network: the node has no address, default route or host name."),
		),
		cause("node-dns",
			text(":6443/... lookup {host} on {resolver}: <no such host|server misbehaving|read udp>").With("[talos]", "controller-runtime").
				Says("The resolvers of {node|the node} have no address for {host}, the cluster's endpoint.",
					"Publish {host} in the DNS that the nodes use, or tell them its address in a patch:\n"+
						"  machine: {network: {extraHostEntries: [{ip: ADDRESS, aliases: [{host}]}]}}"),
			text("lookup {host} on 127.0.0.53:53: ").With("rpc error").Unless("failed to pull", "failed to resolve reference").
				Says("The name {host} did not resolve at 127.0.0.53, the local resolver of a Talos node or of this computer.",
					"- It was given as a node. The endpoint looks that up, and not this computer: use the address, or publish {host} in the nodes' DNS.\n"+
						"- It was given as the endpoint. Then this computer's DNS lacks it."),
		),
		cause("time-not-synced",
			text("waiting for time sync").Unless("time sync, ").UnlessLater(NodeOnline()...).Means("The clock of {node|the node} is not in sync."),
		),
		generic("time-not-synced", text("query error with server ... dial udp [... network is unreachable").UnlessLater(NodeOnline()...).
			Says("{node|The node} asks a time server over IPv6, for which it has no route.",
				"It tries the server's other addresses too. If the clock stays out of sync, give it a route, or name the server by its IPv4 address.")),
		vague("node-dns", text("failed looking up {host}, ignored", "error serving dns request").UnlessNear("[talos]", "lookup ").
			Means("{node|The node} cannot resolve {host|names}.")),
		generic("node-link-failed",
			text("error adding route: netlink receive: file exists").Unless("level=").
				Says("{node|The node} is given two routes with the same destination and metric.",
					"DHCP or an IPv6 router advertisement gives one beside the config's, or two links do. Keep one, or give them different metrics:\n"+
						"  {talosctl} get routespecs"),
			text("failed to bring up interface {link}: ... link is not ready").Says("{link} has no carrier.", "Check its cable, or take it out of the config."),
		),
		symptom("node-link-failed",
			text("KubeSpanPeerStatus ... :{port} <down|unknown> ", "KubeSpanPeerStatuses ... state: <down|unknown>").
				Says("A KubeSpan peer has no WireGuard handshake.",
					"Compare the endpoint that is tried with those on offer:\n  {talosctl} get kubespanpeerspecs\n"+
						"- Neither node takes UDP port 51820 from the other, as when both are behind NAT. Open or forward it for one of them.\n"+
						"- The endpoint is out of reach, or is a NAT's stale mapping. Narrow kubespan.filters.endpoints, or announce the right one in a "+
						"KubeSpanEndpointsConfig.\n- The peer is off, or is a reinstalled node's former self, which expires in 30 minutes."),
		),
		symptom("address-duplicate", text("peer address overlap").Means("Two KubeSpan peers announce the same address.")),
		generic("vip-unassigned",
			text("campaign failure ... operator: vip").Unless("context canceled").UnlessLater("enabled shared IP").
				Says("{node|The node} cannot take the VIP, or take part in its election.",
					"- The election needs a healthy etcd and API server. Check etcd:\n  {talosctl} etcd status\n"+
						"- It is a cloud's floating IP. Check the API token in its config, and that the address is in that project and location."),
		),
		symptom("discovery-unreachable",
			text("kubernetes registry node watch error ... forbidden", "Kubernetes<Pull|Push>Controller ... forbidden").
				Says("Discovery's Kubernetes registry is on, and from Kubernetes 1.32 a node may not list the others.",
					"Turn that registry off, in a patch:\n  cluster: {discovery: {registries: {kubernetes: {disabled: true}}}}"),
		),
		generic("discovery-unreachable",
			text("hello failed ... <DiscoveryServiceController|discovery.talos.dev>", "error watching discovery service state",
				"<controller failed|error updating>... DiscoveryServiceController").UnlessNear("service ext-").
				Says("{node|The node} cannot reach the Talos discovery service.",
					"- A firewall, a proxy or its DNS keeps it from discovery.talos.dev on port 443. A few failures early in a boot are normal.\n"+
						"- The handshake stalls, because the path drops large packets. Lower the link's MTU.\n"+
						"- The address is an IPv6 one, and the node has no route for that. It tries IPv4 too, so this is harmless if it stops.\n"+
						"Without KubeSpan, discovery can be turned off in a patch:\n  cluster: {discovery: {enabled: false}}"),
		),
	}
}
