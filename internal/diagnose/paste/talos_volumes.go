package paste

// talosVolumeRules recognise a volume that Talos cannot set up, unlock or mount.
func talosVolumeRules() []Rule {
	const seeDisks = "See the disks, and what is on them:\n  {talosctl} get disks\n  {talosctl} get discoveredvolumes\n"
	return []Rule{
		cause("talos-volume-failed",
			text("mapped device is still in use").Says("{node|The node} cannot close an encrypted volume, because something still holds it.",
				"- LVM, Ceph or another storage layer sits on the volume. Stop its pods and deactivate it before an upgrade.\n"+
					"- A pod's mount was not released. Restart the machine, and drain the node before the next try.\n"+
					"- It is a first boot. Encrypting the volume failed just before, as with a TPM key and no TPM: see the lines above."),
			text("sealing policy digest does not match", "failed to call key handler ... <TPM|PCR|policy>").
				Says("The TPM does not release the volume's key: the Secure Boot state or keys, or the image's signer, have changed since it was sealed.",
					"Put the firmware's settings and keys back, or boot the earlier image. The data is intact, and a key in another slot also opens it."),
			text("block dev type mismatch: ... luks", "volume is encrypted, but no encryption config",
				"failed to encrypt the partition ... is not empty").
				Says("A volume's encryption in the config is not what is on its disk. Talos encrypts only an empty partition, and never decrypts one.",
					"Put the setting back. To change it, stage the new config and then empty that volume, which loses its data."),
			text("no handlers available to get encryption keys", "error <opening|formatting and encrypting> <encrypted |>volume",
				"/dev/tpm<rm|>0: no such file",
				"encryption key rejected", "failed to unseal ... <TPM|KMS>", "failed to enroll the TPM2 key", "machine UUID ... entropy check failed",
				"machine UUID is not populated", "error dialing KMS endpoint", "failed to seal KMS passphrase").
				Unless("failed to seed", "MountVolume", "vault").Says("{node|The node} cannot get a key that encrypts or unlocks a volume.",
				"- It is a tpm key. That needs a TPM 2.0 and the Secure Boot image, with the Secure Boot settings of the install.\n"+
					"- It is a nodeID key. That needs a real machine UUID, which must not change, as it does with a new board or a cloned VM.\n"+
					"- It is a kms key. The node must reach and trust the server; for STATE, without the network settings of its machine config.\n"+
					"- It is a static key that was changed. Put the old one back, and add the new one in another slot."),
			text("no disks matched <for volume|selector>").Says("No disk of {node|the node} matches a volume's selector and has room for it.", seeDisks+
				"- There is not enough space. Only unallocated space counts, and EPHEMERAL takes all of the system disk unless it had a maxSize before the "+
				"install. Old partitions count as used. Choose another disk, or lower minSize.\n"+
				"- The format is wrong. The disk holds a file system, LVM or an MBR from an earlier use. If that can go, clear it with talosctl wipe disk.\n"+
				"- The selector matches nothing. Compare it with the disk's fields. The system disk is not a match for !system_disk."),
			text("error evaluating disk locator: {why...}").Says("A volume's disk selector cannot be evaluated: {why}.",
				"Select the disk by its own fields, such as disk.serial or disk.wwid. To see them:\n  {talosctl} get disks -o yaml"),
			text("filesystem type mismatch: {why...}").Says("A volume already holds another file system than its config names: {why}.",
				"Talos does not reformat it. Name the file system that is there, or, if its data can go, clear the partition with talosctl wipe disk."),
			text("error repairing: xfs_repair").Says("The file system is damaged, and Talos could not repair it.",
				"Repair it from a live system, and check the disk and its power. If that fails, reinstall the node."),
			text("mountUserDisks failed", "task mountUserDisks ... failed").Says("A disk of machine.disks cannot be partitioned or mounted.", seeDisks+
				"- The disk has other partitions or another file system. It must be empty, or hold the XFS partitions listed.\n"+
				"- The device is missing, or the disks have swapped names. Name it by its /dev/disk/by-id link.\n- The mount point is not under /var."),
			text("volume: {volume}, phase: ... -> failed, error: {why...}").UnlessLater("-> ready").Means("The volume {volume} failed: {why}."),
			text("VolumeManagerController ... -> failed, error: {why...}, location").UnlessLater("-> ready").Means("A volume failed: {why}."),
			text("failed to revert bootloader", "in initialize sequence: ... unexpected EOF").Near("initialize sequence").
				Says("Talos cannot read the META partition, as when a disk has the remains of an earlier install.",
					"Boot with the other disks unplugged to find that disk. If nothing on it is needed, clear its partition table."),
			text("errorMessage: {why...}").Near("VolumeStatuses.block.talos.dev", "get volumestatus", "phase: failed type: <partition|disk>").
				Means("A volume failed: {why}."),
			text("failed to <mount|remount|unmount> {volume}: {why...}").With("block.MountController").UnlessLater("volume mount ").
				Says("The volume {volume} cannot be mounted or unmounted: {why}.", "The kernel's log gives the reason:\n  {talosctl} dmesg\n"+
					"- Its file system is damaged, as by a power cut. Repair it from a live system.\n"+
					"- It is busy. A pod or a network volume still uses it: drain the node first.\n"+
					"- Its file system needs a module, or refuses a mount option."),
			text("VolumeStatus {volume} {version} <partition |disk |><failed|waiting|missing>",
				"VolumeStatuses.block.talos.dev(runtime/{volume}@undefined) doesn't exist").Unless("META", "IMAGECACHE").
				Means("Talos has not found or set up the volume {volume}."),
		),
		symptom("talos-volume-failed", text("failed to reset: volume {volume} is not ready").
			Says("Talos does not wipe the volume {volume}, which it could not set up.",
				"See why it is not ready:\n  {talosctl} get volumestatus {volume} -o yaml\n"+
					"- Its encryption was changed after the install, which Talos does not support. Put the setting back.\n- Its disk is missing or full.")),
		vague("talos-volume-failed", stuck("volumes ... to be mounted").Means("A service waits for a volume that is not mounted.")),
	}
}
