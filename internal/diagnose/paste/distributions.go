package paste

// distributionRules recognise what only k3s, RKE2 and kubeadm say, mostly as a node joins, is replaced or is restored.
func distributionRules() []Rule {
	return []Rule{
		cause("node-identity-refused",
			text("Node password rejected", "unable to verify <hash|password> for node", "node password ... hash does not match").
				Says("The server holds another password for this node's name: the machine was replaced or reinstalled, or two machines have one host name.",
					"- The old machine of that name is gone. Delete its Node, and with it the Secret NAME.node-password.k3s (or .rke2) in kube-system:\n"+
						"  kubectl delete node NAME\n"+
						"- Another machine still uses the name. Give this one its own, or start it with --with-node-id."),
			text("token CA hash does not match the Cluster CA certificate hash", "failed to <retrieve|get> ... from server: ... not authorized",
				"failed to validate server configuration: not authorized").
				Says("The node's token is not this cluster's.",
					"Copy it again from a server, where it is in /var/lib/rancher/k3s/server/token (or rke2), and check the server's URL."),
			text("bootstrap data already found and encrypted with different token").
				Says("The datastore or snapshot was made with another token than this server has.",
					"Start the server with the original token, from /var/lib/rancher/k3s/server/token (or rke2) of a server of that cluster. "+
						"A snapshot cannot be used without it."),
			text("could not find a JWS signature in the cluster-info ConfigMap", "cluster-info ConfigMap does not yet contain a JWS signature",
				"token id {id} is invalid for this cluster or it has expired",
				"cluster CA found in cluster-info ConfigMap is invalid").
				Says("The join token has expired, or it or the CA hash is another cluster's.",
					"Make a new one on a control plane node:\n  kubeadm token create --print-join-command"),
			text("a Node with name {node} and status Ready already exists").
				Says("The cluster already has a Ready node named {node}.",
					"Give this machine another name, or delete that Node if it is this machine's former self."),
			text("error downloading <certs|the secret>: ... kubeadm-certs", "error decoding secret data with provided key").
				Says("The certificates for a new control plane node have expired, which takes two hours, or the key is wrong.",
					"Upload them again, and join with the key that this prints:\n  kubeadm init phase upload-certs --upload-certs"),
		),
		cause("node-setup-invalid",
			text("running with swap on is not supported").
				Says("The kubelet does not start while swap is on.",
					"Turn it off, in /etc/fstab too, or set failSwapOn: false for the kubelet:\n  sudo swapoff -a"),
			text("cgroup driver: {own} is different from docker cgroup driver").
				Says("The kubelet and the container runtime use different cgroup drivers.", "Set both to systemd, and restart them."),
			text("failed to find <memory|cpuset> cgroup", "missing required cgroups: ").
				Says("The kernel was started without a cgroup controller that the kubelet needs.",
					"Add this to the kernel's command line, which on a Raspberry Pi is cmdline.txt, and reboot:\n"+
						"  cgroup_enable=cpuset cgroup_memory=1 cgroup_enable=memory"),
			text("kubelet is configured to not run on a host using cgroup v1").
				Says("This kubelet refuses cgroup v1.", "Boot the host with cgroup v2, or set failCgroupV1: false for the kubelet."),
			text("unknown service runtime.v1<alpha2|>.<Runtime|Image>Service").
				Says("The container runtime does not serve this version of the CRI: its CRI plugin is off, or it is too old for the kubelet.",
					"Remove cri from disabled_plugins in /etc/containerd/config.toml and restart containerd. "+
						"Kubernetes 1.26 and later need containerd 1.6 or newer."),
			text("[ERROR CRI]: container runtime is not running", "validate service connection: ... <no such file|connection refused>").
				Says("The container runtime is not running, or its socket is elsewhere.",
					"Start it, or name its socket with --cri-socket:\n  sudo systemctl status containerd"),
			text("[ERROR FileContent--proc-sys-net-<bridge|ipv4>", "Failed to check br_netfilter").Says("The host does not forward or filter bridged traffic.",
				"Load the module and turn both on, for good:\n"+
					"  sudo modprobe br_netfilter\n  sudo sysctl -w net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1"),
			text("[ERROR <Port-|FileAvailable--etc-kubernetes|DirAvailable--var-lib-etcd>").
				Says("The host already runs a cluster, or has files and ports left from an earlier attempt.",
					"See whether it is a working node, which needs no second init or join:\n"+
						"  sudo crictl ps\nOnly if it is a failed attempt, clear it away with kubeadm reset."),
			text("[ERROR <NumCPU|Mem>]").Says("The host has fewer CPUs or less memory than kubeadm asks for.", "Give it 2 CPUs and 2 GiB of memory."),
			text("critical configuration value mismatch").
				Says("This server's network or feature flags differ from the other servers'.",
					"Give every server the same cluster-cidr, service-cidr, flannel and disable settings."),
			text("cluster-reset was successfully performed, please remove the cluster-reset flag").
				Says("The reset or restore is done, and the server was started with the flag again.", "Start it without --cluster-reset."),
			text("newer than datastore and could cause a cluster outage").
				Says("Files on this server are newer than their copies in the datastore, as after a restore.",
					"Move the files that it names away, and start it again: they are then taken from the datastore."),
		),
		generic("node-setup-invalid",
			text("failed to run Kubelet: {why...}", "Failed to start ContainerManager err={why...}").Means("The kubelet stops as it starts: {why}."),
			text("It seems like the kubelet isn't running or healthy", "The kubelet is not healthy after", "phase wait-control-plane: ").
				Says("kubeadm waited in vain for the kubelet, or for the control plane that it runs.",
					"Read the kubelet's log:\n"+
						"  sudo journalctl -u kubelet -e\n"+
						"- The kubelet exits. Swap, or a cgroup driver other than the runtime's, is the usual reason.\n"+
						"- It runs. Then a control plane container exits, or the endpoint's address is not this machine's:\n  sudo crictl ps -a"),
		),
	}
}
