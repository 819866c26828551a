package paste

import (
	"strings"

	"bootui/internal/diagnose/phrase"
)

const calicoAddressFix = "Open TCP port 179 between the nodes, and have Calico use their own addresses, in its Installation:\n" +
	"  calicoNetwork: {nodeAddressAutodetectionV4: {kubernetes: NodeInternalIP}}"

// addonRules recognise what CNIs, CoreDNS, MetalLB and KubePrism say of themselves.
func addonRules() []Rule {
	// These use the same library as MetalLB's speakers.
	const gossipers = "<memberlist_logger.go|alertmanager|consul|serf: >"
	return []Rule{
		cause("cni-agent-failed",
			text("BGP not established with {peers}", "BIRD is not ready").Says("Calico has no BGP session with {peers|the other nodes}, as is normal at first.",
				calicoAddressFix+"\nIf BIRD's socket stays missing, calico-node has not got that far: its log names the API, Typha or a module that it lacks."),
			text("<Unable to auto-detect|Couldn't autodetect> an IPv<4|6> address", "is already using the IPv<4|6> address").
				Says("Calico finds no address of the node's own to use.", calicoAddressFix),
			text("Failed to connect to Typha", "Didn't find any ready Typha instances").
				Says("Calico's agent cannot reach Typha.", "Check that the calico-typha pods run, and open TCP port 5473 between the nodes."),
			text("is not within the platform's configured pod network CIDR").
				Says("Calico's pool lies outside the cluster's pod subnet.", "Make the Installation's pool the same as the cluster's pod subnet."),
			text("Unable to find all Cilium CRDs", "Still waiting for Cilium Operator to register").UnlessLater("All Cilium CRDs have been found").
				Says("Cilium's agent waits for CRDs that its operator has not registered.",
					"See why the operator does not run:\n  kubectl -n kube-system describe pods -l io.cilium/app=operator"),
			text("/hostbin/cilium-<mount|sysctlfix> ... <Permission denied|Read-only file system>").
				Says("Cilium's init container cannot write to the node's CNI folder.",
					"[!talos] Make root the owner of /opt/cni/bin.\n"+
						"[talos] Use these values:\n  cgroup: {autoMount: {enabled: false}, hostRoot: /sys/fs/cgroup}"),
			text("Unable to contact k8s api-server").With("dial tcp").Unless(".0.1:443", ":7445", "lookup ").
				Says("Cilium cannot reach the Kubernetes API at {address}.",
					"- k8sServiceHost or k8sServicePort is wrong, or is a VIP that needs Cilium itself. On Talos use localhost and 7445.\n"+
						"- The API server is down, or a firewall blocks the node."),
			text("Invalid value for --kube-proxy-replacement").
				Says("This Cilium takes only true or false for kubeProxyReplacement.", "In Cilium's values:\n  kubeProxyReplacement: true"),
			text("replacing clsact qdisc ... no such file").Says("The node's kernel lacks the traffic control that Cilium needs.",
				"Install its extra modules, such as sch_ingress, or use a kernel that meets Cilium's requirements."),
			text("Unable to install direct node route ... must be directly reachable").Says("autoDirectNodeRoutes needs every node on one subnet.",
				"Use Cilium's tunnel mode, or route between the subnets and set directRoutingSkipUnreachable."),
			text("Failed to find any valid interface to use").
				Says("Flannel finds no interface with a default route.", "Give the node a default route, or Flannel the argument --iface."),
		),
		symptom("cni-agent-failed",
			row("Init:<CrashLoopBackOff|Error>").Where(func(h *phrase.Hit) bool { return strings.Contains(h.Facts["pod"], "cilium-") }).
				Says("An init container of Cilium fails.", "See which:\n  kubectl -n kube-system describe pods -l k8s-app=cilium\n"+
					"- config cannot reach the API. Without kube-proxy, set k8sServiceHost and k8sServicePort.\n"+
					"- clean-cilium-state or mount-cgroup lacks a right on the node. For Talos, see `bootui explain capability-refused`."),
			text("cilium.sock: connect: ").UnlessNear("level=fatal", "(add)").Says("Cilium's agent is not listening yet. If that lasts, it fails as it starts.",
				"Wait a minute, and then look for level=fatal in its log:\n  kubectl -n kube-system logs ds/cilium --previous"),
			text("Failed to create peer <notify |>client for peers").Says("Hubble Relay cannot reach Cilium's agents through the Service hubble-peer.",
				"- Its name does not resolve. CoreDNS is down, or hubble.peerService.clusterDomain is not the cluster's.\n"+
					"- A firewall blocks TCP port 4244 of the nodes.\n"+
					"- Hubble is off in the agents, or its certificates are from another install. Restart the agents."),
			text("felix is not <ready|live>").Says("Calico's agent, Felix, is not ready.", "Look for errors in the log of calico-node.\n"+
				"- It cannot reach Typha, on port 5473, or the API.\n"+
				"- iptables or ipset fails: the node's kernel lacks a module, or is too new for this Calico.\n"+
				"- There are none. It is still starting, or is short of CPU."),
			text("<daemon creation failed|invalid daemon configuration>: {why...}", "Error while creating daemon error={why...}",
				"level=fatal msg={why...} subsys=").
				UnlessNear("dial tcp", "x509: ", "is forbidden", "Unauthorized", "Leader election lost").Says("Cilium stops as it starts: {why}.",
				"- It names an option. The values contradict each other, or are for another version.\n"+
					"- It names BPF, iptables or netlink. The node's kernel is too old or too new for this Cilium, or lacks a module.\n"+
					"- It names a device or address. Set devices, or remove what an earlier CNI left by rebooting the node.\n"+
					"- It was canceled or killed. The agent has reached its memory limit, or failed its startup probe."),
			text("Error registering network: {why...}").Unless("dial tcp", "is forbidden").Says("Flannel stops as it starts: {why}.",
				"- The node's kernel lacks the vxlan module, as Ubuntu's on a Raspberry Pi may, or flannel.1 is left from other settings: reboot.\n"+
					"- It is not permitted. Flannel needs root and NET_ADMIN, which an unprivileged LXC guest does not give."),
		),
		cause("node-feature-missing",
			text("ipset ... Kernel error received").Says("The node's kernel lacks the ipset support that the pod needs.", "Set the app to use nftables."),
		),
		cause("api-service-unreachable",
			text(".0.1:443/<api|version> ... dial tcp 1", "Failed to create SubnetManager ... :443: ").
				Unless("<127.0.0.1|192.168.0.1>", "leader election", "/leases/").Means("A pod cannot reach the Kubernetes API at its service address."),
		),
		symptom("kubeprism-unreachable",
			text("https://<127.0.0.1|localhost>:7445 ... <EOF|connection reset by peer>").Means("KubePrism has no API server to pass the connection to."),
		),
		cause("name-not-resolved",
			text("lookup {host} on <10.96.0.10|10.43.0.10>:53: no such host").Unless("source-controller", "scrape").
				Where(func(h *phrase.Hit) bool {
					return !strings.Contains(h.Facts["host"], ".") || strings.Contains(h.Facts["host"], ".svc")
				}).
				Says("The cluster's DNS does not know {host}.", "Compare it with:\n  kubectl get services -A\n"+
					"- There is no such Service, or it is in another namespace, which the name must then include.\n"+
					"- It is headless, and has no ready pod yet.\n- The cluster's DNS domain is another than the name's."),
		),
		cause("pod-dns",
			text("x509: <SAN dNSName is malformed|cannot parse dnsName>").Near("plugin/kubernetes").
				Says("CoreDNS refuses the API server's certificate for a malformed name in it, as builds with Go 1.25.2 do.",
					"Use another release of CoreDNS, or remove the name, such as one that ends in a dot, from the certificate's SANs."),
			text("no next plugin found").Says("CoreDNS has nowhere to send outside names.", "Add to its Corefile:\n  forward . /etc/resolv.conf"),
			text("<can't find|can't resolve|bad address> kubernetes", "<bad address|EAI_AGAIN|translate host name> ... .svc.cluster.local").
				Says("A pod cannot resolve a Service's name.", "Try the whole name, kubernetes.default.svc.cluster.local.\n"+
					"- It resolves. BusyBox's nslookup ignores the search domains, or the Service or its namespace is another.\n"+
					"- It does not. CoreDNS is down, the CNI or a firewall blocks it, or a pod with hostNetwork lacks dnsPolicy: ClusterFirstWithHostNet."),
			text("Corefile:{line} - Error during parsing: {why...}").
				Says("CoreDNS refuses line {line} of its Corefile: {why}.", "Correct it for this version:\n  kubectl -n kube-system edit configmap coredns"),
			text("plugin/errors: ... ->{resolver}:53: <i/o timeout|read: >", "plugin/errors: ... dial <tcp|udp> {resolver}:<53|853>: ").
				Says("CoreDNS gets no answer from its upstream resolver, {resolver}.", "Ask that resolver from the node itself.\n"+
					"- It answers. Pods' traffic is blocked or not masqueraded: check the node's firewall, the CNI, and that the pod subnet does not "+
					"overlap the LAN.\n- It does not, or only at times. Correct the node's resolvers or CoreDNS's forward line, and restart CoreDNS."),
			text("plugin/ready: <Still waiting on|Plugins not ready>: kubernetes", "starting server with unsynced Kubernetes API").
				UnlessNear("is forbidden", ": Unauthorized", "x509: ", "plugin/loop: ").
				Says("CoreDNS has not reached the Kubernetes API, which is normal only in its first seconds.",
					"Check the kube-proxy and CNI pods on its node:\n  kubectl -n kube-system get pods -o wide\n"+
						"- One of them fails, or the node's firewall blocks the pod and service subnets.\n"+
						"- The pod subnet overlaps the LAN, or CoreDNS got its address from an earlier CNI. Correct that, and delete its pods."),
			text("no servers could be reached").Near("kubectl", "nslookup kubernetes", "svc.cluster.local", "10.96.0.10").
				Means("The cluster's DNS does not answer."),
		),
		symptom("load-balancer-silent",
			text("No installed keys could decrypt the message").UnlessNear(gossipers).
				Says("MetalLB's speakers have different memberlist keys, as after a reinstall.", "Restart them all, so that they read the same Secret."),
			text("7946: bind: address already in use").Near("speaker", "failed to create memberlist").
				Says("Port 7946 of the node is taken, by Docker Swarm or a second MetalLB.", "Stop that, or change speaker.memberlist.mlBindPort."),
			text("Failed to join ... :7946: ", "has failed, no acks received").Near("speaker", "memberlist.go").UnlessNear(gossipers).
				Says("MetalLB's speakers cannot reach each other.", "Open TCP and UDP port 7946 between the nodes, and check that each speaker runs."),
			text("failed to connect to peer").With(":179").Says("The load balancer has no BGP session with its router.",
				"Check the BGPPeer's address, AS numbers and password, that the router lists every node, and that the CNI does not peer with it too."),
			text("overlaps with already defined CIDR", "failed to parse the configuration").Near("metallb", "in pool").
				Says("MetalLB refuses its pools or advertisements as a whole, and keeps the last ones that were valid.",
					"Correct what its log names, such as two pools that overlap:\n  kubectl get ipaddresspools -A"),
			text("reason:< |>noEndpoints", "skipping should announce l2").
				Means("MetalLB does not announce the Service: it has no ready pod, or no node may announce it."),
		),
		symptom("secret-not-synced",
			text("no key could decrypt secret").Says("The SealedSecret was sealed with another key, or for another name or namespace.",
				"Seal it again with this cluster's certificate and its present name and namespace, or restore the controller's old key."),
			text("cannot get sealed secret service").
				Says("kubeseal looks for its controller under another name or namespace.", "Give it --controller-name and --controller-namespace."),
			text("invalid <Cluster|>SecretStore: {why...}", "SecretStore ... is not ready", "could not get provider client").
				Says("The secret store cannot be used: {why|it cannot log in to its provider}.",
					"Check its address and credentials. A ClusterSecretStore must give each Secret's namespace:\n  kubectl describe clustersecretstores"),
			text("SecretSyncedError", "could not get secret data from provider").Means("An ExternalSecret cannot be read from its provider."),
		),
		cause("load-balancer-excluded",
			text("exclude-from-external-load-balancers").With("speaker", "metallb", "announce").UnlessNear("Failed to join").
				Means("MetalLB does not announce from nodes labelled exclude-from-external-load-balancers, as Talos and kubeadm label their control plane "+
					"nodes."),
		),
	}
}
