package diagnose

import (
	"strings"

	"bootui/internal/cluster"
	"bootui/internal/diagnose/phrase"
)

const kubeletLog = "[talos] The kubelet's log is in:\n" +
	"  {talosctl} logs kubelet\n[k3s] It is in the log of the k3s or k3s-agent service.\n[kubeadm] On the node:\n  sudo journalctl -u kubelet -e"

// nodePages explain Kubernetes nodes that are not ready, and their pod network.
func nodePages() []Page {
	const idleCNI, idleCNIFix = "{node} is not ready: the CNI, {plugin}, has not set up its network.",
		"Read the log of the CNI's pod on that node:\n  kubectl get pods -A -o wide --field-selector spec.nodeName={node}"
	noNetwork := onFinding("Node", cluster.ReasonNotReady).where(func(f cluster.Finding) bool { return strings.Contains(f.Message, "NetworkPluginNotReady") })
	withCNI := noNetwork.where(func(f cluster.Finding) bool { return len(f.CNIs) > 0 })
	return []Page{{
		Code: "cni-not-ready", Title: "Nodes are not ready because no CNI runs",
		About: "A node stays NotReady until a network plugin has written its config there. That is normal until the CNI is installed. " +
			"The Tigera operator deploys nothing until it has an Installation.",
		Fix: "See whether a CNI has a pod on that node:\n" +
			"  kubectl get daemonsets,pods -A -o wide\n" +
			"- None is installed. Install one, such as Cilium, Calico or Flannel.\n" +
			"- Its pod is not ready. Its events and log say why: often it cannot pull its image, or cannot reach the API server without kube-proxy.\n" +
			"- Its pod is ready. It writes its config to another folder than the runtime reads, or the runtime needs a restart to see it.\n" +
			"[bootui] Mark the CNI's app with `cni: true`, or set `talos.cni: flannel`.",
		Retryable: true,
		Hides:     []string{"untolerated-taint"},
		Rules: []Rule{
			{Grace: lasting, Weight: phrase.Generic, When: cniIsUp, Match: withCNI.says(idleCNI, idleCNIFix)},
			// An operator needs a moment to turn its resource into a DaemonSet.
			{Grace: lasting, Weight: phrase.Generic, When: func(e Evidence) bool { return !e.inApp() && stalled(e) },
				Match: noNetwork.where(func(f cluster.Finding) bool { return f.NoCNI }).
					says("{node} is not ready, and no DaemonSet installs a CNI.",
						"Mark the CNI's app with `cni: true`. If that app is an operator, give it the resource that makes it deploy, such as Calico's "+
							"Installation.")},
			{Grace: aWhile, Weight: phrase.Generic, When: stalled, Match: withCNI.says(idleCNI, idleCNIFix)},
			{Grace: onFailure, Weight: phrase.Generic, Match: onMessage(
				text("NetworkPluginNotReady", "cni plugin not initialized", "cni config uninitialized", "no CNI configuration file in",
					"Unable to update cni config", "no network config found in /etc/cni").
					Means("{node|The node} is not ready: no CNI has set up its network."),
			)},
			{Grace: aWhile, Weight: phrase.Symptom, Match: onMessage(
				text("taint <{|>node.kubernetes.io/<not-ready|network-unavailable>", "taint {node.cilium.io/agent-not-ready").
					Means("{subject|The pod} cannot be scheduled: some nodes are not ready, as before a CNI runs, and no other node fits."),
			)},
		},
	}, {
		Code: "pod-cidr-missing", Title: "A node has no pod subnet, or not the CNI's",
		About: "Flannel, and Cilium in its Kubernetes IPAM mode, take each node's pod addresses from its spec.podCIDR. " +
			"kube-controller-manager assigns that only if the cluster was given a pod subnet with room for every node.",
		Fix: "See what the nodes were given:\n  kubectl get nodes -o custom-columns=NAME:.metadata.name,CIDR:.spec.podCIDR\n" +
			"- No node has one. kube-controller-manager is not running, or lacks --allocate-node-cidrs=true and --cluster-cidr.\n" +
			"- Only some have one. The cluster's pod subnet is too small for another /24.\n" +
			"- They lie outside the CNI's network. Make the CNI's setting the same as the cluster's.\n" +
			"[kubeadm] The subnet comes from kubeadm init --pod-network-cidr.\n" +
			"[talos] The subnet is podSubnets, in cluster.network or KubeNetworkConfig, by default 10.244.0.0/16.",
		Hides: []string{"pod-network-failed", "cni-agent-failed"},
		Rules: []Rule{{Grace: lasting, Match: onLog(
			text("node {node} pod cidr not assigned", "pod cidr not assigned", "required IPv<4|6> PodCIDR not available", "CIDRNotAvailable").
				Means("{node|The node} has not been given a pod subnet (spec.podCIDR), which its CNI needs."),
			text("subnet ... <does not|doesn't> contain ... PodCIDR").Means("The CNI's pod network does not contain the subnet that the node was given."),
		)}},
	}, {
		Code: "pod-network-failed", Title: "The CNI cannot give a pod its network",
		About: "The node has a CNI config, but the plugin fails: its agent is not running, its binary is missing, it has run out of addresses, or the " +
			"config is left from another CNI.",
		Fix: "Read the log of the CNI's pod on that node:\n  kubectl get pods -A -o wide\n" +
			"- It is not ready. Its log says why: often it cannot reach the API server, its pod subnet is not the cluster's, " +
			"or the node lacks the module br_netfilter or vxlan.\n" +
			"- There is none, since you changed CNI. Remove the old one's objects and its file in /etc/cni/net.d, and reboot the node.\n" +
			"- It is ready. Restart it, which renews the plugin's config and token. If its calls time out, it is short of CPU, or too many pods start at once.",
		Retryable: true,
		Hides:     []string{"container-start-failed", "api-unauthorized", "tls-unknown-authority", "certificate-expired", "api-refused"},
		Rules: []Rule{{Grace: lasting, Weight: phrase.Symptom, Match: onMessage(
			text("/run/flannel/subnet.env: no such file").Means("Flannel is configured on the node, but has not started there."),
			text("/var/lib/calico/nodename: no such file", "unable to connect to Cilium <daemon|agent>").
				Means("The CNI is configured on the node, but its agent is not running there."),
			text("failed to find plugin {plugin} in path").
				Says("The CNI config names the plugin {plugin}, which is not in the folder that was searched.",
					"- The CNI's pod, which installs it, does not run on that node, or writes to another folder than the one in the message.\n"+
						"- It is a standard plugin that the node lacks. Install it in that folder.\n"+
						"- Its CNI was removed. Remove its file from /etc/cni/net.d.\n"+
						"- The caller is multus-shim, which looks inside the Multus pod. Mount the node's plugin folder there, and what its links point to."),
			text("no IP addresses available", "range is full", "failed to assign an IP address", "No more free affine blocks", "all pools are exhausted").
				Unless("serviceIP", "nodePort", "Failed to allocate IP for").
				Says("The CNI has no pod addresses left on the node.",
					"Compare the node's pods with the size of its range. With few pods, addresses have leaked, and a reboot frees them. "+
						"Otherwise enlarge the range or add nodes."),
			text("cni0 already has an IP address different").
				Says("The node's bridge still has the address of an earlier pod subnet.", "Reboot the node, which makes the bridge anew."),
			text("error getting ClusterInformation: connection is unauthorized").
				Says("Calico's plugin on the node has a token that the API server no longer accepts.",
					"Restart the calico-node pod on that node. If Calico was removed, delete its file in /etc/cni/net.d."),
			text("plugin type=multus").With("failed (add)").Says("Multus, or a plugin that it calls, cannot give {subject|the pod} a network.",
				"The end of the message has the reason.\n"+
					"- Only pods with an extra network fail. Their NetworkAttachmentDefinition is missing or in another namespace, "+
					"names a master link that this node lacks, or uses DHCP with no dhcp daemon.\n"+
					"- All pods fail. The Multus pod is down, held back by its CPU or memory limit, or lacks the node's CNI folders or /var/run/netns.\n"+
					"- Multus is healthy, and the main CNI's pod on that node is not. Read its log."),
			text("failed to <setup network for sandbox|set up sandbox container|create pod network sandbox> ... <failed (add)|network>: {why...}",
				"failed to <setup network for sandbox|set up sandbox container|create pod network sandbox>").
				Means("The CNI cannot give {subject|the pod} a network: {why|its plugin fails}."),
		)}},
	}, {
		Code: "cni-agent-failed", Title: "The CNI's agent does not start, or cannot reach its peers",
		About: "Each node runs an agent of the CNI. It stops on settings that contradict each other or the node, and stays unready while it cannot reach " +
			"the other nodes' agents.",
		Fix:   "Compare the CNI's values with its guide for your distribution, and read the agent's whole log:" + previousLog,
		Hides: []string{"crash-loop"},
	}, {
		Code: "node-not-registered", Title: "A node has not joined the cluster",
		About: "Its kubelet has not registered under the name that is expected. It may still be installing or pulling images, be unable to reach the " +
			"endpoint, or have another host name.",
		Fix: "See which nodes there are:\n  kubectl get nodes -o wide\n" +
			"- The API does not answer. The kubelet then says this until it does: see why etcd or the API server is not running, or the endpoint is wrong.\n" +
			"- The node is missing. Its kubelet is still starting, cannot reach the endpoint, or has credentials that are expired or another cluster's. " +
			"If the Node was deleted, restart the kubelet.\n" +
			"- It is there under another name or address. Its host name changed after it first registered.\n" + kubeletLog,
		Retryable: true,
		Rules: []Rule{{Grace: tooLong, Weight: phrase.Symptom, Match: either(
			onFinding("Node", cluster.ReasonMissing).means("{node} has not registered with the cluster."),
			onMessage(text("no nodes available to schedule pods").Means("No node has registered with the cluster.")),
		)}},
	}, {
		Code: "node-identity-refused", Title: "The cluster refuses a node that joins",
		About: "A joining node must prove itself with a token, and may not take the name of a node that the cluster remembers. " +
			"A machine that was replaced or reinstalled has lost what it proved itself with before.",
		Fix:   "Join with a current token, under a name that no other node has.",
		Hides: []string{"api-unauthorized", "kubelet-unauthorized", "rbac-forbidden", "object-invalid"},
	}, {
		Code: "join-server-unreachable", Title: "A node cannot reach the server that it should join",
		About: "k3s and kubeadm nodes join on TCP port 6443, and RKE2 nodes on 9345. k3s and RKE2 dial through a relay on 127.0.0.1.",
		Fix: "From this node, ask the server itself:\n  curl -vk https://SERVER:PORT/version\n" +
			"- Nothing answers. The address or port is wrong (RKE2's is 9345), the server is down, or a firewall or load balancer does not pass it.\n" +
			"- The handshake stalls. The path drops large packets, so lower the MTU; or the server is overloaded.\n" +
			"- It answers. The service has a proxy in its environment, the server advertises another address, or the URL is another cluster's.",
		Hides: []string{"api-refused", "api-unreachable"},
	}, {
		Code: "datastore-failed", Title: "A k3s server cannot use its SQL datastore",
		About: "Without etcd, k3s keeps the cluster in SQLite, or in the database that --datastore-endpoint names.",
		Fix:   "Check the address, credentials and TLS settings in --datastore-endpoint, and that the database takes connections from this host.",
	}, {
		Code: "node-cordoned", Title: "A node is still cordoned",
		About: "An upgrade, reset or drain that fails can leave its node unschedulable.",
		Fix:   "Once no work on it is under way:\n  kubectl uncordon {node}",
	}, {
		Code: "node-setup-invalid", Title: "The node's system is not set up for Kubernetes",
		About: "Outside Talos, the kubelet depends on how the host is set up: swap, cgroups, kernel modules, the container runtime, and what an earlier " +
			"cluster left behind.",
		Fix:   "Correct the host as the message says, and start the service again.",
		Hides: []string{"file-unusable", "timeout"},
	}, {
		Code: "kubelet-unauthorized", Title: "The API server does not accept a kubelet",
		About: "A kubelet joins with the cluster's bootstrap token, and kube-controller-manager then signs its certificate. " +
			"Refusals are normal until that runs. If they last, the node's config comes from other secrets.",
		Fix: "See whether the node's request has arrived:\n  kubectl get csr\n- It is Pending. kube-controller-manager, which approves it, is not running.\n" +
			"- There is none. The node's token or certificate is another cluster's, or has expired.",
		Hides: []string{"api-unauthorized", "node-not-registered", "api-unknown-authority", "kubeconfig-invalid"},
	}, {
		Code: "kubelet-silent", Title: "A node's kubelet is not reporting",
		About: "The machine is off, its kubelet or container runtime has stopped, or it cannot reach the cluster endpoint.",
		Fix: "- The machine is off or has lost its network. See whether it answers.\n" +
			"- Its kubelet or container runtime has stopped, or is starved of memory or disk. The kubelet's log says so.\n" +
			"- It cannot reach the cluster's endpoint. The kubelet's log then has connection errors.\n" + kubeletLog,
		Retryable: true,
		Hides:     []string{"cni-not-ready"},
		Rules: []Rule{{Grace: lasting, Weight: phrase.Symptom, Match: onMessage(
			text("Kubelet <stopped posting|never posted> node status").Means("The kubelet of {node|a node} has stopped reporting."),
			text("PLEG is not healthy", "container runtime is down").Says("The container runtime of {node|a node} does not answer its kubelet.",
				"- A container hangs, often on a network volume that has gone, and the runtime with it. Restart the runtime, or reboot the node.\n"+
					"- The node is overloaded, by too many containers or a slow disk. Then it comes and goes.\n"+
					"- The runtime has stopped, or does not fit the kubelet's version. Then a restart does not help.\n"+kubeletLog),
		)}, {Grace: aWhile, Weight: phrase.Symptom, Match: onMessage(
			text("taint <{|>node.kubernetes.io/unreachable").
				Means("{subject|The pod} cannot be scheduled: some nodes have stopped reporting, and no other node fits."),
		)}},
	}, {
		Code: "kubelet-unreachable", Title: "The API server cannot reach a kubelet",
		About: "Logs, exec and port-forward go from the API server to port 10250 of the pod's node, at the address that the node registered. " +
			"With several interfaces that may be the wrong one.",
		Fix: "Check the node's INTERNAL-IP:\n  kubectl get nodes -o wide\n" +
			"- It is right. Open TCP port 10250 from the control plane and the pods, check that the kubelet runs, and keep the nodes out of any proxy.\n" +
			"- It is missing, stale or another interface's. Choose the address; with an external cloud provider, its controller must run to set it.\n" +
			"- A name was dialled, and does not resolve. Give the caller --kubelet-preferred-address-types=InternalIP.\n" +
			"[talos] To choose the address, in a patch:\n" +
			"  machine: {kubelet: {nodeIP: {validSubnets: [LAN_CIDR]}}}\n" +
			"[talos] In the layout of Talos 1.14, nodeIP is a key of the KubeNodeConfig document.\n[!talos] The kubelet's --node-ip chooses the address.",
		Hides: []string{"name-not-resolved", "api-refused", "proxy-failed"},
	}, {
		Code: "kubelet-csr-pending", Title: "A kubelet has no trusted serving certificate",
		About: "With rotate-server-certificates on, each kubelet waits for its certificate to be approved, and nothing approves it by default. " +
			"Until then logs, exec and metrics fail. With it off, the kubelet's own certificate is one that metrics-server does not trust.",
		Fix: "See whether the node has a request:\n  kubectl get csr\n" +
			"- It is Pending. Approve those of your own nodes, and install an approver such as kubelet-serving-cert-approver:\n" +
			"  kubectl certificate approve {csr|NAME}\n" +
			"- It is Denied. The approver does not accept the node's name or addresses, and its log says which.\n" +
			"- There is none, or the API does not answer. The kubelet has no node address yet, or does not reach the cluster's endpoint.",
		// It stops no node and no pod, and until every app is installed an approver may yet come.
		Rules: []Rule{{Grace: lasting, Weight: phrase.Generic, When: func(e Evidence) bool { return e.Stage == "health" }, Match: either(
			onFinding("", cluster.ReasonCSRPending).where(func(f cluster.Finding) bool { return f.Part == "kubernetes.io/kubelet-serving" }).
				means("The serving certificate of {node} has not been approved."),
			onFinding(cluster.KindMachine, cluster.ReasonDiagnostic).where(func(f cluster.Finding) bool { return f.Part == "kubelet-csr" }).
				means("The serving certificate of {node} has not been approved."),
		)}},
	}, {
		Code: "node-disk-full", Title: "A node is short of disk space or memory",
		About: "Under pressure the kubelet evicts pods and repels new ones. Images and logs live on Talos's EPHEMERAL partition.",
		Fix: "Free some, or give the machine a larger disk or more memory. Images, logs, emptyDirs and local volumes share the kubelet's disk, " +
			"and it evicts pods once that is about 85% full. Pods with no memory limit can take all of a node's memory.\n" +
			"[talos] To see what fills the disk:\n  {talosctl} usage --humanize --depth 2 /var",
		Hides: []string{"kubelet-silent", "container-start-failed", "talos-service-failed"},
		Rules: []Rule{{Grace: briefly, Match: onMessage(
			pulling("no space left on device").Means("{node|The node} has no room for {image|the image}."),
			text("error mounting ... to rootfs ... no space left on device").
				Says("{node|A node} has reached the kernel's limit on mounts. Its disk is not full.",
					"A shared or Bidirectional bind mount doubles at each restart of its container. Reboot the node, and remove that mount or its sharing.\n"+
						"[talos] It is usually an rshared entry of machine.kubelet.extraMounts. User volumes in /var/mnt need none."),
			text("mkdir /sys/fs/cgroup/... no space left on device").Says("{node|A node} has reached the kernel's limit on cgroups. Its disk is not full.",
				"Old kernels leak memory cgroups as containers come and go. Reboot the node to free them, and update its kernel."),
			text("/volumes/kubernetes.io~<projected|secret>/{path}: no space left on device").
				Says("The volume lives in the pod's memory, and that has no room. The disk is not full.",
					"Check the unit of its memory limit: 512Mi, not 512m."),
			text(" /run/{path}: no space left on device").With("containerd", "kubelet", "sandbox").
				Says("The tmpfs at /run of {node|a node} is full, not its disk.",
					"Find what fills it, often the logs of containerd's shims. A reboot empties it."),
			// The kernel gives this reason for many of its own limits.
			text("no space left on device").With("containerd", "kubelet", "sandbox", "/var/lib/etcd").Unless("inotify", "keyring", "fork/exec", "to watch").
				Means("The disk of {node|a node} is full."),
		)}, {Grace: briefly, Weight: phrase.Symptom, Match: onMessage(
			text("taint< {| |s: >node.kubernetes.io/{what}-pressure", "The node was low on resource: {what}",
				"The node had condition: [{what}Pressure]", "Attempting to reclaim {what}").Means("{node|A node} is short of {what}."),
			text("KubeletHasDiskPressure", "FreeDiskSpaceFailed", "failed to garbage collect required amount of images").
				Means("{node|A node} is short of disk space."),
			text("KubeletHasInsufficient<Memory|PID>").Means("{node|A node} is short of memory or process IDs."),
			text("ephemeral local storage usage exceeds", "exceeded its local ephemeral storage limit", "Usage of EmptyDir volume ... exceeds the limit").
				Says("{subject|A pod} was evicted for writing more than its storage limit.", "Raise its ephemeral-storage limit, or give it a volume."),
		)}},
	}, {
		Code: "drain-blocked", Title: "A node cannot be drained",
		About: "A PodDisruptionBudget allows no more of these pods to be evicted, as with a single replica or a volume's last copy.",
		Fix: "Find the budget that allows no disruption:\n" +
			"  kubectl -n {namespace} get poddisruptionbudgets\n" +
			"- The workload has one replica, or its budget demands them all. Add a replica on another node, or relax the budget.\n" +
			"- Its other pods are not ready, or have no node to move to. Fix those first. A database's primary must be switched over.\n" +
			"- It guards a storage pod, such as Longhorn's instance manager. A volume is still attached there, or has its last replica there.",
		Retryable: true,
		Hides:     []string{"talos-sequence-failed", "webhook-denied"},
	}}
}

// cniIsUp holds when the CNI's pods have long been ready, so that no image is still being pulled.
func cniIsUp(e Evidence) bool {
	return stalled(e) && !e.anyFinding(func(f cluster.Finding) bool { return f.Kind == "DaemonSet" })
}
