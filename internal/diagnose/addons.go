package diagnose

import (
	"bootui/internal/cluster"
	"bootui/internal/diagnose/phrase"
)

// addonPages explain popular add-ons, many of which need settings of their own on Talos.
func addonPages() []Page {
	return []Page{{
		Code: "capability-refused", Title: "A container asks for a capability that Talos withholds",
		About: "Talos grants no container SYS_MODULE or SYS_BOOT. Cilium's chart asks for SYS_MODULE by default.",
		Fix: "Remove SYS_MODULE from the container. For Cilium, use these values:\n  securityContext:\n    capabilities:\n" +
			"      ciliumAgent: [CHOWN, KILL, NET_ADMIN, NET_RAW, IPC_LOCK, SYS_ADMIN, SYS_RESOURCE, DAC_OVERRIDE, FOWNER, SETGID, SETUID]\n" +
			"      cleanCiliumState: [NET_ADMIN, SYS_ADMIN, SYS_RESOURCE]\n  cgroup: {autoMount: {enabled: false}, hostRoot: /sys/fs/cgroup}",
		Rules: []Rule{{Match: onLog(text("unable to apply <caps|bounding set>").
			Means("{subject|A container} asks for a capability, such as SYS_MODULE, that the node does not grant."))}},
	}, {
		Code: "node-feature-missing", Title: "A pod expects something of its node that is not there",
		About:  "Talos has no shell, package manager or systemd, and loads only the kernel modules that its config names. Many charts have a setting for it.",
		Fix:    "Look for your distribution in the chart's documentation, and turn off what reaches into the host.",
		Common: true,
		Rules: []Rule{{Match: onLog(
			text("nsenter: <failed to execute|can't execute> {program}: No such file").Unless("iscsiadm").
				Means("{subject|A pod} runs {program} on its node, which has no such program."),
			text("modprobe: ... Module {module} not found", "kernel module {module} is not loaded").Unless("modprobe: WARNING").
				Says("{subject|A pod} needs the kernel module {module}.",
					"Install and load the module on the node.\n"+
						"[talos] Add the extension that has it, if one does, and load it in a patch:\n  machine: {kernel: {modules: [{name: {module}}]}}"),
			text("can't initialize iptables table", "iptables ... (legacy): ... Table does not exist").
				Says("{subject|A pod} cannot use legacy iptables on its node.",
					"- The kernel lacks those tables, or has not loaded their modules. Set the app to use nftables, or load ip_tables and the "+
						"table's module.\n"+
						"- It says \"Permission denied\". The container needs root and NET_ADMIN."),
			text("unable to determine direct routing device").
				Says("Cilium cannot tell which of the node's interfaces to use.", "Name it in Cilium's values:\n  devices: INTERFACE"),
			text("failed to create fsnotify watcher",
				"<inotify|failed to watch file|directory watch>... <too many open files|no space left on device>").
				Says("The node has run out of inotify instances or watches.",
					"Raise fs.inotify.max_user_instances and max_user_watches on the node.\n"+
						"[talos] That takes a patch:\n"+
						"  machine: {sysctls: {fs.inotify.max_user_instances: \"8192\", fs.inotify.max_user_watches: \"1048576\"}}"),
			text("<fork/exec /proc/self/exe|cannot clone|unshare>: no space left on device", "user namespaces are not enabled").
				Says("{subject|A pod} needs a user namespace, and its node allows none. The disk is not full.",
					"Raise user.max_user_namespaces on the node.\n[talos] That takes a patch:\n  machine: {sysctls: {user.max_user_namespaces: \"11255\"}}"),
			text("max virtual memory areas vm.max_map_count").Says("{subject|A pod} needs a larger vm.max_map_count.",
				"Raise it on the node.\n[talos] That takes a patch:\n  machine: {sysctls: {vm.max_map_count: \"262144\"}}"),
		)}},
	}, {
		Code: "api-service-unreachable", Title: "Pods cannot reach the API by its service address",
		About: "The API's service address works only through kube-proxy or its replacement. " +
			"A CNI that replaces kube-proxy must be given the API's real address; on Talos that is KubePrism, at localhost:7445.",
		Fix: "See whether kube-proxy runs on that node:\n" +
			"  kubectl -n kube-system get pods -o wide\n" +
			"- There is none. The CNI that replaces it needs the API's own address, which for Cilium is k8sServiceHost and k8sServicePort.\n" +
			"- It runs. Then the CNI on that node, a firewall or network policy, or a pod subnet that overlaps the LAN keeps pods from port 6443 of the " +
			"control plane.\n- It is refused, or only for a while. The API server is down or restarting, or advertises an address that pods cannot reach.\n" +
			"[talos] Cilium's values without kube-proxy are:\n  kubeProxyReplacement: true\n  k8sServiceHost: localhost\n  k8sServicePort: 7445",
		Hides: []string{"pod-dns"},
		Rules: []Rule{{Grace: briefly, Match: onLog(
			text("dial tcp <10.96.0.1|10.43.0.1|10.233.0.1|10.152.183.1|10.100.0.1|172.20.0.1>:443: <i/o timeout|connect: >",
				"Unable to contact k8s api-server ... .0.1:443",
				"https://<10.96.0.1|10.43.0.1|10.233.0.1>:443/ ... <TLS handshake timeout|context deadline exceeded|Client.Timeout>").
				Unless("leader election", "leaderelection", "/leases/").
				Means("{subject|A pod} cannot reach the Kubernetes API at its service address, which kube-proxy or the CNI must provide."),
		)}},
	}, {
		Code: "kubeprism-unreachable", Title: "KubePrism does not answer",
		About: "KubePrism is Talos's local proxy for the API, at port 7445 of each node. " +
			"It refuses when it is turned off or the node is not Talos, and drops connections while no API server is up, which is normal until shortly " +
			"after bootstrap.",
		Fix: "Make sure that the cluster is bootstrapped and an API server runs, and that KubePrism is on:\n" +
			"  machine: {features: {kubePrism: {enabled: true, port: 7445}}}",
		Retryable: true,
		Hides:     []string{"api-refused"},
		Rules: []Rule{{Grace: onFailure, Weight: phrase.Symptom, Match: onLog(
			text(":7445: connect: connection refused").
				Means("Nothing listens on port 7445 of the node: KubePrism is off, or the client is not on a Talos node's own network."),
		)}},
	}, {
		Code: "pod-dns", Title: "Pods cannot resolve names",
		About: "Pods ask CoreDNS, which on Talos forwards to the node at 169.254.116.108. With Cilium's eBPF masquerading the replies may never arrive.",
		Fix: "Check that CoreDNS is Ready, and read its log:\n  kubectl -n kube-system logs -l k8s-app=kube-dns\n" +
			"- The log has errors, or the client says \"server misbehaving\". CoreDNS's upstream resolver fails, or cannot be reached.\n" +
			"- The log is quiet. The queries do not reach it: a network policy, the CNI, kube-proxy or a missing br_netfilter on that node, " +
			"or a firewall that drops VXLAN (UDP 8472 or 4789) between the nodes.",
		Retryable: true,
		Hides:     []string{"git-unreachable", "chart-repo-unreachable", "certificate-not-issued"},
		Rules: []Rule{{Grace: briefly, Match: onLog(
			text("<169.254.116.108|10.96.0.9>:53: <i/o timeout|read: |connect: >").Says("CoreDNS gets no answer from the Talos host resolver.",
				"With Cilium, set the value bpf.hostLegacyRouting: true. Or have CoreDNS ask the upstream resolvers itself, with this patch, and restart "+
					"it:\n  machine: {features: {hostDNS: {forwardKubeDNSToHost: false}}}"),
			text("plugin/loop: Loop ... detected").Says("CoreDNS forwards queries to itself.",
				"Give the kubelet a resolv.conf with real resolvers, or name them in CoreDNS's forward line.\n"+
					"[!talos] With systemd-resolved, the kubelet's resolvConf is /run/systemd/resolve/resolv.conf."),
			text("lookup {host} on <10.96.0.10|10.43.0.10|10.233.0.3|10.152.183.10>:53: ... "+
				"<i/o timeout|server misbehaving|refused|no route to host|not permitted>").Means("The cluster's DNS does not answer for {host}."),
		)}},
	}, {
		Code: "iscsi-missing", Title: "A node lacks the iSCSI tools",
		About: "Longhorn and iSCSI drivers run iscsiadm on the node. On Talos it comes from an extension in the installer image, and Longhorn supports " +
			"Talos from 1.6.",
		Fix: "[talos] Add the extensions siderolabs/iscsi-tools and siderolabs/util-linux-tools to the node's image. " +
			"An installed node gets them only by an upgrade, such as `bootui upgrade`.\n" +
			"[!talos] Install open-iscsi on every node, and start iscsid.\nIf the node has it already, use a newer chart.",
		Rules: []Rule{{Match: onLog(
			text("iscsiadm ... <No such file|executable file not found>", "iscsiadm: <command |>not found", "please make sure you have iscsiadm",
				"failed to find iscsid").Unless("/etc/iscsi/nodes", "/var/lib/iscsi/").
				Means("{subject|A storage pod} cannot run iscsiadm on its node."),
		)}},
	}, {
		Code: "longhorn-uninstall-blocked", Title: "Longhorn refuses to be uninstalled",
		About: "Longhorn's uninstall job stops on purpose until a setting confirms that its volumes may be lost.",
		Fix: "If the volumes may go:\n" +
			"  kubectl -n longhorn-system patch settings.longhorn.io deleting-confirmation-flag --type merge -p '{\"value\":\"true\"}'\n" +
			"If it is true already, or does not exist, the job fails on a half-installed Longhorn, such as one without its CRDs or webhook:\n" +
			"  kubectl -n longhorn-system logs job/longhorn-uninstall",
		Rules: []Rule{{Match: onLog(
			text("deleting-confirmation-flag is set to false").Means("Longhorn's uninstall job stops until deleting-confirmation-flag is true."),
			text("job longhorn-uninstall failed", "helm uninstall longhorn ... job failed").
				Means("Longhorn's uninstall job has failed, as it does until deleting-confirmation-flag is true."),
		)}},
	}, {
		Code: "load-balancer-pending", Title: "A LoadBalancer Service has no address",
		About: "Bare metal has no load balancer until one is installed and given a pool of addresses, and a Service is not ready without one.",
		Fix: "- No load balancer is installed. Install one, such as MetalLB, or change the Service's type.\n" +
			"- It has no pool or no free address, or with k3s's own, the port is taken. The Service's events say so:\n" +
			"  kubectl -n {namespace} describe service {name}\n" +
			"[bootui] The load balancer and its pool belong in the `needs` of {app|the app}.",
		Retryable: true,
		Rules: []Rule{{Grace: lasting, Weight: phrase.Symptom,
			Match: onFinding("", cluster.ReasonNoLoadBalancerAddress).means("The LoadBalancer Service {namespace}/{name} has been given no address."),
		}},
	}, {
		Code: "load-balancer-excluded", Title: "No node may announce LoadBalancer addresses",
		About: "Talos labels control plane nodes node.kubernetes.io/exclude-from-external-load-balancers, and MetalLB obeys it. " +
			"With no worker, Services get an address that nobody answers for.",
		Fix: "In MetalLB's values:\n  speaker: {ignoreExcludeLB: true}",
	}, {
		Code: "load-balancer-silent", Title: "A LoadBalancer address is not announced",
		About: "The Service has its address, but no speaker of MetalLB answers for it.",
		Fix: "- The Service has no ready pod, or with externalTrafficPolicy: Local none beside a speaker:\n  kubectl get endpointslices -A\n" +
			"- No L2Advertisement or BGPAdvertisement covers its pool and nodes.\n" +
			"- The nodes are labelled exclude-from-external-load-balancers. Set speaker.ignoreExcludeLB.",
	}, {
		Code: "secret-not-synced", Title: "An operator cannot make a Secret",
		About: "External Secrets and Sealed Secrets write the Secret only once they can read its source. Pods that need it wait until then.",
		Fix: "Read the events:\n  kubectl describe externalsecrets,secretstores,clustersecretstores -A\n" +
			"- The store is ready. The provider has no such key or property, or the store's login may not read it.\n" +
			"- It is not. Its address or credentials are wrong, or the vault is sealed.",
		Hides: []string{"object-missing", "name-not-resolved", "tls-unknown-authority"},
	}, {
		Code: "ingress-not-served", Title: "An ingress controller does not serve an Ingress",
		About: "A controller serves only the Ingresses of its class, and needs their Services' ready pods and their TLS Secrets.",
		Fix:   "Set the Ingress's spec.ingressClassName to one of these:\n  kubectl get ingressclasses",
	}, {
		Code: "certificate-not-issued", Title: "cert-manager cannot issue a certificate",
		About: "A Certificate waits for its request, that for its issuer or ACME order, and that for a challenge. " +
			"The last object in the chain has the real error.",
		Fix: "Find the last object that is not ready, and read its status:\n" +
			"  kubectl get clusterissuers,issuers,certificaterequests,orders,challenges -A\n  kubectl describe challenges -A",
	}}
}
