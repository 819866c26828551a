package paste

// machineConfigRules recognise why Talos or its tools refuse a machine config.
func machineConfigRules() []Rule {
	return []Rule{
		cause("talos-json-patch",
			text("JSON6902 patches are not supported").Means("A patch is empty or a list of `op:` entries, which a config of several documents cannot take."),
			text("failure applying rfc6902 patches", "operation does not apply: doc is missing <path|key>: /<machine|cluster>/").
				Says("A JSON patch names a path that the machine config does not have.",
					"- The key or its parent is not in the generated config. Add the whole map or list, or write a strategic merge patch.\n"+
						"- Only control plane nodes have the path. Keep the patch off workers."),
		),
		cause("talos-config-conflict",
			text("<static|stable> hostname is already set", "'auto' and 'hostname' cannot be set at the same time").
				Says("The host name is set twice: by a patch, and by the HostnameConfig document that Talos 1.12 and later generate.",
					"[bootui] bootui sets the host name from the node's `name`, so remove it from your patches.\n"+
						"[!bootui] Remove machine.network.hostname and machine.features.stableHostname, and set it as:\n"+
						"  apiVersion: v1alpha1\n  kind: HostnameConfig\n  hostname: NAME\n  auto: \"off\""),
			text("extraKernelArgs and install.grubUseUKICmdline").Says("Kernel arguments are set in machine.install, but this Talos takes them from its image.",
				"Put them in an Image Factory `schematic`, or add the patch:\n  machine:\n    install:\n      grubUseUKICmdline: false"),
			text("already <set|configured> in ... v1alpha1", "conflicting documents: ", "in both v1alpha1",
				"in v1alpha1 config ... can't be used with {document} document", "{document} config is incompatible with v1alpha1").
				Means("A setting is in both the v1alpha1 config and a document of its own."),
			text("duplicate document ... is not allowed", "duplicate v1alpha1.Config").
				Says("The machine config holds the same document twice.",
					"Merge the two documents, and remove any `$patch: delete` of a document that the config does not have."),
		),
		cause("talos-unknown-key",
			text("unknown keys found during decoding: <sops|node|context|customization>: ").Says("The file is not a plain machine config or patch.",
				"Its keys say what it is.\n- sops. It is still encrypted: decrypt it first.\n"+
					"- node, metadata and spec. It is what talosctl get prints: apply only its spec.\n"+
					"- contexts. It is a talosconfig, which goes with --talosconfig.\n"+
					"- customization. It is a schematic: give it to the Image Factory, and use the installer image of the ID that comes back."),
			text("unknown keys found during decoding: {keys...}").Means("Talos does not know these keys: {keys}."),
			text("unknown keys found during decoding").Means("The config has keys that this Talos does not know."),
			text("{document} v1<alpha1|alpha2|beta1|>: not registered", "decoding document v1alpha1/{document} ... not registered").
				Means("The node or the tool knows no document kind {document}: the config was written for another version, or the kind is misspelt."),
		),
		cause("talos-patch-target-missing",
			text("<failed to delete path|patch delete: path> {path} ... lookup failed", "named patch delete: document {path}: ").
				Means("A patch deletes {path}, which this config does not have."),
		),
		cause("talos-needs-reboot",
			text("can't be applied in immediate mode").Means("Talos cannot apply this change without a reboot."),
			text("--mode={mode} is not supported in maintenance mode", "the {mode} mode is not supported, please use AUTO").
				Says("The node does not take the {mode} mode: it is in maintenance mode, or its Talos has dropped that mode.", "Apply with --mode=auto."),
			text("invalid argument reboot for -m, --mode flag").
				Says("From Talos 1.14, talosctl applies a config without a reboot.", "Leave --mode out, and then reboot the node if the change needs it."),
		),
		cause("talos-config-invalid",
			text("<only allowed on control plane|not allowed on non-controlplane|can only be enabled on control plane>",
				"key/cert combination should not be empty").
				Says("A worker's config has a setting that only control plane nodes may have.",
					"Apply that setting to the control plane nodes alone.\n[bootui] Move it from `patches` to `controlPlanePatches`."),
			text("doesn't contain v1alpha1 config", "v1alpha1.Config is not present", "machine instructions are required").
				Says("What was applied is a patch, not a whole machine config.",
					"[bootui] List it under `patches`.\n[!bootui] Apply the whole config, or use talosctl patch machineconfig."),
			text("<parse|generate talos|load> config: missing kind").Says("A document is not a machine config, and is missing kind and apiVersion.",
				"- It is the output of talosctl get machineconfig, which wraps the config. Use only its spec.\n"+
					"- It is a patch that is wrongly indented or nested, or a document that lacks its apiVersion and kind."),
			text("decode error: yaml: {what...}").Unless("kubeconfig", "kustomiz", "unmarshal errors").
				Says("Talos cannot read a file as YAML: {what}.",
					"Look at that line in the machine config and each patch, for a tab, wrong indentation or an unquoted @. Check the talosconfig too."),
			text("recovered: expected a mapping node", "error parsing config JSON patch", "talos machine config is not a yaml document",
				"into Go value of type jsonpatch.").Unless("no such file").UnlessNear("kubectl patch", "kustomiz").
				Says("A patch or config is not a YAML map of Talos settings.",
					"- The patch is not a map, or its file name lacks the @ that talosctl needs:\n  {talosctl} patch machineconfig --patch @FILE\n"+
						"- Every patch fails like this. Then talosctl cannot read the node's own config: use a talosctl of the node's version."),
			text("failed to <load|validate> secrets bundle: {why...}").Unless("no such file").
				Says("The secrets bundle cannot be used: {why}.",
					"Restore it from your backup. If it is encrypted, decrypt it for talosctl; bootui does so by itself."),
			text("kubelet configuration field {field} can't be overridden").Says("Talos sets the kubelet's {field} itself.",
				"Take it out of machine.kubelet.extraConfig. The cluster's DNS servers and domain have settings of their own."),
			text("inline manifest name {name} is duplicate", "duplicate system extension {name}", "encryption key slot {name} is already in use",
				"interface {name} is declared as part of two").Says("The config has {name} twice in a list.",
				"Patches append to lists. Apply this one only once, or generate the config anew from the secrets and the patches."),
			text("cni name should be one of", "field should be empty for ... CNI").Says("cluster.network.cni has a name or URLs that Talos does not take.",
				"For Cilium or Calico, set its name to none and install that yourself, or to custom with the URLs of its manifests."),
			text("interface shouldn't have any addressing methods configured").Says("A link of a bond or bridge has DHCP or an address of its own.",
				"Move those to the bond or bridge."),
			text("<requires cluster discovery to be enabled|.cluster.discovery should be enabled>").Says("KubeSpan is on, and discovery is off.",
				"Enable cluster.discovery, through which KubeSpan finds its peers, or turn KubeSpan off."),
			text("netip.ParsePrefix({address}): no /").Near("v1alpha1", "talos").Says("The address {address} lacks its prefix length.", "Add it, such as /24."),
			text("PodSecurity invalid: exemptions.namespaces ... Duplicate value").
				Says("The Pod Security exemptions list a namespace twice, so the API server does not start.",
					"Patches append to that list: remove kube-system from yours."),
			text("<no scheme and port specified|no scheme specified|no port specified> for the cluster endpoint URL",
				"error validating the cluster endpoint URL", "endpoint URL should have scheme https").
				Says("The cluster's endpoint is not a whole URL.", "Write it as:\n  https://HOST:6443"),
			text("issuing CA <key is|is|or some accepted CAs are> required", "trusted CA certificates are required on",
				"cluster <instructions are|controlplane endpoint is> required", "etcd is not configured, bootstrap is not possible").
				Says("The config lacks its issuing CA or another part that talosctl gen config writes.",
					"Generate the whole config from the cluster's secrets, and keep your changes in patches."),
			text("configuration validation failed: ... * v1alpha1.Config: ... * {what...}", "v1alpha1.Config: ... occurred: * {what...}",
				"configuration validation failed: ... * {what...}", "configuration validation failed: {what...}").
				Unless("kubelet", "level=").Means("Talos refuses the config: {what}."),
			text("failed to parse config: {what...}", "error decoding document ... ): {what...}").Unless("kubeconfig").
				Near("talos", "rpc error", "decoding document").Means("Talos cannot read the config or a patch: {what}."),
			text("error decoding document v1alpha1/{document}/").
				Says("A {document} document cannot be read.",
					"- The tool is older than that kind of document. Update it.\n- A field is misspelt or misplaced."),
			text("talos config: config not found").Says("Talos's library was given an empty config, patch or document.",
				"- A file is empty, or holds only comments. Fill or drop it.\n"+
					"- None is, and it began with an update of the tool. Use another release of that."),
			text("failed to <load config from STATE|generate talos config>: {what...}").Unless("SOPS", "yaml: line", "supported Talos").
				Means("The machine config cannot be loaded: {what}."),
			text("code = InvalidArgument desc = {n} <error|errors> occurred: * {what...}", "* [networking.os.{what...}",
				"failed to <runtime |>validate <config acquired via|on-disk config|embedded config>... : {what...}",
				"applying new configuration: rpc error: code = InvalidArgument desc = {what...}").Means("Talos refuses the config: {what}."),
			text("<error|errors> occurred: * {what...}").Unless("rpc error", "[talos]", "waiting for").
				Near("talosctl validate", "talhelper <genconfig|validate>", "* <.machine.|.cluster.|v1alpha1.Config>", "* {kind}Config<:|/>").
				Means("Talos refuses the config: {what}."),
			text("unmarshal errors: {what...}", "failure decoding talos machine config: {what...}").With("v1alpha1.", "talos machine config").
				Means("A setting has the wrong type: {what}."),
			text("failed to generate config bundle: {what...}", "error patching <control plane |worker |>configs: {what...}",
				"merge field v1alpha1.{what...}").Unless("no such file").Means("The config cannot be generated: {what}."),
		),
	}
}
