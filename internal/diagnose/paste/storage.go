package paste

// storageRules recognise what Ceph, Longhorn and other storage drivers say, and what containers say of their volumes.
func storageRules() []Rule {
	const cephTools = "\n  kubectl -n rook-ceph exec deploy/rook-ceph-tools -- ceph"
	const cephStatus = cephTools + " status"
	return []Rule{
		cause("storage-unhealthy",
			text("skipping device {disk} because {why...}", "skipping device {disk}<:| that> {why...}").Near("cephosd").
				UnlessNear("failed to <configure devices|initialize osd>", "belonging to a different ceph cluster").
				Says("Rook makes no OSD on a disk that it skips, such as {disk}: {why}.",
					"Find the line of the disk that is meant for Ceph. The system's own are always skipped.\n"+
						"- It has partitions, a filesystem, LVM or an earlier Ceph. Clear it, if its data may go.\n"+
						"- It does not match deviceFilter or devices, or is a loop or LVM device that Rook is not set to take."),
			text("OSD count {have} < osd_pool_default_size", "no devices matched the storage settings", "OSD prepare jobs have finished processing").
				UnlessLater("finished running OSDs").Says("Ceph has fewer OSDs than it should.",
				"Read the jobs that prepare them:\n  kubectl -n rook-ceph logs -l app=rook-ceph-osd-prepare\n"+
					"- They skip the disks, which are not empty or do not match deviceFilter.\n- One is Pending, or hangs on a disk or a monitor."),
			text("monitors on the same host", "start {n} mons on {have} node(s)").
				Says("Ceph's monitors need a node each, and there are too few.", "Add nodes, or lower mon.count, or for a test set mon.allowMultiplePerNode."),
			text("no mds server is up").Says("The node reaches no metadata server of CephFS.", "Ask Ceph:"+cephStatus+
				"\n- None is active. See why the rook-ceph-mds pods do not run.\n- One is. The node cannot reach it, or its kernel needs ms_mode=prefer-crc."),
			text("handle_auth_bad_method", "RADOS permission denied", "does not match the existing keyring").Says("Ceph's monitors do not accept the key.",
				"- A node's dataDirHostPath, usually /var/lib/rook, is left from an earlier Ceph cluster. Its files are then older than this one.\n"+
					"- The key in the client's Secret is not the one that ceph auth ls shows."),
			text("an operation with the given Volume ID ... already exists").Unless("Volume ID {share}#").
				Says("An earlier call of the storage driver hangs, most often because it cannot reach its storage, or that cannot serve it.",
					"The first error in the driver's log says which. With Rook, ask Ceph:"+cephStatus+
						"\n- It has no OSDs, or inactive placement groups. Give it as many OSDs and hosts as the pool has replicas.\n"+
						"- It is healthy. Let the driver's pods reach ports 3300, 6789 and 6800-7300 of its nodes, and then restart those pods."),
			text("Replica Scheduling Failure", "ReplicaSchedulingFailure", "No available disk candidates", "precheck new replica failed",
				"is not ready for workloads", "unable to schedule ... replica", "unable to attach volume ... not scheduled").
				Says("Longhorn has no working replica of the volume, or no place for one.",
					"See the volume's state and Longhorn's disks:\n  kubectl -n longhorn-system describe volumes.longhorn.io,nodes.longhorn.io\n"+
						"- It is not scheduled: too few nodes have a disk with room. Add space, or ask for a smaller volume or fewer replicas.\n"+
						"- It is faulted: its replicas' nodes or disks have failed. Bring one back, or restore a backup.\n"+
						"- It keeps attaching. A node lacks iscsid, or pods cannot reach other nodes.\n- It is being restored or cloned. Wait."),
			text("belonging to a different ceph cluster").Unless("wiping").
				Says("The disk still holds an OSD of an earlier Ceph cluster, so Rook leaves it alone.",
					"If its data may go, clear the whole disk, and restart the operator. Ceph 19 keeps copies of its label at 1, 10, 100 and 1000 GiB."),
			text("clock skew detected on mon").Says("The clocks of Ceph's monitors differ.", "Give every node a time server that it can reach."),
			text("low on available space").Near("mon ", "mons ").
				Says("The filesystem under a monitor's dataDirHostPath is over 70% full. Ceph's own disks are not meant.",
					"Free space on that node, usually of old images, or lower mon_data_avail_warn."),
			text("daemons have recently crashed").Says("Ceph keeps a crash on its list for two weeks, even if the daemon has recovered.",
				"Read them, and then clear the list with crash archive-all:"+cephTools+" crash ls"),
			text("slow ops, oldest one blocked", "experiencing slow operations in BlueStore").Says("Ceph's disks or their network are too slow.",
				"See which OSD it is, and check its disk. Consumer SSDs are slow to sync:"+cephTools+" health detail"),
			text("multipathd is running with a known issue").Says("multipathd runs on the node, and may take Longhorn's devices.",
				"Exclude them in /etc/multipath.conf, or stop multipathd if nothing needs it."),
			text("RADOS object not found (error connecting to the cluster)").Says("The ceph command finds no config or keyring.",
				"Run it in the toolbox pod. If it fails there, the cluster has not been made yet, and the operator's log says why."),
			text("full osd(s)", "OSD_<NEAR|BACKFILL|>FULL").
				Says("Ceph's disks are full, or nearly.", "Add a disk, or free space. To see which:"+cephTools+" osd df"),
			text("mons down, quorum",
				"monitors to reach quorum", "failed to get mon quorum status", "RADOS timed out", "failed to get ceph status ... timed out",
				"monclient(hunting): authenticate timed out").
				Says("Ceph's monitors are down, or cannot be reached.", "See whether they run:\n  kubectl -n rook-ceph get pods -l app=rook-ceph-mon -o wide\n"+
					"- One does not. Its node is down or full, or its dataDirHostPath is left from an earlier Ceph cluster.\n"+
					"- All do. A firewall, the CNI or the MTU blocks ports 3300 and 6789 between the nodes."),
			text("pgs <inactive|undersized>", "osds down").Near("HEALTH_").Says("Ceph has too few working OSDs for its pools' replicas.",
				"See which there are:"+cephTools+" osd tree\n- One is down. Read its pod's log, and check its node and disk.\n"+
					"- All are up, on fewer hosts than the pool's size. Add hosts, or lower the size or the failureDomain."),
			text("desc = volume {volume} failed to attach to node", "desc = The volume {volume} is attaching", "volume {volume} hasn't been attached yet").
				Unless("attached to different node", "volume share").Says("Longhorn has not attached {volume} to the pod's node.",
				"Read the volume's events, and the log of the instance-manager on that node:\n"+
					"  kubectl -n longhorn-system describe volumes.longhorn.io {volume}\n- The node runs no iscsid, instance-manager or engine image.\n"+
					"- The engine cannot reach its replicas: the CNI, a firewall or a network policy blocks pods on other nodes.\n"+
					"- The replicas have failed, or the volume is still held by another node, a backup or Longhorn's UI."),
			text("webhook service is not accessible on cluster", "Failed to initialize Longhorn API client").
				Says("A pod of Longhorn cannot reach longhorn-manager through its Service.",
					"- The managers are not ready yet, or crash.\n"+
						"- Pods on that node lack the cluster's DNS or a way to other nodes: check CoreDNS, the CNI and firewalls.\n"+
						"- A pod cannot reach itself through a Service, which matters most on a single node. Turn on the CNI's hairpin mode."),
			text("DetachedUnexpectedly", "Engine of volume ... dead unexpectedly").
				Says("The engine of a Longhorn volume died or lost all its replicas, so its pod sees I/O errors until it is restarted.",
					"- The node is short of CPU or memory, or its instance-manager was restarted. Give that more guaranteed CPU.\n"+
						"- The network between the nodes, or the replicas' disks, stalled for some seconds.\n"+
						"- A node has rebooted, or the volume was detached by hand."),
			text("diskUUID doesn't match the one on the disk").Says("Longhorn finds another disk at the path than it has on record.",
				"Mount the old disk there again. If the node was reinstalled, remove the disk from Longhorn's node and add it anew."),
			text("share not yet available", "waiting with nfs server start", "Waiting for volume share to be available").
				Says("The NFS server of a ReadWriteMany volume of Longhorn is not up.",
					"Read its pod's log:\n  kubectl -n longhorn-system logs -l longhorn.io/component=share-manager\n"+
						"- It is still starting. Wait.\n- It cannot mount the volume: multipathd holds the device, or the volume is faulted.\n"+
						"- It serves. The pod's node lacks an NFSv4 client, or cannot reach it."),
			text("failed to list backup volumes", "error listing backup volume names").Says("Longhorn cannot use its backup target.",
				"- With NFS, the server must export the path to every node, over NFSv4.\n"+
					"- With S3, check the URL's region, and the Secret's keys and endpoint."),
			text("upgrading from {have} to {want} for minor version is not supported", "since downgrading from {have} to {want} is not supported").
				Says("Longhorn cannot go from {have} to {want}.", "Return to {have}. It upgrades one minor version at a time, and never goes back."),
			text("failed to get arg root-dir").Says("Longhorn cannot find the kubelet's folder.", "In its values:\n  csi: {kubeletRootDir: /var/lib/kubelet}"),
		),
		cause("volume-provisioning-failed",
			text("Couldn't find any host available to create Volume").Says("Synology's driver can use none of its NASes.",
				"Check the address and login in client-info, that the user is an administrator, and the class's dsm and location."),
			text("no available topology found", "no topology key found on CSINode").
				Says("The storage driver has not registered on the node.", "See why its node pod does not run there, or has the wrong kubelet folder."),
			text("selfLink was empty").Says("The provisioner is too old for Kubernetes 1.20 and later.", "For NFS, use nfs-subdir-external-provisioner 4."),
			text("create process timeout after").Says("local-path's helper pod did not finish making the folder.",
				"See why in the events of its namespace. It must pull busybox, be allowed as privileged, and write to the path.\n"+
					"[talos] That path must be under /var/mnt."),
			text("only supports ReadWriteOnce", "multi node access modes are only supported on").
				Says("The class cannot give a volume to several nodes.", "Ask for ReadWriteOnce, or use a class with a shared filesystem, such as NFS."),
		),
		symptom("volume-provisioning-failed",
			text("FileSystemResizePending").Says("The volume has grown, and its filesystem grows when it is next mounted.", "Restart the pod that uses it."),
			text("VolumeResizeFailed", "didn't find a plugin capable of expanding").Says("The claim's volume has not grown.",
				"- The driver cannot resize, as local-path cannot, or does so only while no pod uses the volume.\n- The storage has no room."),
			text("VolumeFailedDelete").Says("The volume cannot be deleted yet.",
				"- A node still has it:\n  kubectl get volumeattachments\n- Its provisioner is gone, cannot reach the storage, or finds snapshots of it."),
		),
		symptom("app-data-mismatch",
			text("password authentication failed for user {user}", "Access denied for user {user} (using password").Near(inPod()...).
				Means("The database refuses the password of {user}."),
			text("database files are incompatible with server").Near(inPod()...).Says("The volume was written by another major version of PostgreSQL.",
				"Go back to that version's image. Then dump the data, and restore it into a new volume."),
		),
		cause("host-path-unusable", text("MountVolume.SetUp failed ... : open {path}: read-only file system").Unless("/var/lib/kubelet").
			Means("A pod needs to create {path} on the node, where the filesystem is read-only.")),
		cause("iscsi-missing", text("WaitForAttach failed ... executable file not found").Says("The kubelet cannot run iscsiadm for an iscsi volume.",
			"[talos] Its image has none, even with the extension. Use a CSI driver instead.\n[!talos] Install open-iscsi on the node.")),
		cause("node-feature-missing", text("chroot: <can't execute|failed to run command> {program}: No such file").Unless("iscsiadm").
			Says("A storage driver runs {program} on its node, which has no such program.",
				"Install it there.\n[talos] That cannot be done: use a build of the driver for Talos, and for iSCSI the extension iscsi-tools.")),
		cause("volume-mount-failed",
			text("an operation with the given Volume ID {share}#... already exists").Says("An earlier mount of the share still hangs on the node.",
				"The node most likely cannot reach the NFS or SMB server. The first error in the log of the driver's pod there says why."),
			text("UnmountVolume.<TearDown|UnmountDevice> failed for volume").
				Says("The node cannot unmount a volume, so its pod stays Terminating.",
					"- The storage driver's pod on that node is gone or down. Bring it back.\n"+
						"- The target is busy or hangs. A process still uses it, or its server is gone: stop the one, or reboot the node."),
			text("failed to <create subPath directory|prepare subPath>").Says("The kubelet cannot make or bind the subPath in the volume.",
				"- It has never worked. Let root write there, which NFS's root_squash forbids, or make the folder yourself.\n"+
					"- It has. The mount has gone stale, or its ConfigMap has changed. Delete the pod."),
			text("AttachVolume.Attach failed ... NotFound desc = node<.longhorn.io|> {node} not found").
				Says("The storage driver does not know the node {node}.",
					"Its pod does not run there. Give it that node's toleration or label, or keep the workload off the node."),
			text("rpc.statd is not running").Says("NFSv3 needs rpc.statd, which the node does not run.", "Add the mount option nfsvers=4.1 or nolock."),
			text("applyFSGroup failed").Says("The kubelet cannot give the volume's files to the pod's fsGroup.",
				"- It is not permitted, as with NFS's root_squash. Drop fsGroup, or change the export.\n"+
					"- It is an I/O error. The storage has restarted or lost its export: check it, and have the volume mounted afresh."),
			text("mount.nfs<4|>: Failed to resolve server {host}: ").
				Says("The node cannot resolve {host}. It mounts with its own resolver, not the cluster's.", "Name the NFS server by its address."),
			text("mount.nfs<4|>: ... <Connection timed out|Connection refused|No route to host>").Says("The node cannot reach the NFS server.",
				"Check its address, that it runs, and that port 2049 is open to every node. NFSv3 needs port 111 and mountd's too.\n"+
					"For Longhorn it is the share-manager pod, whose Service the CNI and network policies must let the node itself reach."),
			text("iscsiadm: <can not connect to iSCSI daemon|read error>", "could not connect to iscsid", "nsenter: cannot open /proc//ns/").
				Says("The storage driver finds no running iscsid on the node.", "Start iscsid on every node, and give the driver's node pod hostPID.\n"+
					"[talos] It comes from the extension iscsi-tools."),
			text("iscsiadm: <Could not login|cannot make connection|No portals found>").Says("The node cannot log in to the iSCSI target.",
				"- The target does not allow the node's initiator, its CHAP login, or a second session.\n- Port 3260 of the portal cannot be reached.\n"+
					"- With Longhorn the target is a pod on the same node. A firewall, SELinux, or an iface record that binds iscsiadm to one NIC "+
					"keeps the node from it."),
			text("rbd: map failed").Says("The node's kernel cannot map the Ceph image.", "Its kernel log says which:\n"+
				"- It lacks the rbd module, or one of the class's imageFeatures.\n- It cannot reach Ceph's monitors and OSDs."),
			text("mount error({status}): {why...}").Unless("ceph").Says("The SMB mount fails: {why}.",
				"- With error 13, the user, password or domain in the volume's Secret is wrong, or may not use the share.\n"+
					"- With 2, the share or its folder does not exist. With 22, 95 or 112, set another vers in mountOptions.\n"+
					"- With 111, 113 or 115, the node does not reach port 445."),
			text("stale <NFS |>file handle", "transport endpoint is not connected", "mkdir ... /globalmount: file exists").
				Near("MountVolume", "/var/lib/kubelet").
				Says("The node's mount of the volume is dead: its export was changed or removed, or its driver has restarted.",
					"Check that the export exists. Then stop every pod that uses it on that node, so that it is mounted afresh, or reboot the node."),
			text("Still connecting to unix://").With("csi").Says("A sidecar waits for its storage driver's socket.",
				"- The driver's own container in that pod is failing. Read its log, with -c.\n"+
					"- It runs. The kubelet's folder in the driver's values is wrong, or SELinux denies the socket."),
			text("rbd image {volume} is still being used", "volume is currently attached to different node").
				Says("Another node still has {volume|the volume} open.",
					"Stop the pod there. If that node is gone, make sure that it is off, and taint it node.kubernetes.io/out-of-service."),
			text("fsck found errors on device", "UNEXPECTED INCONSISTENCY", "can't read superblock", "failed: Structure needs cleaning").
				Near("MountVolume", "pvc-").
				Says("The volume's filesystem is damaged.", "Stop the pod and take a snapshot. Then attach the volume to a node, and run fsck on it."),
			text("wrong fs type, bad option, bad superblock").Near("MountVolume", "kubelet").Unless("/sbin/mount.", "-t <nfs|cifs>").
				Says("The node's kernel refuses the volume's filesystem.", "The node's kernel log says which:\n"+
					"- The filesystem is damaged, is not the class's fsType, or was made with features that this kernel lacks.\n- A mount option is wrong."),
		),
		cause("container-cannot-write",
			text("<mkdir|touch|chown|chmod|cp|mv>: ... <Permission denied|Operation not permitted>", "EACCES: permission denied", "is not writable",
				"has <wrong ownership|invalid permissions>", "AccessDeniedException: /",
				"<mkdir|open> /<data|var/|bitnami|config|tmp/|prometheus>... permission denied", "<mkdir|open>() ... failed (13: Permission denied)").
				Near(append(inPod(), "GF_PATHS", "/var/lib/<grafana|postgresql>", "queries.active", "persistence", "PersistentVolume")...).
				Unless("will not be applied for this file", "/serviceaccount/", ".sock: ", "/.kube").
				Means("The container's user may not write to a folder, most likely its volume."),
			text("lost+found").With("initdb", "not empty").
				Says("The program wants an empty folder, and the volume has lost+found.", "Mount a subPath of the volume, or set PGDATA to a folder in it."),
			text("Read-only file system").Near("kubectl ... logs", "readOnlyRootFilesystem").UnlessNear("failed to generate", "MountVolume", "/hostbin/").
				Unless("/proc/sys/", "/sys/fs/").Says("The container writes where it is read-only.",
				"- The path is in the image and readOnlyRootFilesystem is set, or it is a mounted ConfigMap. Mount an emptyDir there.\n"+
					"- It is a claim's volume, which turned read-only when its storage failed. Check that, and restart the pod."),
		),
		vague("container-cannot-write",
			text("chown: changing ownership of ... Operation not permitted", "mkdir: <cannot|can't> create directory ... Permission denied").
				Unless("/home/", "/usr/").Means("A program's user may not write to a folder, or own it. In a container that is most likely its volume."),
		),
	}
}
