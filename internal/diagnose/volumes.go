package diagnose

import (
	"slices"
	"strings"

	"bootui/internal/cluster"
	"bootui/internal/diagnose/phrase"
)

// volumePages explain claims that get no volume, and what a pod cannot mount.
func volumePages() []Page {
	starting := func(anyOf ...string) phrase.Sign {
		return text(anyOf...).With("MountVolume", "CreateContainerConfigError", "FailedMount", "Error:< |><secret|configmap> ").Unless("decryption secret")
	}
	missingReference := either(
		onMessage(
			text("couldn't find key {key} in {sort} {object}").Means("{subject|A pod} needs the key {key}, which {sort} {object} does not have."),
			text("references non-existent <secret|config> key: {key}").Means("{subject|A pod} mounts the key {key}, which does not exist."),
			starting("secret<s|> {object} not found").Means("{subject|A pod} needs the Secret {object}, which does not exist."),
			starting("configmap {object} not found").Unless("kube-root-ca.crt").Means("{subject|A pod} needs the ConfigMap {object}, which does not exist."),
		),
		onFinding("Pod", "CreateContainerConfigError").saying(
			text("secret {object} not found").Means("{subject} needs the Secret {object}, which does not exist."),
			text("configmap {object} not found").Means("{subject} needs the ConfigMap {object}, which does not exist."),
		),
	)
	return []Page{{
		Code: "no-storage-class", Title: "A claim has no storage class",
		About: "A new Talos or kubeadm cluster has no storage provisioner, and most charts rely on a default StorageClass.",
		Fix: "Install a provisioner and make its class the default, or name an existing class in the values of {app|the app}:\n  kubectl get storageclasses\n" +
			"  kubectl annotate storageclass NAME storageclass.kubernetes.io/is-default-class=true\n" +
			"[bootui] The provisioner's app belongs in the `needs` of {app|this app}.",
		Retryable: true,
		Hides:     []string{"volume-provisioning-failed"},
		Rules: []Rule{{Grace: briefly, Match: either(
			onFinding("", cluster.ReasonNoDefaultStorageClass).
				means("The claim {namespace}/{name} names no storage class, and the cluster has no default one."),
			onMessage(
				text("no storage class is set").Means("{subject|A claim} names no storage class, and the cluster has no default one."),
				text("storageclass.storage.k8s.io {class} not found").Means("{subject|A claim} asks for the storage class {class}, which does not exist."),
			),
		)}},
	}, {
		Code: "host-path-unusable", Title: "A pod needs a path that the node does not offer",
		About: "Talos's root filesystem is read-only and has few of the usual folders. Pods can write under /var, and the kubelet sees only what is " +
			"mounted into it.",
		Fix: "Point the pod's host path at a folder that the node has and can write, or turn off the feature that needs it.\n" +
			"[talos] Such folders are under /var/mnt.",
		Hides: []string{"volume-mount-failed", "container-start-failed", "volume-provisioning-failed"},
		Rules: []Rule{{Grace: briefly, Match: onLog(
			text("hostPath type check failed: {path} is not").Says("{subject|A pod} mounts {path}, which the node does not have.",
				"- The pod is on another node than the one with that folder or device. Pin it with a nodeSelector.\n"+
					"- The path is another on this system, as Docker's socket is under containerd. Correct it, or turn off the feature that needs it.\n"+
					"- It is yet to be made. Make it, or use the type DirectoryOrCreate.\n[talos] Folders for data belong under /var/mnt."),
			text("mkdir {path}: ... read-only file system").
				Near("failed to generate", "MountVolume", "CreateContainerError", "mount source path", "local-path").
				Means("{subject|A pod} needs to create {path} on the node, where the filesystem is read-only."),
			text("MountVolume.NewMounter initialization failed ... path {path} does not exist").Means("The kubelet cannot see {path}."),
			text("is not a shared <or slave |>mount").Says("A host path is not a shared mount.",
				"Make it one on the node.\n"+
					"[talos] Add it to machine.kubelet.extraMounts with the options [bind, rshared, rw].\n"+
					"[!talos] On most systems:\n  sudo mount --make-rshared /"),
		)}},
	}, {
		Code: "volume-provisioning-failed", Title: "A claim gets no volume",
		About: "The claim's provisioner is not running, or cannot make the volume. A claim that says WaitForFirstConsumer is only waiting for its pod.",
		Fix: "Read the claim's events, and see which classes there are:\n  kubectl -n {namespace} describe pvc\n  kubectl get storageclasses\n" +
			"- No class is the default, or the claim's class does not exist. Install a provisioner, or make a PersistentVolume that fits.\n" +
			"- The class exists. Its provisioner is not running, or its log says why it fails.\n" +
			"- The volumes are made by hand. None is Available with the claim's class, access mode and size, on a node that the pod may use.",
		Retryable: true,
		Hides:     []string{"insufficient-resources", "node-disk-full"},
		Rules: []Rule{{Grace: briefly, Weight: phrase.Symptom, Match: onMessage(
			text("failed to provision volume with StorageClass {class}: {why...}").
				Says("The provisioner of class {class} cannot make the volume: {why}.",
					"Read the provisioner's log, beside the class:\n  kubectl describe storageclass {class}\n"+
						"- It times out. It cannot reach the storage behind the class, or that is unhealthy.\n"+
						"- It is refused. A parameter, Secret or volumeBindingMode of the class is wrong, the share squashes root, or the storage is full."),
		)}, {Grace: lasting, Weight: phrase.Symptom, Match: either(
			onMessage(
				text("waiting for a volume to be created ... external provisioner {provisioner}").
					Says("The claim {name|of the pod} waits for the provisioner {provisioner}, which has not answered.",
						"Find the provisioner's pod, and read its log:\n  kubectl get pods -A\n"+
							"- There is none, or it has another name than the class gives. Install the driver, or correct the class.\n"+
							"- It does not start, or lacks a right, such as that to its lease.\n"+
							"- It runs, and cannot reach or log in to its storage, or that is not healthy."),
				text("persistentvolumeclaim {claim} <not found|is being deleted>").
					Says("{subject|A pod} uses the claim {claim}, which does not exist or is being deleted.",
						"Create the claim in the pod's namespace, or correct its name:\n  kubectl -n {namespace} get pvc"),
				text("unbound <immediate |>PersistentVolumeClaims", "didn't find available persistent volumes to bind", "did not have enough free storage",
					"VolumeBinding: binding volumes").
					Means("{subject|A pod} cannot be scheduled until its claim has a volume."),
			),
			onFinding("PersistentVolumeClaim", "FailedBinding", "ProvisioningFailed").means("The claim {namespace}/{name} has no volume: {message}."),
		)}},
	}, {
		Code: "storage-unhealthy", Title: "Ceph or Longhorn cannot provide storage",
		About:     "Both keep replicas on several nodes, and need as many nodes with usable disks. Until they have them, claims stay Pending and mounts hang.",
		Fix:       "Read the state of the storage's own objects:\n  kubectl get cephclusters -A\n  kubectl get nodes.longhorn.io,volumes.longhorn.io -A",
		Retryable: true,
	}, {
		Code: "container-cannot-write", Title: "A container cannot write to its volume",
		About: "A new volume belongs to root, and most images run as another user. fsGroup hands it over, except for host paths and NFS.",
		Fix: "- It is a block volume. Give the pod the image's group, or turn on the chart's volumePermissions:\n  securityContext: {fsGroup: GROUP_ID}\n" +
			"- It is a host path or NFS, which ignore fsGroup. Make the image's user the owner of the folder there, and turn off any chown at start.\n" +
			"- The folder is the image's own, and runAsUser names another user. Use the image's user, or mount an emptyDir there.\n" +
			"- It is chown that fails. That needs root and the capability CHOWN, which the pod's security context drops.",
		Hides: []string{"host-path-unusable"},
	}, {
		Code: "config-reference-missing", Title: "A pod needs a Secret or ConfigMap that is not there",
		About: "The pod starts by itself once the object or key exists in its namespace. Some charts make one a little after their pods, which is normal.",
		Fix: "Create it in the pod's namespace, or correct its name in the values. If a Job, a hook or an operator should make it, see why that has not:\n" +
			"  kubectl -n {namespace} get secrets,configmaps,jobs\n" +
			"[bootui] If another app makes it, add that to the `needs` of {app|this app}.",
		Retryable: true,
		Hides:     []string{"volume-mount-failed", "container-start-failed"},
		Rules: []Rule{
			{Grace: briefly, When: nothingStarting, Match: missingReference},
			{Grace: aWhile, Match: missingReference},
		},
	}, {
		Code: "volume-mount-failed", Title: "A volume cannot be attached or mounted",
		About: "The claim has a volume, but the node cannot use it: the driver is not running there, another node holds it, or the storage server refuses.",
		Fix: "Read the pod's first FailedMount or FailedAttachVolume event:\n  kubectl -n {namespace} describe pod {pod}\n" +
			"- The storage driver's pod on that node does not run, or the node lacks an NFS or iSCSI client or cannot reach the storage server.\n" +
			"- The unmounted volume is a Secret or ConfigMap that does not exist.\n- The pod has started since. The volume was still being attached.\n" +
			"- Another node still holds the volume:\n  kubectl get volumeattachments",
		Retryable: true,
		Hides:     []string{"name-not-resolved", "rbac-forbidden"},
		Rules: []Rule{{Grace: lasting, Weight: phrase.Symptom, Match: onMessage(
			text("Multi-Attach error").Says("The volume of {subject|the pod} is still attached to another node.",
				"See which node has it:\n  kubectl get volumeattachments\n"+
					"- An old pod still runs there. Stop it. For a Deployment with such a volume, set:\n  strategy: {type: Recreate}\n"+
					"- That node is down. The volume is freed once its pods or the Node are deleted, which is safe only if the machine is really off."),
			text("driver name {driver} not found in the list of registered CSI drivers", "does not contain driver {driver}").
				Says("The storage driver {driver} has not registered with the kubelet of the pod's node.", "See whether it has a pod on that node:\n"+
					"  kubectl get pods -A -o wide\n"+
					"- It has none. The driver is not installed, or does not tolerate the node's taint, or Pod Security refuses it.\n"+
					"- It is starting or crashing. After a reboot that passes; otherwise read its log.\n"+
					"- It runs, with the wrong kubelet folder in its values, as on MicroK8s or k0s."),
			text("you might need a /sbin/mount.<type> helper program", "-t <nfs|cifs> ... wrong fs type, bad option").
				Says("The node has no program to mount this kind of volume.",
					"Install the client on every node, such as nfs-common or cifs-utils, or use a CSI driver."),
			text("mount.nfs<4|>: {why...}").Says("The NFS mount fails: {why}.", "See what the server exports, and to whom:\n  showmount -e SERVER\n"+
				"- The node's own address is not allowed, or the path is not exported or does not exist. With NFSv4 it is relative to the export with "+
				"fsid=0.\n- The server lacks that version, or the node a mount option. Set nfsvers in mountOptions."),
			text("already mounted or mount point busy", "is apparently in use by the system").
				Says("Something else on the node holds the volume's device. With iSCSI or Longhorn that is usually multipathd.",
					"- Exclude the storage's devices in /etc/multipath.conf on the node, and restart multipathd.\n"+
						"- If that does not run, an earlier mount is left over. Drain the node and reboot it."),
			text("<MountVolume|AttachVolume|MapVolume> ... failed for volume {volume} : {why...}").
				Unless("not registered", "failed to sync", ": <secret|configmap> {object} not found", "UnmountVolume").
				Says("The volume {volume} cannot be mounted: {why}.",
					"Read the log of the storage driver's pod on that node.\n"+
						"- The node lacks the client or module for iSCSI, NFS or NVMe, or cannot reach or log in to the storage server.\n"+
						"- The server is unhealthy or no longer has the volume, or the driver lost it in a restart. Check, and restart the driver.\n"+
						"- Another node still holds the volume, or it is still being attached:\n  kubectl get volumeattachments\n"+
						"- It is a token or secret. Its service account or source is missing, or cannot be read."),
			text("Unable to <attach or mount|mount> volumes", "failed to attach to node", "Volume not attached according to node status",
				"failed to prepare subPath", "mount failed: exit status 32", "format of disk ... failed", "Node<Stage|Publish>Volume ... <failed|rpc error>").
				Means("The volumes of {subject|the pod} cannot be mounted."),
		)}},
	}}
}

// nothingStarting holds when every unready workload has a pod in trouble. One that has none is on its way up, and may
// be about to create what is missing.
func nothingStarting(e Evidence) bool {
	return !e.anyFinding(func(workload cluster.Finding) bool {
		itsPod := func(f cluster.Finding) bool { return f.Kind == "Pod" && strings.HasPrefix(f.Name, workload.Name+"-") }
		return slices.Contains([]string{"Deployment", "DaemonSet", "StatefulSet", "Job"}, workload.Kind) && !e.anyFinding(itsPod)
	})
}
