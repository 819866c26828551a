package paste

const staticPodCauses = "- The pod exits. Its log names a flag or setting that the new version refuses, or says that it cannot reach etcd.\n" +
	"- It has not been started. Its image is still being pulled, or the kubelet has missed the change and needs a restart.\nTo see which:"

// upgradeRules recognise failed upgrades and rollbacks of Talos, Kubernetes and etcd.
func upgradeRules() []Rule {
	return []Rule{
		cause("boot-partition-full",
			text("<write|copy|copying|open> ... /boot/... no space left on device", "bootloader ... no space left on device").
				Unless("efivars", "initrd.img").
				Means("The boot partition has no room for the new Talos beside the running one."),
		),
		cause("talos-version-skew",
			text("version of Kubernetes {kubernetes} is too {how} to be used with Talos {talos}").
				Says("Kubernetes {kubernetes} is too {how} for Talos {talos}.",
					"Choose a pair from the Talos support matrix. In a running cluster, first upgrade the one that is behind, one minor version at a time, as "+
						"`bootui upgrade` does."),
			text("host version {from} is <too old to upgrade|too new to downgrade|denied for upgrade> to Talos {to}").
				Says("Talos {from} cannot go straight to {to}.",
					"- You did not mean {to}. It comes from machine.install.image, or is the default of a talosctl "+
						"of that version. Name the installer that you want.\n"+
						"- You did. Move one minor version at a time, through the latest patch release of each."),
			text("unsupported upgrade path {path}").Says("talosctl does not know the Kubernetes upgrade {path}.",
				"- It is one step, and talosctl is too old to know it. Use a newer one, and first upgrade Talos if it lacks that Kubernetes.\n"+
					"- The step skips a minor version or goes back, perhaps by a typo in --to. Move up one at a time.\n"+
					"- The cluster is newer than the path's start. One component, often kube-proxy, was left behind: update it, or give --from."),
			text("invalid downgrade; server version is lower", "cluster cannot be downgraded").Says("etcd is older than the version that wrote its data.",
				"Go back to the newer etcd. A downgrade must be enabled in the running cluster first.\n"+
					"[talos] Upgrade Talos again, or set cluster.etcd.image to that version."),
			text("illegal v2store content", "disallowed custom content in v2store").Says("etcd 3.6 refuses data that still holds keys of the old v2 API.",
				"Go back to etcd 3.5, delete those keys, and upgrade again. To check:\n  etcdutl check v2store --data-dir DIR"),
			text("compatibility with version {talos} is not supported", "upgrades to version {talos} are not supported").
				Says("The tool is older than Talos {talos}.", "Use a talosctl of the same minor version as the nodes."),
			text("Specified version to upgrade to {to} is <too high|at least one minor release higher than the kubeadm|higher than the kubeadm>",
				"this version of kubeadm only supports deploying clusters with the control plane version").
				Says("This kubeadm cannot take the cluster to {to|that version}.",
					"Move one minor version at a time, each with the kubeadm of the version that you move to."),
			text("uses an old API spec").Says("kubeadm no longer reads this version of its config.",
				"Convert it with the older kubeadm that the message names:\n  kubeadm config migrate --old-config FILE"),
			text("[<ERROR|WARNING> CoreDNS<UnsupportedPlugins|Migration>").
				Says("kubeadm cannot migrate this CoreDNS: it is newer than kubeadm knows, or has other plugins.",
					"Upgrade CoreDNS yourself, and name that check in --ignore-preflight-errors."),
			text("There are kubelets in this cluster that are too old", "the kubelet version is higher than the control plane version").
				Says("The kubelets' version is too far from the control plane's.",
					"Upgrade the control plane first and the kubelets after it, one minor version at a time:\n  kubectl get nodes"),
		),
		cause("component-flag-invalid",
			text("COMPONENT REMOVED <FLAG|FEATURE GATE|ADMISSION PLUGIN>").Means("The config sets something that the new Kubernetes version has removed."),
			text("invalid argument {gate} for --feature-gates flag").
				Means("This version does not have the feature gate in {gate}, or no longer lets it be set."),
			text("Failed to validate kubelet flags err={why...}").Means("The kubelet refuses its flags: {why}."),
			text("flag provided but not defined: {flag}").Near("etcd [flags]", "logs etcd").Means("etcd does not know the flag {flag}."),
		),
		cause("api-removed",
			text("REMOVED APIVERSION").Says("The cluster has objects of an API that the new Kubernetes version removes.",
				"Move the charts and manifests that it lists to the newer API, and then upgrade."),
		),
		cause("etcd-last-member",
			text("etcd member count({n}) is insufficient to maintain quorum").Says("etcd has {n} members, and loses its quorum while one of them upgrades.",
				"Add a third control plane node. Or accept that the API is down during the reboot: "+
					"take a snapshot with `bootui backup`, and give talosctl upgrade --force."),
			text("refusing to upgrade ... single node", "<only 1 etcd member found|assuming this is not an HA setup>").
				Says("This old Talos wipes etcd's data in an upgrade, and the node is the only member.",
					"Take a snapshot, and give talosctl upgrade --preserve."),
		),
		cause("bootloader-failed",
			text("previous UKI not found", "cannot rollback to ... label does not exist").
				Says("The node has no earlier Talos to roll back to.", "Upgrade to the image of the version that you want instead."),
		),
		generic("installer-error",
			text("task upgrade failed", "upgrade failed with exit code").Means("The installer failed, and the node keeps its old version."),
			text("upgrade sequence: failed").UnlessNear("in upgrade sequence: ", "): failed: ").
				Means("The upgrade failed, and the node keeps its old version."),
		),
		generic("upgrade-not-ready",
			text("error waiting for node {node} to become Ready").Says("{node} has rebooted, and has not become Ready.",
				"- Its services still wait, as for an extension, a volume or the time:\n  {talosctl} services\n"+
					"- They run. Then its CNI's pod does not, or it came back under another name or address:\n  kubectl get nodes -o wide\n"+
					"It stays cordoned until you uncordon it."),
		),
		generic("upgrade-component-failed",
			text("failed upgrading kubelet: ... <timeout|version mismatch|not healthy|not ready>").
				Says("A kubelet did not come back healthy at its new version.",
					"See its state and its log, and run the upgrade again, which carries on from here:\n  {talosctl} service kubelet\n"+
						"  {talosctl} logs kubelet\n"+
						"- It is Preparing. Its image is slow to come, or cannot be pulled.\n"+
						"- It exits. The new version refuses one of its flags or settings.\n"+
						"- It runs and stays unhealthy. It is stuck on the container runtime, which a reboot cures.\n"+
						"- It is healthy. Its Node has another name or address than talosctl found, or is not Ready."),
			text("failed updating service {component}: ... <timeout|not ready|not found>").UnlessNear("config version mismatch").
				Says("The new pod of {component} did not become ready.", staticPodCauses+"\n  {talosctl.cp} containers --kubernetes"),
			text("static Pod hash for component etcd ... did not change").Says("kubeadm waited for a new etcd pod, and the kubelet started none.",
				"- etcd's version is the same, so its manifest has not really changed. Add --etcd-upgrade=false.\n"+
					"- The kubelet is not running, or a backup copy in /etc/kubernetes/manifests hides the new manifest.\n- The new image cannot be pulled."),
			text("couldn't upgrade control plane", "static Pod hash for component ... did not change", "fatal error when trying to upgrade the etcd cluster").
				Says("A control plane pod did not come back at its new version, and kubeadm put the old one back.", staticPodCauses+"\n  sudo crictl ps -a"),
			text("ConfigMap kubeadm-config ... was not found", "failed to get node registration").
				Says("kubeadm cannot read the cluster's config, or this machine's Node.",
					"See whether the config exists:\n  kubectl -n kube-system get configmap kubeadm-config\n"+
						"- It does. The name in the certificate of /etc/kubernetes/kubelet.conf is no Node's, as after a renaming or a copy of admin.conf.\n"+
						"- It does not. Upload it again, with kubeadm init phase upload-config kubeadm --config FILE."),
			text("[ERROR CreateJob]").Says("kubeadm's test Job did not run in time.",
				"It needs a node that is Ready and not cordoned, and the pause image. Otherwise add --ignore-preflight-errors=CreateJob."),
			text("failed to detect lowest Kubernetes version", "no controlplane nodes discovered").
				Says("talosctl does not find the control plane in Kubernetes.",
					"Check that the control plane nodes have registered, with an address and their role's label:\n  kubectl get nodes -o wide\n"+
						"If they have, their pods' images carry no version. Give the running one with --from."),
		),
		symptom("upgrade-stuck",
			text("libceph: ... <connect error|socket error|error -101|error -113>", "nfs: server ... not responding").
				UnlessLater("session established").
				Says("The node has a network volume mounted, and cannot reach its storage. That holds up its pods, and any upgrade or reboot.",
					"- The node is shutting down, and has stopped the storage or the CNI before the volume's pods. Restart the machine; "+
						"next time, stop those pods or drain the node first.\n"+
						"- It is not. The storage's server is down, overloaded or at a new address, or a firewall or the MTU breaks the way to it."),
		),
		cause("talos-manifest-failed",
			text("resourceManager returned ... for unexpected object {object}").
				Says("talosctl does not recognise {object} among the manifests that it applied.",
					"Remove metadata.namespace from the cluster-scoped objects in your inline manifests, or use a later talosctl."),
		),
		symptom("talos-sequence-failed",
			text("in <upgrade|reset> sequence: ... <sandbox|stopping pod|stop pod|stop container>", "task <stopAllPods|removeAllPods> ... failed").
				Says("Talos could not stop the node's pods, and gave up before it changed the disk.",
					"A pod hangs on a volume whose storage has gone, or the container runtime is stuck. Drain the node first, or reboot it and try again. "+
						"Before Talos 1.13, an upgrade with --stage installs before any pod runs."),
		),
		generic("talos-sequence-failed",
			text("<error|failed to> <unmounting|unmount> ... device or resource busy", "<system disk|EPHEMERAL> ... <is still in use|in use by>").
				Near("upgrade", "[talos]").Unless("pseudo late", "UnmountVolume").
				Says("Something on the node keeps a file system busy, so Talos cannot unmount it. Volumes of network storage often do.",
					"Drain the node first, so that its volumes are released while their storage still runs. "+
						"Or, before Talos 1.13, upgrade with --stage, which installs before anything is mounted."),
		),
		vague("control-plane-starting",
			text("config version mismatch: got", "waiting for kube-{component} pod update").UnlessLater("successfully updated").
				Says("A control plane pod has not restarted with its new settings. For a minute or two that is normal.",
					"Running the upgrade again carries on from here. If it lasts:\n"+
						"  {talosctl.cp} service kubelet\n  {talosctl.cp} containers --kubernetes\n"+
						"- The kubelet has missed the change, or does not run, as with an image that cannot be pulled. Restart or fix it.\n"+
						"- The new pod exits, over a flag or feature gate that this version has dropped. Its log names it.\n"+
						"- The new pod runs, and the kubelet cannot report it. Its Node is not registered, or an admission webhook refuses the mirror pod."),
		),
		vague("timeout",
			text("waiting for actor ID").Says("talosctl is waiting for the node to answer the request.",
				"- An upgrade stays here while the node pulls its installer. "+failedPullFix+"\n"+
					"- talosctl has lost its connection, as it does when its endpoint is a VIP that moves, and the node has gone on. See what it runs:\n"+
					"  {talosctl} version"),
		),
	}
}
