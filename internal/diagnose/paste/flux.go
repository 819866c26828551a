package paste

// fluxRules recognise Flux objects that wait for others or have given up, and the flux program's refusals.
func fluxRules() []Rule {
	return []Rule{
		cause("flux-components",
			text("targeted version {version} <does not exist|is not compatible>").
				Says("This flux program cannot install Flux {version}.",
					"Name a version that has been released, and use a flux program of the same minor version."),
			text("Kubernetes version {have} does not match {want}").
				Says("This Flux needs Kubernetes {want}, and the cluster has {have}.", "Use an older Flux, or upgrade Kubernetes."),
		),
		cause("flux-suspended", text("✗ resource is suspended").
			Says("The object is suspended, so Flux does not reconcile it.", "Resume it:\n  flux resume KIND NAME")),
		cause("flux-managed-elsewhere",
			text("already been bootstrapped with Flux").
				Says("Flux manages itself from git in this cluster, so `flux install` will not change it.", "Run `flux bootstrap` again instead."),
		),
		cause("flux-path-changed", text("sync path configuration ... would overwrite path").Means("The cluster was bootstrapped with another path.")),
		cause("flux-not-reconciled",
			text("cross-namespace references have been blocked").
				Says("Flux is set to refuse references across namespaces.", "Put the source in the namespace of the object that uses it."),
			text("signature verification of <commit|tag> ... failed", "unable to verify Git <commit|tag>").
				Says("The commit is not signed by a key that the GitRepository trusts.",
					"Sign it, or add the signer's public key to the Secret under spec.verify."),
			text("no controllers found in the", "no crds found with the label").
				Says("Flux is not installed in this cluster or namespace.", "Check the kubeconfig's context, then bootstrap Flux."),
			text("could not resolve <Secret|ConfigMap> chart values reference {object}").
				Says("A HelmRelease takes values from {object}, which does not exist or lacks the key.",
					"Create it in the HelmRelease's namespace. A generated ConfigMap has a hash in its name, unless that is turned off."),
			text("failed to get secret {secret}: ").Near("Repository", "source-controller", "flux").
				Says("The Secret {secret}, which a source names, is missing.", "Create it in the source's namespace, or correct the secretRef."),
			text("{sort}.source.toolkit.fluxcd.io {object} not found").Says("The source {object} does not exist in the namespace where it is looked for.",
				"Check the kind, name and namespace in sourceRef. With no namespace, it is the object's own:\n  flux get sources all -A"),
		),
		generic("flux-not-reconciled",
			text("<install|upgrade> retries exhausted", "exceeded maximum retries", "RetriesExceeded", "Failed to <install|upgrade> after ... attempt",
				"release attempt remediation failed", "cannot remediate failed release").
				Says("Flux has given up on a HelmRelease. Its events hold the first error.",
					"Read that error and fix it, and then have Flux start afresh:\n"+
						"  flux -n {namespace} events --for HelmRelease/{release}\n  flux -n {namespace} reconcile helmrelease {release} --reset"),
			text("Source <artifact not found|is not ready>", "<HelmChart|OCIRepository|GitRepository|HelmRepository> {chart} is not ready",
				"no artifact available for", "does not have an artifact").
				UnlessLater("Helm <install|upgrade> <failed|succeeded>").
				Says("Its source has fetched nothing yet. The source's own status says why.", "Pass that on:\n  flux get sources all -A"),
			text("Dependencies do not meet ready condition", "dependency {object} is not ready").Near("Kustomization", "HelmRelease", "flux").
				UnlessLater("All dependencies are ready", "Applied revision").
				Says("It waits for {object|something} in its dependsOn, which is not ready.",
					"Find the first one that fails for a reason of its own, and pass its message on:\n  flux get all -A --status-selector ready=false"),
			text("no {sort} objects found in").
				Says("There is no {sort} there: Flux has not been bootstrapped, or has not synced one yet.",
					"Look in every namespace:\n  flux check\n  flux get all -A"),
		),
		vague("flux-not-reconciled",
			text("waiting for <Kustomization|GitRepository> ... to be reconciled").Near("deadline exceeded", "timed out", "would exceed context deadline").
				Means("Flux was installed, but its first sync did not finish in time."),
			text("bootstrap failed with ... health check failure").Means("Flux was installed, but its controllers or its first sync did not become ready."),
			text("✗ {sort} reconciliation failed").Means("The {sort} is not ready. Its status says why."),
			text("◎ waiting for {sort} ").UnlessLater("<►|✔|✗>").Means("flux is still waiting for the {sort}. The text does not say why; its status does."),
		),
	}
}
