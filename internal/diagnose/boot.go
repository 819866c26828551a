package diagnose

import (
	"strings"

	"bootui/internal/cluster"
	"bootui/internal/diagnose/paste"
	"bootui/internal/diagnose/phrase"
)

// bootPages explain a machine whose boot goes wrong.
func bootPages() []Page {
	return []Page{{
		Code: "booted-from-iso", Title: "The machine booted the ISO again after the install",
		About: "Talos ISOs halt when they find Talos on a disk, before any API starts.",
		Fix: "Remove the ISO or USB stick, or put the disk first in the boot order, and restart the machine. " +
			"If you meant to install afresh, and nothing on the disk is needed, choose the Reset entry in the ISO's boot menu.",
		Retryable: true,
	}, {
		Code: "cpu-too-old", Title: "The CPU lacks instructions that the software needs",
		About: "Talos and many images need x86-64-v2. Proxmox's kvm64 and QEMU's qemu64 CPU types hide those instructions from the guest.",
		Fix: "Give the VM a CPU type of x86-64-v2 or newer, or the host's own, which AVX needs, and start it again. On Proxmox:\n  qm set VMID --cpu host\n" +
			"If the hardware itself lacks the instructions, only an older release of the software runs on it.",
		Retryable: true,
		Rules: []Rule{{Match: onLog(
			text("CPU does not support x86-64-v", "only be run on AMD64 processors with v", "microarchitecture level {level} or higher is required",
				"requires a CPU with AVX support").
				Means("The machine's CPU, or the type that its VM presents, is too old."),
		)}},
	}, {
		Code: "boot-refused", Title: "The machine does not boot its image",
		About: "With Secure Boot on, firmware runs only what is signed with a key that it has enrolled, and Talos's ordinary images are not signed. " +
			"A kernel that finds no root file system has a damaged image or too little memory.",
		Fix: "Turn Secure Boot off. Or put the firmware in setup mode, boot the Secure Boot ISO, and use a Secure Boot installer (in bootui, " +
			"`talos.secureBoot`).",
	}, {
		Code: "machine-too-small", Title: "The machine has too little memory or disk",
		About: "A control plane node needs 2 GiB of memory and a worker 1 GiB, and each a disk of 10 GB, before any workload.",
		Fix:   "Give the machine more, and turn off memory ballooning for a VM.",
		Hides: []string{"node-disk-full"},
	}, {
		Code: "kernel-stalled", Title: "A node's kernel stalls or crashes",
		About: "The kernel reports a CPU or a task that has made no progress. Services and health checks on the node time out with it.",
		Fix: "Read the stack trace that follows the message.\n" +
			"- It is in a file system or network storage. That disk or server has stopped answering.\n" +
			"- It names the same driver or function each time. Change the kernel, by another release of the system, or stop what uses it: " +
			"an extension, an eBPF program, a card's offloads.\n" +
			"- It differs each time. A VM's host is short of CPU or memory, or paused it. On hardware, test the memory and update the firmware.",
		Retryable: true,
	}, {
		Code: "talos-local-cluster", Title: "A cluster in Docker or QEMU does not come up",
		About: "talosctl cluster create runs nodes as containers or VMs, behind a bridge on this computer.",
		Fix: "Read the nodes' output, with docker logs or in ~/.talos/clusters.\n" +
			"- They run. This computer's firewall, a VPN, or a rootless or remote Docker keeps it from their bridge and published ports.\n" +
			"- They are still starting, or have exited. The host may lack memory, KVM or a kernel module, or its Podman or Docker is rootless.\n" +
			"- They were given configs of your own. Those, and the talosconfig, must be for this cluster's addresses.",
	}, {
		Code: "talos-file-refused", Title: "Talos cannot write a file that its config asks for",
		About: "machine.files may create files only under /var, and may overwrite or append only to files that exist. " +
			"A failure stops the boot, and the node reboots in a loop.",
		Fix: "Correct the entry, and apply the config again while the node's API is up.\n" +
			"- It creates a file outside /var. Move it there, or use a config document: " +
			"ExtensionServiceConfig for an extension, TrustedRootsConfig for a CA, and from Talos 1.14 EtcFileConfig. " +
			"For containerd, only /etc/cri/conf.d/20-customization.part may be created.\n" +
			"- It overwrites or appends to a file that is not there. Use op: create, or add the file's extension.\n" +
			"- Its op is missing, or is not create, overwrite or append.",
		Hides: []string{"container-start-failed"},
		Rules: []Rule{{Match: onMessage(
			text("create operation not allowed outside of /var", "writeUserFiles ... failed", "<writeUserFiles|in boot sequence>... file must exist").
				Means("The boot stops at an entry of machine.files."),
			text("error writing kubelet PKI ... read-only file system").
				Says("The kubelet's files cannot be written, because the boot has not got as far as their mounts.",
					"- It repeats. Look further up the log for the task that failed. It is often an entry of machine.files, or a disk of machine.disks.\n"+
						"- It comes only in the first seconds of a boot. That is harmless."),
		)}},
	}, {
		Code: "extension-unconfigured", Title: "An extension's service waits for its config",
		About: "Extensions such as tailscale and nut-client need an ExtensionServiceConfig, and qemu-guest-agent needs the VM's agent device. " +
			"The boot waits for them, and the node reboots after 70 minutes.",
		Fix: "Remove the extension, or give it its config in a patch:\n" +
			"  apiVersion: v1alpha1\n  kind: ExtensionServiceConfig\n  name: {extension|NAME}\n  environment: [KEY=VALUE]",
		Hides: []string{"talos-sequence-failed", "talos-service-failed"},
		Rules: []Rule{{Grace: lasting, Match: either(
			waitingExtension("org.qemu.guest_agent").says("The guest agent of {node} waits for a device that the VM does not have.", paste.GuestAgentFix),
			waitingExtension("extension service config").means("The service {part} of {node} waits for an ExtensionServiceConfig."),
		)}},
	}, {
		Code: "talos-manifest-failed", Title: "Talos cannot apply one of its manifests",
		About: "Control plane nodes download cluster.extraManifests and a custom CNI's URLs, and apply them with the inline ones.",
		Fix: "Correct the manifest or its URL in the machine config.\n" +
			"- An object needs a CRD or a namespace, which must come before it, or an API version that this Kubernetes no longer has.\n" +
			"- The URL is wrong or out of the nodes' reach, or gives a web page or a Helm template in place of plain YAML.\n" +
			"- An object is malformed or has no name, as a List has none. kubectl apply --dry-run=server shows it.\n" +
			"[bootui] Or make it an app with `manifests`.",
		Hides: []string{"crd-missing", "api-removed", "namespace-missing", "object-invalid", "pod-security"},
	}, {
		Code: "talos-sequence-failed", Title: "A step of Talos's boot, reset or shutdown failed",
		About: "Talos boots and resets by running tasks in order. When one fails, the node reboots by itself and tries again.",
		Fix: "Read the lines before this one on the console, and fix what the failing task needs.\n" +
			"- It starts services. One never came up: an extension that lacks its config or device, or etcd before the bootstrap.\n" +
			"- It mounts or writes. A disk or file of the machine config is wrong, or a disk is damaged or holds an earlier install. " +
			"In a container, Talos needs a privileged, rootful runtime.\n" +
			"- It drains, stops or unmounts. A pod or a network volume hangs: drain the node first, or restart it and try again.\n" +
			"- It leaves etcd. This is the last member, or the others have no quorum.",
		Hides:     []string{"talos-service-failed"},
		Retryable: true,
		Rules: []Rule{{Grace: briefly, Weight: phrase.Generic, Match: onMessage(
			text("[talos] task {task} ({n}): failed: {why...}").Unless("context canceled").Means("Talos's task {task} failed: {why}."),
		)}},
	}}
}

func waitingExtension(awaited string) findingTest {
	return onFinding(cluster.KindMachine, cluster.ReasonServiceNotReady).where(func(f cluster.Finding) bool {
		return strings.HasPrefix(f.Part, "ext-") && strings.Contains(f.Message, awaited)
	})
}
