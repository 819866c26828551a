package diagnose

import (
	"fmt"

	"bootui/internal/cluster"
	"bootui/internal/safetext"
)

// wipePages explain why a machine is not wiped or installed.
func wipePages() []Page {
	return []Page{{
		Code: "wrong-cluster", Title: "The machines belong to a cluster of another name",
		About: "Every node's machine config holds its cluster's name. A command that takes nodes down refuses one with another name, as in a copied folder.",
		Fix:   "If this is the cluster that you mean, put its name in the config. `bootui up` renames a cluster, and asks first.",
		Rules: []Rule{{Match: onError(func(e *cluster.WrongClusterError) *Problem {
			return &Problem{
				Cause: sentence(e.Error()),
				Fix: fmt.Sprintf("If you mean other machines, correct the addresses. If you do mean the cluster %s, set `name: %[1]s` in the config.",
					e.Running),
			}
		})}},
	}, {
		Code: "secrets-shared", Title: "The secrets belong to another cluster",
		About: "Machines with the same secrets find each other through discovery and join one cluster, whatever their configs call it.",
		Fix:   "Give this config a secrets file of its own. To rename a cluster, do that first, and add machines afterwards.",
		Rules: []Rule{{Match: onError(func(e *cluster.SecretsSharedError) *Problem {
			return &Problem{
				Cause: fmt.Sprintf("No machine is installed, because %s holds the secrets of the cluster %s, which it would join.", e.Secrets, e.Cluster),
				Fix: fmt.Sprintf("For a separate cluster, name a new file under `talos`, and bootui makes it:\n  secrets: %s\n"+
					"To rename %s instead, run `bootui up` with only its existing nodes in the config, and add machines afterwards.", e.Own, e.Cluster),
			}
		})}},
	}, {
		Code: "snapshot-failed", Title: "etcd's data could not be saved",
		About: "bootui wipes no machine until it has saved etcd's data, or knows that there is none. A node that does not answer may hold all of it.",
		Fix: "Bring the control plane nodes back, and check that .bootui/snapshots can be written. " +
			"If you are sure that the data is not needed, pass --no-snapshot.",
		Retryable: true,
		Rules: []Rule{{Grace: 5 * briefly, Match: onError(func(*cluster.SnapshotError) *Problem {
			return &Problem{Cause: "Nothing goes on, because etcd's data could not be saved."}
		})}},
	}, {
		Code: "reset-in-container", Title: "Talos cannot reset in a container",
		About: "A container has no partitions for Talos to wipe.",
		Fix:   "Delete the container and its volumes, and create it anew.",
		Rules: []Rule{{Match: onError(func(e *cluster.ContainerResetError) *Problem {
			return &Problem{Cause: e.Node.Name + " runs in a container, where Talos cannot reset."}
		})}},
	}, {
		Code: "etcd-stray-member", Title: "etcd has a member that the config lacks",
		About: "The member may hold the cluster's data, so wiping all the others would neither destroy the cluster nor leave it working.",
		Fix:   "Add the node to the config, or remove its member with `bootui remove`.",
		Rules: []Rule{{Match: onError(func(e *cluster.StrayMemberError) *Problem {
			return &Problem{
				Cause: sentence(e.Error()),
				Fix:   "Add the node to the config. If it is gone for good, run `bootui remove " + safetext.ShellWord(e.Member.Name) + " --dead`.",
			}
		})}},
	}}
}
