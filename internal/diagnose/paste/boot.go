package paste

import "bootui/internal/diagnose/phrase"

// bootRules recognise a machine whose boot goes wrong.
func bootRules() []Rule {
	return []Rule{
		cause("booted-from-iso",
			text("already installed to disk but booted from another media").Means("{node|The machine} is installed, but booted from the ISO again and halted."),
		),
		cause("boot-refused",
			text("<(0x1A) Security|Secure Boot> Violation", "BdsDxe: failed to load ... Access Denied", "bad shim signature").
				Means("The firmware's Secure Boot refuses the image."),
			text("Failed to write {key} secure boot variable").Says("The firmware refuses to enrol Talos's Secure Boot keys.",
				"Delete its keys, so that it is in setup mode, and boot again. If it still refuses, enrol the files in loader/keys/auto from its own menu. "+
					"A platform key of your own must be self-signed."),
			text("https://ipxe.org/{code}").Near("talos").Says("iPXE cannot fetch or start the image.",
				"- The URL is HTTPS, and this iPXE lacks HTTPS, the server's ciphers or its CA. Use a current build, or serve the files over HTTP.\n"+
					"- The image is not for this architecture, or is a UKI on a machine that boots in BIOS mode.\n"+
					"- DHCP or DNS fails. The error's link says which."),
			text("KSPP kernel parameter {argument} is required", "failed to determine platform", "initialize sequence: ... unknown platform").
				Says("The kernel's command line lacks an argument that Talos needs.",
					"Boot with talos.platform=metal, or your platform, slab_nomerge and pti=on."),
			text("early boot failed: ... <PCR|TPM>").Says("Talos cannot use the machine's TPM, which must be of version 2.0.",
				"In the firmware, switch the TPM to 2.0 or update it. If no disk is encrypted with it, it can be turned off."),
			text("Unable to mount root fs", "Initramfs unpacking failed", "No working init found", "deadlocked on memory", "early boot failed: ... squashfs").
				Says("The kernel cannot unpack its system.",
					"- The machine has too little memory for the image and its extensions. Give it 2 GiB or more, with no ballooning.\n"+
						"- The image is damaged, or a network boot does not pass the initramfs of the same version. "+
						"Write it again, or correct the initrd= argument."),
			text("you need to load the kernel first", "error: invalid magic number", "grub rescue>").
				Says("The boot loader cannot load the kernel.",
					"- Secure Boot is on, or the image is for another architecture. Turn it off, or use the image that fits.\n"+
						"- The image is damaged, or was changed by the tool that wrote it. Write it again, byte for byte.\n"+
						"- The loader is an earlier system's, on another disk. Remove that disk, or change the boot order."),
			text("Error loading ... Talos-... .efi: ").Says("The boot loader cannot read Talos's image from the EFI partition.",
				"- Another disk has an EFI partition too, or the firmware has a stale boot entry. Remove it.\n"+
					"- The firmware cannot read so large a file. Update it, or choose the older entry in the boot menu."),
			text("No bootable <device|option or device|medium>", "no compatible bootloader found", "Reboot and Select proper Boot device").
				Says("The firmware finds nothing to boot.",
					"- The install disk is not in the boot order, or the machine boots in another mode, BIOS or UEFI, than for the install.\n"+
						"- Talos is not on that disk. It installs only once it has a config, to the disk that this names, and a reset removes it.\n"+
						"- Secure Boot refuses the image. Turn it off."),
		),
		symptom("download-failed",
			text("network-config metadata version={n} is not supported").Says("Talos cannot read the network-config of the cloud-init drive.",
				"It must have version: 1 or 2. Older Talos needs that at the top level, and not under a network key: change the file, or upgrade."),
			text("retrying error: ... 169.254.169.254").UnlessLater(NodeOnline()...).Says("{node|The node} does not reach its cloud's metadata service.",
				"- The image is for another platform. Use this one's, or the metal or nocloud image.\n"+
					"- The node has no address or route: its network needs DHCP."),
			text("restarting platform network config ... error: {why...}").Says("{node|The node} cannot use its cloud's metadata: {why}.",
				"Check that the image is the one for this platform, and that the node reaches the metadata service or, on nocloud, has a cloud-init drive. "+
					"Where the platform differs from what Talos expects, use the metal or nocloud image and put the network in the config."),
			text("failed to download config, <received|status code> {status}").Says("{node|The node} cannot download its config: the server answers {status}.",
				"The server refuses it, or has no config for this machine's UUID or MAC address. Correct the URL in talos.config, or register the machine."),
		),
		cause("talos-config-invalid",
			text("Error: machine configuration is invalid: {why...}").
				Says("The installer refuses the node's config, which its version of Talos does not take: {why}.",
					"Correct the config on the node, and install or upgrade again."),
			text("failed to load config via platform {platform}: {why...}").With("mapping node", "yaml", "decod").
				Says("The user data that {platform} gives the machine is not a Talos machine config: {why}.",
					"Talos runs no cloud-init or scripts. Make the user data a whole machine config, or leave it empty and apply one in maintenance mode."),
		),
		vague("talos-in-maintenance",
			text("entering maintenance service", "upload configuration using talosctl").UnlessLater("leaving maintenance service",
				"config loaded successfully").
				Means("{node|The machine} has found no config, and waits for one in maintenance mode."),
		),
		vague("boot-refused",
			text("EFI stub: <Loaded initrd|Measured initrd>", "Booting a command list", "Exiting boot services", "kexec_core: Starting new kernel").
				UnlessLater("[talos]", "Linux version").Says("The screen stops as the kernel takes over.",
				"- Talos runs, and writes to another console. Then its address answers. "+
					"Change the console= argument, add nomodeset, or add the GPU's extension.\n"+
					"- The kernel hangs. Update the firmware, and check that the image fits: amd64 needs x86-64-v2, and a board its overlay and that U-Boot.\n"+
					"- It hangs only after a reboot or upgrade, which skips the firmware (kexec). Reboot with --mode powercycle, or set the sysctl "+
					"kernel.kexec_load_disabled."),
			text("Attempted to kill init").Says("The system's first process has died.",
				"- It dies at once. The CPU, or a VM's CPU type, is below x86-64-v2, or the machine has too little memory.\n"+
					"- A Go panic comes before it. Talos itself crashed, over the hardware or config that the trace names: "+
					"boot the earlier version, or a later patch."),
		),
		vague("talos-local-cluster",
			watching("waiting for <API|Talos API>").Near("creating controlplane nodes").UnlessLater("bootstrapping cluster").
				Means("talosctl has made the nodes, and their Talos API has not answered it."),
		),
		cause("talos-local-cluster",
			text(silent()...).With("bootstrap error: ").With("dial tcp <127.0.0.1:|10.5.0.>").
				Means("This computer does not reach the nodes that talosctl made."),
			text("Pool overlaps with other one").Says("Another Docker network has the subnet that the cluster asks for.",
				"If it is an earlier cluster's and that can go, use talosctl cluster destroy. Otherwise choose another subnet:\n  docker network ls"),
			text("already running? remove cluster state with talosctl cluster destroy").Says("A local cluster of that name exists, or was left half made.",
				"Choose another --name. If the old one can go, use talosctl cluster destroy."),
			text("please run as root user").Says("The QEMU provisioner needs root, and is what talosctl cluster create uses unless told otherwise.",
				"Run it with sudo -E, or use containers:\n  talosctl cluster create docker"),
			text("Error response from daemon: {why...}").Near("creating <controlplane|master|worker> nodes", "creating network talos").
				Says("Docker cannot make the cluster's network or containers: {why}.",
					"- It cannot add an interface. This computer's kernel was updated and lacks its modules until a reboot.\n"+
						"- A name, port or subnet is taken, as by an earlier cluster. See them:\n  docker ps -a\n  docker network ls"),
			text("bootstrap error: ").With(refused()...).With("dial tcp 127.0.0.1:").
				Says("Nothing listens on the port of this computer that should lead to the node.",
					"Compare it with the ports that are published:\n  docker ps -a\n- The talosconfig names another port. Correct its endpoint.\n"+
						"- The container has exited. docker logs says why."),
			text("bootstrap error: ... <connection refused|handshake failed: EOF>").Near("creating <controlplane|master> nodes").
				Means("The nodes that talosctl made do not answer."),
			text("is not supported in container mode").
				Says("A node in a container has no disk or kernel of its own.", "Make the cluster anew from another image, or use VMs."),
		),
		cause("machine-too-small",
			text("write /system/var/lib/containerd/... no space left on device").
				Means("The installer image does not fit in the node's memory, where Talos unpacks it."),
			text("Out of memory: Killed process", "System OOM encountered").
				Unless("cgroup out of memory").
				Says("The node has run out of memory, and is killing processes.",
					"Give the machine more memory, or the pods that take it a limit. For a VM, turn off memory ballooning."),
			text("OOM controller triggered", "Sending SIGKILL to cgroup").Says("Talos's own OOM controller kills pods, because it sees memory pressure.",
				"See how much is available:\n  {talosctl} memory\n"+
					"- Little. Give the machine more, or the pods that take it a limit. For a VM, turn off memory ballooning.\n"+
					"- Plenty. The trigger is too eager, as in some releases since 1.12. Upgrade Talos, or relax triggerExpression in an OOMConfig document."),
		),
		generic("machine-too-small",
			text("WARNING: <memory|disk> size ... is less than recommended", "does not meet <memory|disk> requirement").
				Means("The machine is smaller than Talos needs."),
		),
		cause("extension-unconfigured",
			text("ext-qemu-guest-agent ... org.qemu.guest_agent.0").UnlessLater("ext-qemu-guest-agent](Running").
				Says("The guest agent waits for a device that the VM does not have.", GuestAgentFix),
			text("waiting for extension service config").UnlessLater("ext-... (Running)").
				Means("An extension's service on {node|the node} waits for an ExtensionServiceConfig."),
			text("ext-{extension} Waiting ? ... Waiting for file {path} to exist", "service[ext-{extension}](Waiting): Waiting for file {path} to exist").
				Says("The extension {extension} waits for {path}, which the node does not have.",
					"- Its kernel module is not loaded. List it in machine.kernel.modules, and have its extension in the installed image.\n"+
						"- The node lacks the hardware, or the driver does not support it, as NVIDIA's open one with cards before Turing. "+
						"Change or remove the extension.\n"+
						"- The file is its configuration. Supply it in an ExtensionServiceConfig."),
		),
		generic("extension-unconfigured",
			awaited("ext-qemu-guest-agent").Says("The boot waits for the guest agent, which starts only if the VM has an agent device.", GuestAgentFix),
			awaited("ext-{extension}").Says("The boot waits for the service of the extension {extension}, which has not started. "+
				"Most need a config or a device first.",
				"See what it waits for, then supply that or remove the extension:\n  {talosctl} service ext-{extension}\n"+
					"- Its config. Add an ExtensionServiceConfig named {extension}.\n"+
					"- A file or device. List its kernel modules in machine.kernel.modules (for NVIDIA: nvidia, nvidia_uvm, nvidia_drm and nvidia_modeset), "+
					"and check that the node has hardware that they support."),
		),
		cause("talos-manifest-failed",
			text("ManifestApplyController, error: {why...}").
				With("no matches for kind", "is <invalid|required|forbidden: >", "does not allow this method", "namespaces ... not found",
					"cannot be handled as").
				Means("The API server refuses one of Talos's manifests: {why}."),
			text("ExtraManifestController ... error: {why...}", "error <downloading|loading|updating> manifest<s|> {why...}").
				With("[talos]", "controller-runtime").Unless("lookup ").Means("Talos cannot load a manifest: {why}."),
		),
		generic("talos-sequence-failed",
			text("in boot sequence: ... context deadline exceeded", "task startAllServices ... failed: ... context deadline exceeded").
				Says("The boot timed out, because a service never came up. Talos reboots then.",
					"See which one waits, and for what:\n  {talosctl} services\n"+
						"- An extension's service (ext-) lacks its device or config, as qemu-guest-agent does in a VM with no agent.\n"+
						"- etcd waits, because the cluster was not bootstrapped or the node cannot join it.\n- The clock is not in sync."),
			text("error running phase {n} in {sequence} sequence: {why...}").Unless("context canceled").Means("Talos's {sequence} sequence failed: {why}."),
			text("unmounting {path} ... is taking longer than expected").Says("Talos waits to unmount {path}, which something keeps busy.",
				"A network volume whose storage has stopped, or a pod's leftover mount, usually does. Restart the machine; next time, drain the node first."),
			text("sequence error: sequence failed: {why...}").Means("Talos's sequence failed: {why}."),
			text("[talos] {sequence} sequence: failed").UnlessNear("(Failed): Failed to").Means("Talos's {sequence} sequence failed."),
		),
		vague("talos-sequence-failed", text("task {task} ({n}): failed: {why...}").Unless("context canceled").Means("Talos's task {task} failed: {why}.")),
	}
}

// GuestAgentFix gives a VM the device that qemu-guest-agent waits for.
const GuestAgentFix = "Turn the agent on, then stop and start the VM. On Proxmox:\n  qm set VMID --agent enabled=1"

// awaited is the sign of a boot that waits for an extension's service, which has not failed.
func awaited(service string) phrase.Sign {
	return text("): service "+service+" to be up").UnlessNear("Containerd(ext-", "(Failed): Failed to", "[Failed]: ")
}

// stuck is the sign of a service that talosctl lists as waiting. In a log, every boot has such lines.
func stuck(condition string) phrase.Sign {
	return text("Waiting for "+condition).Unless("[talos]", "(Waiting): ")
}
