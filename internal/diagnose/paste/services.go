package paste

import "bootui/internal/diagnose/phrase"

const failedPullFix = "Look for a failed pull:\n  {talosctl} dmesg"

// talosReady is how talosctl's watch shows a node that has met every condition.
const talosReady = "ready: true unmetCond: []"

// kubeletPreparing is how talosctl shows a kubelet that waits for its image.
func kubeletPreparing() []string {
	return []string{"kubelet Preparing ? ", "ID kubelet STATE Preparing", "service kubelet not in expected state Running: current state [Preparing]"}
}

// serviceRules recognise what a Talos node waits for when nothing says why.
func serviceRules() []Rule {
	const mirrorPathFix = "Write it as https://HOST, or, with overridePath, as https://HOST/v2/PROJECT, and check that the mirror has that project."
	restarting := text("Error running Containerd({service}), going to restart", "Runner Containerd({service}) exited without error, going to restart")
	exits := restarting.With("exit code", "exited without error")
	etcdExits := exits.With("Containerd(etcd)").Says("The service etcd keeps exiting.", "Read the end of its log:\n  {talosctl} logs etcd\n"+
		"- It says \"permanently removed\". The member was taken out, as by an upgrade that stopped halfway, and must join again without its data.\n"+
		"- It names a flag or an address. Correct cluster.etcd, or the node's address.\n"+
		"- It panics over its database or WAL, or names another cluster ID. Its data is damaged, or is left from an earlier install.")
	kubeletExits := exits.With("Containerd(kubelet)").Says("The service kubelet keeps exiting.", "Read the end of its log:\n  {talosctl} logs kubelet\n"+
		"- It names a flag, feature gate or label that this version refuses. Correct machine.kubelet.\n"+
		"- It cannot read a file, checkpoint or certificate in /var/lib/kubelet, as after a power cut or on a full disk.\n"+
		"- It says \"exec format error\", or nothing. Its image is damaged on this node: another kubelet version makes Talos pull it afresh.")
	return []Rule{
		// Whatever it runs exits with it.
		symptom("talos-service-failed", text("service[cri](Waiting): Error running Process ... signal: {signal...}").
			Says("The container runtime was ended by a signal ({signal}), and etcd, the kubelet and the pods with it.",
				"Talos starts it again. If the pods do not come back, reboot the node.\n"+
					"- It is a hangup. A pod reloads containerd, as the toolkit of NVIDIA's GPU operator does: turn that off.\n"+
					"- It was killed, or crashed. The node ran out of memory, or its log has a trace:\n  {talosctl} logs cri")),
		cause("image-damaged",
			text("failed to recover state: ... <sandbox|container>", "missing parent ... bucket: not found", "/io.containerd.content... blob not found",
				"error unpacking image: ... content digest ... not found",
				"/io.containerd.snapshotter... /snapshots/... no such file").Unless("failed to <extract|register> layer").
				Says("The container runtime's store on the node is inconsistent, as after a power cut, a full disk or files removed by hand.",
					"Drain the node, and remove the image or sandbox that it names. If that is not enough, have the runtime start with an empty store.\n"+
						"[talos] That takes a reset of EPHEMERAL, which also loses the node's local volumes and its copy of etcd, so back those up first.\n"+
						"[!talos] Stop it, and move its folder aside: /var/lib/containerd, or agent/containerd under /var/lib/rancher."),
		),
		cause("image-pull-failed",
			text("failed to resolve reference ... <missing protocol scheme|unsupported protocol scheme|first path segment in URL>").
				Says("A registry mirror's endpoint is not a whole URL.", mirrorPathFix),
			text("?ns=... 400 Bad Request").Says("The registry mirror refuses the request as malformed.",
				"- It fails on a manifest. The mirror's path is wrong. "+mirrorPathFix+"\n"+
					"- It fails on a blob. The mirror does not pass on the registry's redirect or login correctly: pull past it."),
			text("TLS config specified for non-HTTPS registry").Says("A registry has TLS settings, and its mirror's endpoint is plain HTTP.",
				"Remove its TLS settings, or make the endpoint https://."),
			text("image verification failed: {why...}").With("rpc error", "[talos]").Says("An image does not pass the node's ImageVerificationConfig: {why}.",
				"The first rule that matches its name applies. Correct that rule's key or signer, or put one that skips this image before it."),
		),
		// A dead etcd or kubelet says more than the API errors that follow from it.
		symptom("talos-service-failed", etcdExits.Near(":6443", ":7445"), kubeletExits.Near(":6443", ":7445")),
		cause("component-flag-invalid",
			text("extra arg {flag} is not allowed", "kubelet configuration: ... field {flag} can't be overridden").
				Means("Talos sets {flag} itself, and refuses it in extraArgs or extraConfig."),
			text("RenderConfigsStaticPodController ... error generating configuration {why...}").
				Means("A control plane component's settings are malformed: {why}."),
			text("error unmarshalling extra kubelet configuration: {why...}").Means("The kubelet's extraConfig does not fit its version: {why}."),
			text("for --advertise-address flag: failed to parse IP").Says("The API server is given no address, because the kubelet has none for the node.",
				"Make the kubelet's node IP one that the node has.\n[talos] It comes from machine.kubelet.nodeIP:\n  {talosctl} get nodeips"),
		),
		symptom("image-pull-failed",
			text("failed to pull image {image}: ", "error pre-pulling {image} on").With("[talos]", "pre stage", "installer image", "pre-pulling").
				Unless("context canceled").Says("{node|The node} cannot pull {image}.", "[talos] Try the pull by itself:\n  {talosctl} image pull {image}\n"+
				"- It times out. The node lacks a route, a resolver, or the proxy in machine.env, or its MTU is too large.\n"+
				"- It is refused. The name, the tag or a mirror is wrong."),
		),
		cause("talos-controller-failed",
			text("KernelParamSpecController ... {path}: <no such file|invalid argument>").Says("The kernel does not have {path}, or refuses its value.",
				"Correct it in machine.sysctls or machine.sysfs, or load the module that provides it, in machine.kernel.modules."),
			text("secrets.<Root|Kube|Etcd>... error: ... <missing |PEM|failed to parse|private key>").With("controller failed").
				Says("A certificate or key in the machine config is missing or damaged.",
					"Generate the config again from the cluster's secrets bundle. A control plane node needs controlplane.yaml, with every key, each encoded "+
						"in base64 once and no longer encrypted."),
			text("controller failed ... controller {controller} panicked: ").Says("Talos's {controller} crashes, which is a fault of this release.",
				"Upgrade to the latest patch release. Until then, undo the config change or remove the device that set it off."),
		),
		cause("control-plane-starting",
			text("fetching pod status: ... signed by unknown authority").Means("The kubelet has no certificate from the cluster yet."),
		),
		symptom("talos-service-failed",
			text("KubeletStaticPodController ... 127.0.0.1:10250: connect: connection refused").UnlessNear("service[", "Containerd(", "service ext-").
				Says("Talos does not reach the kubelet at 127.0.0.1, which is normal while that starts.",
					"If it lasts, see its state:\n  {talosctl} service kubelet\n"+
						"- It is not running. Its events and its log say why.\n"+
						"- It is healthy. Its config binds it to another address: remove `address` from it."),
		),
		cause("talos-file-refused",
			text("Containerd(kubelet) ... <mount request: open|to rootfs: stat> {path}: no such file").
				Says("The kubelet is to mount {path}, which is not there.",
					"- It is in machine.kubelet.extraMounts. Correct the source, or set up the volume that provides it.\n"+
						"- The node is a container, and its host's kernel lacks it, as WSL's may. Use another kernel, or a later Talos."),
			text("Failed to <create runner|run pre stage>: mkdir {path}: read-only file system").
				Says("{path} is on a read-only file system, so Talos cannot mount it into a service.",
					"- The service is the kubelet. Give machine.kubelet.extraMounts a source under /var/lib, or in /var/mnt a user volume's.\n"+
						"- It is an extension's. Its mounts do not fit this Talos: use the extension's build for this version, or a later release of both."),
		),
		generic("talos-service-failed",
			etcdExits, kubeletExits,
			exits.With("Containerd(ext-").Says("The extension's service {service} keeps exiting.", "Read the end of its log:\n  {talosctl} logs {service}\n"+
				"- It refuses or lacks a setting. Correct its ExtensionServiceConfig.\n"+
				"- It lacks its hardware or kernel module. Load the module, or remove the extension from this node.\n"+
				"- It cannot find a file or library. It was built for another Talos version: take it from the Image Factory."),
			text("sandbox namespace not available yet").Says("The container runtime was started before the sandbox of Talos's workload isolation.",
				"It starts by itself within a few minutes. If this comes at every boot, upgrade Talos."),
			text("service[cri](Waiting): Error running Process").With("exit status").Says("The container runtime keeps exiting.",
				"Read the end of its log:\n  {talosctl} logs cri\n- It refuses its config. Correct the part in machine.files, or machine.registries.\n"+
					"- It cannot open its database. The disk is full, or was damaged by a power cut."),
			text("service[kubelet](Running): Health check failed").UnlessLater("Health check successful").UnlessNear("Containerd(").
				Says("The service kubelet is not healthy.", "Read the end of its log:\n  {talosctl} logs kubelet\n"+
					"- The connection is refused. For some seconds after a start that is normal; later, the kubelet exits over what its log names.\n"+
					"- The check times out. The node is short of CPU or memory, or its disk stalls. Other services then fail at the same times."),
			text("service[udevd](Running): Health check failed").UnlessLater("Health check successful").
				Says("udev has not finished with the machine's devices.",
					"For a minute that is normal. If it lasts, a driver hangs, and the kernel's log names it: "+
						"add its firmware's extension, unplug the device, or block it with the kernel argument module_blacklist."),
			text("failed to start shim: mkdir /var: file exists").Says("The node has lost /var, which happens when its disk drops out.",
				"Look for disk errors, and restart the machine:\n  {talosctl} dmesg"),
			text("Error running Containerd({service}), going to restart forever: {why...}").Means("The service {service} keeps failing: {why}."),
			restarting.Means("The service {service} keeps exiting."),
			text("service[{service}](Failed): {why...}", "{service} Failed <?|Fail|OK> ... ago {why...}").Unless("context canceled").
				Means("The service {service} has failed: {why}."),
			text("ID {service} STATE Failed").Near("[Failed]: {why...}").Means("The service {service} has failed: {why}."),
			text("{service} Running Fail ... ago {why...}", "ID {service} STATE Running HEALTH Fail").Unless("ID ext-").
				Means("The service {service} runs, but is not healthy: {why|its events say why}."),
			text(kubeletPreparing()...).Says("The kubelet has not started, which usually means that its image is still being pulled.",
				failedPullFix+"\nThe node may lack DNS, a route or a proxy, or the Kubernetes version may not exist."),
			text("Error running Process([/{path} ... going to restart forever: {why...}").Means("The program /{path} keeps failing: {why}."),
			text("log {service} was not registered").
				Says("The service {service} has no log, because it has never started.",
					"See what it waits for, usually the time, the network, its image or a config:\n  {talosctl} service {service}"),
			text("): service kubelet to be up").Unless("to be up, ").Near("[talos]").Says("The boot waits for the service kubelet.",
				"See what it waits for:\n  {talosctl} service kubelet\n- It is preparing. Its image is still being pulled, or cannot be, as dmesg shows.\n"+
					"- It waits for the time, the network or a volume.\n- It restarts. Its log names a setting that it refuses."),
			text("): service apid to be up").Unless("to be up, ").Near("[talos]").Says("The boot waits for apid, which needs its certificate.",
				"- It is a worker. It gets that from a control plane node, on TCP port 50001, once the cluster's endpoint answers and the secrets match.\n"+
					"- The node has no usable address, as when its LAN lies inside the pod or service subnet."),
			text("): service {service} to be up").Unless("to be up, ").Near("[talos]").Means("The boot waits for the service {service}."),
			text("service is not healthy: {service}", "services reason:< |>{service} not <healthy|running>", "service {service} not in expected state",
				"service[{service}](Running): Health check failed").
				UnlessLater("Health check successful", "to be healthy: OK").Means("The service {service} is not healthy."),
		),
		generic("control-plane-crashing",
			text("command failed err={why...}", "stderr F Error: {why...}").Near("kube-<apiserver|controller-manager|scheduler>").
				Means("A control plane component exits: {why}."),
			exited("kube-apiserver"), exited("kube-controller-manager"), exited("kube-scheduler"),
		),
		vague("talos-service-failed", text("service {service} to be up").Unless("Waiting for").
			UnlessNear("controller failed", "watch error", "service[", "service etcd").Means("The boot waits for the service {service}.")),
		vague("control-plane-starting",
			text("talos_cluster_health... <Still reading|deadline exceeded>", "cluster health check failed", "healthcheck error: ... DeadlineExceeded").
				UnlessLater("Read complete").
				Says("The health check did not pass in time.", "See which check it stops at:\n  {talosctl.cp} health\n"+
					"- Nodes or CoreDNS are not ready. No CNI runs yet: install it before the check, or skip the Kubernetes checks.\n"+
					"- etcd's members or the nodes differ. List every node, by the address that it advertises.\n"+
					"- etcd or the API does not answer. The cluster is not bootstrapped, or its endpoint cannot be reached from here."),
			text("Authorization error (user=apiserver-kubelet-client").
				Means("The kubelet cannot check Talos's requests, because it does not reach an API server yet."),
			text("missing static pods on node", "some pods are not ready for kube-", "expected number of pods for kube-", "staticPods reason:").
				Says("Talos does not see all of the control plane's pods running.", "See whether they run:\n  {talosctl.cp} containers --kubernetes\n"+
					"- They are missing. etcd is not healthy, or their images are still being pulled, as for some minutes after a bootstrap.\n"+
					"- One has exited. Its log names a setting that it refuses.\n"+
					"- They run. Talos cannot ask the kubelet, whose serving certificate waits for approval, or which does not reach the cluster's endpoint:\n"+
					"  kubectl get csr"),
			text("nodes are not running: {nodes...}").
				Says("These nodes have not finished booting: {nodes}.", "See which service each waits for:\n  {talosctl} services"),
			text("controller failed ... k8s.<NodeApply|ManifestApply|Endpoint|NodeStatus>Controller ... "+
				"<timeout|not found|EOF|Unauthorized|deadline exceeded|unable to handle>",
				"kubernetes endpoint watch error", "[talos] node watch error").
				Means("Talos cannot use the Kubernetes API yet."),
			text("nodeReady reason:... status is not available yet").UnlessLater(talosReady).
				Says("Talos has no status of its own Node.",
					"See whether the Node exists:\n  kubectl get nodes -o wide\n"+
						"- The API does not answer, or the Node is missing. The control plane or the kubelet is still starting:\n  {talosctl} services\n"+
						"- It is there. Talos looks for another name, or cannot read it:\n  {talosctl} get nodename\n  {talosctl} logs controller-runtime"),
		),
		generic("rollout-stalled",
			text("waiting for coredns to report ready: <no|some|expected>").
				Says("The health check waits for CoreDNS, which cannot be ready until the CNI and kube-proxy, or its replacement, work.",
					"Find the pod that fails, often the CNI's. For a cluster in Docker, the host needs the kernel module br_netfilter:\n"+
						"  kubectl -n kube-system get pods -o wide"),
			text("waiting for kube-proxy to report ready: <no|some|expected>").
				Says("The health check waits for kube-proxy, which is not ready or has been removed.",
					"If a CNI replaces it, delete its DaemonSet and turn it off in cluster.proxy or KubeProxyConfig. Otherwise see its pods:\n"+
						"  kubectl -n kube-system get pods -l k8s-app=kube-proxy"),
		),
		generic("talos-controller-failed",
			text("<KmsgLogDeliveryController|EventsSinkController> ... error <sending logs|publishing event>").Unless("context canceled").
				Says("The node cannot deliver its logs or events, which does not stop it.",
					"- The address begins with fdae:. It is Omni's or Sidero's, behind SideroLink: "+
						"let the node reach that server's WireGuard port, over UDP.\n"+
						"- It is your own collector, which is down or runs in this cluster. "+
						"Correct or remove talos.logging.kernel, talos.events.sink or their documents."),
		),
		vague("talos-controller-failed",
			text("controller failed ... controller: {controller} error: {why...}").Unless("context canceled").Means("Talos's {controller} fails: {why}."),
		),
	}
}

// exited is the sign of a list of containers in which a component has only dead ones.
func exited(component string) phrase.Sign {
	row := "/" + component + ":{tag} {pid} CONTAINER_"
	return text(row + "EXITED").UnlessNear(row + "RUNNING").Means(component + " has exited, and none is running.")
}
