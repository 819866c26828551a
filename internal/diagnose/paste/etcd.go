package paste

// etcdRules recognise etcd's trouble, as Talos, the API server and etcd's own log report it.
func etcdRules() []Rule {
	const (
		started    = "service[etcd](Running)"
		notStarted = "etcd has not started on this node: the cluster was not bootstrapped, or the node cannot join it."
	)
	preparing := text("service etcd not in expected state ... [Preparing]", "etcd Preparing ... Running pre state", "ID etcd STATE Preparing")
	return []Rule{
		cause("etcd-already-bootstrapped",
			text("etcd data directory is not empty").Means("{node|The node} already holds etcd data: it has been bootstrapped, or has joined."),
		),
		cause("etcd-members-differ",
			text("etcdserver: member not found", "failed to find {member} in list of etcd members").
				Says("etcd has no such member: it is gone already, or the ID is wrong.",
					"Take the ID, not the name, from the member list. If the member is not there, nothing is left to do."),
			text("are not subset of control plane node ips", "found unexpected etcd member", "expected to have {n} members, got",
				"etcd to be healthy: expected a response with").
				Says("etcd's members are not the control plane nodes that the health check was told of.",
					"Compare the two:\n  {talosctl.cp} etcd members\n"+
						"- A member advertises another address than the check was given. Name each by that address, with --control-plane-nodes.\n"+
						"- A member's machine is gone for good. Take it out with `bootui remove NODE --dead`, or talosctl etcd remove-member ID."),
			text("<this server is a not a|this server is not a> member of the etcd cluster").Says("etcd knows this server by another address than it has now.",
				"Give the machine its old address back, or pin it with node-ip. To keep the new one, remove the member and join again; "+
					"on a lone server, k3s server --cluster-reset keeps the data and rewrites the members."),
		),
		cause("clock-wrong",
			text("prober found high clock drift", "the clock difference against peer").
				Says("The clocks of etcd's members are more than a second apart.",
					"Compare them, and give every control plane node the same time server.\n[talos] To compare them:\n  {talosctl.cp} time"),
		),
		cause("etcd-no-address",
			text("listen tcp {host}:<2379|2380>: bind: cannot assign requested address").Says("etcd is set to listen on {host}, which the node does not have.",
				"Give the node its old address back, or correct the one that etcd is given.\n"+
					"[talos] That comes from cluster.etcd.advertisedSubnets and listenSubnets."),
			text("waiting for etcd spec").UnlessLater("service[etcd](<Preparing|Running>)").
				Means("etcd has no address to listen on, as when the LAN lies inside the pod or service subnet."),
		),
		cause("etcd-unhealthy",
			text("rejected connection ... tls: {peer} does not match any of DNSNames", "prober detected unhealthy status ... x509: ... not {peer}").
				Says("etcd refuses its peer at {peer}, an address that the peer's certificate does not name.",
					"Have every control plane node use one network for etcd.\n[talos] That takes a patch:\n  cluster: {etcd: {advertisedSubnets: [LAN_CIDR]}}"),
		),
		symptom("etcd-unhealthy",
			text("apply request took too long", "slow fdatasync", "leader failed to send out heartbeat on time",
				"waiting for ReadIndex response took too long").Means("etcd is not keeping up: its disk is too slow, or it has lost members."),
			text("failed to <leave cluster|remove member>: {why...}").Says("The member could not be taken out of etcd: {why}.",
				"See whether the other members are healthy, and bring back any that is not:\n"+
					"  {talosctl.cp} etcd status\n"+
					"If they are and this node's etcd is not, it cannot leave by itself: a healthy member must remove it, as `bootui remove NODE` does."),
			text("failed to publish local member to cluster through raft", "prober detected unhealthy status", "failed to reach the peer URL",
				"dial tcp ... :2380: ").Means("etcd cannot reach its other members."),
			text("service[etcd](Running): Health check failed", "etcd Running Fail ", "ID etcd STATE Running HEALTH Fail", "service is not healthy: etcd").
				UnlessNear("Containerd(etcd)").
				Means("etcd runs but fails its health check: it has no quorum, or its disk is too slow."),
			text("is starting a new election at term").UnlessLater("elected leader", "became leader").
				Means("etcd holds one election after another, because too few of its members answer."),
			text("dial tcp {address}:2379: ",
				"<error getting members|error building etcd client|failed to create etcd client|failed to list etcd members>: ... deadline exceeded",
				"logger:< |>etcd-client ... DeadlineExceeded", "error creating storage factory: context deadline exceeded",
				"[ERROR ... etcd cluster is not healthy", "phase check-etcd: ").
				Unless("operation was canceled", "context canceled", "lookup ").
				Means("etcd does not answer: it has not started, has stopped, or has no quorum."),
		),
		symptom("etcd-not-starting",
			preparing.Near("bootstrapping cluster").
				Says("etcd was bootstrapped and has not started, which usually means that its image is still being pulled.", failedPullFix),
		),
		symptom("etcd-not-bootstrapped",
			text("etcd is waiting to join the cluster", "failed to build initial etcd cluster", "log etcd was not registered").
				UnlessLater(started, "bootstrap request received").Means(notStarted),
			// The kubelet needs no bootstrap, so when it waits too, both lack their images.
			preparing.UnlessLater(started).UnlessNear(kubeletPreparing()...).Means(notStarted),
			text("service etcd to be up").Unless("(Waiting): ").UnlessNear(started, "Containerd(etcd)", "service[etcd](Failed)").Means(notStarted),
		),
	}
}
