package paste

import "bootui/internal/diagnose/phrase"

// helmRules recognise the state of a Helm release, and the trouble of helmfile and of Helm's plugins.
func helmRules() []Rule {
	const imported = "{sort} {object} in namespace ... exists and cannot be imported"
	const pending = "The release's last revision is still pending: an earlier run was interrupted, or another is under way."
	return []Rule{
		cause("helm-ownership",
			text(imported+" ... release-name must equal ... current value is {owner}").Means("{sort} {object} belongs to the release {owner}."),
			text(imported+" ... release-namespace must equal ... current value is {owner}").
				Means("{sort} {object} belongs to a release in the namespace {owner}."),
			text(imported).Means("{sort} {object} exists already, and lacks Helm's label or annotations."),
			text("invalid ownership metadata", "cannot be imported into the current release", "<label|annotation> validation error: ",
				"contain a <new |>resource that already exists").Unless("could not get information about the resource").
				Means("An object of the chart exists already, and is not this release's."),
		),
		symptom("helm-release-locked",
			text("another operation (install/upgrade/rollback) is in progress", "release: already exists", "sh.helm.release.v1. ... already exists").
				Means(pending),
			// A dry run prints its release as pending.
			text("REVISION UPDATED STATUS ... pending<-|_><install|upgrade|rollback>", " pending-<install|upgrade|rollback>").
				UnlessNear("--dry-run", "HOOKS: ", "MANIFEST: ", "DESCRIPTION ... pending- ... deployed ").Means(pending),
		),
		symptom("helm-release-state",
			text("cannot <re-use|reuse> a name that is still in use", "a release named {release} already exists").
				Says("A release of that name exists already, perhaps from an install that failed.",
					"See its state:\n  helm -n {namespace} history {release}\n- It is deployed or failed. Use helm upgrade --install, or another name.\n"+
						"- It is pending or uninstalling, which helm list may hide. Roll it back, or uninstall it if it never was deployed. "+
						"If that fails, delete its Secrets, sh.helm.release.v1.NAME.vN."),
			text("has no deployed releases", "release has no 0 version").Means("The release exists, but none of its revisions is marked as deployed."),
			text("no {sort} with the name {object} found", "wasn't defined in the previous release", "original object ... with the name ... not found").
				Says("An object exists that the release's record does not list: a failed upgrade has left it, or it was made by hand.",
					"Delete the object that is named if it holds no data, or roll back to the last revision that was deployed, and upgrade again:\n"+
						"  helm -n {namespace} history {release}\n"+
						"If it is a rollback that fails, a newer Helm gets past this. Fix the upgrade's own error too."),
			text("release: not found", "release: {release} not found", "Release not loaded").Unless("original install error").
				UnlessLater("INSTALLATION FAILED", "Installing it now").
				Says("Helm has no record of that release in this namespace.", "Look for it in every namespace:\n  helm list --all-namespaces\n"+
					"- It is in another, or in another context. Give that with -n or --kube-context.\n"+
					"- It was never installed, or was removed after a failure. Use helm upgrade --install. Argo CD and helm template make no release."),
			text("sh.helm.release.v1. ... not found").Says("The Secret that records the revision went away while Helm was at work.",
				"Another run of Helm uninstalled or pruned it, or the namespace was deleted or replaced. Let only one work on the release, and retry."),
			text("the release named {release} is already deleted").Means("{release} is uninstalled already, and only its history is kept."),
			text("<INSTALLATION|UPGRADE> FAILED: context canceled", "failed for release {release} with chart {chart}: context canceled").
				Says("Helm was interrupted, by a signal or by the time limit of whatever ran it.",
					"Run it again. If the release is left pending, roll it back.\n[flux] See why helm-controller has restarted or lost its lease."),
			text("failed to delete release: {release}").Says("Helm could not delete all the objects of {release}, and keeps its record.",
				"Uninstall with --debug to see which.\n- The release names an API or CRD that is gone. Put the CRD back, or use the helm-mapkubeapis plugin.\n"+
					"- A webhook or your role refuses the deletion. Put that right.\n"+
					"As a last resort, delete the objects and the Secrets sh.helm.release.v1.NAME.vN by hand."),
			text("invalid release name", "Release name is invalid", "release name ... exceeds max length").Says("The release's name is not allowed.",
				"Use at most 53 lower-case letters, digits and hyphens. Check that it comes before the chart, and is not an empty variable."),
		),
		vague("helm-release-state",
			text("unable to find a previously successful release").Says("The upgrade failed, and no earlier revision was deployed to roll back to.",
				"Fix the original error, which is most often pods that are not ready. Then upgrade again, or uninstall and install."),
			text("was created but has a failed status", "REVISION UPDATED STATUS ... failed ", "STATUS: failed REVISION").
				UnlessNear("deadline exceeded", "timed out", "Error: ").Means("The release is recorded as failed. The text does not say why."),
		),
		cause("crd-missing",
			text("<from current release manifest|objects for delete>: ... no matches for kind {sort} in version {version}").
				Where(func(h *phrase.Hit) bool { return !RemovedAPI(h.Facts["version"]) }).
				Says("The installed release holds a {sort} in {version}, which the cluster no longer serves. New values cannot change that record.",
					"Put that CRD, or that version of it, back until the upgrade or uninstall is done. "+
						"Or rewrite the record with the helm-mapkubeapis plugin."),
		),
		generic("api-not-ready",
			text("<list: failed to list|failed to query with labels|release manifest>: ... when reading response body").
				Says("A long answer of the API server broke off, as it does when the link is slow or Helm's release Secrets are many.",
					"Keep to one namespace, prune old revisions with --history-max, and go past any VPN or proxy."),
		),
		symptom("command-misused",
			text("unknown flag: <--name|--purge|--tiller-namespace>", "unknown command <init|serve|home> for helm").Unless("--names").Near("helm").
				Says("The command is written for Helm 2.", "Helm 3 and 4 need no init, and take the release's name first:\n  helm install NAME CHART"),
			text("This command needs {n} argument").Says("This is Helm 2, and the command has more or fewer arguments than it takes.",
				"- The command is written for Helm 3 or 4. Install one of those.\n- The release's name or the chart is missing, or --name lacks a dash."),
			text("unknown flag: --<client|all>", "unknown shorthand flag: <c in -c|a in -a>").Unless("--all<ow|->").Near("helm <version|list|ls>").
				Says("Helm 4 has dropped this flag.", "Leave it out. If a tool such as helmfile or kustomize passes it, upgrade the tool or use Helm 3."),
			text("unknown flag: --atomic").Says("Helm 4 calls this flag --rollback-on-failure.", "Use that name. Only install and upgrade take it."),
			text("[dry-run validate] were all set").Says("helm-diff is too old for Helm 4.", "Install its current release."),
			text("must either provide a name or specify --generate-name", "expected at most two arguments", "helm <install|upgrade|template> requires").
				Says("Helm did not get exactly a release's name and a chart.",
					"Give both. Look for an empty variable, a space in a path or in --set, a broken line continuation, or a typographic dash:\n"+
						"  helm upgrade --install NAME CHART"),
			text("could not find template {file} in chart").Says("--show-only finds no output of {file}.",
				"- The template renders to nothing with these values. Turn it on.\n- The path is wrong. It begins with templates/, or charts/NAME/templates/."),
		),
		symptom("job-failed",
			text("startupapicheck failed").Says("cert-manager's check of its own webhook did not pass in time.",
				"Read its log:\n  kubectl -n {namespace} logs -l app.kubernetes.io/name=startupapicheck\n"+
					"- The CRDs are missing. Set crds.enabled=true.\n- The API server cannot reach the webhook's pod. Check the CNI and the firewall.\n"+
					"- The pod cannot pull its image or reach the API, or a mesh's sidecar keeps it running."),
			text("job longhorn-pre-upgrade failed").Says("Longhorn's check before an upgrade has failed.",
				"Read its log:\n  kubectl -n longhorn-system logs job/longhorn-pre-upgrade\n"+
					"- The upgrade skips a minor version, or goes back. Move up one at a time.\n"+
					"- Argo CD runs the hook in a first install. Set preUpgradeChecker.jobEnabled to false."),
			text("job {job} failed: <BackoffLimitExceeded|DeadlineExceeded>", "job failed: <BackoffLimitExceeded|DeadlineExceeded>",
				"reached the specified backoff limit",
				"resource Job/ ... not ready. status: Failed", "kind: Job, status: Failed", "Job was active longer than specified deadline").
				Means("The Job {job|in question} failed."),
		),
		generic("job-failed",
			text("failed <pre|post>-install", "<pre|post>-<upgrade|delete|rollback> hooks failed", "warning: Hook ... failed", "Helm test failed",
				"TEST SUITE: ... Phase: Failed").Unless("already exists").Says("A hook of the chart failed, or did not finish in time.",
				"Find the hook's Job or pod:\n  kubectl -n {namespace} get jobs,pods\n"+
					"- It has failed or still runs. Its log names what it cannot reach, often a database, a webhook or the API.\n"+
					"- It is Pending or cannot pull its image, or the Job has no pod. Its events say why.\n"+
					"- It has completed since. It was only slow, so raise the timeout.\n"+
					"- It waits for a Secret, account or claim of the release, which Helm makes only after the pre-install hooks. Make it a hook too."),
		),
		cause("helmfile-invalid",
			text("required env var {variable} is not set").
				Says("The helmfile needs the environment variable {variable}.", "Set it:\n  export {variable}=VALUE"),
			text("Add the .gotmpl file extension").
				Says("The helmfile is not valid YAML. From version 1, helmfile renders templates only in files that end in .gotmpl.",
					"Rename it:\n  mv helmfile.yaml helmfile.yaml.gotmpl"),
			text("environments and releases cannot be defined within the same YAML part").
				Says("The helmfile has environments and releases in one document.", "Put a line of --- between them."),
			text("no state file found. It must be named helmfile", "specified state file ... is not found").
				Says("There is no helmfile here.", "Name it with --file."),
			text("no releases found that matches specified selector", "environment {name} is not defined").Near("helmfile").
				Says("No release of the helmfile matches the selector and environment.",
					"Check -e and -l, and each release's labels and condition. Nested helmfiles need the environment too. "+
						"To see what there is:\n  helmfile list"),
			text("values file matching {file} does not exist").Says("The helmfile names the values file {file}, which does not exist.",
				"Its path starts at the helmfile that lists it. If it may be absent, set missingFileHandler: Warn."),
			text("<depends|depend(s)> on <an undefined|nonexistent> release", "found ... duplicate releases", "duplicate release ... there were").
				Says("The helmfile's releases do not fit together: one is listed twice, or needs one that is not listed.",
					"Write each of `needs` as NAMESPACE/NAME, and compare with:\n  helmfile list"),
			text("depends on {release} which does not match the selectors").
				Says("A selected release needs {release}, which the selector leaves out.", "Add --include-needs or --skip-needs."),
			text("Condition value must be in the form").Says("A release's condition is not a path that ends in .enabled.", "Write it as NAME.enabled."),
			text("no <locked|resolved> dependency found for {chart}").Says("The helmfile's lock file lacks {chart}.", "Renew it:\n  helmfile deps"),
			text("map has no entry for key {key}").With("stringTemplate", ".gotmpl", "helmfile").
				Says("A template reads {key}, which is not set at that point.",
					"- Set it in the environment's values, and check -e. For a value that may be missing, use get.\n"+
						"- It is set, but not yet there. Environments must come before a ---, their own files cannot read each other, "+
						"and nested helmfiles inherit none."),
			text("can't evaluate field Release in type *state.").Says("The helmfile reads .Release while it is rendered, before there are releases.",
				"Quote the expression, so that it is rendered later:\n  {{`{{ .Release.Name }}`}}"),
			text("field {key} not found in type state.").Says("This helmfile does not know the key {key} at that place.",
				"- It is misspelt or wrongly indented, newer than your helmfile, or removed in version 1. Anchors belong under templates.\n"+
					"- The file holds values. helmfile takes every YAML file in helmfile.d, or in a folder given to -f, for a helmfile."),
			text("error parsing helm version", "error determining helm version", "error find helm srmver version").
				Says("helmfile cannot tell Helm's version.", "See that helm version works and is 3 or later. Helm 4 needs helmfile 1.2 or later."),
			text("hook[{program}]: command ... failed").Says("The helmfile's hook {program} failed.", "Run it by hand, or give the hook showlogs: true."),
			text("no matches for path: {path}").Near("helmfile").Means("The helmfile includes {path}, which matches no file."),
			text("template: stringTemplate ... >: {why...}", "error during ... .part.{part} parsing: {why...}").
				Unless("executable file not found", "fork/exec", "data key").Means("A template in the helmfile or its values fails: {why}."),
			text("failed to read ... reading document at index {part}: {why...}").Means("The helmfile cannot be read: {why}."),
		),
		vague("harmless-warning", text("WARNING: both platformCommand and command are set").UnlessNear("Error: ").
			Says("Helm warns of a plugin's old manifest, and loads it all the same.", "Nothing, or update the plugin.")),
		generic("harmless-warning", text("identified at least one change, exiting with non-zero").UnlessNear("FAILED").
			Says("The diff found changes, and says so by its exit status: 2 for helm diff, 1 for flux diff. Nothing has failed.", "Nothing.")),
		vague("helm-plugin-failed", text("plugin {plugin} exited with error").Says("The plugin {plugin} failed, and gave its reason before this line.",
			"Pass on the whole output. If it gave none, update the plugin to a release that supports your Helm:\n  helm plugin update {plugin}")),
		cause("helm-plugin-failed",
			text("could not find protocol handler for: <s3|gs|git+|cm|secrets>").
				Says("Helm needs a plugin, such as helm-s3, helm-gcs or helm-git, for the scheme of this URL.", "Install it:\n  helm plugin install URL"),
			text("plugin source does not support verification", "plugin verification failed").Unless("logger=").
				Says("Helm 4 installs only plugins whose signature it can check.",
					"Install the plugin's signed archive. Or, if you trust its source:\n  helm plugin install URL --verify=false"),
			text("Error: plugin already exists").UnlessLater("<INSTALLATION|UPGRADE> FAILED").
				Says("The plugin is installed already.", "To update it:\n  helm plugin update NAME"),
			text("plugin: ... postrenderer/v1 ... not found").
				Says("Helm 4 takes the name of a plugin for --post-renderer, not a program.", "Wrap the program in a plugin of type postrenderer/v1."),
			text("fork/exec ... helm/plugins/ ... : <no such file|exec format error>").
				Says("A plugin's program is missing, or is for another processor: its install hook did not download it.",
					"Uninstall the plugin and install it again, with curl or wget, tar and a way to GitHub at hand."),
			text("Error: Unable to <get repository|update repository|update checked out|retrieve local repo>", "Error: Cannot detect VCS").
				Says("Helm could not clone or update a plugin with git.", "Give it the plugin's URL and a version that exists, and check git and its proxy. "+
					"Then remove the plugin's copy below the folder that this prints, and retry:\n  helm env HELM_CACHE_HOME"),
			text("failed to load plugin<s| at| >", "plugin <install|update> hook for ... exited with error", "two plugins claim the name",
				"both platformCommand and command are set").Unless("WARNING: both").UnlessLater("<INSTALLATION|UPGRADE> FAILED").
				Near("plugin.yaml", "helm/plugins", "helm plugin", "hook for", "platformCommand", "claim the name").
				Means("Helm cannot install or load a plugin."),
		),
	}
}
