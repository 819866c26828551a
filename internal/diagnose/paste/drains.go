package paste

import "bootui/internal/diagnose/phrase"

// drainRules recognise what keeps pods from leaving a node.
func drainRules() []Rule {
	refused := func(pod string, others ...string) phrase.Sign {
		return text(append(others, "error when evicting pod<s/| >"+pod)...).Unless("is forbidden")
	}
	return []Rule{
		cause("drain-blocked",
			refused("instance-manager-", "PDB is blocked: ").Says("Longhorn protects its instance manager while a volume is attached to the node, "+
				"or the node has a volume's last healthy replica.",
				"See which volumes those are:\n  kubectl -n longhorn-system get volumes.longhorn.io,replicas.longhorn.io -o wide\n"+
					"- A volume is still attached there. Stop or move the pod that uses it.\n"+
					"- The node has a volume's only healthy replica. Add a replica on another node, or change Longhorn's setting node-drain-policy. "+
					"On a single node, reboot without a drain.\n"+
					"- A replica is still being rebuilt elsewhere. Wait for it, with a longer timeout for the drain.\n"+
					"- Nothing of the kind is left. An orphaned engine holds the budget: delete that instance manager's pod."),
			refused("rook-ceph-").Says("Rook lets only one failure domain go down at a time, and none while Ceph is recovering.",
				"Wait until Ceph is healthy and its placement groups are clean, or fix what keeps it from that:\n"+
					"  kubectl -n rook-ceph get cephcluster,poddisruptionbudgets"),
			text("Eviction triggered evacuation of VMI").Says("KubeVirt holds the eviction until the VM has migrated.",
				"If it stays, the VM cannot migrate or has nowhere to go. Stop it, or fix the migration:\n  kubectl get vmim -A"),
			text("more than one PodDisruptionBudget").
				Says("The pod is covered by two disruption budgets, and so can never be evicted.",
					"Delete one of them:\n  kubectl -n {namespace} get poddisruptionbudgets"),
			text("evicting pods/{pod} -n {namespace} ... would violate the pod's disruption budget", "would violate the pod's disruption budget").
				Means("{pod|A pod} may not be evicted: its disruption budget forbids it."),
			text("cannot delete <DaemonSet-managed Pods|Pods with local storage|Pods that declare no controller|Pods not managed by>",
				"cannot delete Pods declare no controller",
				"error: pods not managed by ReplicationController", "(use --<ignore-daemonsets to ignore|delete-local-data to override>)").
				Says("kubectl drain needs permission to skip or delete some of the pods.",
					"Add the flags that it names. --ignore-daemonsets is harmless. --delete-emptydir-data loses those pods' scratch data, and --force "+
						"deletes pods that nothing will make again."),
		),
		symptom("drain-blocked",
			text("error when evicting pods/{pod} -n {namespace}: ... <global timeout reached|deadline>").
				Says("{pod} could not be evicted before the drain's time ran out.", "See which budget allows no disruption:\n"+
					"  kubectl -n {namespace} get poddisruptionbudgets\n"+
					"- One guards a lone replica, a database's primary or a storage pod. Add a replica on another node, or relax the budget. "+
					"On a single node, go without a drain.\n"+
					"- None does. The pods are many or slow to stop. Raise the drain's timeout.\n"+
					"[talos] talosctl upgrade takes --drain=false and --drain-timeout from version 1.13."),
			text("can only evict pods with spec.nodeName set to itself").
				Says("The pod has already moved to another node under the same name.", "Nothing needs doing: the drain goes on when its wait ends."),
			text("failed waiting on pod {pod} to be deleted", "error when waiting for pod {pod} ... <terminating|to terminate>",
				"drain did not complete within", "There are pending pods in node").Unless("is forbidden").
				Says("Pods were evicted, but had not left the node in time.",
					"See what is left:\n  kubectl get pods -A -o wide --field-selector spec.nodeName={node}\n"+
						"- The node is NotReady, so nobody confirms that they have stopped. Bring it back, or delete the Node if it is gone for good.\n"+
						"- A pod has a long grace period, a finalizer, or a volume that does not unmount."),
		),
		cause("talos-sequence-failed",
			text("error creating Kubernetes client for drain", "error cordoning node").Near("talos", "rpc error", ":6443").
				Unless("only available on", "x509", "is forbidden").
				Says("talosctl drains the node through the Kubernetes API, from this computer, and could not use it. The node has not rebooted.",
					"- This computer does not reach the cluster's endpoint, or the API is down. Try kubectl from here.\n"+
						"- The cluster is not bootstrapped, or the talosconfig may not fetch a kubeconfig.\n"+
						"To go without the drain, give --drain=false."),
			text("task cordonAndDrainNode ... failed", "failed to cordon node").Unless("evict", "x509", "is forbidden").
				Says("Talos could not cordon the node, for which it needs the Kubernetes API and its Node.",
					"- The API does not answer, as before the bootstrap or while a VIP moves. Bring it back, and try again.\n"+
						"- The Node was deleted, or has never registered under this name:\n  kubectl get nodes\n"+
						"Either way, a node can be shut down with --force, or reset with --graceful=false, which skip this step."),
		),
	}
}
