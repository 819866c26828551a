package diagnose

import (
	"slices"
	"strings"

	"bootui/internal/cluster"
	"bootui/internal/diagnose/phrase"
)

const previousLog = "\n  kubectl -n {namespace} logs {pod} --all-containers --previous"

// containerPages explain containers that do not start, die or do not become ready.
func containerPages() []Page {
	crashing := onFinding("Pod", "CrashLoopBackOff").where(func(f cluster.Finding) bool { return !isControlPlane(f) })
	crashes := func(test findingTest) Matcher {
		return either(
			test.where(func(f cluster.Finding) bool { return f.Event != "" }).
				says("{subject} keeps being killed for failing its liveness or startup probe.",
					"If it is only slow, give the probe more time. Read its log:"+previousLog),
			test.where(func(f cluster.Finding) bool { return strings.Contains(f.LogError, "tls: internal error") }).
				says("{subject} keeps crashing, and its log cannot be read while the kubelet's serving certificate is not approved.",
					"Approve the node's request, and then read the log:\n  kubectl get csr\n  kubectl certificate approve {csr|NAME}"+previousLog),
			test.where(func(f cluster.Finding) bool { return f.Exit != nil && f.Exit.Code == 0 }).
				says("{subject} keeps exiting without an error, and is restarted.", "Give it a command that keeps running, or make it a Job:"+previousLog),
			test.means("{subject} keeps crashing, with exit code {status|unknown}."),
		)
	}
	return []Page{{
		Code: "crash-loop", Title: "A container keeps crashing",
		About:     "The container starts and then exits, or is killed by its liveness probe. The reason is usually in the last lines of its log.",
		Fix:       "Fix what its log complains of, in the values of {app|the app}:" + previousLog,
		Retryable: true,
		Hides:     []string{"probe-failing"},
		Rules: []Rule{
			{Weight: phrase.Symptom, Match: crashes(crashing.where(func(f cluster.Finding) bool { return f.Exit != nil && f.Exit.Crashes > 1 }))},
			{Grace: lasting, Weight: phrase.Symptom, Match: crashes(crashing)},
		},
	}, {
		Code: "control-plane-crashing",
		Rules: []Rule{{Grace: aWhile, Weight: phrase.Symptom, Match: onFinding("Pod", "CrashLoopBackOff").where(isControlPlane).
			means("{part} keeps crashing on {node}.")}},
	}, {
		Code: "app-data-mismatch", Title: "A database's volume does not fit its settings",
		About: "A database takes its passwords and format from its first start. Its claim outlives the release, and a chart may make new passwords each time.",
		Fix: "- The volume is from an earlier install, and keeps that one's password. Put it back in the Secret, or change it in the database. " +
			"Compare the ages:\n  kubectl -n {namespace} get pvc,secrets\n- The app and the database read different Secrets or keys. Give both the same.",
		Hides: []string{"crash-loop", "job-failed"},
	}, {
		Code: "out-of-memory", Title: "A container runs out of memory",
		About: "The kernel killed the container for passing its memory limit, or because the node itself ran out.",
		Fix: "- It needs more than its limit. Raise that in the values of {app|the app}, or make its heap, cache or number of workers smaller:\n" +
			"  resources: {limits: {memory: SIZE}}\n- It has no limit, or was below it. The node ran out: give it more memory, or the other pods limits.\n" +
			"- Its use grows until any limit is reached. That is a leak, so try another version.",
		Hides: []string{"container-start-failed", "machine-too-small"},
		Rules: []Rule{{Match: onFinding("Pod", "CrashLoopBackOff", "OOMKilled").
			where(func(f cluster.Finding) bool { return f.Exit != nil && f.Exit.Reason == "OOMKilled" }).
			means("{subject} was killed for using too much memory.")}},
	}, {
		Code: "container-start-failed", Title: "A container cannot be started",
		About: "The image is on the node, but the runtime refuses the container as it is specified.",
		Fix: "- It fails on every node. Correct the container's command, mounts, limits or security context in the values of {app|the app}:\n" +
			"  kubectl -n {namespace} describe pod {pod}\n- Other pods fail there too, or only now and then. The node is overloaded, " +
			"its runtime is broken or old, or it lacks what the message names, such as overlay, a cgroup or apparmor_parser.",
		Hides: []string{"crash-loop"},
		Rules: []Rule{{Grace: briefly, Match: onLog(
			text("has runAsNonRoot and image <will run as root|has non-numeric user>", "runAsUser breaks non-root policy").
				Says("{subject|A pod} must not run as root, and its image names no numeric user other than root.",
					"Give the pod a user:\n  securityContext: {runAsUser: 65534}\nIf the manifests are the app's own, use those of the image's release."),
			text("exec: {program}: <executable file not found|stat |permission denied|is a directory>").
				Near("OCI runtime create", "starting container process", "StartError").Unless("OCI runtime exec", "/bin/installer").
				Says("The image has no program {program} that can be run.",
					"- The pod's command is wrong for this image or tag, or its args replaced the image's command. Compare them with the image's entrypoint.\n"+
						"- A volume is mounted over the program's folder.\n"+
						"- The file is not executable for the pod's user. One from a ConfigMap needs defaultMode: 0755."),
			text("mounting {path} to rootfs ... not a directory").Says("A file is mounted over a folder, or a folder over a file.",
				"Check that the subPath is a key of the ConfigMap or Secret, or that the host path exists: one that does not is made as a folder."),
			text("mounting {path} to rootfs ... read-only file system").Says("The mountPath of {path} lies inside a read-only volume.", "Move one of the two."),
			text("mounting {path} to rootfs ... no such device").Says("{path} is mounted as a file system that the kernel lacks, and not as a bind mount.",
				"Correct the mount's type, or add bind to its options.\n[talos] An entry of machine.kubelet.extraMounts needs that option, whatever its type."),
			text("mounting {path} to rootfs").Says("{path} cannot be mounted into the container.",
				"- The source is gone: a host path, or the subPath of a ConfigMap that has changed. Check it, and delete the pod.\n"+
					"- Its mountPath lies inside a read-only volume, such as a Secret at /run/secrets. Move one of them."),
			text("forbidden sysctl: {sysctl}", "SysctlForbidden").Says("The kubelet does not allow the sysctl {sysctl|that the pod sets}.",
				"Add it to the kubelet's allowedUnsafeSysctls.\n"+
					"[talos] That takes a patch:\n  machine: {kubelet: {extraConfig: {allowedUnsafeSysctls: [{sysctl}]}}}"),
		)}, {Grace: briefly, Weight: phrase.Symptom, Match: either(
			onLog(text("OCI runtime <create|start> failed: {why...}", "failed to generate container ... spec: {why...}",
				"failed to create containerd <task|container>: {why...}", "no command specified").
				Unless("Error running Containerd(", "is reserved for", "context deadline exceeded").
				Means("The runtime cannot start {subject|the container}: {why|it has no command}.")),
			onFinding("Pod", "CreateContainerError", "CreateContainerConfigError", "RunContainerError", "StartError", "PostStartHookError").
				where(func(f cluster.Finding) bool { return !passesByItself().MatchString(f.Message) }).means("The runtime cannot start {subject}: {message}."),
		)}},
	}, {
		Code: "container-runtime-slow", Title: "The container runtime is not keeping up",
		About: "containerd took longer than the kubelet waits, so the kubelet asked again for a name that is still taken. " +
			"A slow or overloaded disk is the usual cause.",
		Fix:       "It often clears by itself. If not, look at the node's disk and load.\n[talos] They are in:\n  {talosctl} dashboard",
		Retryable: true,
		Rules: []Rule{{Grace: lasting, Match: onMessage(
			text("failed to reserve <container|sandbox> name").Means("The runtime of {node|the node} is too slow in starting {subject|a container}."),
		)}},
	}, {
		Code: "probe-failing", Title: "A container runs but does not become ready",
		About: "Its readiness or startup probe keeps failing: it is slow to start, waits for something else, or listens elsewhere than the probe looks.",
		Fix: "Read its log:\n  kubectl -n {namespace} logs {pod} --all-containers\n" +
			"- It is still starting, or waits for something that it names. If it is only slow, give the probe more time.\n" +
			"- It serves, but on another port, path or scheme than the probe's, only after a login, or only on 127.0.0.1.\n" +
			"- The probe times out. Its timeoutSeconds, 1 by default, is too short for a busy container, or the CNI or a firewall keeps the kubelet from it.",
		Retryable: true,
		Rules: []Rule{{Grace: lasting, Weight: phrase.Symptom, Match: onMessage(
			text("<Readiness|Startup|Liveness> probe <failed|errored>: {why...}", "<Readiness|Startup|Liveness> probe failed").
				Means("{subject|A container} runs, but fails its probe: {why|it gives no reason}."),
		)}},
	}, {
		Code: "rollout-stalled", Title: "A workload did not become ready",
		About: "Its pods were not all ready in time. The message does not say why; the pods and their events do.",
		Fix: "See what is not ready:\n  kubectl -n {namespace} get pods,pvc,services\n" +
			"- A pod is in CrashLoopBackOff, or Running and not ready. Its log names the setting or service that it lacks.\n" +
			"- A pod is Pending or ContainerCreating. Its claim has no volume, no node has room or tolerates it, or a Secret is missing.\n" +
			"- A pod is in ImagePullBackOff. The image is wrong or private, or the node cannot reach the registry.\n" +
			"- A LoadBalancer Service is <pending>, because no load balancer gives it an address.\n" +
			"- All is ready by now. It was only slow, so raise the timeout.\n" +
			"To have a pod explained:\n  kubectl -n {namespace} describe pod {pod} | bootui explain -",
		Retryable: true,
		Hides:     []string{"timeout", "flux-not-reconciled", "helm-release-state"},
	}}
}

// passesByItself is how the kubelet says that it will try to create a container again.
var passesByItself = phrase.Lazy(`failed to sync|deadline exceeded|is reserved for|not found$|couldn't find key`)

func isControlPlane(f cluster.Finding) bool {
	return slices.Contains([]string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"}, f.Part)
}
