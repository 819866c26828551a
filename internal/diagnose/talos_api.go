package diagnose

import (
	"strings"

	"bootui/internal/cluster"
	"bootui/internal/diagnose/phrase"
)

// talosAPIPages explain calls that do not reach a node, or that it refuses.
func talosAPIPages() []Page {
	unreachable := onFinding(cluster.KindMachine, cluster.ReasonUnreachable)
	refuses := func(f cluster.Finding) bool { return strings.Contains(f.Message, "refused") }
	const newTalosconfig = "  talosctl gen config NAME https://ENDPOINT:6443 --with-secrets secrets.yaml --output-types talosconfig"
	return []Page{{
		Code: "node-unreachable", Title: "A machine does not answer",
		About: "It is off, has another address, or is behind a firewall. DHCP may give a node a new address once it has a config, and a VIP does not exist " +
			"before bootstrap. On macOS, a terminal without the Local Network permission gets `no route to host` for every LAN address.",
		Fix: "- The machine is off or rebooting, or has another address. DHCP may give it a new one after the install, " +
			"and a config with the wrong interface, address or gateway cuts it off. Read its console.\n" +
			"- A firewall, Talos's own included, drops TCP port 50000, or this computer has no route to that network. " +
			"See whether the address answers at all:\n  ping {machine|ADDRESS}\n" +
			"- The endpoint is an old address or a VIP, which exists only while etcd is healthy, or it cannot reach the node that it forwards to. " +
			"Give the node's own address as both --endpoints and --nodes.\n" +
			"- If every LAN address gives \"no route to host\" on macOS, allow your terminal or editor under Privacy & Security > Local Network.",
		Retryable: true,
		Hides:     []string{"kubelet-silent", "api-unreachable", "api-refused", "etcd-unhealthy", "etcd-member-missing", "node-not-registered"},
		Rules: []Rule{
			{Grace: briefly, Weight: phrase.Symptom, Match: either(
				unreachable.where(func(f cluster.Finding) bool { return f.Joined && !refuses(f) }).
					says("{node} is part of the cluster, and does not answer at {machine|its address}.",
						"Is it on? Check its power, its cable and its console.\n"+
							"To have `bootui up` go on without it, add:\n  --skip node/{node}\n"+
							"If it is gone for good, take it out with `bootui remove {node} --dead`."),
				unreachable.where(func(f cluster.Finding) bool { return !refuses(f) }).says("{node} does not answer at {address|its address}.",
					"- The machine is off, or has not booted Talos. Read its console. To have `bootui up` go on without it, add:\n  --skip node/{node}\n"+
						"- Its console shows another address. Correct `address`, or set `bootAddress` if it differs only in maintenance mode.\n"+
						"- Something between drops TCP port 50000. If every LAN address gives \"no route to host\" on macOS, allow your terminal under "+
						"Privacy & Security > Local Network."),
			)},
			{Grace: tooLong, Weight: phrase.Symptom, Match: onFinding(cluster.KindMachine, cluster.ReasonInstalling).
				says("{node} took its config and has not come back at {machine|its address}.",
					"Read the machine's console. If it shows another address, reserve the old one in DHCP or set `address` to the new one. "+
						"If it shows the ISO, remove that and restart the machine. If it shows a pull that fails, check its gateway, DNS and clock.")},
		},
	}, {
		Code: "talos-port-closed", Title: "The Talos API's port refuses connections",
		About: "Port 50000 is closed during early boot and for the whole install. On a worker it stays closed until a control plane node has signed its " +
			"certificate, and on a machine that booted the ISO again after the install it never opens.",
		Fix: "- The machine is booting, installing or shutting down, which its console shows. Wait for it.\n" +
			"- It is a worker that no control plane node has given a certificate. Its console then says \"Waiting for api certificates\". " +
			"Bootstrap the cluster, and let the worker reach TCP port 50001 of its endpoint.\n" +
			"- Its install or boot is stuck. The console then shows errors of DNS, the time server, an image pull or the disk.\n" +
			"- It booted the ISO again and halted, or {host|the address} is another machine's. " +
			"talosctl health and upgrade-k8s call every Node, also one that does not run Talos.",
		Retryable: true,
		Rules: []Rule{{Grace: aWhile, Weight: phrase.Symptom, Match: unreachable.where(refuses).
			means("{node} is up, but its Talos API is not listening.")}},
	}, {
		Code: "talos-wrong-secrets", Title: "The node belongs to other secrets",
		About: "Each run of `talosctl gen config` without a secrets file makes a new certificate authority. " +
			"A node accepts only clients of the one that it was configured with.",
		Fix: "- talosctl reads ~/.talos/config, which holds an earlier cluster. Use the talosconfig that was made with this node's config:\n" +
			"  talosctl --talosconfig ./talosconfig config info\n" +
			"- The secrets were generated again after the node got its config. Make a talosconfig from the first secrets file:\n" + newTalosconfig + "\n" +
			"- The machine still runs an earlier install, or another machine has its address. Its console names its cluster. " +
			"If you no longer need that cluster, " + wipeAtConsole + ".",
		Hides: []string{"talos-in-maintenance", "talos-worker-waiting"},
	}, {
		Code: "talos-client-refused", Title: "The node refuses the talosconfig's certificate",
		About: "The client trusts the node, so the talosconfig is this cluster's, but the node does not accept its certificate. " +
			"The cluster itself is not harmed: a new talosconfig from the same secrets is enough.",
		Fix: "- The certificate was made by an old talosctl and lacks the key usage that Talos 1.12 demands, or has expired. Its dates are in:\n" +
			"  talosctl config info\n" +
			"- It was signed by another authority than the node's, as after a rotation of the CA.\n" +
			"- The node's clock is behind, so that to an older Talos the certificate is not yet valid. Its console then shows errors of its time server.\n" +
			"Unless it is the clock, make a new talosconfig from the cluster's secrets, as `bootui up` does by itself:\n" + newTalosconfig,
	}, {
		Code: "talos-already-configured", Title: "The node has left maintenance mode",
		About: "Once it has a config, a node demands a client certificate, so --insecure no longer works.",
		Fix: "Drop --insecure and use the cluster's talosconfig:\n  talosctl --talosconfig ./talosconfig -e {machine|NODE} -n {machine|NODE} version\n" +
			"If you took the machine for a new one, it has found a config on its disk or in its user data, even if it booted the ISO. " +
			"To start over with it, " + wipeAtConsole + ".",
	}, {
		Code: "talos-in-maintenance", Title: "The node is still in maintenance mode",
		About: "A node without a config serves a self-signed certificate and takes little but a config. " +
			"It also returns there when an install fails, or when it boots from media that hold no config.",
		Fix: "See its stage:\n  talosctl get machinestatus --insecure --nodes {machine|NODE}\n" +
			"- It has not been given a config, and takes few other calls until then. Apply one, with `bootui up` or talosctl apply-config --insecure.\n" +
			"- It has only just been given one. Wait for the install and the reboot, and call again.\n" +
			"- It had one. Its install failed, or it booted the ISO again: check the install disk and the boot order.",
		Retryable: true,
	}, {
		Code: "talos-san-mismatch", Title: "The Talos API's certificate lacks the address that was dialled",
		About: "A node's certificate names its own addresses and host name. A DNS alias, a load balancer, a VIP or a NAT address is not among them.",
		Fix:   "Dial the node's own address, or add the name in a patch:\n  machine: {certSANs: [{wanted|NAME}]}",
	}, {
		Code: "talos-not-authorized", Title: "The Talos API refuses this role",
		About: "Applying, bootstrapping and reading secrets need the os:admin role. In maintenance mode every caller is only a reader.",
		Fix: "- The talosconfig's role is too low for this call. Use one with os:admin. To see its roles:\n  talosctl config info\n" +
			"- The call came with --insecure, and a node in maintenance mode allows little. Give it a config, and drop --insecure.\n" +
			"- The caller is a pod. Its Talos ServiceAccount needs the role, and machine.features.kubernetesTalosAPIAccess " +
			"(or KubeTalosAPIAccessConfig) must allow it.\n" +
			"- Omni manages the node, and grants no os:admin. Make changes and upgrades through Omni.",
		Hides: []string{"crd-missing"},
	}, {
		Code: "talos-wrong-target", Title: "The call went to the wrong node",
		About: "Only control plane nodes bootstrap, serve a kubeconfig, know etcd or forward calls to other nodes.",
		Fix: "Send it to one control plane node, by its own address and not the VIP:\n" +
			"  talosctl --endpoints {controlplane|CONTROL_PLANE} --nodes {controlplane|CONTROL_PLANE} COMMAND",
		Hides: []string{"talos-config-invalid"},
	}, {
		Code: "talosconfig-incomplete", Title: "talosctl has no talosconfig, endpoint or node",
		About: "A generated talosconfig has no endpoints or nodes, and talosctl reads ~/.talos/config unless told otherwise.",
		Fix: "Point talosctl at the cluster's talosconfig, and name a control plane node in it:\n" +
			"  export TALOSCONFIG=$PWD/talosconfig\n" +
			"  talosctl config endpoint {controlplane|CONTROL_PLANE}\n  talosctl config node {controlplane|CONTROL_PLANE}\n" +
			"Or give --talosconfig, --endpoints and --nodes with each command.",
		Hides: []string{"kubeconfig-invalid"},
	}, {
		Code: "talosctl-version-skew", Title: "talosctl and the node are of different versions",
		About: "Calls and resource types come and go between Talos releases, and in maintenance mode a node knows fewer of them.",
		Fix: "Compare the versions:\n  {talosctl} version\n" +
			"- They differ. Use the talosctl, or the provider, of the node's minor version.\n" +
			"- The node is in maintenance mode, where it serves fewer calls and resources. Give it a config first.\n" +
			"- The resource's name is misspelt. List those that the node has:\n  {talosctl} get resourcedefinitions",
	}, {
		Code: "talos-busy", Title: "The node is not ready for this call yet",
		About:     "The node is still starting its services, or is in the middle of another change.",
		Fix:       "Wait and try again. If it lasts, see what the node waits for:\n  {talosctl} services",
		Retryable: true,
		Rules: []Rule{{Grace: aWhile, Weight: phrase.Symptom, Match: onMessage(
			text("bootstrap is not available yet").Says("{node|The node} has not come far enough in its boot to be bootstrapped.",
				"Wait and try again. If it lasts, see where the boot stands:\n  {talosctl} dmesg\n"+
					"- It is still installing, or cannot pull its installer.\n"+
					"- A step fails or hangs before the services start, often over an entry of machine.files, a disk or a volume."),
			text("failed to acquire upgrade mutex").Says("Control plane nodes upgrade one at a time, by a lock in etcd, and this one did not get it.",
				"- Another is upgrading. Wait until it is back.\n- etcd does not answer. Check every member:\n  {talosctl.cp} etcd status"),
			text("another apply configuration is already in progress",
				"configuration was already applied and node is rebooting", "sequence failed: locked",
				"installation/upgrade is already in progress", "etcd service is not ready for recovery yet").
				Means("{node|The node} is still starting, or busy with another change."),
		)}},
	}, {
		Code: "talos-worker-waiting", Title: "A worker cannot get its certificate from a control plane node",
		About: "A worker's API stays closed until trustd on a control plane node, port 50001, has signed its certificate. " +
			"It looks for trustd at the cluster endpoint and through discovery, so with a VIP this is normal until etcd is up.",
		Fix: "- The cluster is not bootstrapped yet, so its endpoint does not answer. Check:\n  {talosctl.cp} etcd members\n" +
			"- A firewall or load balancer does not pass TCP port 50001 from the worker to the control plane nodes.\n" +
			"- The worker's config comes from other secrets than theirs, or its clock is far from theirs.",
		Retryable: true,
	}}
}
