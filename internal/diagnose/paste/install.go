package paste

// installRules recognise what goes wrong between the apply and the first boot from disk.
func installRules() []Rule {
	return []Rule{
		cause("install-disk-missing",
			text("specified install disk does not exist: {disk}", "specified install disk does not exist",
				"task install ... <lstat|stat|open> {disk}: no such file", "failed to open blockdevice {disk}: ... no such file").Unless("/bin/installer").
				Means("{node|The machine} has no disk {disk|where the config looks for one}."),
			text("desc = blockdevice {disk} not found").Says("{node|The node} has no block device {disk}.",
				"Give talosctl wipe disk the bare ID from this list, with no /dev/:\n  {talosctl} get disks"),
			text("desc = system disk not found").Says("Talos is not installed on a disk of {node|the machine}: it runs from an ISO or the network.",
				"Apply a config that names an install disk that the machine has. Without an install, change the image that it boots."),
			text("no disks matched the expression", "no disk found matching provided parameters").
				Means("No disk of {node|the machine} matches the disk selector."),
			text("either install disk or diskSelector should be defined", "install instructions are required").
				Means("The machine config names no install disk."),
		),
		cause("bootloader-failed",
			text("Firmware does not support SetVariableRT").Near("failed to install bootloader").
				Says("The firmware cannot store EFI variables, as with U-Boot on single-board computers, and this installer needs to.",
					"Use a newer installer, from the Image Factory and with the board's overlay. Otherwise write the board's disk image afresh."),
		),
		cause("install-disk-unusable",
			text("blockdevice {disk} is in use by {user...}").Says("{disk} is in use by {user}, so Talos does not wipe it.",
				"Check that it is the disk that you mean. Then remove the volume from the config, or take the disk out of its LVM or RAID set, "+
					"as one left by Ceph: from Talos 1.14 with talosctl wipe vg or md, or else from a live system."),
			text("reset user disk failed: {why...}").Says("Talos refuses to wipe a disk: {why}.", "Name only data disks that exist:\n  {talosctl} get disks"),
			text("disk {disk} is not empty, skipping install", "disk {disk} has an unexpected format",
				"failed to <open|lock|zero|probe> blockdevice {disk}: ", "failed to allocate partition", "failed to <initialize|write> GPT",
				"requested partition size ... available is", "failed to <create partitions|format partition|partition device|sync kernel partitions>",
				"blockdevice {disk} is <in use|a CD-ROM|read-only>").
				Means("Talos cannot partition or wipe {disk|the disk}."),
		),
		cause("bootloader-failed",
			text("vmlinuz.efi.signed: no such file").Says("The machine booted with Secure Boot, and the installer image is not a Secure Boot one.",
				"Use the Image Factory's installer-secureboot image.\n[bootui] In the config:\n  talos:\n    secureBoot: true"),
			text("installer image is not supported for board", "failed to run overlay installer").
				Says("This board needs an installer image that has its overlay.", "Use an Image Factory installer whose schematic names the board's overlay."),
			text("failed to <probe|detect> bootloader... does not exist").Says("The installer does not find the boot loader that it should update.",
				"See whether the system disk has its EFI or BOOT partition:\n  {talosctl} get discoveredvolumes\n"+
					"- It has. This installer looks for the wrong loader, as some of Talos 1.10 do on a GRUB install under UEFI or U-Boot. "+
					"Use a later release.\n"+
					"- It has not, or the machine boots from an ISO or the network. Change the image that it boots, or install it to disk afresh."),
			text("bootloader... expected 1 match, got").Says("The installer cannot parse the node's grub.cfg.",
				"A kernel argument with braces, such as a variable in talos.config, or a change by hand, breaks it. Correct that file from a live system."),
			text("failed to <probe|detect> bootloader... : {why...}").Unless("LoaderEntry").
				Says("The installer cannot mount or read the boot partition: {why}.",
					"Look for disk and file system errors, and retry after a restart. If that partition is damaged, the node must be reinstalled:\n"+
						"  {talosctl} dmesg"),
			text("failed to <install|create|probe> bootloader: {why...}").Means("The installer cannot write the boot loader: {why}."),
		),
		cause("extension-invalid",
			text("official extension {extension} is not available").Means("The Image Factory has no extension {extension} for this Talos version."),
			text("official overlay ... is not available").Says("The Image Factory has no such overlay for this Talos version.",
				"Check the overlay's name and image in the schematic, and choose a version that supports the board."),
			text("error <loading|validating> extension {extension}: {why...}").Near("talos", "imager", "is not allowed in extensions", "listing extensions").
				Says("An extension does not fit this Talos version: {why}.", "Use the extension's build for exactly this version, as the Image Factory does."),
			text("schematic ID {id} not found", "schematic not found").Means("The Image Factory does not know this schematic."),
		),
		symptom("extension-invalid",
			text("factory.talos.dev/... 400 Bad Request").Says("The Image Factory refuses to build this image.",
				"Open the URL, whose answer gives the reason. Usually an extension or overlay of the schematic does not exist for this Talos version, "+
					"or the ID or version is mistyped."),
		),
		cause("installer-error",
			text("/bin/installer: no such file", "assuming invalid installer").Says("The image that was given is not a Talos installer for this machine.",
				"Name the installer image, as in factory.talos.dev/metal-installer/SCHEMATIC:VERSION, and not an ISO's URL, an extension or siderolabs/talos. "+
					"It must have the node's architecture."),
		),
		cause("image-not-found",
			text("siderolabs/installer:v1.<14|15|16>.").Near("not found", "manifest unknown").
				Says("From Talos 1.14, installers come only from the Image Factory.",
					"Use factory.talos.dev/metal-installer/SCHEMATIC:VERSION."),
		),
		cause("factory-unreachable",
			text("factory.talos.dev/... <500 Internal Server|502 Bad Gateway|503 Service Unavailable|504 Gateway Time>").
				Says("The Image Factory fails to serve this image.",
					"- It is still building the image, or has an outage. Retry in some minutes.\n"+
						"- It cannot build this schematic for this version. Then one with fewer extensions works.\n"+
						"- The name is mistyped. An installer's is factory.talos.dev/metal-installer/SCHEMATIC:VERSION."),
		),
		generic("installer-error",
			text("in install sequence: {why...}", "install sequence: failed", "error validating installer image", "task install failed: exit code",
				"installer help returned non-zero exit").
				Means("The install failed: {why|the lines before this one say why}."),
		),
		vague("installer-error",
			text("reverting failed upgrade").Says("The new Talos failed to boot, and the node goes back to the old one.",
				"The lines above say why: often the new version refuses the config, or its image lacks an extension that the node needs."),
			text("no system disk found").Says("The boot or install failed before Talos was on a disk. This line only follows from that.",
				"The lines above it say why.\n- The install disk is not one that the machine has:\n  talosctl get disks --insecure --nodes {machine|NODE}\n"+
					"- The installer image cannot be pulled: its name is wrong, or the node lacks DNS, a route or the time.\n"+
					"- The installer refuses the config."),
		),
	}
}
