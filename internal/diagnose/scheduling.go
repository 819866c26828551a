package diagnose

import "bootui/internal/diagnose/phrase"

// schedulingPages explain the scheduler's reasons. It lists one for each node, and control plane nodes that repel
// workloads are rarely the one that matters, so the other reasons hide taints.
func schedulingPages() []Page {
	const noLabels = "No usable node has the labels that {subject|the pod} asks for."
	wrongLabels := text("didn't match <Pod's node affinity|node selector>", "Predicate NodeAffinity failed", "didn't match scheduler-enforced node affinity").
		Unless("not-ready", "node.kubernetes.io/unreachable")
	repelled := onMessage(
		text("node(s) were unschedulable").
			Says("The nodes that {subject|the pod} could use are cordoned.", "Unless they are being drained on purpose:\n  kubectl uncordon NODE"),
		text("taint <{|>node-role.kubernetes.io/<control-plane|master>").
			Means("The taint of the control plane nodes repels {subject|the pod}, and no other node takes it."),
		text("had <untolerated taint|taint>", "had taints that the pod didn't tolerate").
			Says("Every node that {subject|the pod} could use has a taint that it does not tolerate.",
				"Tolerate or remove the taint. A not-ready taint means that the node or its CNI is not up. To list the taints:\n"+
					"  kubectl get nodes -o 'custom-columns=NAME:.metadata.name,TAINTS:.spec.taints[*].key'"),
	)
	return []Page{{
		Code: "insufficient-resources", Title: "No node has room for the pod",
		About: "The scheduler counts what pods request, not what they use. A device such as a GPU counts only once its plugin runs on the node.",
		Fix: "Lower `resources.requests` in the values of {app|the app}, or give the nodes more. Too many pods is the kubelet's maxPods, and a device " +
			"counts only while its plugin runs. To see what is taken:\n  kubectl describe nodes",
		Hides: []string{"too-few-nodes"},
		Rules: []Rule{{Grace: briefly, Weight: phrase.Symptom, Match: onMessage(
			text("Insufficient {resource}").With("nodes are available", "FailedScheduling", "trigger scale-up").
				Means("No node has enough free {resource} for {subject|the pod}."),
			text("nodes are available ... <Too many pods|cannot allocate all claims>", "OutOf<cpu|memory|pods> ", "Node didn't have enough resource",
				"UnexpectedAdmissionError").Unless("OutOfMemoryError", "no healthy devices").
				Means("The nodes have no room left for {subject|the pod}."),
		)}},
	}, {
		Code: "too-few-nodes", Title: "The pod's replicas need more nodes than there are",
		About: "Replicas that must be apart, or that use the same host port, need a node each. Cilium's operator, for one, asks for two.",
		Fix: "- There are more replicas than nodes that take them. Run fewer, add nodes, or relax the constraint in the values of {app|the app}.\n" +
			"- In a rollout, the old pod holds the place. Set the strategy's maxSurge to 0 and its maxUnavailable to 1.\n" +
			"- Another app has the host port, or the pod's volume ties it to a node that another replica has. Move one of them.",
		Hides: []string{"no-matching-node"},
		Rules: []Rule{{Grace: lasting, Weight: phrase.Symptom, Match: onMessage(
			text("didn't have free ports for the requested pod ports").Means("The host port of {subject|the pod} is taken on every node that it could use."),
			text("topology spread constraints (missing required label)").Says("The nodes lack the label that {subject|the pod} is to be spread by.",
				"Give them the topologyKey, usually topology.kubernetes.io/zone, or spread by kubernetes.io/hostname."),
			text("didn't <match pod anti-affinity|satisfy existing pods anti-affinity|match pod affinity|match pod topology spread>").
				Means("No node is left that meets the affinity or spread rules of {subject|the pod}."),
			text("ReadWriteOncePod access mode", "node(s) had no available disk").Means("Another pod holds the volume of {subject|the pod}."),
			text("exceed max volume count").Means("The nodes cannot attach any more volumes."),
		)}},
	}, {
		Code: "no-matching-node", Title: "No node matches the pod's selector",
		About: "The pod, or the volume that it is bound to, is confined to nodes with certain labels, and no usable node has them. " +
			"Old charts look for node-role.kubernetes.io/master, which no longer exists.",
		Fix: "See the labels:\n  kubectl get nodes --show-labels\n" +
			"- No node has them. Correct the nodeSelector or affinity in the values of {app|the app}, or label a node.\n" +
			"- One has them, and the message also counts a tainted node. Tolerate that taint, or remove it.",
		Hides: []string{"untolerated-taint"},
		Rules: []Rule{
			{Grace: briefly, Weight: phrase.Symptom, When: nodesReady, Match: onMessage(wrongLabels.Unless("taint(s)").Means(noLabels))},
			{Grace: lasting, Weight: phrase.Symptom, Match: onMessage(
				text("volume node affinity conflict", "didn't match PersistentVolume's node affinity", "had no available volume zone").
					Says("The volume of {subject|the pod} is tied to a node or zone where the pod cannot run.", "See where the volume is:\n"+
						"  kubectl describe pv\n- That node is down, full or tainted, or the pod's own selector rules it out. Make it usable.\n"+
						"- The node was replaced under another name. Restore the data into a new claim.\n"+
						"- The volumes were made before the pod was placed. Use a class with volumeBindingMode: WaitForFirstConsumer."),
				wrongLabels.Means(noLabels),
			)},
		},
	}, {
		Code: "cloud-provider-missing", Title: "Nodes wait for a cloud controller",
		About: "With an external cloud provider, each node is tainted until a cloud controller manager has initialised it.",
		Fix: "Install the cloud controller manager, or find out why it does not run. If there is no cloud, turn the external cloud provider off.\n" +
			"[bootui] As an app with `cni: true` it runs early enough.\n[talos] The setting is cluster.externalCloudProvider.",
		Hides: []string{"cni-not-ready"},
		Rules: []Rule{{Grace: aWhile, Weight: phrase.Symptom, Match: onMessage(
			text("taint ... node.cloudprovider.kubernetes.io/uninitialized").Means("The nodes are tainted until a cloud controller manager initialises them."),
		)}},
	}, {
		Code: "untolerated-taint", Title: "Every node repels the pod",
		About: "Control plane nodes are tainted so that they run no workloads, which leaves a cluster without workers nowhere to put them. " +
			"A not-ready taint points at the CNI instead.",
		Fix: "If the workers have taints too, tolerate or remove those. Otherwise add a worker, or let the control plane nodes run workloads.\n" +
			"[bootui talos] In the config:\n  talos:\n    allowSchedulingOnControlPlanes: true\n" +
			"[!bootui talos] That takes a patch:\n" +
			"  cluster: {allowSchedulingOnControlPlanes: true}\n" +
			"[!talos] To remove the taint:\n  kubectl taint nodes --all node-role.kubernetes.io/control-plane-",
		Rules: []Rule{
			{Grace: lasting, Weight: phrase.Symptom, When: nodesReady, Match: repelled},
			{Grace: aWhile, Weight: phrase.Symptom, Match: repelled},
		},
	}}
}
