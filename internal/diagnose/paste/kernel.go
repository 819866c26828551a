package paste

import "bootui/internal/diagnose/phrase"

// kernelRules recognise what a node's kernel says of its disks, its drivers and itself.
func kernelRules() []Rule {
	onNode := []string{"talos", "kern: ", "k3s", "rke2", "kubelet", "containerd"}
	return []Rule{
		cause("disk-failing",
			text("nvme {disk}: <controller is down|Device not ready>", "nvme {disk}: I/O ... timeout, <aborting|reset>").
				Says("The NVMe disk {disk} stops answering.",
					"- It does not wake from power saving. Update its firmware, or boot with nvme_core.default_ps_max_latency_us=0 and pcie_aspm=off.\n"+
						"- It is too hot, short of power, badly seated or failing. Check its SMART log."),
			text("<I/O|critical medium> error, dev {disk}",
				"XFS ({disk}): <Corruption|Metadata corruption|Metadata CRC|log I/O error|Filesystem has been shut down>",
				"XFS ({disk}): <Unmount and run xfs_repair|log mount/recovery failed>", "EXT4-fs error (device {disk})").
				Unless("dev <sr|loop|fd|nbd|rbd>").Means("The kernel of {node|the node} reports errors on {disk}."),
		),
		generic("kernel-stalled",
			text("BUG: soft lockup", "blocked for more than {n} seconds", "<self-detected stall on|detected stalls on> CPU",
				"BUG: kernel NULL pointer dereference",
				"general protection fault, ", "<BUG: unable|Unable> to handle <page fault|kernel>", "kernel BUG at ", "not syncing: Fatal exception").
				Near(onNode...).Means("The kernel of {node|the node} has stalled or crashed."),
		),
		cause("extension-invalid",
			text("error loading module {module}: module not found").
				Says("The config loads the kernel module {module}, which the installed image does not contain.",
					"- Its extension is not installed. Having it in the ISO is not enough: it must be in the installer image, at each upgrade too. "+
						"An installed node gets it only by an upgrade, such as `bootui upgrade`. To see what it has:\n  {talosctl} get extensions\n"+
						"- It is built into the kernel and needs no loading, or Talos does not build it. Remove it from machine.kernel.modules."),
			text("error loading module {module}: ... <key was rejected by service|exec format error|required key not available>").
				Says("The kernel refuses the module {module}, which was not built and signed with it.", signedModuleFix),
			text("Loading of <unsigned module|module with unavailable key> is rejected").Near(onNode...).
				Says("The kernel refuses a module that was not built and signed with it.", signedModuleFix),
			text("error loading module {module}: load ... failed: {why...}").Says("The kernel module {module} does not load: {why}.",
				"The kernel's log says why:\n  {talosctl} dmesg\n"+
					"- It finds no device. The node lacks the hardware, a VM was not given it, or this variant of the driver does not support it.\n"+
					"- It has unknown symbols. A module that it depends on is not in the image: add that extension, or use a release that has it."),
			text("NVRM: ... <not supported by|will ignore this GPU>").Says("This NVIDIA driver does not support the card.",
				"Cards before Turing need the proprietary driver (nonfree-kmod-nvidia) of a branch that still has them, and the newest cards the open one. "+
					"Change the driver and its toolkit together."),
		),
		{"harmless-warning", phrase.Notice, []phrase.Sign{
			notice("avc: denied ... permissive=1").Near(onNode...).
				Means("SELinux is permissive, as Talos has it by default: it logged this access, and allowed it."),
		}},
		// Drivers often do without.
		vague("extensions-missing",
			text("Direct firmware load for {file} failed", "<Can't load firmware file|Unable to load firmware|Failed to load DMC firmware> {file}",
				"*ERROR* Failed to load {device} firmware").Unless("regulatory.db").Says("A driver lacks {file|its firmware}.",
				"If that device does not work, install its firmware.\n"+
					"[talos] Firmware comes in extensions, such as realtek-firmware, bnx2-bnx2x or i915: "+
					"add the device's to the image, and boot or upgrade to that."),
		),
	}
}

const signedModuleFix = "Use the extension of exactly this Talos version, from the Image Factory. A module of your own must be built together with its kernel."
