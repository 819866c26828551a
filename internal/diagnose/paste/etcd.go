package paste

import "bootui/internal/diagnose/phrase"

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
		cause("etcd-full", text("etcdserver: no space", "Alarm(s): NOSPACE", "Alarm on etcd member ... NOSPACE").
			Means("etcd has reached its size quota and refuses writes.")),
		cause("etcd-members-differ",
			text("etcdserver: member not found", "failed to find {member} in list of etcd members").
				Says("etcd has no such member: it is gone already, or the ID is wrong.",
					"Take the ID, not the name, from the member list. If the member is not there, nothing is left to do."),
			text("error parsing <etcd |>member ID", "bad member ID arg").
				Says("A member is removed by its ID, not by its name.", "Take it from:\n  {talosctl.cp} etcd members"),
			text("--initial-cluster has ... but missing from --initial-advertise-peer-urls", "couldn't find local name ... in the initial cluster").
				Says("This member's name or peer address is not the one that --initial-cluster gives it.",
					"Make --name and --initial-advertise-peer-urls the same as its entry in --initial-cluster."),
			text("etcd cluster due to duplicate node names").Means("etcd already has a member with this server's name: another machine, or its former self."),
			text("failed to find member {member} in cluster", "failed to find remote peer in cluster").Says("This etcd does not know a peer that calls it.",
				"- It is a new member that started a cluster of its own. Start it with no data, and with --initial-cluster-state existing.\n"+
					"- The peer was removed, and still runs with its old data. Stop it.\n- A member has just been added. Then this ends within seconds."),
			text("error validating peerURLs").Means("The members that this etcd was told to expect are not those that the cluster lists."),
			text("are not subset of control plane node ips", "found unexpected etcd member", "expected to have {n} members, got",
				"etcd to be healthy: expected a response with").
				Says("etcd's members are not the control plane nodes that the health check was told of.",
					"Compare the two, and check that the list of nodes is whole and has no machine that has left:\n  {talosctl.cp} etcd members\n"+
						"- One is missing. Its node is down, or its etcd has stopped or has not joined yet:\n  talosctl -n THAT_NODE service etcd\n"+
						"- A member advertises another address than the check was given. Name each by that address, with --control-plane-nodes.\n"+
						"- It advertises the VIP or the wrong network. Choose its address with cluster.etcd.advertisedSubnets.\n"+
						"- A member's machine is gone for good. Take it out with `bootui remove NODE --dead`, or talosctl etcd remove-member ID."),
			text("<this server is a not a|this server is not a> member of the etcd cluster").Says("etcd knows this server by another address than it has now.",
				"Give the machine its old address back, or pin it with node-ip. To keep the new one, remove the member and join again; "+
					"on a lone server, k3s server --cluster-reset keeps the data and rewrites the members."),
		),
		cause("etcd-snapshot-unusable",
			text("data-dir {path} <exists|not empty>").Says("A restore does not write into {path}, which exists.",
				"Restore into a new folder with --data-dir, and point etcd at that."),
			text("failed to update; member unknown").Says("etcd's data names another member than etcd runs as, as after a restore with the default settings.",
				"Restore into a new folder, with etcd's own --name, --initial-cluster and --initial-advertise-peer-urls."),
			text("sha256 checksum not found", "failed reading etcd snapshot").Unless("deadline exceeded").
				Says("The snapshot was cut short on its way.", "Take it again, straight from a healthy control plane node and through no proxy."),
		),
		cause("etcd-data-damaged",
			text("panic ... <bbolt|boltdb>", "failed to open database ... <invalid database|checksum error>").Unless("permission denied", "no space left").
				Near("go.etcd.io/etcd", "/member/snap/").Means("etcd cannot read its own data."),
		),
		cause("talos-volume-failed",
			text("unlinkat /var/lib/etcd: device or resource busy").Says("/var/lib/etcd is a mount point, so Talos cannot remove it after leaving etcd.",
				"The member has already left etcd.\n- A disk of machine.disks is mounted there, which Talos does not support. Take it out of the config. "+
					"From Talos 1.14, a VolumeConfig named ETCD gives a new node's etcd its own partition.\n"+
					"- The node is a container with a volume there. Make it anew."),
		),
		cause("clock-wrong",
			text("prober found high clock drift", "the clock difference against peer").
				Says("The clocks of etcd's members are more than a second apart.",
					"Compare them, and give every control plane node the same time server.\n[talos] To compare them:\n  {talosctl.cp} time"),
		),
		cause("etcd-no-address",
			text("recovering from the snapshot: URL scheme must be").
				Means("The restore has no peer address for etcd. The snapshot is not at fault: no address of the node fits etcd's subnets."),
			text("listen tcp {host}:<2379|2380>: bind: cannot assign requested address").Says("etcd is set to listen on {host}, which the node does not have.",
				"Give the node its old address back, or correct the one that etcd is given.\n"+
					"[talos] That comes from cluster.etcd.advertisedSubnets and listenSubnets."),
			text("waiting for etcd spec").UnlessLater("service[etcd](<Preparing|Running>)").
				Means("etcd has no address to listen on, as when the LAN lies inside the pod or service subnet."),
			text("no IP address found for member: {node}").Means("Talos knows no address of {node}, as when the LAN lies inside the pod or service subnet."),
		),
		cause("etcd-unhealthy",
			text("rejected connection ... tls: {peer} does not match any of DNSNames", "prober detected unhealthy status ... x509: ... not {peer}").
				Says("etcd refuses its peer at {peer}, an address that the peer's certificate does not name.",
					"Have every control plane node use one network for etcd.\n[talos] That takes a patch:\n  cluster: {etcd: {advertisedSubnets: [LAN_CIDR]}}"),
		),
		symptom("etcd-unhealthy",
			text("rejected connection ... <bad certificate|unknown authority|unknown certificate authority>").With("embed", "etcd").
				Says("etcd and a peer or client refuse each other's certificates.",
					"- The certificate does not name the address that was dialled, as on a node with several. Have all members use one network.\n"+
						"- The two have different authorities, because they come from different secrets, or a certificate has expired."),
			text("rejected connection ... <first record does not look like|client didn't provide a certificate>").With("embed", "etcd").
				Says("A client reaches etcd without TLS, or without a client certificate.",
					"The line has the client's address. Give it an https:// endpoint and etcd's certificates. "+
						"Point a probe or Prometheus at listen-metrics-urls, which needs none."),
			text("handshake failed: ... <unknown authority|bad certificate|certificate is valid for>").With("etcd-endpoints://", ":2379").
				Says("etcd answers, but it and its client do not accept each other's certificates.",
					"- The client was given another authority's files, such as those of Kubernetes. Give it etcd's own CA, certificate and key.\n"+
						"- It dials an address that etcd's certificate does not name. Dial one that it does, or issue it again.\n"+
						"- The certificates were made anew, and etcd still serves the old ones. Restart it."),
			text("is unhealthy: failed to commit proposal", "Failed to get the status of endpoint").Says("etcdctl's request to that member got no answer.",
				"- If every member fails alike, etcdctl may lack an https:// endpoint, or --cacert, --cert and --key.\n"+
					"- The member is down, or its TCP port 2379 is blocked.\n- etcd has no quorum. Then the members' logs show one election after another."),
			text("Failed to defragment etcd member... deadline exceeded").Says("The defragmentation took longer than etcdctl waits, which is five seconds.",
				"It goes on in etcd. Next time, give --command-timeout several minutes."),
			text("error reading server preface: EOF").With("etcd-client").Says("etcd closes the connection, as it does when a client comes without TLS.",
				"Give the client an https:// endpoint, and etcd's --cacert, --cert and --key."),
			text("deadline exceeded").Near("etcdctl ").UnlessNear("--cacert", "ETCDCTL_CACERT", "took too long").Says("etcdctl gets no answer from etcd.",
				"- It was not given etcd's certificates, or an https:// endpoint. Add --endpoints, --cacert, --cert and --key.\n"+
					"- It was. Then etcd does not run there, or has no quorum."),
			text("apply request took too long", "slow fdatasync", "failed to send out heartbeat on time", "apply entries took too long",
				"waiting for ReadIndex response took too long", "range request ... took too long", "wal: sync duration of", "server is likely overloaded").
				Says("etcd is not keeping up: its disk is too slow, or it has lost members.", "A few such lines do no harm. If they keep coming:\n"+
					"- Its disk syncs slowly: an SD card, a hard disk, network storage, or an SSD that busy workloads share. Give etcd a fast one.\n"+
					"- The machine is short of CPU or memory, or a client floods the API. Then the log has no \"slow fdatasync\".\n"+
					"- Another member is down, or the network to it is slow. Then the log names that peer."),
			text("failed to <leave cluster|remove member>: {why...}").Unless("level=", "memberlist").Says("The member could not be taken out of etcd: {why}.",
				"See whether the other members are healthy, and bring back any that is not:\n"+
					"  {talosctl.cp} etcd status\n"+
					"If they are and this node's etcd is not, it cannot leave by itself: a healthy member must remove it, as `bootui remove NODE` does. "+
					"If it is no longer listed and its etcd keeps exiting, it did leave, and must join again with no data."),
			text("failed to publish local member to cluster through raft", "prober detected unhealthy status", "failed to reach the peer URL",
				"dial tcp ... :2380: ", "failed to get cluster response", "could not retrieve cluster information from the given URLs",
				"timeout waiting for etcd cluster to be available", "Raft message since sending buffer is full", "etcdserver: publish error").
				Says("etcd cannot reach its other members.", "Compare each member's peer URL with its machine.\n"+
					"- That member is down, or has not started yet. Start it. If its machine is gone for good, remove the member.\n"+
					"- Its address has changed, or is on a network that the others cannot reach. Give the old one back, or update the member.\n"+
					"- A firewall drops TCP port 2380 between them.\n"+
					"[talos] The network is chosen in cluster.etcd.advertisedSubnets. To list the members:\n  {talosctl.cp} etcd members"),
			text("service[etcd](Running): Health check failed", "etcd Running Fail ", "ID etcd STATE Running HEALTH Fail", "service is not healthy: etcd").
				UnlessNear("Containerd(etcd)").
				Means("etcd runs but fails its health check: it has no quorum, or its disk is too slow."),
			text("is starting a new election at term").UnlessLater("elected leader", "became leader").
				Says("etcd holds one election after another, because too few of its members answer.",
					"- Members are down, or cannot reach each other on TCP port 2380. Bring a majority back.\n"+
						"- A member was added and never started, so that one of two is no majority. Start it.\n"+
						"- The others are gone for good. Copy this member's data, and restore a cluster from it or from a snapshot."),
			text("dial tcp {address}:2379: ",
				"<error getting members|error building etcd client|failed to create etcd client|failed to list etcd members>: ... deadline exceeded",
				"<error getting etcd member|consistent across nodes: |talosctl etcd |query etcd status|reading etcd snapshot>... deadline exceeded",
				"logger:< |>etcd-client ... DeadlineExceeded", "error creating storage factory: context deadline exceeded",
				"failed to dial endpoint ... with maintenance client", "[ERROR ... etcd cluster is not healthy", "phase check-etcd: ").
				Unless("operation was canceled", "context canceled", "lookup ", ":2379/metrics").
				Means("etcd does not answer: it has not started, has stopped, or has no quorum."),
		),
		symptom("connection-failed",
			text(":2379/metrics").With("refused", "EOF", "x509: ", "tls: ").
				Says("etcd's metrics cannot be read on port 2379, which needs a client certificate and, from Talos 1.14, serves only gRPC.",
					"Give etcd the argument listen-metrics-urls: http://0.0.0.0:2381, and scrape that port. It has no authentication.\n"+
						"[talos] That goes in cluster.etcd.extraArgs. With etcd's client certificate, Talos 1.14 also serves them on port 2383."),
		),
		{"harmless-warning", phrase.Notice, []phrase.Sign{
			text("required revision has been compacted").Says("A client asked etcd for history that it no longer keeps, as happens all the time.",
				"Nothing: the client lists again. If it never ends, that client is too slow, or etcd was restored under it. Restart the client."),
			notice("rejected connection ... error:< |>EOF").With("embed", "etcd").
				Means("Something opened etcd's port and closed it at once, as a TCP probe or a load balancer's check does."),
		}},
		generic("etcd-member-missing",
			text("CLIENT URLS LEARNER ... :2379 true", "CLIENT URLS LEARNER ... :2380 true").Means("A member of etcd is still a learner."),
		),
		symptom("etcd-not-starting",
			preparing.Near("bootstrapping cluster").
				Says("etcd was bootstrapped and has not started, which usually means that its image is still being pulled.", failedPullFix),
		),
		symptom("etcd-not-bootstrapped",
			text("etcd is waiting to join the cluster", "failed to build initial etcd cluster", "log etcd was not registered",
				"no controlplane endpoints discovered yet").
				UnlessLater(started, "bootstrap request received").Means(notStarted),
			// The kubelet needs no bootstrap, so when it waits too, both lack their images.
			preparing.UnlessLater(started).UnlessNear(kubeletPreparing()...).Means(notStarted),
			text("service etcd to be up").Unless("(Waiting): ").UnlessNear(started, "Containerd(etcd)", "service[etcd](Failed)").Means(notStarted),
		),
	}
}
