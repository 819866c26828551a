package paste

// workloadRules recognise workloads, claims and Services that are not ready, mostly without saying why.
func workloadRules() []Rule {
	const describe = "Pass on its description:\n  kubectl -n {namespace} describe pod {pod} | bootui explain -"
	const lost = "{pod|A container} was lost when its node rebooted, went silent or evicted it."
	const leftover = "If its replacement runs, it is only a leftover. If not, check the node:\n  kubectl get nodes"
	const notStarted = describe + "\n- It is Pending. No node has room for it or is tolerated, or its claim has no volume.\n" +
		"- It is ContainerCreating. A volume, Secret or ConfigMap cannot be mounted, the node's CNI fails, or the image is still being pulled.\n" +
		"- It is in Init or CrashLoopBackOff. A container fails, or waits for a service that its log names."
	return []Rule{
		cause("untolerated-taint",
			text("node(s) were unschedulable").With("didn't match Pod's node affinity", "volume node affinity conflict").Unless("Insufficient").
				Says("A node is cordoned, and the pod or its volume fits none of the others.",
					"- The cordoned node is the one that it needs. Once its maintenance is over:\n  kubectl uncordon NODE\n"+
						"- It is not. Correct the pod's nodeSelector or affinity."),
		),
		cause("no-matching-node",
			text("Predicate NodeAffinity failed").Says("The kubelet refused a pod that was placed on its node, whose labels did not fit at that moment.",
				"- The node had just restarted. If the pod's replacement runs, this one is only a leftover: delete it.\n"+
					"- The pod sets nodeName, or the label was removed. Correct its nodeSelector, or label the node."),
		),
		cause("insufficient-resources",
			text("no healthy devices present", "requested number of devices unavailable", "Allocate failed due to").
				Says("The pod's device, such as a GPU, was not there when it started, as after a reboot.",
					"Check that the device's plugin runs on the node, and then delete the failed pod."),
			text("Insufficient <nvidia.com|amd.com|gpu.intel.com>/").Says("No node offers a free GPU of the kind that the pod asks for.",
				"See what the nodes have under Allocatable:\n  kubectl describe nodes\n"+
					"- None. The device plugin does not run there, or finds no driver. NVIDIA's must run with the nvidia runtime class.\n"+
					"- Another pod has it, perhaps the one being replaced. A GPU serves one pod, unless the plugin is set to share it."),
		),
		symptom("volume-provisioning-failed",
			text("bound to non-existent pv", "has lost its PersistentVolume", "already bound to a different claim", "Cannot bind to requested volume").
				Says("The claim's volume is gone, belongs to another claim, or does not fit it.",
					"Compare the claim with the volumes. A Released volume keeps its old claimRef until that is removed:\n  kubectl get pv"),
			text("no volume plugin matched").
				Says("The claim's class has no provisioner, so its volumes must be made by hand.",
					"Create a PersistentVolume of that class, or use a class that has a provisioner."),
			text("Warning ProvisioningFailed").Means("The claim's provisioner cannot make the volume."),
		),
		generic("volume-provisioning-failed",
			text("NAME STATUS VOLUME CAPACITY ... Pending", "StorageClass: {class} Status: Pending").UnlessNear("waiting for first consumer").
				Means("A claim is Pending. The list does not say why; its events do."),
		),
		symptom("api-not-ready", text("services have not yet been read").
			Says("The kubelet has not yet listed the cluster's Services, which it needs for any pod.",
				"That passes within a minute of a restart. If it lasts, the kubelet's log says why.\n- It does not reach the API server.\n"+
					"- It is newer than the API server, which refuses its request. Upgrade the control plane before the kubelets.")),
		generic("volume-mount-failed",
			text("MountVolume ... <failed to sync|not registered>", "Error: failed to sync <secret|configmap> cache").
				Says("The kubelet has not yet read from the API what the pod needs. "+
					"That passes within a minute of a restart, unless it cannot reach the API.", "If it lasts, restart the kubelet, and read its log."),
		),
		symptom("load-balancer-pending",
			text("can't change sharing key", "is not allowed in config", "new config not compatible with assigned IPs", "no enabled CiliumLoadBalancerIPPools",
				"already allocated to an incompatible service").
				Says("A LoadBalancer Service asks for an address that is taken, or that no pool holds.",
					"Compare the address or pool that it asks for with the load balancer's pools, and with:\n  kubectl get services -A\n"+
						"To share an address, Services need the same allow-shared-ip annotation, different ports, and externalTrafficPolicy: Cluster."),
			text("nolbIPsIPFamily").Says("MetalLB cannot use the addresses that a Service already has, usually from another load balancer.",
				"Run only one.\n[k3s] Start the servers with --disable=servicelb."),
			text("Failed to allocate IP for", "IP allocation failed", "no available IPs", "ran out of allocatable IPs").
				Says("The load balancer has no address for a Service.", "Compare its pools with the addresses in use:\n  kubectl get services -A\n"+
					"- It has no pool, or the pool is not in its namespace or does not select the Service.\n- Every address of the pool is taken, "+
					"or it has autoAssign: false.\n"+
					"- The pool is empty: its range runs backwards, or is of the other IP family."),
			text("does not have load balancer ingress IP", "AddressNotAssigned", "LoadBalancer ... <pending>", "SyncLoadBalancerFailed").
				Means("A LoadBalancer Service has been given no address."),
		),
		generic("node-disk-full", row("Evicted").Means("{pod} was evicted, as pods are when their node is short of disk space or memory.")),
		vague("rollout-stalled",
			row("<Pending|ContainerCreating|Running>").With("coredns-{id} 0/1 ").Says("CoreDNS is not ready, as it cannot be without a working pod network.",
				"See whether a CNI and kube-proxy run on every node:\n  kubectl get pods -A -o wide\n"+
					"- It is Pending. No CNI is installed, so the nodes are not ready.\n"+
					"- It is ContainerCreating. The CNI's agent fails, or an earlier CNI's config is left in /etc/cni/net.d.\n"+
					"- It is Running. It cannot reach the API: a firewall blocks the pod subnet, or that overlaps the LAN."),
			row("<ContainerStatus|>Unknown").Says(lost, leftover),
			text("container could not be located when the pod was", "Reason: Unknown Exit Code: 255").Says(lost, leftover),
			row("<Pending|ContainerCreating|PodInitializing|Init:>").Says("{pod} has not started. The list does not say why; its events do.", notStarted),
			row("Running").With(" 0/").Says("{pod} runs, but is not ready.", "Read its log, and its events:\n"+
				"  kubectl -n {namespace} describe pod {pod}\n- It is still starting, or waits for a database, a peer or the API that it cannot reach.\n"+
				"- The probe has the wrong port or path, or too short a timeout.\n"+
				"- For metrics-server, it does not trust the kubelets, and needs --kubelet-insecure-tls."),
			text("is waiting to start: PodInitializing").Says("The pod's init containers have not finished.",
				"Find the one that runs or fails, and read its log with -c:\n  kubectl -n {namespace} describe pod {pod}\n"+
					"- It waits for a database, a service or the API, which is down or not reachable.\n"+
					"- It crashes, often on a volume's permissions, or its image cannot be pulled.\n"+
					"- None has started. A volume cannot be mounted, or the CNI fails, as the events say."),
			text("does not have a host assigned", "pod is not running. Current status=", "unable to upgrade connection: container not found",
				"<State: Waiting Reason|is waiting to start>: <ContainerCreating|PodInitializing>").
				Says("The pod is not running. The text does not say why.", notStarted),
			text("exceeded its progress deadline", "ProgressDeadlineExceeded", "not ready. status: ", "resource not ready, name: ", "timeout waiting for: [",
				"failed early due to stalled resources",
				"<Deployment|DaemonSet|StatefulSet> is not ready: ", ": deployment not ready", "Running <install|upgrade> action with timeout of",
				"Helm <install|upgrade> failed ... <timed out waiting for the condition|context deadline exceeded>", "no <ready |>pods found for namespace",
				"<INSTALLATION FAILED|UPGRADE FAILED|being set|original upgrade error>: <timed out waiting|context deadline exceeded|client rate limiter Wait>",
				"timed out waiting for all resources to be ready", "being set: timeout waiting",
				"<Installing it now.|helm install|helm upgrade> ... Error: <timed out waiting for the condition|context deadline exceeded>",
				"timed out waiting for the condition on <pod|deployment|daemonset|statefulset>", "Waiting for ... rollout to finish",
				"does not have minimum availability", "health check failed after").
				UnlessLater("successfully rolled out").Means("A workload did not become ready in time; the text does not say why."),
		),
	}
}
