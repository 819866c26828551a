package paste

// FluxDependency is the fix for a Flux object that waits for one in its dependsOn.
const FluxDependency = "Find the first one in the chain:\n  flux get all -A --status-selector ready=false\n" +
	"- It fails, or its health check does. Pass its message on.\n- It is applying a new revision, which passes by itself.\n" +
	"- It is suspended, or the chain is a circle."

// fluxRules recognise Flux objects that are wrong, wait for others or have given up, and the flux program's refusals.
func fluxRules() []Rule {
	const firstSync = "See which part is not ready:\n  kubectl -n flux-system get pods,gitrepositories,kustomizations\n" +
		"- The GitRepository. Pods cannot resolve or reach the git host, or it refuses the key.\n" +
		"- The Kustomization. A manifest under its path is wrong, or the cluster's DNS domain is not the one in --cluster-domain.\n" +
		"- The pods. No node is ready or tolerated, the CNI is missing, or they cannot pull their images or reach the API server."
	return []Rule{
		cause("flux-components",
			text("targeted version {version} <does not exist|is not compatible>").Says("This flux program cannot install Flux {version}.",
				"Name a version that has been released, and use a flux program of the same minor version."),
		),
		vague("flux-components", text("Kubernetes version {have} does not match {want}").
			Says("This Flux needs Kubernetes {want}, and the cluster has {have}.", "Use an older Flux, or upgrade Kubernetes.")),
		cause("flux-suspended", text("✗ resource is suspended").
			Says("The object is suspended, so Flux does not reconcile it.", "Resume it:\n  flux resume KIND NAME")),
		cause("flux-managed-elsewhere",
			text("already been bootstrapped with Flux").
				Says("Flux manages itself from git in this cluster, so `flux install` will not change it.", "Run `flux bootstrap` again instead."),
		),
		cause("flux-path-changed", text("sync path configuration ... would overwrite path").Says("The cluster was bootstrapped with another path.",
			"Check the kubeconfig's context, and give the --path that the message names last. "+
				"To move the folder, do so in git with spec.path in gotk-sync.yaml. To start afresh, run flux uninstall first.")),
		cause("crd-missing",
			text("no matches for kind {sort} in version image.toolkit.fluxcd.io/{version}").Says("The cluster's Flux has no {sort} in {version}.",
				"- The image controllers are not installed by default. Bootstrap again, with:\n"+
					"  --components-extra=image-reflector-controller,image-automation-controller\n"+
					"- They are, in another version. Use the apiVersion that this shows, and a flux program to match:\n"+
					"  kubectl api-resources | grep image.toolkit"),
			text("no matches for kind {sort} in version {group}.toolkit.fluxcd.io/{version}").Says("The cluster's Flux has no {sort} in {version}.",
				"See what it serves:\n  flux version\n  kubectl api-resources | grep fluxcd\n"+
					"- An older version: the manifest or the flux program is newer than the cluster's Flux. Upgrade Flux, or use what it serves.\n"+
					"- A newer version: an upgrade has removed this one. Update the manifests (flux migrate -f .) and the flux program.\n"+
					"- Nothing, or the kind in another group. Install Flux and its CRDs before its objects, or correct the apiVersion.\n"+
					"- That very version. The CRD had only just been made, so run the command again."),
		),
		cause("command-misused",
			text("failed find kustomization with name", "failed to get kustomization object: ... not found").
				Says("flux finds no Flux Kustomization of that name in that namespace.",
					"Give its metadata.name, and its namespace with -n. For one that is not in the cluster yet, name its manifest with --kustomization-file."),
			text("Please give the key access to your repository").Near("✗ aborting").
				Says("flux asked whether its deploy key has been added, and got no yes.", "Add the key and answer y. Without a terminal, give --silent."),
		),
		vague("flux-not-reconciled",
			text("waiting for <Kustomization|GitRepository> ... to be reconciled").Near("deadline exceeded", "timed out", "would exceed context deadline").
				Says("Flux was installed, but its first sync did not finish in time.", firstSync),
			text("bootstrap failed with ... health check failure", "✗ install failed").
				Says("Flux was installed, but its controllers or its first sync did not become ready.", firstSync),
			text("✗ <context deadline exceeded|client rate limiter Wait>").UnlessNear("waiting for <Kustomization|GitRepository> ... to be reconciled").
				Says("flux gave up waiting for an object to become ready.", "See its state:\n  flux get all -A\n"+
					"- It has an error, or waits for pods or a dependency. Pass its message on.\n"+
					"- It has no state. Its controller does not run, as flux check shows."),
			text("✗ {sort} reconciliation failed").Says("The {sort} is not ready. Its status says why.", "See it:\n  flux get all -A\n"+
				"- Its source cannot be fetched, or a dependency is not ready. Fix that first.\n"+
				"- A manifest or value is refused, or pods are not ready in time.\n- A HelmRelease has used up its retries. Reconcile it with --reset."),
			text("◎ waiting for {sort} ").UnlessLater("<►|✔|✗>").
				Means("flux is still waiting for the {sort}. The text does not say why; its status does."),
		),
		cause("flux-not-reconciled",
			text("cross-namespace references have been blocked").Says("Flux is set to refuse references across namespaces.",
				"Put the source in the namespace of the object that uses it, or start the controller without --no-cross-namespace-refs."),
			text("signature verification of <commit|tag> ... failed", "unable to verify Git <commit|tag>", "no PGP signature found for commit").
				Says("The commit is not signed by a key that the GitRepository trusts.",
					"Sign it (a bootstrap needs --gpg-key-ring), or add the signer's public key to the Secret under spec.verify."),
			text("no controllers found in the", "no crds found with the label").
				Says("Flux is not installed in this cluster or namespace.", "Check the kubeconfig's context, then bootstrap Flux."),
			text("lookup source-controller.{domain} on ... no such host").Says("Flux's controllers cannot resolve source-controller.{domain}.",
				"- The cluster's DNS domain is another, as CoreDNS's ConfigMap shows. Bootstrap again with --cluster-domain.\n"+
					"- The Service source-controller is missing, or pods do not ask CoreDNS."),
			text("failed to send notification", "failed to initialize notifier").Unless("x509", "dial tcp", "argocd").
				Near("postMessage", "provider", "notification-controller").Says("Flux cannot send an alert through its Provider.",
				"Check the Provider's type, channel and address, and its Secret's keys address and token. Their values must not end in a newline."),
			text("unable to determine state for release with status {state}").
				Says("Helm's record of the release was left as {state} by a run that was cut short.",
					"Finish that with helm uninstall, or roll back, and reconcile the HelmRelease:\n  helm -n {namespace} history {release}"),
			text("immutable field detected, failed to delete object").With("not found").
				Says("Flux took a refusal for a change of an immutable field, but the object does not exist: its manifest is invalid.",
					"Have the API server say what is wrong with it:\n  kubectl apply --dry-run=server -k FOLDER"),
			text("failed to convert merged object to last applied version: {field}: ").
				Says("The object was last applied in an older API version, which lacks {field}.",
					"Apply it once in the new version without that field, and then add the field."),
			text("var name is invalid").Says("A postBuild variable has a name that is not allowed.",
				"Give each key of its ConfigMap or Secret only letters, digits and underscores. A generator needs envs for that, not files."),
			text("dependency {space}/{object} not found", "unable to get {space}/{object} dependency: ... not found").
				Says("dependsOn names {space}/{object}, which does not exist.",
					"Correct its name and namespace. It must be of the same kind as the object that waits:\n  flux get all -A"),
			text("template uses removed .Updated field").
				Says("The image automation's messageTemplate is written for an older Flux.", "Use .Changed for .Updated."),
			text("artifact revision {tag} does not match chart version {version}").Says("The OCIRepository's tag is {tag}, and the chart's version {version}.",
				"Use the tag that equals the version, or start helm-controller with --feature-gates=DisableChartDigestTracking=true."),
			text("has github app data but provider is not set").Says("The Secret is a GitHub App's.", "In the GitRepository, set:\n  provider: github"),
			text("unable to determine latest version from provided list", "version list argument cannot be empty", "no image found for policy").
				Says("No tag of the image fits the ImagePolicy.",
					"- Its range or filterTags fits no tag. A semver range takes a suffix, as in 1.2.3-abc, only if it ends in -0.\n"+
						"- The ImageRepository has no tags: its scan fails, or the controller has just restarted.\n  flux get images repository -A"),
			text("header value is invalid", "unable to validate payload").Near("receiver", "notification-controller").
				Says("The Receiver refuses the webhook's signature.", "Give the git host the token of the Receiver's Secret, and check the Receiver's type."),
			text("chart values reference {object} ... <unable to merge value|into target path|has no value>",
				"unable to merge value from key ... into target path").Unless("nil map").
				Says("Flux reads a value with a targetPath as Helm's --set does, and this one has a comma, bracket or line break.",
					"Put the value in single quotes, set literal: true in a Flux that has it, or drop targetPath and store a YAML document."),
			text("could not resolve <Secret|ConfigMap> chart values reference {object}").
				Says("A HelmRelease takes values from {object}, which does not exist or lacks the key.",
					"Create it in the HelmRelease's namespace, with the key in valuesKey, which is values.yaml by default. "+
						"A generated one has a hash in its name: set disableNameSuffixHash, or add a nameReference for valuesFrom."),
			text("failed to get secret {secret}: ", "could not get KubeConfig secret {secret}: ").With("not found").
				Near("Repository", "flux", "KubeConfig secret").
				Says("The Secret {secret}, which a Flux object names, is missing.", "Create it in that object's namespace, or correct the secretRef."),
			text("<Helm|Git|OCI>Repository {object} not found", "{sort}.source.toolkit.fluxcd.io {object} not found").Unless("repository not found").
				Says("The source {object} does not exist in the namespace where it is looked for.",
					"Check the kind, name and namespace in sourceRef. With no namespace, it is the object's own:\n  flux get sources all -A"),
		),
		cause("image-rate-limit", text("/tags/list... 429 Too Many").Near("ImageRepository").Says("The registry limits the rate of Flux's scans.",
			"Give the ImageRepository a longer interval, or a login in its secretRef.")),
		cause("image-denied",
			text("<scan failed|ImageRepository>... <UNAUTHORIZED|DENIED|403 Forbidden>", "registry provider not configured for login").Unless("trivy").
				Says("The registry does not let Flux list the image's tags.",
					"- The ImageRepository has no login: it does not use the nodes'. Give it a secretRef to a docker-registry Secret in its namespace, "+
						"or a provider (aws, azure, gcp) and that cloud's role.\n- The login has expired, or is for another host.\n- spec.image is misspelt."),
		),
		generic("flux-not-reconciled",
			text("<install|upgrade> retries exhausted", "terminal error: exceeded maximum retries", "RetriesExceeded",
				"Failed to <install|upgrade> after ... attempt", "release attempt remediation failed", "cannot remediate failed release").
				UnlessNear("Helm <install|upgrade> failed ... <deadline exceeded|timed out>").
				Says("Flux has given up on a HelmRelease. Its events hold the first error.",
					"Read that error: most often the pods were not ready in time, or the values were refused. Fix it, and have Flux start afresh:\n"+
						"  flux -n {namespace} events --for HelmRelease/{release}\n  flux -n {namespace} reconcile helmrelease {release} --reset"),
			text("Source <artifact not found|is not ready>", "<HelmChart|OCIRepository|GitRepository|HelmRepository> {source} is not ready",
				"no artifact available for", "latest generation of object has not been reconciled", "does not have an artifact",
				"Could not load chart: artifact not found").Unless("VolumeSnapshot").
				UnlessLater("Helm <install|upgrade> <failed|succeeded>", "health check failed").
				Says("Its source has fetched nothing yet.", "See the source's own status:\n  flux get sources all -A\n"+
					"- It is not ready: the chart, version or URL is wrong, or the server refuses or cannot be reached. Pass its message on.\n"+
					"- It is ready. This message is stale, as after a restart of source-controller, and goes with the next flux reconcile."),
			text("Dependencies do not meet ready condition").UnlessLater("All dependencies are ready", "Applied revision").
				Says("It waits for something in its dependsOn, which is not ready.", FluxDependency),
			text("ImageRepository has not been scanned yet", "no tags in database").Says("The ImagePolicy waits for its ImageRepository's first scan.",
				"That is normal after a restart of the controller. If it lasts, see why:\n  flux get images repository -A"),
			text("Helm rollback to previous release ... succeeded", "Helm uninstall remediation for release ... succeeded").
				UnlessNear("Helm <install|upgrade> failed").Says("An install or upgrade failed, and Flux has undone it. Its events hold the error.",
				"Most often the pods were not ready in time, or the values were refused:\n  flux -n {namespace} events --for HelmRelease/{release}"),
			text("no updates made", "repository up-to-date").Near("image").Says("The image automation finds nothing to change.",
				"- A marker is missing or wrong. It ends the image's line, and names a policy in the automation's namespace:\n"+
					"  # {\"$imagepolicy\": \"NAMESPACE:POLICY\"}\n"+
					"- The file is outside update.path, or on another branch.\n- The policy has chosen no newer tag:\n  flux get images policy -A"),
			text("has drifted from the desired state").Says("Something other than Flux has changed an object of the release.",
				"If a webhook, operator or autoscaler does so on purpose, list the field under driftDetection.ignore."),
			text("no {sort} objects found in").Says("There is no {sort} there.", "See what Flux has:\n  flux check\n  flux get all -A\n"+
				"- It is in another namespace, or Flux is not bootstrapped.\n"+
				"- The Kustomization that should apply it fails, or its path, branch or URL is wrong."),
		),
		vague("rollout-stalled",
			text("Unknown Reconciliation in progress").UnlessNear("action with timeout").
				Says("Flux is applying it, or waits for what it has applied to be ready.",
					"If that outlasts its timeout, see what it waits for:\n  flux events -A --types Warning\n"+
						"- A HelmRelease, pod or claim never becomes ready. Fix that, and a new commit is taken after the timeout.\n"+
						"- The controller restarts, usually for lack of memory, or all its workers (--concurrent) are busy."),
			text("<source|kustomize|helm|notification>-controller: deployment not ready").Says("Flux's controllers do not become ready.",
				"See their pods:\n  kubectl -n flux-system describe pods\n"+
					"- They are Pending. No node is Ready, as without a CNI, or all have taints (--toleration-keys) or no room.\n"+
					"- They cannot pull from ghcr.io. Give the nodes a way out, or use --registry.\n"+
					"- They restart. They cannot reach the API server, or a network policy or firewall drops the kubelet's probes."),
			text("[{object} status: NotFound").Says("A health check waits for {object}, which does not exist.",
				"- The entry under healthChecks has the wrong name, namespace or apiVersion.\n- What should create it has failed:\n  flux get all -A"),
			text("[HelmRelease/{namespace}/{release} status: <Failed|InProgress>").Says("The HelmRelease {release} is not ready, so its health check fails.",
				"Its own status has the error:\n  flux -n {namespace} events --for HelmRelease/{release}\n"+
					"- Its pods are not ready, or need longer than the timeout. See them:\n  kubectl -n {namespace} get pods\n"+
					"- Its chart cannot be fetched, its values are refused, or it waits for a dependency. Fix that, and reconcile it with --reset."),
		),
	}
}
