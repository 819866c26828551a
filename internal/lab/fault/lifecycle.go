package fault

// Faults of upgrades, reboots, snapshots and restores.
const (
	PullFails           Name = "pull-fails"
	PullStalls          Name = "pull-stalls"
	LostUpgradeReply    Name = "lost-upgrade-reply"
	UnmountHangs        Name = "unmount-hangs"
	UpgradeFails        Name = "upgrade-fails"
	UpgradeReverts      Name = "upgrade-reverts"
	UpgradeBootsOld     Name = "upgrade-boots-old"
	UpgradeHangs        Name = "upgrade-hangs"
	UpgradeNotReady     Name = "upgrade-not-ready"
	ColdBootFails       Name = "cold-boot-fails"
	SlowStaticPods      Name = "slow-static-pods"
	NewAPIServerCrashes Name = "new-apiserver-crashes"
	LateNodes           Name = "late-nodes"

	SnapshotShort     Name = "snapshot-short"
	SnapshotDamaged   Name = "snapshot-damaged"
	UploadDamaged     Name = "upload-damaged"
	RestoreForgotten  Name = "restore-forgotten"
	SlowRestore       Name = "slow-restore"
	EtcdCutOff        Name = "etcd-cut-off"
	EtcdNoSpace       Name = "etcd-no-space"
	EtcdCorrupt       Name = "etcd-corrupt"
	EtcdJoinAbandoned Name = "etcd-join-abandoned"
	LocalVolumes      Name = "local-volumes"
)

// Lifecycle lists the faults of a cluster's later life.
func Lifecycle() []Kind {
	const first, second = "cp-1", "cp-2"
	return []Kind{
		{PullFails, "ImagePull and Upgrade find no image that the node lacks", first},
		{PullStalls, "their pulls last until the fault is cleared", first},
		{LostUpgradeReply, "Upgrade and Rollback take effect, but the connection drops before the reply", ""},
		{UnmountHangs, "a reboot or an upgrade hangs once services have stopped; a forced reboot frees a reboot", first},
		{UpgradeFails, "the installer fails after the drain, and the node reboots into its old system", first},
		{UpgradeReverts, "the new system fails while on trial, switches back and reboots", first},
		{UpgradeBootsOld, "the upgrade is installed, but the machine goes on booting the old system, as from an ISO", first},
		{UpgradeHangs, "the new system never comes up, and nothing switches back", first},
		{UpgradeNotReady, "the new system runs, but its Node is never Ready, so it stays on trial", first},
		{ColdBootFails, "an upgraded machine comes up by kexec, but not after a power cycle", first},
		{SlowStaticPods, "the kubelet keeps its old static pods, which stay Ready, until the fault is cleared", first},
		{NewAPIServerCrashes, "kube-apiserver exits over an unknown flag while its image is not the one that the node booted with", first},
		{LateNodes, "the API is ready, but no kubelet registers until the fault is cleared", ""},
		{SnapshotShort, "a snapshot ends halfway, with no error", ""},
		{SnapshotDamaged, "one byte of a snapshot is changed", ""},
		{UploadDamaged, "one byte of an uploaded snapshot is changed, so its restore fails and leaves data behind", ""},
		{RestoreForgotten, "the node reboots once, between accepting a restore and doing it", ""},
		{SlowRestore, "an accepted restore does not begin until the fault is cleared", ""},
		{EtcdCutOff, "the member runs but reaches no other, so its snapshots are valid and stale", second},
		{EtcdNoSpace, "etcd raises the alarm NOSPACE and refuses writes, but stays healthy", first},
		{EtcdCorrupt, "etcd raises the alarm CORRUPT for the member", first},
		{EtcdJoinAbandoned, "the node reboots once while joining etcd, and leaves a learner with no name", second},
		{LocalVolumes, "Longhorn and the local-path provisioner keep volumes in the node's /var", first},
	}
}
