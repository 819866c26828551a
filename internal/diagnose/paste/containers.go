package paste

import "bootui/internal/diagnose/phrase"

// row is the sign of a line of `kubectl get pods` with a status.
func row(status string) phrase.Sign {
	counts := phrase.Lazy(`^\d+/\d+$`)
	return text("{pod} {ready} " + status).Where(func(h *phrase.Hit) bool { return counts().MatchString(h.Facts["ready"]) })
}

// inPod returns the phrases that show a program's log to be a pod's.
func inPod() []string {
	return []string{"CrashLoopBackOff", "kubectl ... logs", "kubectl get po", "/bitnami/", "svc.cluster.local"}
}

// containerRules recognise containers that are not pulled, do not start or die.
func containerRules() []Rule {
	crashing := text("CrashLoopBackOff", "Back-off restarting failed container", "restarting failed container=")
	const readLog = "Read its last words:\n  kubectl -n {namespace} logs {pod} --all-containers --previous\n"
	const crashCauses = readLog +
		"- They name a setting, flag or file. Correct it in the app's values. A stray tcp:// in it needs enableServiceLinks: false.\n" +
		"- They name a database, service or the API that it cannot reach. Fix that, or the cluster's DNS and network.\n" +
		"- They say permission denied. Its user may not write to its volume, and the pod needs an fsGroup.\n" +
		"- They just stop. It was killed for its memory or its liveness probe, as the pod's description shows."
	const controlPlane = "kube-<apiserver|controller-manager|scheduler>"
	return []Rule{
		cause("image-name-invalid",
			text("couldn't parse image <name|reference> {image...}: invalid reference format").Means(`"{image}" is not a valid image name.`),
			text("InvalidImageName", "invalid reference format").Means("{image|An image name} is not a valid image name."),
		),
		symptom("image-pull-failed",
			text("Unable to retrieve some image pull secrets ({secret})").
				UnlessNear("Successfully pulled", "already present on machine", "restarting failed container", "probe failed").
				Says("The pod names the pull secret {secret}, which is not in its namespace.",
					"Create it there, or drop it from imagePullSecrets if the image is public."),
			text("failed to pull ... image ... context canceled").Unless("[talos]", "pre stage").
				Says("The pull of {image|the image} was cut short: it stalled or took too long, or its pod was deleted.",
					"It is tried again by itself. If it never ends, check the node's link and MTU, or use a mirror."),
			text("short name mode is enforcing", "short-name ... did not resolve").
				Says("The node's runtime takes no image name without a registry.", "Write it in full, as docker.io/library/NAME:TAG."),
			text("Failed to inspect image {image}: {why...}", "ImageInspectError").
				Says("The node cannot read {image|the image}: {why|its copy may be damaged}.",
					"- It times out, or the runtime does not answer. The node is overloaded, or its runtime needs a restart.\n"+
						"- Otherwise remove the image from the node, so that it is pulled again."),
		),
		generic("image-pull-failed",
			text("ImagePullBackOff", "ErrImagePull", "Back-off pulling image", "failed to pull image", "trying and failing to pull image",
				"image can't be pulled").Unless("pull QPS exceeded", "context canceled").
				Means("{image|An image} cannot be pulled; the text does not say why."),
		),
		cause("out-of-memory", text("OOMKilled", "was OOM-killed", "Memory cgroup out of memory").Unless("OOMKilled: false", "(memory limit too low?)").
			Means("A container was killed for using too much memory.")),
		cause("container-start-failed",
			text("exec: tar: executable file not found").Says("The image has no tar, which kubectl cp needs.",
				"Use kubectl exec with cat for one file, or mount the volume in a pod whose image has tar."),
			text("OCI runtime exec failed ... exec: {program...}: <executable|stat |permission>").Says("The container's image has no program {program}.",
				"- The image is minimal. Use a program that it has, such as sh, or for a probe httpGet. A debug container brings its own:\n"+
					"  kubectl debug -it {pod} --image busybox\n- The shell gave the command and its arguments as one word, or Git Bash changed its path."),
			text("<bind:|failed (13:> permission denied").Near("CrashLoopBackOff", "kubectl ... logs", "entryPoint", "listen tcp :53", "reloading the backend").
				Unless("listen unix", "open() ", "mkdir() ").Says("A container that is not root listens on a port below 1024.",
				"Use a higher port, or allow NET_BIND_SERVICE and privilege escalation."),
			text("bind: address already in use").Near("CrashLoopBackOff", "kube-<proxy|system|vip>", "hostNetwork").
				Says("A container wants a port that is taken.",
					"- The pod has hostNetwork, and another pod or program on the node has the port. Stop that, or change the port.\n"+
						"- It has not. Two containers or listeners of the same pod use the port."),
			text("string field contains invalid UTF-8", "contains nul byte").Near("kubelet", "container").
				Says("An environment variable holds binary data, as when plain text was put under a Secret's data.", "Use stringData, or mount it as a file."),
			text("unable to retrieve OCI runtime error ... fork/exec {path}: no such file").
				Says("containerd is set to use the runtime {path}, which the node lacks.",
					"Install it there, or correct its path in containerd's config."),
			text("failed to mount rootfs component ... overlay").Says("The node cannot mount an overlay for the container.",
				"- containerd's folder is on a file system that takes none, such as an older ZFS or another overlay. Move it to ext4 or XFS.\n"+
					"- The kernel lacks the overlay module, or layers are missing from the image's copy, which must then be pulled again."),
			text("unable to set memory limit to", "(memory limit too low?)").
				Says("The container's memory limit is too small for it to start.", "Raise it, and check its unit: 128Mi, not 128m."),
			text("nvidia-container-cli: {why...}").Says("NVIDIA's runtime cannot give the container a GPU: {why}.",
				"- The driver is not loaded, or has been upgraded without a reboot. Check it on the node with nvidia-smi.\n"+
					"- It names cuda. The image needs a newer driver.\n- It names a device. The GPU's ID has changed, so restart the device plugin.\n"+
					"[talos] The driver and the toolkit are extensions of the same version, and machine.kernel.modules loads the driver."),
			text("serviceaccount/token: no such file").
				Says("The pod has no token for the Kubernetes API, or the program runs outside a pod.", "In a pod, set automountServiceAccountToken: true."),
			text("exec user process caused: {why...}", "exec /{program}: <operation not permitted|no such file or directory|permission denied>").
				Unless("fork/exec", "getting credentials").
				Says("The container's program cannot be run: {why|it lacks its interpreter, or a right that it needs}.",
					"- With \"no such file\", the script has Windows line endings, or the image lacks its interpreter or C library.\n"+
						"- Otherwise it is not executable, or has file capabilities that the pod's security context drops."),
		),
		generic("container-start-failed",
			text("failed to get sandbox container task", "cannot join network of a non running container").
				Says("The pod's sandbox died before its container could start.",
					"- Its memory limit is too small even for the sandbox, as with 128m for 128Mi.\n"+
						"- Other pods fail too. The kubelet and containerd use different cgroup drivers, or the runtime has restarted."),
			text("Failed <to |>create pod sandbox: {why...}", "Failed create pod sandbox.").Unless("network", "cni", "is reserved for").
				Says("The runtime cannot make the pod's sandbox: {why|the event does not say why}.", "Read the log of the node's container runtime.\n"+
					"- It cannot pull the pause image, or the CNI fails.\n"+
					"- It times out. The node is overloaded, or the runtime is stuck and needs a restart.\n"+
					"- The node's kernel, cgroups or filesystem do not suit it, as inside LXC or Docker, or the pod's memory limit is tiny."),
			text("FailedKillPod", "error killing pod: ").Says("The runtime cannot stop the pod, which stays Terminating.",
				"- The message names the network. The node's CNI agent does not run.\n"+
					"- It times out. A process hangs on a dead mount, or the runtime is stuck."),
			text("<CreateContainerError|RunContainerError|StartError|PostStartHookError|FailedPostStartHook>").
				Means("The runtime cannot start the container. Its events say why."),
			text("Pod sandbox changed, it will be killed and re-created").UnlessLater("Normal Started").
				Says("The pod's sandbox has died and is being made again. Once, after a reboot, is normal.",
					"- If it repeats for the control plane's pods too, the kubelet and containerd use different cgroup drivers. "+
						"Set SystemdCgroup = true in containerd's config.\n"+
						"- Otherwise the CNI fails, or the pod's memory limit is too small for its sandbox. The kubelet's log says which."),
		),
		generic("config-reference-missing",
			row("<Init:|>CreateContainerConfigError").
				Means("{pod} cannot be configured, most often for want of a Secret, a ConfigMap or a key. Its events say which."),
			text("CreateContainerConfigError").
				Means("A container cannot be configured, most often for want of a Secret, a ConfigMap or a key. Its events say which."),
		),
		symptom("control-plane-crashing",
			crashing.With("kube-apiserver").Means("The API server keeps crashing."),
			crashing.With(controlPlane).Means("A control plane component keeps crashing."),
		),
		symptom("crash-loop",
			crashing.Unless(controlPlane).Near("failed <liveness|startup> probe", "Liveness probe failed").
				Says("A container keeps being killed for failing its liveness or startup probe.",
					readLog+"- It is slow, or short of CPU. Give the probe more time.\n- It waits for a service that it cannot reach, or exits by itself.\n"+
						"- It serves, but not on the probe's port, path or address."),
			text("Back-off restarting failed container").Unless(controlPlane).Near("Pod sandbox changed").
				Says("{pod|A container} keeps restarting, and its sandbox has been made again.",
					"- Many pods of the node do so. The kubelet and containerd use different cgroup drivers: set SystemdCgroup = true for containerd.\n"+
						"- The node has rebooted, and the container fails for a reason of its own:\n"+
						"  kubectl -n {namespace} logs {pod} --all-containers --previous"),
			crashing.Unless(controlPlane).Near("Reason: Completed Exit Code: 0").UnlessNear("Reason: Error", "Init Containers: ... Reason: Completed").
				Says("A container keeps exiting without an error, and is restarted.", "Give it a command that keeps running, or make it a Job."),
			text("Exit Code: 137").Near("CrashLoopBackOff").UnlessNear(controlPlane).Says("A container keeps being killed.",
				"- It fails its liveness probe, as the pod's events then say. Give the probe more time.\n"+
					"- It or its node runs out of memory. Raise its limit."),
			text("Exit Code: 132").Near("CrashLoopBackOff").
				Says("A container uses an instruction that the node's CPU lacks, such as AVX.", "Give the VM the host's CPU type, or use an older image."),
			text("<kube-flannel|calico-node>-{id} {ready} <Init:|>CrashLoopBackOff", "container=<kube-flannel|calico-node>").Says("The CNI keeps crashing.",
				readLog+"- The cluster has no pod subnet, or another than the CNI's: Flannel's manifest has 10.244.0.0/16.\n"+
					"- It cannot reach the API through kube-proxy, or its RBAC is missing.\n"+
					"- The node lacks br_netfilter or vxlan, or the agent chose the wrong interface."),
			text("helm-install-{id} {ready} CrashLoopBackOff").Says("The Job that installs one of the distribution's charts keeps failing.",
				"Read its log:\n  kubectl -n kube-system logs helm-install-{id}\n"+
					"- It cannot reach the API or the chart's repository, because of the CNI, a firewall or DNS.\n"+
					"- It waits for the chart with its CRDs, which passes, or Helm refuses the values of a HelmChartConfig."),
			text("etcd-{id} {ready} CrashLoopBackOff", "restarting failed container< |=>etcd").Near("kube-system").
				Says("The control plane's etcd keeps crashing.", "Read its log on its node, with crictl logs.\n"+
					"- It is told to stop every few minutes, like the other pods. containerd needs SystemdCgroup = true.\n"+
					"- It cannot bind, because the node's address has changed, or its data is damaged or from another cluster."),
			text("coredns-{id} {ready} CrashLoopBackOff", "restarting failed container< |=>coredns").Says("CoreDNS keeps crashing.",
				readLog+"- It finds a loop: the node's resolv.conf names 127.0.0.53. Give the kubelet one with real resolvers.\n"+
					"- It cannot reach the API, because of the CNI, kube-proxy or the node's firewall.\n"+
					"- Its Corefile is wrong for this version, or SELinux or an old runtime denies it port 53."),
			crashing.Unless(controlPlane).Near("Reason: Error ... Exit Code: {status}").
				Says("A container keeps crashing, with exit code {status}.", crashCauses),
			crashing.Unless(controlPlane).Says("{pod|A container} keeps crashing.", crashCauses),
		),
		generic("crash-loop",
			text("State: Terminated Reason: Error ... Exit Code: {status}").Unless("State: Running").Means("A container has exited with code {status}."),
			row("<Init:|>Error ").Says("A container of {pod} has exited with an error.", crashCauses),
		),
	}
}
