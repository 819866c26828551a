package diagnose

import (
	"fmt"

	"bootui/internal/cluster"
	"bootui/internal/diagnose/phrase"
	"bootui/internal/safetext"
)

// etcdDataPages explain etcd's start and its data.
func etcdDataPages() []Page {
	return []Page{{
		Code: "etcd-not-bootstrapped", Title: "etcd is waiting to be bootstrapped or to join",
		About: "A new control plane node waits until one node has been told to start etcd, and the others then join it.",
		Fix: "Ask each control plane node whether etcd exists:\n  {talosctl.cp} etcd members\n" +
			"- None lists members, and the cluster is new. Bootstrap one node, once, as `bootui up` does by itself:\n  {talosctl} bootstrap\n" +
			"- One lists members. Do not bootstrap: this node cannot join them. It must find them, through discovery or the cluster endpoint, and reach " +
			"their TCP ports 2379 and 2380. With several networks, choose one in cluster.etcd.advertisedSubnets. " +
			"A listed member that is down, such as this node's former self, must be removed first.\n" +
			"- The node was bootstrapped already. It cannot pull etcd's image, for want of DNS, a route or the right time:\n  {talosctl} dmesg",
		Retryable: true,
		Hides:     []string{"api-refused", "api-unreachable", "kubeprism-unreachable", "etcd-unhealthy", "node-not-registered"},
	}, {
		Code: "etcd-already-bootstrapped", Title: "etcd has been bootstrapped already",
		About: "The node holds etcd data, so an earlier bootstrap or restore wrote it, or the node joined a cluster. " +
			"Bootstrap is needed once in a cluster's life.",
		Fix: "Do not bootstrap again, here or on another node. If this lists members, carry on:\n  {talosctl} etcd members\n" +
			"If it does not, read etcd's log: the data may be an earlier cluster's, left on a disk that was not wiped.\n" +
			"[!bootui] Terraform forgets a bootstrap with its state. Import talos_machine_bootstrap, with any ID.\n" +
			"If you are restoring a snapshot, every control plane node must first be without etcd data. `bootui restore FILE` sees to that.",
	}, {
		Code: "etcd-no-address", Title: "etcd has no address to listen on",
		About: "Talos ignores a node's addresses inside the pod and service subnets, and those outside cluster.etcd.advertisedSubnets. " +
			"The default service subnet reaches from 10.96.0.0 to 10.111.255.255.",
		Fix:   "See whether the LAN address is in this list. If not, move the subnets or the LAN:\n  {talosctl} get nodeaddresses routed-no-k8s",
		Hides: []string{"etcd-snapshot-unusable"},
	}, {
		Code: "etcd-not-starting", Title: "etcd does not start after the bootstrap",
		About: "The node was asked to bootstrap and has written no data. Usually it is still pulling etcd's image. " +
			"bootui does not ask again until the node has rebooted, because a repeat can leave etcd stopped.",
		Fix: "Look for a failed pull in the node's log. A reboot forgets the request, so that it can be sent again:\n" +
			"  {talosctl} dmesg\n  {talosctl} reboot",
		Retryable: true,
		Hides:     []string{"etcd-not-bootstrapped"},
		Rules: []Rule{{Grace: aWhile, Weight: phrase.Symptom, Match: onError(func(e *cluster.EtcdPendingError) *Problem {
			return &Problem{
				Cause: fmt.Sprintf("%s was asked to bootstrap, and etcd has not started.", e.Node),
				Fix: fmt.Sprintf("Read the node's log. A reboot forgets the request, and bootui then sends it again:\n  %[1]s dmesg\n  %[1]s reboot",
					talosctl(e.Node.Address)),
			}
		})}},
	}, {
		Code: "etcd-stopped", Title: "etcd has stopped",
		About: "The node has etcd's data, but the service has finished and Talos will not start it again. " +
			"A Bootstrap that is repeated just as etcd starts does that.",
		Fix: "Reboot the node, with `bootui reboot NODE`. etcd then starts from its data, with no new bootstrap.",
		Rules: []Rule{{Grace: briefly, Match: onError(func(e *cluster.EtcdStoppedError) *Problem {
			return &Problem{
				Cause: fmt.Sprintf("etcd has stopped on %s, and only a reboot starts it again.", e.Node),
				Fix:   "Reboot the node. etcd then starts from its data, with no new bootstrap:\n  " + talosctl(e.Node.Address) + " reboot",
			}
		})}},
	}, {
		Code: "etcd-state-unknown", Title: "A control plane node cannot say whether it has etcd's data",
		About: "bootui bootstraps etcd only when every control plane node is provably empty. " +
			"One that is down, skipped or unconfigured might hold the cluster, and bootstrapping another would make a second one.",
		Fix:       "Bring the node back. If it is dead for good, vouch for that with `bootui up --assume-empty NODE`.",
		Retryable: true,
		Rules: []Rule{{Grace: briefly, Match: onError(func(e *cluster.EtcdUnknownError) *Problem {
			if !e.Silent {
				return nil
			}
			return &Problem{
				Cause: fmt.Sprintf("etcd is not bootstrapped, because %s may hold its data and cannot be asked.", e.Node),
				Fix: fmt.Sprintf("Bring %s back. If it is dead for good, or never had any data, vouch for that with `bootui up --assume-empty %s`.",
					e.Node.Name, safetext.ShellWord(e.Node.Name)),
			}
		})}},
	}, {
		Code: "etcd-data-lost", Title: "The cluster has run before, and its etcd is gone",
		About: "Every control plane node is empty, but its mark, the journal, a kubelet or the endpoint shows that the cluster has existed. " +
			"A bootstrap would make an empty cluster in its place, or a second one beside it.",
		Fix: "If a control plane node is missing from the config, add it.\n" +
			"To bring the cluster back from a snapshot, run `bootui restore FILE`. bootui keeps its own in .bootui/snapshots.\n" +
			"To start anew with an empty cluster, run `bootui reset` and then `bootui up`.",
		Rules: []Rule{{Match: onError(func(e *cluster.EtcdLostError) *Problem {
			return &Problem{Cause: "No control plane node in the config has etcd's data, but this cluster has run before.", Evidence: e.Traces}
		})}},
	}, {
		Code: "etcd-full", Title: "etcd's database is full",
		About: "etcd has reached its size quota and takes no more writes until it is defragmented and the alarm is cleared.",
		Fix: "Defragment one member at a time, and then clear the alarm. " +
			"If it stays full, delete what fills it, often events or a scanner's reports, or raise quota-backend-bytes.\n" +
			"[talos] The commands are:\n" +
			"  {talosctl.cp} etcd defrag\n  {talosctl.cp} etcd alarm disarm\n" +
			"[!talos] With etcdctl, after compacting to the revision that endpoint status shows:\n" +
			"  etcdctl compact REVISION\n  etcdctl defrag\n  etcdctl alarm disarm",
		Rules: []Rule{{Match: onLog(text("database space exceeded", "alarm:NOSPACE").Means("etcd has reached its size quota and refuses writes."))}},
	}, {
		Code: "etcd-data-damaged", Title: "etcd's data is damaged",
		About: "A power cut on a disk that ignores flushes, or a failing disk, leaves files that etcd refuses to open.",
		Fix: "First see whether the other members are healthy, and take a snapshot from one. " +
			"If they are, remove this member and add it again with no data, and it gets that from them. " +
			"If none is, restore a snapshot.\n" +
			"[talos] The commands are `bootui backup`, then `bootui remove {node}` and `bootui up`, or else `bootui restore FILE`. To see the members:\n" +
			"  talosctl etcd status --nodes OTHER_CONTROL_PLANE\n" +
			"[k3s] A snapshot is restored with k3s server --cluster-reset --cluster-reset-restore-path=FILE.\n" +
			"[kubeadm] A snapshot is restored with etcdutl snapshot restore FILE.",
		Rules: []Rule{{Grace: briefly, Match: onLog(
			text("<wal|walpb>: crc mismatch", "failed to recover v3 backend from snapshot", "failed to find database snapshot file",
				"snap: snapshot file doesn't exist",
				"alarm:CORRUPT",
				"etcdserver: <corrupt cluster|data corruption>",
				"is out of range [lastIndex", "freepages: failed to get all reachable pages", "wal: <file not found|max entry size limit exceeded>",
				"found data inconsistency with peers").Unless("containerd/containerd").
				Means("etcd cannot read its own data."),
		)}},
	}, {
		Code: "etcd-snapshot-unusable", Title: "An etcd snapshot cannot be taken or restored",
		About: "A snapshot ends in a checksum, which a copy of etcd's data folder or a transfer that was cut short lacks. " +
			"Talos replies to a restore before it opens the file, so the failure shows only in etcd's service.",
		Fix: "- The file is cut short, compressed or encrypted. Unpack it or take an older one, and check it:\n  etcdutl snapshot status FILE\n" +
			"- The file is a copy of member/snap/db, which has no checksum. Restore it with --skip-hash-check.\n" +
			"[talos] That flag of talosctl is --recover-skip-hash-check.\n" +
			"[talos] A failed restore can leave data behind that blocks the next one. `bootui restore FILE` checks the file first, and deals with that.",
		Hides: []string{"etcd-already-bootstrapped", "etcd-data-damaged"},
		Rules: []Rule{{Match: onMessage(
			text("error verifying snapshot: stat ... no such file").
				Says("The node was told to restore etcd, but no snapshot was uploaded to it.",
					"Upload and restore in one step, on one node, with `bootui restore FILE` or:\n  {talosctl} bootstrap --recover-from FILE"),
			text("snapshot missing hash").Means("The etcd snapshot has no checksum, so it is not restored."),
			text("expected sha256 [").Means("The etcd snapshot does not match its checksum."),
			text("error <verifying|recovering from the> snapshot: {why...}", "snapshot file integrity check failed").
				Means("The etcd snapshot cannot be restored: {why|it is damaged}."),
		)}},
	}, {
		Code: "secrets-undecryptable", Title: "The API server cannot decrypt what is in etcd",
		About: "Secrets are stored under the name and value of an encryption key. A config that renames the key, or a restore with other secrets, makes " +
			"them unreadable. The data is intact, and returns with the old key.",
		Fix: "Do not delete the Secrets or rebuild the cluster. Give the API server the key that they were written with, under the same name.\n" +
			"[talos] The secretbox key is named key2 and the AES-CBC key key1. A KubeEtcdEncryptionConfig document must keep those names, and the same " +
			"secret.\n" +
			"[k3s] The key is in /var/lib/rancher/k3s/server/cred/encryption-config.json, which a restore derives from the original token.",
		Hides: []string{"component-flag-invalid"},
		Rules: []Rule{{Match: onLog(
			text("no matching key was found for the provided {kind} transformer").
				Means("The API server has no {kind} key of the name that the data in etcd was encrypted under."),
			text("unable to transform key", "no matching prefix found", "identity transformer tried to read encrypted data",
				"output array was not large enough for encryption", "transformer.go ... failed to decrypt data",
				"failed to list *core.Secret: illegal base64 data at input byte 3").
				Means("The API server's encryption key is not the one that the data in etcd was written with."),
		)}},
	}}
}
