package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"bootui/internal/cluster"
	"bootui/internal/diagnose/paste"
	"bootui/internal/diagnose/phrase"
	"bootui/internal/safetext"
)

// objectPages explain objects that the API server will not take or will not let go.
func objectPages() []Page {
	return []Page{{
		Code: "stuck-finalizer", Title: "An object cannot finish being deleted",
		About: "A finalizer holds an object until its controller has cleaned up. If the controller was removed first, that never happens.",
		Fix: "See which finalizer holds it, and bring that controller back so that it can finish:\n" +
			"  kubectl -n {namespace} get {kind} {name} -o jsonpath='{.metadata.finalizers}'\n" +
			"If that controller is gone for good, remove the finalizer by hand, which leaves behind whatever it would have cleaned up.",
		Retryable: true,
		Hides:     []string{"timeout"},
		Rules: []Rule{
			{Grace: lasting, Weight: phrase.Symptom, Final: true, Match: onError(stuckObject)},
			{Grace: 2 * briefly, Weight: phrase.Symptom, Match: onError(stuckObject)},
			{Grace: lasting, Weight: phrase.Symptom, Match: either(
				onFinding("", cluster.ReasonTerminating).where(func(f cluster.Finding) bool { return len(f.Finalizers) > 0 }).
					means("{subject} is being deleted, but the finalizer {finalizer} holds it."),
				onMessage(
					text("in namespace {namespace} because it is being terminated").Says("The namespace {namespace} is still being deleted.",
						"Wait until it is gone. If it never goes, its conditions name what holds it: a finalizer whose controller is gone, "+
							"or an APIService that is down:\n  kubectl describe namespace {namespace}"),
					text("object is being deleted: ", "while custom resource definition is terminating").
						Means("An earlier object of that name is still being deleted."),
				),
			)},
		},
	}, {
		Code: "namespace-missing", Title: "The namespace does not exist",
		About: "An object names a namespace that nothing has created.",
		Fix: "Add the Namespace to the manifests, or create it first:\n" +
			"  kubectl create namespace {wanted|NAME}\n[bootui] bootui creates the one in the `namespace` of {app|the app}.\n" +
			"[!bootui !flux] Helm creates the release's own with --create-namespace.\n" +
			"[flux !bootui] Flux creates no targetNamespace by itself, unless a HelmRelease has install.createNamespace.",
		Hides: []string{"object-missing", "crd-missing"},
		Rules: []Rule{{Grace: lasting, Match: onMessage(
			text("namespaces {wanted} not found").Unless("error when deleting").Means("The namespace {wanted} does not exist."),
			text("namespace not specified", "an empty namespace may not be set").Says("A namespaced object names no namespace.",
				"Set its metadata.namespace, or a namespace for the whole kustomization. In Flux, that is the Kustomization's targetNamespace."),
		)}},
	}, {
		Code: "field-immutable", Title: "The change touches a field that cannot change",
		About: "Selectors, a Job's template, a StatefulSet's claims, a binding's role and most of a claim are fixed once the object exists.",
		Fix: "Undo the change, or delete the object and retry so that it is made anew. Never do that to a claim or volume, which deletes its data:\n" +
			"  kubectl -n {namespace} delete {sort|KIND} {object|NAME}",
		Hides: []string{"object-invalid"},
		Rules: []Rule{{Grace: briefly, Match: onMessage(
			text("spec is immutable after creation except resources.requests", "field can not be less than",
				"only dynamically provisioned pvc can be resized").
				Says("The change touches a field of a claim or volume that is fixed. A claim can only grow, and only if its class allows that.",
					"- The size, class, access mode or volume name has changed. Put it back, or make a new claim and copy the data to it.\n"+
						"- Nothing has changed. A replace, as with Helm's --force, clears what the cluster filled in. Drop that, "+
						"or set volumeName and the class.\n- The claim is to grow. It must be bound, and its class needs allowVolumeExpansion: true."),
			text("persistentvolumesource is immutable").Says("A PersistentVolume's server, path or driver settings are fixed.",
				"Put them back. Or make a new volume and claim with the new ones, and move the pods to that claim."),
			text("spec.clusterIP: Invalid value: : field is immutable", "primary clusterIP can not be unset").Unless("spec.selector").
				Says("The change would clear a Service's clusterIP, which is fixed.", "Remove the empty clusterIP from the manifest, or drop Helm's --force."),
			text("updates to statefulset spec for fields other than").
				Says("The change touches a fixed field of a StatefulSet: its volumeClaimTemplates, selector, serviceName or podManagementPolicy.",
					"Usually the volume's size or class has changed, or a label that a newer chart puts there. Undo that, or delete the StatefulSet "+
						"without its pods and claims, and retry. To grow a volume, edit each claim too:\n"+
						"  kubectl -n {namespace} delete statefulset {object|NAME} --cascade=orphan"),
			text("{sort} {object} is invalid: spec.selector").With("is immutable").Unless("Job").
				Says("{sort} {object} exists with other labels in its selector, which is fixed.",
					"A newer chart, another release name or kustomize's commonLabels changes them. Put the old labels back, or delete the workload, "+
						"which stops its pods, and retry. Keep versions out of a selector:\n  kubectl -n {namespace} delete {sort|KIND} {object|NAME}"),
			text("Job<.batch|> {object} is invalid").With("is immutable").Unless("CronJob").
				Says("The Job {object} exists, and a Job's template and selector are fixed.",
					"Delete it and retry. So that it does not recur, make it a Helm hook, give it a new name each time or set ttlSecondsAfterFinished:\n"+
						"  kubectl -n {namespace} delete job {object|NAME}\n"+
						"[flux] Flux replaces a Job annotated with kustomize.toolkit.fluxcd.io/force: enabled."),
			text("is immutable").With("{sort} {object} is invalid").Where(func(h *phrase.Hit) bool { return !replaceable().MatchString(h.Facts["sort"]) }).
				Says("{sort} {object} exists, and the change touches a field of it that is fixed.",
					"Put the old value back, or follow the app's upgrade notes. Otherwise it must be made anew: "+
						"first save what it holds or manages, since deleting a CRD, claim or database deletes that too."),
			immutable().With("{sort} {object} is invalid").Means("{sort} {object} exists, and the change touches a field of it that is fixed."),
			immutable().Means("The change touches a field that is fixed once the object exists."),
		)}},
	}, {
		Code: "field-conflict", Title: "Something else manages the same object",
		About: "Another tool owns a field that this one wants to set, or changed the object at the same moment.",
		Fix: "- It was set by hand, or by the tool that you used before. Take it over once with --force-conflicts, which kubectl and Helm 4 have.\n" +
			"- A controller keeps setting it, as with a caBundle or an autoscaler's replicas. Leave it out of the manifest, or give Helm 4 " +
			"--server-side=false.\nTo see who manages it:\n  kubectl get KIND NAME -o yaml --show-managed-fields",
		Retryable: true,
		Rules: []Rule{{Grace: lasting, Match: onMessage(
			text("Apply failed with ... <conflict|conflicts> with {manager}").Means("{manager} owns a field that this change sets."),
			text("the object has been modified; please apply your changes").
				Unless("level<=|:>", "Reconciler error", ".go:", "Failed<ToUpdate| to update>", "msg=").
				Says("The object was changed by something else at the same moment.", "Retry. If you apply a saved copy, remove its resourceVersion and uid."),
		)}},
	}, {
		Code: "object-exists", Title: "An object of that name exists already",
		About: "It was created rather than applied, and is left from an earlier attempt, belongs to something else, or is in the manifests twice.",
		Fix: "See whose it is, and how old:\n  kubectl -n {namespace} get {sort|KIND} {object|NAME} -o yaml\n" +
			"- It is left from an earlier attempt, or was made by hand. Apply instead of creating, or delete it if it holds no data.\n" +
			"- This very run made it. The chart renders that name twice, or holds the namespace that --create-namespace makes. Drop one of the two.",
		Common: true,
	}, {
		Code: "object-missing", Title: "There is no object of that name",
		About: "The name is misspelt, the object is in another namespace, or whatever makes it has not run yet.",
		Fix: "Look for it in every namespace:\n  kubectl get {sort|KIND} --all-namespaces\n- It has another namespace or name. Use those.\n" +
			"- There is none. The chart, controller or step that makes it has not run or has failed, or the context is another cluster's.",
	}, {
		Code: "object-too-large", Title: "An object or release is too large to store",
		About: "Annotations may hold 256 KiB, which a client-side apply of a large CRD exceeds. A Secret, and so a Helm release, may hold 1 MiB.",
		Fix: "- A Helm release holds every file of its chart's folder. Keep .git, archives and other stray files out with .helmignore.\n" +
			"- The chart itself is too large. Install its CRDs or dashboards apart from the release, or use Helm's SQL storage.\n" +
			"[bootui] An app with `crdsOnly: true` installs only the CRDs.\n" +
			"- A ConfigMap or Secret holds more than 1 MiB. Split it, or put the data in a volume.\n" +
			"- The status is 413, from a proxy before the API server, such as Rancher's ingress. Raise its limit on the body's size.",
		Hides: []string{"object-invalid"},
		Rules: []Rule{{Grace: briefly, Match: onMessage(
			text("metadata.annotations: Too long").Says("The object is too large for a client-side apply.",
				"Apply it on the server. In Argo CD, that is the sync option ServerSideApply=true:\n  kubectl apply --server-side -f FILE"),
			text("413 <Request Entity|Payload|Content> Too Large").Says("A server or proxy refuses the request's body as too large.",
				"Raise the limit of the one that answers. ingress-nginx allows 1 MiB, unless the Ingress has an annotation such as:\n"+
					"  nginx.ingress.kubernetes.io/proxy-body-size: 100m"),
			text("Too long: ... 1048576 bytes", "Request entity too large", "etcdserver: request is too large").
				Means("The object or release is larger than Kubernetes stores."),
		)}},
	}, {
		Code: "object-invalid", Title: "The API server refuses an object as invalid",
		About: "A field is unknown, missing, of the wrong type or out of range. A field that the docs do have may be newer than the installed CRD.",
		Fix: "- The field is missing, misspelt, wrongly indented, gone from this version or has a value that does not fit. " +
			"Correct it in the values or manifests of {app|the app}, or in the template that renders it. " +
			"To see what the kind takes:\n  kubectl explain {sort|KIND} --recursive\n" +
			"- The field is right for a newer CRD or Kubernetes than the cluster has. Upgrade that first: Helm does not upgrade CRDs.\n" +
			"- The manifest alone is valid. An update is merged into the live object, which keeps a field that no longer fits. Remove it there.\n" +
			"[bootui] `bootui plan --out rendered` writes what would be sent.",
		Hides: []string{"crd-missing", "yaml-invalid"},
		Rules: []Rule{{Grace: briefly, Weight: phrase.Symptom, Match: onMessage(
			text("provided <port|IP> is already allocated").Says("Another Service already has that port or address.",
				"Choose another, or let Kubernetes choose. To see who has it:\n  kubectl get services -A"),
			text("{field}: field not declared in schema").Unless("to last applied version").
				Says("The cluster's schema for this kind has no field {field}.", paste.UnknownFieldFix),
			text("{sort} {object} is invalid: {why...}").Unless("kubeconfig", "release name", "The request is invalid").
				Means("{sort} {object} is invalid: {why}."),
			text("dry-run failed (Invalid): {why...}").Means("The API server cannot take the object: {why}."),
		)}},
	}}
}

// replaceable are the kinds that can be deleted and made anew from their manifests.
var replaceable = phrase.Lazy(`^(?:Deployment|DaemonSet|StatefulSet|\w*Job|Pod|Service|Secret|ConfigMap|\w*RoleBinding|\w+Class|CSIDriver)\b`)

func immutable() phrase.Sign {
	return text("is immutable", "updates to statefulset spec for fields other than", "cannot change roleRef", "may not change once set",
		"pod updates may not change fields", "updates to <parameters|provisioner|reclaimPolicy> are forbidden")
}

// stuckObject blames a finalizer, unless it is one that Kubernetes itself clears as soon as pods or dependents have gone.
func stuckObject(e *cluster.StuckError) *Problem {
	builtIn := []string{"foregroundDeletion", "orphan", "customresourcecleanup.apiextensions.k8s.io"}
	for _, f := range e.Objects {
		for _, finalizer := range f.Finalizers {
			if strings.HasPrefix(finalizer, "kubernetes.io/") || slices.Contains(builtIn, finalizer) {
				continue
			}
			scope := ""
			if f.Namespace != "" {
				scope = "-n " + safetext.ShellWord(f.Namespace) + " "
			}
			return &Problem{
				Cause:    fmt.Sprintf("The %s cannot go until its finalizer %s is cleared.", f.Subject(), finalizer),
				Evidence: describeAll(e.Objects),
				Fix: "Bring back the controller that owns the finalizer, so that it can finish. " +
					"As a last resort, which leaves behind whatever it would have cleaned up:\n" +
					fmt.Sprintf(`  kubectl %spatch %s --type merge -p '{"metadata":{"finalizers":null}}'`, scope,
						shellWords([]string{strings.ToLower(f.Kind), f.Name})),
			}
		}
	}
	return nil
}
