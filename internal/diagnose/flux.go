package diagnose

import (
	"fmt"
	"strings"

	"bootui/internal/cluster"
	"bootui/internal/diagnose/paste"
	"bootui/internal/diagnose/phrase"
	"bootui/internal/safetext"
)

// fluxPages explain Flux's bootstrap, and its objects that wait for others or have given up.
func fluxPages() []Page {
	return []Page{{
		Code: "flux-path-changed", Title: "Flux already syncs another folder",
		About: "Flux deletes whatever leaves the folder that it syncs. Pointing it at another one could remove every app, so bootui changes neither the " +
			"cluster nor the repository.",
		Fix: "Check that this is the right cluster, and use the path that it syncs. To move the folder, do so in git: " +
			"move the files and change spec.path in the old gotk-sync.yaml in one commit.",
		Rules: []Rule{{Final: true, Match: onError(func(e *cluster.FluxPathError) *Problem {
			return &Problem{
				Cause: fmt.Sprintf("Flux already syncs %s, and switching it to %s would delete what it has deployed.", e.Current, e.Wanted),
				Fix:   "Check that this is the right cluster. If it is, set:\n  path: " + e.Current,
			}
		})}},
	}, {
		Code: "flux-managed-elsewhere", Title: "Another tool manages the cluster's Flux",
		About: "Helm or the Flux Operator has installed Flux. A bootstrap would make Flux manage itself from git too, and the two would undo each other's " +
			"changes.",
		Fix: "Remove the `flux:` app and keep that tool, or uninstall its Flux first.",
		Rules: []Rule{{Final: true, Match: onError(func(e *cluster.FluxManagedError) *Problem {
			return &Problem{Cause: fmt.Sprintf("The cluster's Flux is managed by %s, so bootui has committed and installed nothing.", e.Manager)}
		})}},
	}, {
		Code: "flux-suspended", Title: "Flux has been suspended",
		About: "A suspended GitRepository or Kustomization takes no new commit. Somebody may have paused it on purpose, so bootui does not resume it.",
		Fix:   "Resume it, then retry:\n  flux resume source git flux-system\n  flux resume kustomization flux-system",
		Rules: []Rule{{Final: true, Match: onError(func(e *cluster.FluxSuspendedError) *Problem {
			return &Problem{
				Cause: fmt.Sprintf("The %s %s is suspended, so Flux will not apply the repository.", e.Kind, e.Namespace),
				Fix: fmt.Sprintf("Resume it, then retry:\n  kubectl -n %[1]s patch %[2]s %[1]s --type merge -p '{\"spec\":{\"suspend\":false}}'",
					safetext.ShellWord(e.Namespace), strings.ToLower(e.Kind)),
			}
		})}},
	}, {
		Code: "flux-components", Title: "Flux's manifests cannot be had",
		About: "bootui downloads manifests.tar.gz from the Flux release of `flux.version`, once. " +
			"`flux.components` names a mirror of the releases, the archive, or a folder instead.",
		Fix: "Check that `flux.version` is a Flux release and that this machine can reach the URL. Or download the archive elsewhere and set:\n" +
			"  components: manifests.tar.gz",
		Retryable: true,
		Rules: []Rule{{Match: onError(func(e *cluster.FluxComponentsError) *Problem {
			return &Problem{Cause: fmt.Sprintf("Flux's manifests could not be read from %s.", e.Source)}
		})}},
	}, {
		Code: "flux-not-reconciled", Title: "A Flux object is not ready",
		About:     "It waits for a source or a dependency, lacks a variable, or has used up its retries. The first object in the chain has the real error.",
		Fix:       "Find the first object that is not ready, and pass its message on:\n  flux get all -A --status-selector ready=false",
		Retryable: true,
		Hides:     []string{"timeout", "object-missing", "connection-failed", "chart-download-failed"},
		Rules: []Rule{{Grace: briefly, Match: onMessage(
			text("substitute from {object} error: ... not found").Says("The Kustomization takes variables from {object}, which does not exist.",
				"- It is in another namespace, or has a generator's hash in its name. It must be in the Kustomization's own, by that name.\n"+
					"- This Kustomization would create it itself. Move it to one that this one depends on, or mark the reference optional."),
			text("missing closing brace", "bad substitution", "unable to parse variable name").With("substitution failed", "envsubst").
				Says("Flux takes a ${...} in a script or dashboard for a variable of its own.",
					"Write it with $$, or annotate the object:\n  kustomize.toolkit.fluxcd.io/substitute: disabled"),
			text("envsubst error: YAMLToJSON").
				Says("A variable's value breaks the YAML that it is put in.", "Keep its value on one line. kustomize drops the quotes round a variable, "+
					"so a value that is empty, holds a colon or starts with * or { needs quotes of its own."),
			text("variable not set (strict mode): {variable}", "variable substitution failed", "substitute from ... error", "post build failed for",
				"envsubst error").Unless("is forbidden", "var name is invalid").Says("Flux cannot substitute {variable|a variable} in the manifests.",
				"- It is meant to be a variable. Define it under postBuild in the Kustomization: since Flux 2.9, one that is not set is an error.\n"+
					"- It is text of your own, as in a script. Write $${NAME} to keep it as it is.\n"+
					"- It is in somebody else's object, such as a CRD or Flux's own manifests. Annotate that with\n"+
					"  kustomize.toolkit.fluxcd.io/substitute: disabled"),
		)}, {Grace: aWhile, Weight: phrase.Generic, Match: either(
			onMessage(
				text("failed to download <archive|artifact>").Unless("https://").
					Says("A controller cannot download from source-controller.", "See its pod:\n  kubectl -n flux-system get pods -o wide\n"+
						"- It is not ready, or has restarted. Its events say why; often it is out of memory. A 404 passes once it has fetched again.\n"+
						"- It is ready, and the request times out. The CNI, a firewall between the nodes or a network policy drops it, "+
						"or a proxy setting does not exempt .cluster.local.\n"+
						"- Its name does not resolve. CoreDNS is not reachable, or the cluster's domain is not the one in --cluster-domain."),
				text("dependency {space}/{dependency} <is not ready|not found|revision is not up to date>").
					UnlessNear("health check failed", "Helm <install|upgrade> failed").
					Says("It waits for {space}/{dependency}, which is not ready.", paste.FluxDependency),
			),
			onFinding("", cluster.ReasonNotReady).where(func(f cluster.Finding) bool { return f.Kind == "GitRepository" || f.Kind == "Kustomization" }).
				means("The {subject} is not ready: {message}."),
		)}},
	}}
}
