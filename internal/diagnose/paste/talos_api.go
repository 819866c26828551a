package paste

import "bootui/internal/diagnose/phrase"

// otherCall is how a gRPC error shows that its server is not a node's Talos API.
func otherCall() []string {
	return []string{"failed to <pull|do request>", "webhook", "hello failed", "SideroLink", "EventsSinkController", ":2379", "argocd", "FATA[", "dial unix",
		"<Mount|Attach>Volume", "provision volume", "sandbox", "read unix", "level=<warn|error|fatal>", "hubble", "otlp", "longhorn",
		"ComparisonError", "Plugin did not respond", "tiller"}
}

// onTalosCall is the sign of one of the phrases in a call that did not reach a node's service.
func onTalosCall(anyOf ...string) phrase.Sign {
	return text(anyOf...).With("authentication handshake failed", "error reading server preface", "code = Unavailable", ":50000").Unless(otherCall()...)
}

// toNode is the sign of one of the phrases in a call to the Talos API, whatever its port.
func toNode(anyOf ...string) phrase.Sign {
	return text(anyOf...).With(":50000", "<applying new configuration|executing bootstrap|getting version|bootstrap error>: ",
		"talos<ctl|_>... code = Unavailable").Unless(":6443/")
}

// talosAPIRules recognise calls that do not reach a node, or that it refuses.
func talosAPIRules() []Rule {
	const certified, uncertified = "service[apid](<Preparing|Running>)", "{node|The worker} has not been given its API certificate by a control plane node."
	const apiAccess = "machine.features.kubernetesTalosAPIAccess (from Talos 1.14, KubeTalosAPIAccessConfig)"
	return []Rule{
		cause("talos-busy",
			text("[talos] <reset|reboot|upgrade|shutdown> failed: locked", "<reset|reboot|upgrade|shutdown><: | failed: >... failed to acquire lock: timeout").
				Says("The node is still in another sequence: most often its boot, or else an upgrade or reset that hangs on a drain or an unmount.",
					"See what that waits for, and fix it:\n  {talosctl} get machinestatus -o yaml"),
		),
		cause("proxy-failed", text("while dialing: reading server HTTP response").
			Says("The connection went to a proxy, which did not answer as an HTTP proxy does.",
				"Check HTTPS_PROXY: a SOCKS proxy does not always work. To go round it, add the node's address to NO_PROXY.")),
		cause("talos-wrong-secrets",
			text("failed to sign API server CSR ... <unknown authority|Unauthenticated|invalid token>").
				Says("The worker and the control plane node that it asked come from different secrets, or that node has no config yet.",
					"Make every node's config from one secrets file, and apply the worker's again."),
			text("Ed25519 verification failure", "candidate authority certificate talos").
				Means("{node|The node} was configured from other secrets than this talosconfig."),
		),
		cause("talos-client-refused",
			onTalosCall("remote error: tls: <unknown certificate authority|bad certificate|unsupported certificate>").
				Means("{node|The node} does not accept the client certificate in this talosconfig."),
		),
		cause("talos-already-configured",
			onTalosCall("tls: certificate required").Means("{node|The node} already has a config, and the call came without a client certificate."),
		),
		cause("talos-in-maintenance",
			text("not implemented in maintenance mode",
				"method <Bootstrap|Kubeconfig|ServiceList|Hostname|Reboot|Dmesg|Logs|Events|Shutdown|Version|Reset|Upgrade|List|Read|Containers> "+
					"not implemented",
				"method <Etcd|Service|ImageList|ImagePull|Memory|Mounts|Processes|SystemStat|Netstat|DiskUsage|Rollback|GenerateClient>... not implemented",
				"unknown service <cluster.ClusterService|time.TimeService|inspect.InspectService>", "valid for maintenance-service.talos.dev",
				"Talos is not installed", "desc = machine is not installed",
				"resource MachineConfigs.config.talos.dev(...) doesn't exist",
				"<can't be generated in the|not supported in|not supported in the> maintenance mode").Unless("--mode=").
				Means("{node|The node} is in maintenance mode: it has no config yet."),
			onTalosCall("signed by unknown authority", "certificate is not <trusted|standards compliant>").Unless("[talos]", "controller-runtime").
				Says("{node|The node} serves a certificate that this talosconfig does not know: it is in maintenance mode, or belongs to other secrets.",
					"Ask it without a certificate:\n  talosctl get machinestatus --insecure --nodes {machine|NODE}\n"+
						"- It answers. It is in maintenance mode, and needs --insecure until it has a config. "+
						"If it had one, check the install disk and the boot order.\n"+
						"- It says \"certificate required\". It is configured, and this talosconfig is another cluster's. "+
						"Give --talosconfig the one that was made with its config: without that flag, talosctl reads ~/.talos/config."),
		),
		cause("talos-san-mismatch",
			onTalosCall("certificate is valid for ... not ... :50000,").
				Says("talosctl checked the certificate against its whole list of endpoints, as if that were one name.",
					"Give --endpoints one address. If the talosconfig has them in one entry, list them apart; if it does so already, update talosctl."),
			onTalosCall("certificate is valid for ... not talos.default").
				Says("A pod called the Service talos, and reached a node whose certificate lacks that name.",
					"Talos adds it where pods may use its API. Give every control plane node the same "+apiAccess+"."),
			onTalosCall("certificate is valid for {names...}, not {wanted}").Unless("maintenance-service").
				Means("The Talos API was dialled as {wanted}, but its certificate names only {names}."),
			onTalosCall("validate certificate for {wanted} because", "wanted to match {wanted}").
				Says("The Talos API was dialled as {wanted}, which its certificate does not name.",
					"If that is the node's own address, it lies inside the pod or service subnet: move those away from the LAN. "+
						"Otherwise add it, in a patch:\n"+
						"  machine: {certSANs: [{wanted|NAME}]}"),
		),
		cause("talos-not-authorized",
			text("PermissionDenied desc = not authorized").
				Means("The node refuses the call: the client lacks the os:admin role, or the node is in maintenance mode."),
			text("Err<Roles|Namespace>NotAllowed").Says("Talos makes no talosconfig for this ServiceAccount: its role or namespace is not allowed.",
				"On the control plane nodes, add them to "+apiAccess+"."),
			text("no matches for kind ServiceAccount in version talos.dev/", "lookup talos.default... no such host").
				Says("Pods have no access to the Talos API: Talos adds its ServiceAccount kind and the Service talos only when that is turned on.",
					"On the control plane nodes, allow the pod's namespace and roles in "+apiAccess+"."),
		),
		cause("talos-wrong-target",
			text("for drain: ... only available on control plane").
				Says("To drain a worker, the tool asked it for a kubeconfig, which only control plane nodes give.",
					"Make a control plane node the endpoint, and update talosctl or the provider. Or drain with kubectl, and upgrade without a drain."),
			text("<only be performed on a|only available on> control plane node", "can't be generated on worker nodes",
				"/system/secrets/etcd/admin.crt: no such file").
				Means("This call is for control plane nodes, and {node|the node} has a worker's config."),
			text("no request forwarding").Says("An endpoint is a worker, and workers do not forward calls to other nodes.",
				"List only control plane nodes as endpoints, and name workers with --nodes:\n  talosctl config endpoint {controlplane|CONTROL_PLANE}"),
			text("is not supported with multiple nodes", "one-2-many proxying is not supported", "requires exactly one node").
				Means("This call takes exactly one node."),
			text("service {service} is not registered on any nodes").
				Says("The node has no service {service}. Workers have no etcd or trustd, and an extension's service begins with ext-.",
					"See which it has:\n  {talosctl} services"),
			text("log kube-{component} was not registered", "Unknown desc = container {container} not found").UnlessNear("kubectl", "Error from server").
				Says("talosctl knows a Kubernetes container only with --kubernetes, and by its whole ID.",
					"List them, and give one's ID to talosctl logs --kubernetes:\n  {talosctl} containers --kubernetes"),
			text("service {service} doesn't support <start|stop|restart> operation via API").
				Says("Talos does not let {service} be started or stopped by hand.", "Reboot the node instead, with `bootui reboot NODE` or talosctl reboot."),
			text("code = Internal desc = invalid target").
				Says("A node's address is empty, or has a port, which only an endpoint may have.", "Give --nodes a bare address or name."),
			text("unexpected HTTP status code received from server", "received unexpected content-type").Near("talosctl", ":6443", "talos_").
				Unless("hello failed").UnlessNear("omni").
				Says("What answered is a web server, such as the Kubernetes API or a proxy, and not the Talos API.",
					"Give --endpoints a control plane node's bare address. The Talos API is on port 50000, and a proxy must pass TCP through."),
		),
		cause("talosconfig-incomplete",
			text("failed to determine endpoints").UnlessNear("Dry-run mode enabled").Means("The talosconfig in use has no endpoints."),
			text("nodes are not set for the command").Means("No node was named, on the command line or in the talosconfig."),
			text("could not load client key pair", "failed to append CA certificate to RootCAs pool", "error decoding <CA|certificate|key>: illegal base64").
				Says("The certificates in the talosconfig are damaged.",
					"Make a new one from the cluster's secrets, as `bootui up` does by itself:\n"+
						"  talosctl gen config NAME https://ENDPOINT:6443 --with-secrets secrets.yaml --output-types talosconfig"),
			text("failed to open config file {path}: {why...}").Near("talos").
				Says("talosctl cannot use its config file {path}: {why}.",
					"Point it at the cluster's talosconfig, in a folder that you own:\n  export TALOSCONFIG=$PWD/talosconfig"),
			text("talos config file is empty", "failed to resolve <configuration|config> context", "context {context} not found in config",
				"error reading config: no context is set", "context key is not set in the config", "context {context} is not defined").
				Means("talosctl found no usable talosconfig or context."),
		),
		symptom("talosctl-version-skew",
			text("/system/state/config.yaml: no such file").Says("Newer Talos versions do not keep the machine config's partition mounted.",
				"Ask for the config instead:\n  {talosctl} get machineconfig v1alpha1 -o yaml"),
			text("talosctl {old} is deprecated, please use {instead...}").
				Says("This talosctl no longer has the command {old}: use {instead}.",
					"Use the command that it names. The guide that you follow is for an older Talos."),
			text("Unimplemented desc = unknown <method|service> ... <machine|resource|storage|inspect|cosi>.",
				"NotFound desc = resource {type} is not registered", "PermissionDenied desc = resource type {type} is not supported").
				Means("The node does not know {type|this call}."),
		),
		cause("talos-worker-waiting",
			text("failed to sign API server CSR ... certificate is valid for").UnlessLater(certified).
				Says("The worker reached trustd by a name or address that its certificate does not list, as through a load balancer.",
					"Add it for the control plane nodes, in a patch:\n  machine: {certSANs: [NAME]}"),
			text("dial tcp {host}:50001: ").Unless("Health check", "dapr").UnlessLater(certified).
				Means("{node|The worker} cannot reach trustd at {host}:50001, so it has no API certificate."),
			text("failed to sign API server CSR").UnlessLater(certified).Means(uncertified),
			text("waiting for api certificates").UnlessLater(certified).UnlessNear("service[<etcd|trustd>]").Means(uncertified),
		),
		symptom("talos-port-closed",
			text("dial tcp <127.0.0.1|[::1]>:50000").With(refused()...).Unless("[talos]", "Health check").
				Says("talosctl dialled this computer, where no Talos API listens.",
					"- The talosconfig's endpoint is 127.0.0.1, as older ones have it. Name a control plane node:\n  talosctl config endpoint CONTROL_PLANE\n"+
						"- The node is a container or behind a tunnel, and is not running or has another port."),
			toNode(refused()...).Means("{host|The machine} is up, but no Talos API listens there."),
		),
		symptom("node-unreachable",
			toNode("connect: operation not permitted").Says("The connection to the Talos API was stopped before it left the caller's machine.",
				"- The caller is a pod, and the Service talos has no endpoints for its IP family, or a network policy forbids it:\n"+
					"  kubectl -n default get endpointslices\n- The caller is this computer. Its firewall or VPN forbids it."),
			toNode(silent()...).Means("Nothing answers at {address|the node's address}."),
			text("too_many_pings").Near("talos", "upgrade", "pull").Unless("etcd").
				Says("The node closed the connection over talosctl's keepalive pings, which pile up during a long and quiet call such as a slow image pull.",
					"See whether the node has gone on. If not, run the command again, with the newest talosctl of the node's minor version:\n"+
						"  {talosctl} version"),
		),
		generic("node-unreachable",
			text("authentication handshake failed: <context deadline exceeded|EOF|read tcp>", "error reading server preface: <EOF|read tcp>",
				"Unavailable desc = <write tcp|error reading from server|keepalive ping failed|closing transport|connection closed|transport is closing>").
				Unless(otherCall()...).Unless("discovery").
				Says("The connection was made, and then stalled or was dropped, in the handshake or after it.",
					"- The node was rebooting, or taking another address with its config. Retry.\n"+
						"- Something on the way drops large packets, as a VPN or tunnel with a small MTU does. "+
						"Then small calls fail in the same way every time.\n"+
						"- The endpoint is a load balancer or forwarded port with no node behind it. Give --endpoints a node's own address.\n"+
						"- A firewall that inspects TLS, or a proxy in HTTPS_PROXY, is in the way. Then the call works from the node's own network."),
			text("talos_<machine_configuration_apply|machine_bootstrap|cluster_kubeconfig>... <Still creating|DeadlineExceeded>",
				"with ...talos_<machine_configuration_apply|machine_bootstrap|cluster_kubeconfig>... context deadline exceeded",
				"error <executing bootstrap|getting version|applying new configuration>: rpc error: code = DeadlineExceeded").
				Unless("rpc error: code = Un").UnlessLater("Creation complete").
				Says("The call to the Talos API was tried again and again, and did not succeed.", "Ask the node yourself:\n  {talosctl} version\n"+
					"- Nothing answers. Port 50000 is blocked, the endpoint is a VIP, or the node took another address with its config.\n"+
					"- Its certificate is refused. It is still in maintenance mode, where it must be its own endpoint, or it has other secrets.\n"+
					"- The connection is refused. It is still installing, or cannot pull its installer or set its clock, as its console shows."),
			text("while waiting for connections to become ready").Unless(otherCall()...).Means("No connection to the Talos API was made in time."),
		),
	}
}
