package paste

import "bootui/internal/diagnose/phrase"

// noticeRules recognise messages that look alarming and stop nothing.
func noticeRules() []Rule {
	return []Rule{{"pod-security-warning", phrase.Notice, []phrase.Sign{
		notice("would violate PodSecurity {level}: ").Means("This is only a warning that the pods do not meet the {level} level. The object was accepted."),
	}}, {"harmless-warning", phrase.Notice, []phrase.Sign{
		notice("configuration file is <group|world>-readable").
			Says("This only warns that others on this machine can read the kubeconfig.", "Make it yours alone:\n  chmod 600 KUBECONFIG"),
		notice("exceeds the supported minor version skew", "server version ... is older than client version").
			Says("This only warns that the client and the server are of different versions.", "Use a client of the server's minor version."),
		notice("cannot overwrite table with non table for {key}", "destination for {key} is a table. Ignoring", "skipped value for {key}: Not a table").
			Says("Helm ignored the value {key}: the chart has a map there and your values do not, or the reverse.",
				"Compare it with the chart's own:\n  helm show values {chart.args}"),
		notice("Nameserver limits <were |>exceeded").
			Says("This only warns that pods use the first three of the node's resolvers.", "List at most three nameservers."),
		text("addrConn.createTransport failed to connect ... :2379 ... <operation was canceled|context canceled>").
			Means("The API server dropped a spare connection to etcd while making it. Kubernetes 1.34 logs this all the time on a healthy cluster."),
		notice("extra kernel arguments are not supported when booting using SDBoot").
			Says("Talos took the config, but on UEFI it ignores machine.install.extraKernelArgs.", "Put the arguments in an Image Factory `schematic`."),
		notice("WARNING: ... .machine.install.extensions is deprecated").
			Says("Talos took the config, but extensions now come with the installer image.",
				"Make that image with the Image Factory. In bootui, list them in `talos.extensions`."),
		notice("node IP skipped, please use").
			Says("The node has several addresses, and the kubelet uses the first.",
				"To choose, in a patch:\n  machine: {kubelet: {nodeIP: {validSubnets: [LAN_CIDR]}}}"),
		notice("invalid capacity 0 on image filesystem").Says("Every kubelet says this once as it starts.",
			"Once is harmless. If it repeats, the kubelet or k3s keeps restarting, and the last error in its log says why."),
		text("Orphaned pod {uid} found, but").Says("A pod that is gone has left its volumes' folders behind, as after a hard restart.",
			"It only fills the log. Check that nothing is mounted under /var/lib/kubelet/pods/{uid}, then remove what the kubelet left there."),
		notice("cluster membership has been reset, restart without --cluster-reset").Says("The reset or restore has succeeded.",
			"Start this server without --cluster-reset. On each other server, move server/db aside and let it join again."),
		notice("waiting for first consumer to be created").Means("The claim gets its volume once a pod that uses it is scheduled, which is normal."),
		notice("is missing the kubectl.kubernetes.io/last-applied-configuration annotation").
			Means("kubectl only says that the object was not made by apply. It adds the annotation itself."),
		notice("due to client-side throttling", "Throttling request took").Means("The client is pacing its own requests."),
		notice("Warning: ... is deprecated", "This chart is deprecated").Near("v1<beta|alpha>", "v1.", "kustom", "chart", "patches").
			Says("This only warns of something that a later version will drop.", "Move to what the warning names before you next upgrade."),
		notice("<Warning:|]> unknown field {field}").Says("The API server took the object, and dropped {field}, which its kind does not have.",
			"Check the field's spelling and indentation. If the docs have it, upgrade the CRD."),
		notice("Warning: unrecognized format").Means("This only warns of a format in a CRD's schema that the API server does not check."),
		notice("in response to imminent node shutdown", "rejected as the node is shutting down").
			Says("The pod was stopped by its node's shutdown, and has been replaced.",
				"Delete what is left of it:\n  kubectl delete pods -A --field-selector status.phase=Failed"),
		notice("version is available, please upgrade").Near("flux").Means("This only says that there is a newer flux program."),
		notice("gratuitous packet for ... invalid hardware address").Means("MetalLB also tried an interface with no MAC address, such as a tunnel."),
		notice("detected that the sandbox image ... is inconsistent").UnlessNear("error execution phase", "[kubelet-check]").
			Says("This only warns that containerd uses another pause image than kubeadm.",
				"Set the one that it names as sandbox_image in containerd's config."),
		notice("well-defined vars that were never replaced").
			Says("kustomize found no use of these vars in a field that takes them.", "Use replacements instead."),
		notice("but the token does not include a CA hash").
			Says("This only warns that the node joins with a short token, which cannot prove the server's identity.",
				"Use the whole token, from /var/lib/rancher/k3s/server/token (or rke2) of a server."),
		notice("No files matching import glob pattern: /etc/coredns/custom").Means("CoreDNS only says that there is no coredns-custom ConfigMap."),
		notice("is taking longer than expected, consider using OnRootMismatch").
			Says("The kubelet gives every file of the volume to the pod's fsGroup, at each mount.", "Set fsGroupChangePolicy: OnRootMismatch."),
		notice("certificates require attention - restart").Says("The node's certificates, which last a year, are near their end.",
			"Restart k3s or RKE2 on it, servers first, and copy the kubeconfig again."),
		notice("skipping unknown hook: crd-install").Says("The chart installs its CRDs by a hook of Helm 2, which later Helms skip.",
			"Nothing, if it also has them in its crds folder. Otherwise apply them yourself."),
		notice("Unable to use a TTY").Says("kubectl has no terminal, and runs the command without one.", "Drop -t."),
		notice("pull QPS exceeded").Means("The kubelet is pacing its image pulls, and tries again by itself."),
	}}}
}

// notice is the sign of a warning in a text that reports no failure as well.
func notice(anyOf ...string) phrase.Sign {
	return text(anyOf...).UnlessNear("Error: ", "error from server", "<INSTALLATION|UPGRADE> FAILED", "panic: ", "fatal", "failed to start", "command failed").
		UnlessLater("<failed|unable> to ", "<failed|error> {doing}ing ")
}
