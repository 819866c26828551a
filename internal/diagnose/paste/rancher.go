package paste

import "bootui/internal/diagnose/phrase"

const rancherLog = "[k3s] Its log is in:\n  sudo journalctl -u k3s -u k3s-agent -e\n[rke2] Its log is in:\n  sudo journalctl -u rke2-server -u rke2-agent -e"

// joining is the sign of one of the phrases in a call that a k3s or RKE2 node makes to its server.
func joining(anyOf ...string) phrase.Sign {
	return text(anyOf...).With("/cacerts", "/v1-<k3s|rke2>/").Unless("proxyconnect", "lookup ").UnlessNear("cattle-cluster-agent")
}

// rancherRules recognise k3s and RKE2 services that do not start or join.
func rancherRules() []Rule {
	return []Rule{
		symptom("join-server-unreachable",
			joining(append(append(refused(), silent()...), "connection reset by peer", ": EOF", "deadline exceeded", "TLS handshake timeout")...).
				Means("This node does not get through to the server that it should join. An address of 127.0.0.1 is only its own relay to that server."),
			text("Failed to connect to proxy", "Remotedialer proxy error").With("dial tcp {address}: ").Unless("dial tcp 127.0.0.1").
				Says("This node cannot open its tunnel to {address}, which a server advertises as its address.",
					"- That is the wrong interface, such as a NAT or private one. Set node-ip, or advertise-address, on the server.\n"+
						"- That server is down or gone, or a firewall drops the port."),
		),
		cause("join-server-unreachable",
			text("/cacerts: <401|403|404>").Means("What answers at the server's URL is not the supervisor of a k3s or RKE2 server."),
		),
		cause("node-identity-refused",
			joining("401 Unauthorized", "server-bootstrap: 403 Forbidden").Unless("/cacerts").Says("The server refuses this node's token.", copyToken),
			text("Failed to connect to proxy ... signed by unknown authority", "/<v1-k3s/|v1-rke2/|cacerts>... signed by unknown authority").
				Says("This node and the server have different certificate authorities.",
					"- The node keeps certificates from an earlier cluster, or the server was reinstalled. Stop it, move its /var/lib/rancher/k3s (or rke2) "+
						"aside, and join it with the current token.\n- A load balancer or proxy ends TLS itself. Have it pass TCP through."),
			text("fatal ... --token is required", "failed to normalize <server |>token", "invalid token CA hash length").
				Says("The node has no token, or a malformed one.", copyToken+"\nThe install script takes K3S_TOKEN only from its environment, before sh."),
			text("CA cert validation failed: ... certificate is valid for ... not {wanted}").Says("The server's certificate does not name {wanted}.",
				"Add it to tls-san on every server and restart them, or join by an address that the certificate has."),
		),
		cause("datastore-failed",
			text("database disk image is malformed", "file is not a database").Near("k3s", "kine").UnlessNear("kubectl ... logs").
				Says("The server's SQLite datastore is damaged, as after a power cut or a full disk.",
					"Stop k3s and copy /var/lib/rancher/k3s/server/db. Then put back a backup of it, or try the .recover command of sqlite3 on the copy."),
			text("creating storage endpoint: {why...}").Means("The server cannot open its datastore: {why}."),
		),
		symptom("datastore-failed",
			text("Slow SQL", "database is locked").Near("k3s", "kine", "/registry/", "failed to compact to revision", "metav1.Status").
				UnlessNear("kubectl ... logs").Says("The server's SQL datastore is too slow.",
				"- Its disk is slow or busy, as SD cards are. Move it to an SSD.\n"+
					"- It has grown because compaction fails. Then it holds gigabytes:\n  sudo du -h /var/lib/rancher/k3s/server/db"),
		),
		cause("etcd-snapshot-unusable",
			text("cannot perform cluster-reset while server URL is set").
				Says("A server that is set to join another cannot be reset or restored.", "Take `server` out of its config file and unit for the restore."),
			text("etcd: snapshot path does not exist: {path}").
				Says("There is no snapshot at {path}.", "Give its whole path. For a local file with S3 configured, add --etcd-s3=false."),
		),
		cause("node-setup-invalid",
			text("etcd <datastore |>disabled", "etcd database not found in").Near("fatal", "FATA[", "k3s").
				Says("The server keeps its data in SQLite or an SQL database, not in etcd.",
					"Snapshots and further servers need etcd. Restart the first server with --cluster-init, which moves SQLite's data there."),
			text("no default routes found in", "unable to find default route", "unable to select an IP from default routes").
				Says("The host has no default route, by which the node finds its address.", "Add one, if only through a dummy interface, or set node-ip."),
			text("failed to find interface with specified node ip", "flannel exited: failed to find the interface", "must share the same IP version").
				Says("The node's address or interface is not what its settings, or its Node, say.",
					"Make node-ip, flannel-iface and the IP families of cluster-cidr fit the host. If its address has changed, give it the old one:\n"+
						"  ip address"),
			text("flannel exited: ... <operation not supported|no such device>").Says("The kernel lacks the module of Flannel's backend, usually vxlan.",
				"Install it (for Ubuntu on a Raspberry Pi, linux-modules-extra-raspi), or reboot into the kernel that is installed:\n  sudo modprobe vxlan"),
			text("Failed to find the k3s-selinux policy", "Failed to apply container_runtime_exec_t").
				Says("The host has SELinux, and lacks the policy for k3s.",
					"Install container-selinux, and the k3s-selinux package for this release of the system."),
			text("Can not find systemd or openrc").Says("The host has no init system that the k3s installer knows, as in a container or WSL.",
				"In WSL, set systemd=true in /etc/wsl.conf. In a container use k3d, or run k3s server by hand."),
			text("Only https:// URLs are supported").
				Says("The server's URL does not begin with https://.", "Write it as https://HOST:6443, or for RKE2 :9345."),
			text("[ERROR] Download failed").Near("k3s").Says("The installer cannot download k3s.",
				"- It uses a channel's name as the release. This host does not reach update.k3s.io: set INSTALL_K3S_VERSION.\n"+
					"- The version does not exist. It has the form v1.33.1+k3s1.\n- This host cannot resolve or reach github.com, "+
					"or does not trust its proxy."),
			text("k3s-<server|agent>: executable file not found").Says("k3s did not finish unpacking its programs.",
				"See that the disk has room, move /var/lib/rancher/k3s/data aside, and start k3s again."),
			text("/server-bootstrap: 400 Bad Request").Says("The server gives no bootstrap data, as when it does not run embedded etcd.",
				"Restart the first server with --cluster-init, and then join this one."),
			text("snapshotter cannot be enabled for").Says("containerd cannot use overlayfs on the file system of its folder, such as ZFS or another overlay.",
				"Put that folder on ext4 or XFS and load the overlay module, or start with --snapshotter=native."),
			text("invalid kernel parameter value", "missing required ... user etcd", "invalid kernel flag: ").
				Says("The host is not prepared for the CIS profile, or for protect-kernel-defaults.",
					"Set the sysctls that it names and, for the profile, add the user etcd. RKE2 ships the sysctls as rke2-cis-sysctl.conf."),
			text("IPv6 was enabled but no IPv6 address was found on node").Says("The cluster is dual-stack, and the interface in use has no IPv6 address.",
				"Give node-ip an address of each family, and name their interface with flannel-iface."),
			text("listen tcp ... :<6443|6444|9345|10250|10248|2379|2380>: bind: address already in use").
				Says("Another program holds a port that this one needs: a second copy of it, another Kubernetes or etcd, or a load balancer.",
					"Find it, and stop it or move it to another port:\n  sudo ss -ltnp\n"+
						"If this is a pod with hostNetwork, such as metrics-server on the kubelet's port 10250, give the pod another port."),
		),
		generic("etcd-unhealthy",
			text("Failed to <test data store connection|test etcd connection|reconcile with temporary etcd|reconcile with local datastore>: ... "+
				"deadline exceeded",
				"Failed to check local etcd status for learner management").Says("The server waits for its etcd, which does not answer.",
				"- etcd has no quorum. Start the other servers at the same time, and open TCP ports 2379 and 2380 between them.\n"+
					"- The host's address has changed since etcd was made, or its disk is too slow. etcd's own log lines say so.\n"+
					"[rke2] - etcd's pod does not start. The reason is in /var/lib/rancher/rke2/agent/logs/kubelet.log, or in /var/log/pods."),
		),
		vague("control-plane-starting",
			text("/v1-<k3s|rke2>/... <500 Internal Server Error|503 Service Unavailable>", "Pod for etcd not synced", "runtime core not ready",
				"Waiting for <API|etcd> server to become available", "Waiting for control-plane node {node} startup",
				"Waiting for cloud-controller-manager privileges").Unless("server-bootstrap: 500").UnlessLater("is up and running", "level=fatal").
				Says("The server's control plane is not up yet, which is normal for some minutes.",
					"- Its images are still being pulled, or cannot be.\n- etcd has no quorum, until most servers run and reach each other on TCP port 2380.\n"+
						"- A server with several interfaces advertises an address that the others do not reach. Set its node-ip.\n"+
						"- The kubelet or the API server exits over an argument or a host setting.\n"+rancherLog),
		),
		symptom("node-setup-invalid",
			text("containerd exited: ", "Waiting for containerd startup: ").UnlessLater("containerd is now running").
				Says("The embedded containerd does not start.",
					"Read agent/containerd/containerd.log in /var/lib/rancher/k3s (or rke2).\n"+
						"- It refuses its config. Correct or remove config.toml.tmpl and registries.yaml, which must fit this version.\n"+
						"- It cannot open its database or snapshotter. The disk is full, or was damaged by a power cut."),
			text("failed to <get|pull> runtime image {image}: ").Says("RKE2 cannot pull its runtime image.",
				"Give the host a route to the registry, a proxy in /etc/default/rke2-server (or rke2-agent), or the image archive of exactly this version."),
		),
		cause("component-flag-invalid",
			text("fatal msg={flag} flag is deprecated").Means("This version no longer has the flag {flag}."),
		),
		vague("node-setup-invalid",
			text("Job for <k3s|rke2>... .service failed because a timeout was exceeded").Says("The service runs, and did not become ready in time.",
				"- An agent or a further server cannot reach the server that it joins, or that refuses its token or node password.\n"+
					"- A server waits for etcd's quorum, or for images.\n"+rancherLog),
			text("level=fatal msg={why...}").Near("k3s", "rke2").Unless("timed out", "deadline exceeded").UnlessNear("kubectl ... logs").
				Says("The service exits: {why}.", "Correct what it names. The errors just before it may say more.\n"+rancherLog),
			text("Job for <k3s|rke2|kubelet>... .service failed", "Failed to start <Lightweight Kubernetes|Rancher Kubernetes Engine>",
				"<k3s|k3s-agent|rke2-server|rke2-agent>.service: Main process exited").
				Says("The service exits as it starts, and systemd does not say why.", "Pass on the last fatal line of its log.\n"+
					"- It names cgroups. The kernel lacks the memory controller, as on a Raspberry Pi.\n"+
					"- It names a token, a certificate or a server. The node cannot join, or keeps files of an earlier cluster.\n"+
					"- It names etcd or the datastore. Servers must join one at a time, keep their addresses, and reach their database.\n"+
					"- It names a flag or a port. Correct the config, or stop what holds the port.\n"+rancherLog+
					"\n[kubeadm] It is in:\n  sudo journalctl -u kubelet -e"),
		),
	}
}

const copyToken = "Copy it again from a server, where it is in /var/lib/rancher/k3s/server/token (or rke2), and check the server's URL."
