package paste

// distributionRules recognise what only k3s, RKE2 and kubeadm say, mostly as a node joins, is replaced or is restored.
func distributionRules() []Rule {
	return []Rule{
		cause("node-identity-refused",
			text("Node password rejected", "unable to verify <hash|password> for node", "node password ... hash does not match",
				"Node password validation failed", "/v1-<k3s|rke2>/<node|serving-kubelet|client-kubelet>.crt: 403 Forbidden").
				UnlessNear("failed calling webhook").
				Says("The server holds another password for this node's name: the machine was replaced or reinstalled, or two machines have one host name.",
					"- The old machine of that name is gone. Delete its Node, and with it the Secret NAME.node-password.k3s (or .rke2) in kube-system:\n"+
						"  kubectl delete node NAME\n"+
						"- Another machine still uses the name. Give this one its own, or start it with --with-node-id."),
			text("token CA hash does not match the Cluster CA certificate hash", "failed to <retrieve|get> ... from server: ... not authorized",
				"failed to validate server configuration: not authorized").Says("The node's token is not this cluster's.", copyToken),
			text("bootstrap data already found and encrypted with different token", "no bootstrap data found in datastore").
				Says("The datastore or snapshot was made with another token than this server has.",
					"Start the server with the original token, from /var/lib/rancher/k3s/server/token (or rke2) of a server of that cluster. "+
						"--token takes the token itself, not a path. A snapshot cannot be used without it."),
			text("could not find a JWS signature in the cluster-info ConfigMap", "cluster-info ConfigMap does not yet contain a JWS signature",
				"token id {id} is invalid for this cluster",
				"cluster CA found in cluster-info ConfigMap is invalid").Says("The join token has expired, or it or the CA hash is another cluster's.",
				"Make a new one on a control plane node:\n  kubeadm token create --print-join-command"),
			text("a Node with name {node} and status Ready already exists").Says("The cluster already has a Ready node named {node}.",
				"Give this machine another name, or delete that Node if it is this machine's former self."),
			text("error downloading <certs|the secret>: ... kubeadm-certs", "error decoding secret data with provided key").
				Says("The certificates for a new control plane node have expired, which takes two hours, or the key is wrong.",
					"Upload them again, and join with the key that this prints:\n  kubeadm init phase upload-certs --upload-certs"),
		),
		cause("node-setup-invalid",
			text("running with swap on is not supported").Says("The kubelet does not start while swap is on.",
				"Turn it off, in /etc/fstab too, or set failSwapOn: false for the kubelet:\n  sudo swapoff -a"),
			text("cgroup driver: {own} is different from docker cgroup driver", "expected cgroupsPath to be of format slice:").
				Says("The kubelet and the container runtime use different cgroup drivers.", "Set both to systemd, and restart them."),
			text("failed to find <memory|cpuset|cpu|pids> cgroup", "missing required cgroups: ", "Following Cgroup subsystem not mounted",
				"Failed to find subsystem mount for required subsystem").Says("The kernel was started without a cgroup controller that the kubelet needs.",
				"Add this to the kernel's command line (on a Raspberry Pi, the one line of cmdline.txt), update the kernel if it is old, and reboot:\n"+
					"  cgroup_enable=cpuset cgroup_memory=1 cgroup_enable=memory\nIn a container or rootless, "+
					"have systemd delegate the controller instead."),
			text("(nf_tables): Couldn't <find|load> match", "Failed to initialize nft: Protocol not supported", "nf_conntrack_max: no such file").
				Says("The running kernel lacks a netfilter module that the node needs, or has not loaded it.",
					"Install the kernel's extra modules, or reboot if it was upgraded. If it has no nf_tables, switch the host to iptables-legacy."),
			text("kubelet is configured to not run on a host using cgroup v1").
				Says("This kubelet refuses cgroup v1.", "Boot the host with cgroup v2, or set failCgroupV1: false for the kubelet."),
			text("unknown service runtime.v1<alpha2|>.<Runtime|Image>Service").
				Says("The container runtime does not serve this version of the CRI: its CRI plugin is off, or it is too old for the kubelet.",
					"Remove cri from disabled_plugins in /etc/containerd/config.toml and restart containerd. "+
						"Kubernetes 1.26 and later need containerd 1.6 or newer."),
			text("[ERROR CRI]: container runtime is not running", "validate service connection: ... <no such file|connection refused>",
				"failed to dial ... containerd.sock").Says("The container runtime is not running, or its socket is elsewhere.",
				"Start it, or name its socket, as with --cri-socket. That of k3s and RKE2 is in /run/k3s/containerd:\n  sudo systemctl status containerd"),
			text("containerd.sock: connect: permission denied").Says("Only root may use the container runtime's socket.", "Run the command with sudo."),
			text("/run/systemd/resolve/resolv.conf: no such file").
				Says("The kubelet's resolvConf names systemd-resolved's file, and that service does not run.",
					"Start it, or set resolvConf to /etc/resolv.conf."),
			text("ip_unprivileged_port_start file: reopen fd ... permission denied", "unable to signal init: permission denied").
				Says("AppArmor denies runc something that a newer runc does.",
					"In an LXC guest, update LXC or Incus on its host and restart the guest. Otherwise upgrade containerd, and reboot."),
			text("[ERROR FileContent--proc-sys-net-<bridge|ipv4>", "Failed to check br_netfilter").Says("The host does not forward or filter bridged traffic.",
				"Load the module and turn both on, for good:\n"+
					"  sudo modprobe br_netfilter\n  sudo sysctl -w net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1"),
			text("[ERROR <Port-|FileAvailable--etc-kubernetes|DirAvailable--var-lib-etcd>").
				Says("The host already runs a cluster, or has files and ports left from an earlier attempt.",
					"See whether it is a working node, which needs no second init or join:\n"+
						"  sudo crictl ps\nOnly if it is a failed attempt, clear it away with kubeadm reset."),
			text("[ERROR <NumCPU|Mem>]").Says("The host has fewer CPUs or less memory than kubeadm asks for.", "Give it 2 CPUs and 2 GiB of memory."),
			text("[ERROR FileExisting-{program}]").Says("The host lacks the program {program}.", "Install the package that has it."),
			text("Found multiple CRI <endpoints|sockets>").Says("The host runs more than one container runtime.", "Name one, with --cri-socket."),
			text("doesn't have a stable controlPlaneEndpoint").Says("The cluster was made without a shared endpoint, so it takes no second control plane node.",
				"Set controlPlaneEndpoint in the kubeadm-config ConfigMap, and add that name to the API server's certificate."),
			text("/var/lib/kubelet/config.yaml: no such file").UnlessLater("Kubelet version", "failed to run Kubelet").
				Says("The kubelet has no config, because kubeadm init or join has not written one.",
					"It restarts until then, which is normal. Run that command, or fix the error that it stopped at."),
			text("bootstrap-kubelet.conf: no such file", "existing bootstrap client certificate ... is expired").
				Says("The kubelet's client certificate has expired or is missing, and it has no token to ask for another.",
					"- The node has worked before. Make it a new /etc/kubernetes/kubelet.conf on a control plane node, and restart the kubelet:\n"+
						"  sudo kubeadm kubeconfig user --org system:nodes --client-name system:node:NAME\n- It never finished joining. Join it again."),
			text("could not restore state from checkpoint").Says("The kubelet's CPU or memory manager has saved a state that no longer fits its settings.",
				"Drain the node, and remove the state file that it names from /var/lib/kubelet.\n[talos] Undo the change, or remove it from a privileged pod."),
			text("open /dev/kmsg: ", "/proc/sys/... <read-only file system|permission denied>").With("ContainerManager", "run kubelet", "nf_conntrack_max").
				Says("The node is a container, such as an LXC guest, that may not reach the kernel's log or settings.",
					"Make it privileged, with /dev/kmsg and a writable /proc/sys, or set those values on its host. A VM needs none of this.\n"+
						"No container may set nf_conntrack_max, so give kube-proxy --conntrack-max-per-core=0."),
			text("failed to load TOML ... /etc/<cri|containerd>/", "mirrors cannot be set when config_path is provided").Says("containerd refuses its config.",
				"Correct the part that was added to it. Its tables must fit containerd's version, and mirrors go in files of their own.\n"+
					"[talos] That part is in machine.files, and mirrors are set in machine.registries."),
			text("critical configuration value mismatch").Says("This server's network or feature flags differ from the other servers'.",
				"Give every server the same cluster-cidr, service-cidr, flannel and disable settings."),
			text("please remove the cluster-reset flag").
				Says("The reset or restore is done, and the server was started with the flag again.", "Start it without --cluster-reset."),
			text("newer than datastore and could cause <a |>cluster outage").
				Says("Files on this server are newer than their copies in the datastore, as after a restore.",
					"Move the files that it names away, and start it again: they are then taken from the datastore."),
		),
		symptom("join-server-unreachable",
			text("couldn't validate the identity of the API Server: ... <deadline exceeded|dial tcp|Client.Timeout|abort connecting>").
				Means("kubeadm join gets no answer from the API server, or its token has expired, as `kubeadm token list` shows."),
		),
		generic("node-setup-invalid",
			text("failed to run Kubelet: {why...}", "Failed to start ContainerManager <err=|>{why...}").Means("The kubelet stops as it starts: {why}."),
			text("It seems like the kubelet isn't running or healthy", "The kubelet is not healthy after", "phase wait-control-plane: ",
				"[kubelet-check] ... :10248",
				"[kubelet-check] Initial timeout", "couldn't initialize a Kubernetes cluster", "error <uploading|writing> crisocket",
				"phase kubelet-start: ... timed out").UnlessLater("control plane components are healthy").
				Says("kubeadm waited in vain for the kubelet, or for the control plane that it runs.",
					"Read the kubelet's log:\n"+
						"  sudo journalctl -u kubelet -e\n"+
						"- The kubelet exits. Swap, or a cgroup driver other than the runtime's, is the usual reason.\n"+
						"- It is refused, or its node is not found. It has certificates from an earlier attempt, or another host name.\n"+
						"- It runs. Then a control plane container exits, or the endpoint's address is not this machine's:\n  sudo crictl ps -a"),
		),
	}
}
