package paste

import (
	"strings"

	"bootui/internal/diagnose/phrase"
)

var removedAPI = phrase.Lazy(`^(?:extensions|apps|policy|batch|autoscaling|` +
	`(?:networking|rbac\.authorization|apiextensions|admissionregistration|apiregistration|scheduling|` +
	`certificates|discovery|flowcontrol\.apiserver|storage|node|coordination|events)\.k8s\.io)/v[12]beta`)

// RemovedAPI reports whether an apiVersion is a beta of a built-in group whose betas Kubernetes has removed.
func RemovedAPI(version string) bool { return removedAPI().MatchString(version) }

var objectField = phrase.Lazy(`(?i)handled as|unable to decode|spec\b|metadata|objectmeta|configmap|secret|envvar|container|\.ya?ml`)

// ofObject rules out the decoding of anything but a Kubernetes object, such as a program's own settings.
func ofObject(h *phrase.Hit) bool {
	return !strings.Contains(h.Record.Text, "Go struct field") || objectField().MatchString(h.Record.Text)
}

// GatedAPIFix is the fix for a version of a built-in API that is not served by default.
const GatedAPIFix = "Use the version that kubectl api-resources lists.\n" +
	"If it lists none, turn on the kind's feature gate, and that version with --runtime-config."

// objectRules recognise objects that the API server will not take or will not let go.
func objectRules() []Rule {
	const webhookCall = "Post https:// ... .svc: ... ?timeout="
	const outgrown = "Ingress|IngressClass|CronJob|PodDisruptionBudget|EndpointSlice|HorizontalPodAutoscaler|CSIStorageCapacity|CustomResourceDefinition"
	alwaysServed := phrase.Lazy(`^(?:(?:ConfigMap|Secret|Service|ServiceAccount|Namespace|Pod|PersistentVolume(?:Claim)?) v1|Job batch/v1|` +
		`(?:Deployment|DaemonSet|StatefulSet) apps/v1|StorageClass storage\.k8s\.io/v1|(?:Cluster)?Role(?:Binding)? rbac\.authorization\.k8s\.io/v1)$`)
	wellKnown := func(h *phrase.Hit) bool {
		return alwaysServed().MatchString(h.Facts["sort"] + " " + h.Facts["version"])
	}
	builtIn := func(h *phrase.Hit) bool {
		return !strings.ContainsAny(h.Facts["version"], ".[") && !wellKnown(h) || h.Facts["sort"] == strings.ToLower(h.Facts["sort"])
	}
	custom := func(h *phrase.Hit) bool { return !coreResource().MatchString(h.Facts["sort"]) }
	// These kinds reached their present version late enough for a cluster in use to lack it.
	late := phrase.Lazy(`^(?:(?:Ingress|IngressClass) networking\.k8s\.io/v1|HorizontalPodAutoscaler autoscaling/v2|CronJob batch/v1|` +
		`PodDisruptionBudget policy/v1|(?:CSI\w+|VolumeAttributesClass) storage\.k8s\.io/v1|` +
		`\w+ (?:apiextensions|admissionregistration|discovery|flowcontrol\.apiserver|resource)\.k8s\.io/v1)$`)
	return []Rule{
		cause("apiservice-unavailable",
			text("no matches for kind {sort} in version {version}").Where(wellKnown).
				Says("The client does not find {sort}, which every cluster has: its discovery has failed.",
					"Look for an API that is not available, and upgrade the client if it is old:\n  kubectl get apiservices"),
			text("could not find the requested resource (get <pods.metrics|nodes.metrics|services http:heapster>").
				Says("Nothing serves the metrics API that this client asks for.",
					"Install metrics-server, or see why it is not available. A client that asks for heapster is too old:\n  kubectl get apiservices"),
		),
		cause("api-removed",
			text("could not find the requested resource (<get|post|patch> {sort}.extensions").
				Means("Kubernetes no longer serves {sort} in the extensions group."),
			text("<list|watch> *<v1beta1|v2beta1|v2beta2>.<"+outgrown+">: the server could not find").
				Says("A program asks for a beta API that this Kubernetes no longer serves.", "Upgrade the program: its image, not only its manifests."),
			text("no matches for kind {sort} in version <admissionregistration|resource|storage>.k8s.io/v1alpha",
				"no matches for kind {sort} in version resource.k8s.io/v1beta").
				Says("The API server does not serve that alpha or beta version of {sort}.", GatedAPIFix),
			text("contains removed kubernetes api(s)").Means("The installed release uses an API that Kubernetes no longer serves."),
		),
		cause("object-invalid",
			text("no matches for kind {sort} in version {version}").
				Where(func(h *phrase.Hit) bool { return late().MatchString(h.Facts["sort"] + " " + h.Facts["version"]) }).
				Says("This Kubernetes is too old to have {sort} in {version}.",
					"Upgrade it, or use a release of the app that supports it. To see its version:\n  kubectl version"),
			text("<list|watch> *<v1|v2>.<"+outgrown+">: the server could not find").
				Says("A program asks for an API that this Kubernetes is too old to have.", "Upgrade Kubernetes, or use a release of the app that supports it."),
			text("no matches for kind {sort} in version {version}").Where(builtIn).
				Says("Kubernetes has no kind {sort} in {version}: the kind or its apiVersion is misspelt.",
					"Take both from this list. Capitals matter:\n  kubectl api-resources"),
			text("quantities must match the regular expression", "unable to parse quantity's suffix").
				Says("A size or amount is malformed.", "Write it as 500m, 128Mi or 2Gi. MB and GB are not units here."),
			text("cannot use generate name with apply").
				Says("An object with generateName cannot be applied.", "Give it a metadata.name, or use kubectl create."),
			text("namespace <from|of> the provided object ... does not match the namespace").
				Says("An object names another namespace than the command does.", "Drop one of the two."),
			text("cannot unmarshal <number|bool> into Go struct field {field} of type string", "expected string, got &value.valueUnstructured",
				"cannot convert int64 to string", "ReadString: expects", "json: expect char but got char", "must be of type string: <number|integer|boolean>").
				Unless("valueUnstructured{Value:<map|[]|interface>").Where(ofObject).Says("A number or boolean stands where Kubernetes wants a string.",
				"Put the value in quotes. In a chart's template use quote, and on Helm's command line --set-string.\n"+
					"[flux] kustomize drops the quotes round a postBuild variable: put them in its value, "+
					"or write ${QUOTE}${NAME}${QUOTE} with QUOTE set to one."),
			text("unrecognized type: string", "readUint32: unexpected character", "expected numeric (int or float), got string").
				Says("A string stands where Kubernetes wants a number or boolean.", "Take the quotes off the port, count or flag, or use int in the template."),
		),
		symptom("object-invalid",
			text("missing required field {field}").Unless("unknown field", "code = InvalidArgument").Says("The object lacks its field {field}.",
				"Add it, or set the value that it is made from. If it is there, it is wrongly indented, or a stray dash has split its entry."),
			text("unknown field {field}").Unless("plugin.yaml", "Kustomization: ", "Warning: unknown field", "] unknown field").Unless(ownSettings...).
				Says("The cluster's schema for this kind has no field {field}.", UnknownFieldFix),
			text("cannot be handled as a {sort}: {why...}", "error validating data: {why...}", "failed to create typed <patch|live> object ... : {why...}",
				"cannot unmarshal ... into Go struct field {why...}").Where(ofObject).
				Unless("failed to download openapi", "data: the server ").Means("The object does not fit its kind: {why}."),
			text("illegal base64 data at input byte").Unless("kubeconfig", "config file", "talos", "cluster unreachable").
				Says("A value that must be base64, such as a Secret's data, a caBundle or a key, is not.",
					"- It is plain text, or a placeholder that nothing has replaced. Encode it, or use a Secret's stringData.\n"+
						"- It was cut short, or has spaces or quotes in it. Encode it anew with base64 -w0."),
			text("failed to create patch: {why...}", "unable to convert unstructured object {why...}").
				Unless("kubeconfig", "config file", "talos", "cluster unreachable", "context canceled").Means("An object has a malformed field: {why}."),
			text("resource name may not be empty").Unless("release lock").Says("An object or a request lacks its name.",
				"- A value that the name is made from is empty, or metadata is wrongly indented. Helm and kubectl apply take no generateName.\n"+
					"- A controller logs it. A reference in its object, or a flag or variable such as its node's name, is not set."),
		),
		generic("object-invalid",
			text("(<BadRequest|Invalid>): error when {why...}", "dry-run failed<, reason: | (><Invalid|BadRequest><)|><:|,> {why...}",
				"strict decoding error: {why...}", "The request is invalid: {why...}", "unable to decode ... <.yaml|.yml|.json|STDIN>: {why...}",
				"failed to decode Kubernetes <YAML|apiVersion, kind and name> from{why...}").Unless("failed to download openapi", " yaml: ", "talos").
				Unless(ownSettings...).Means("The object does not fit its kind: {why}."),
			text("{field}: <Required value|Invalid value: |Unsupported value: |Duplicate value: >").With("spec.", "metadata.", "data[").
				Means("The API server refuses the field {field}."),
			text("resourceVersion should not be set on objects to be created", "metadata.managedFields must be nil").
				Says("The manifest was copied from a cluster, with what the server filled in.", "Drop its resourceVersion, uid, managedFields and status."),
			text("no kind {sort} is registered for version {version}").Says("The program that reads it does not know {sort} in {version}.",
				"- The apiVersion is wrong for that kind, or the file is meant for another program.\n- The program is too old or too new for that version."),
			text("does not match the expected API version", "invalid resource name ... may not contain").Means("A manifest is malformed."),
		),
		vague("object-invalid", text("no objects <visited|passed to apply|passed to create>").Says("There is no object to apply.",
			"- The command before the pipe failed or printed nothing. Run it by itself.\n"+
				"- The files are empty, or the chart has no template that the values turn on, or holds only helpers for a parent chart.\n"+
				"[flux] - The source's ignore rules leave nothing at that path.")),
		symptom("crd-missing",
			text("doesn't have a resource type {sort}").Where(custom).Says("The cluster has no kind {sort}.",
				"See which it has:\n  kubectl api-resources\n- Its CRD is not installed, or the context is another cluster's.\n"+
					"- The word is misspelt, or is an object's name with no kind before it."),
			text("<Unable|Failed> to <list|watch> {sort} ... could not find the requested resource",
				"Kubernetes API could not find {sort} for requested resource").Where(custom).Means("The cluster has no kind {sort}."),
			text("resource [{sort}] isn't valid for cluster").Where(func(h *phrase.Hit) bool { return strings.Contains(h.Facts["sort"], ".") }).
				Means("The cluster has no kind {sort}."),
			text("✗ failed to get API group resources ... toolkit.fluxcd.io/{version}: the server could not find").
				Says("This flux program asks for {version}, which the cluster's Flux does not serve.",
					"Compare their versions, and use a program that matches. If the cluster has no Flux, bootstrap it:\n  flux version"),
			text("CRD may not be installed", "Required GatewayAPI resources are not found", "Gateway API CRDs do not seem to be present",
				"toolkit.fluxcd.io/ ... could not find the requested resource", "it should be installed before calling Start",
				"customresourcedefinitions.apiextensions.k8s.io ... not found", "API did not recognize GroupVersionKind", "CRDs are not yet installed",
				"error when creating ... could not find the requested resource").Unless("failed calling", "error when <deleting|replacing>").
				Means("A CustomResourceDefinition that the manifests need is not installed."),
		),
		generic("crd-missing",
			text("failed to wait for ... caches to sync").Says("A controller cannot list one of the kinds that it watches.", "The lines before say why:\n"+
				"- \"forbidden\": its role lacks the kind, or is bound in one namespace only. Install the RBAC of this version.\n"+
				"- \"no matches\" or \"could not find\": a CRD is missing or too old. Install the CRDs of this version.\n"+
				"- Timeouts: it cannot reach the API server, or that is overloaded."),
		),
		vague("crd-missing",
			text("the server could not find the requested resource").Unless("pods/log", "<pods|services> ", "version").
				Says("The API server does not serve the kind, or the version of it, that was asked for.",
					"- A CRD is not installed, or has another version. See what the cluster serves:\n"+
						"  kubectl api-resources\n- The client is much older or newer than the server. Compare them:\n  kubectl version"),
		),
		symptom("stuck-finalizer",
			text("has finalizers remaining: {finalizer}").Means("The namespace cannot go until the finalizer {finalizer} is cleared."),
			text("deletionTimestamp: ... finalizers: - kubernetes ", "Some resources are remaining").Says("The namespace still holds objects.",
				"Its conditions name them. Bring back the controller of their finalizers, "+
					"or remove those; or fix the APIService that is down:\n  kubectl describe namespace {namespace}"),
			text("deletionTimestamp: ... finalizers: - {finalizer}").Means("The object is being deleted, but the finalizer {finalizer} holds it."),
			text("is ensuring all content is removed from this namespace", "which is currently being deleted").
				Means("An earlier object of that name is still being deleted."),
		),
		vague("stuck-finalizer",
			text("uninstallation completed with ... <deadline exceeded|timed out>").Unless("original install error").
				Says("Objects of the release were still there when time ran out, as happens when a finalizer holds one. "+
					"Helm has dropped its record regardless.",
					"Look for objects with a deletionTimestamp, and bring back the controller that their finalizer names:\n"+
						"  kubectl -n {namespace} get all,serviceaccounts,pvc -o yaml"),
			text("NAME STATUS ... Terminating", "still exists. status: Terminating").
				Means("An object is still being deleted. If that lasts, a finalizer holds it."),
		),
		cause("object-too-large", text("responded with the status code 413").Means("A proxy before the API server refuses the request as too large.")),
		// These are the ends of a webhook's error, copied without the start that the pages' own rules need.
		symptom("webhook-untrusted", text(webhookCall+" ... x509: ").Unless("https://kubernetes.default").
			Means("The API server does not trust the certificate of a webhook.")),
		symptom("webhook-unreachable",
			text(webhookCall, "service {service}<-admission|-webhook> not found", "AdmissionWebhook failed to complete").Unless("https://kubernetes.default").
				Means("The API server's call to a webhook failed."),
		),
		cause("field-conflict", text("conflict occurred while applying object {object}").Means("Another tool owns a field of {object} that this change sets.")),
		// This is routine in a controller's log.
		vague("field-conflict",
			text("the object has been modified; please apply your changes").
				Says("The object was changed by something else at the same moment.", "Nothing, if it is rare: controllers try again by themselves."),
		),
		symptom("object-exists",
			text("{sort} {object} already exists").With("warning: Hook").Says("The hook's {object} is left from an earlier run.",
				"Delete it and retry. A helm.sh/hook-delete-policy of before-hook-creation prevents this:\n  kubectl -n {namespace} delete {sort} {object}"),
			text("{sort} {object} already exists").
				With("(AlreadyExists)", "<INSTALLATION|UPGRADE> FAILED", "warning: Hook", "failed to create", "Helm install failed", "error when creating",
					"Error: <namespaces|secrets|configmaps|services|serviceaccounts> ", "Error: ... <.apps|.batch|.k8s.io> ").
				Unless("release: already", "sh.helm.release", "a resource that already", "with the name").UnlessLater("<INSTALLATION|UPGRADE> FAILED").
				Means("The name {object} is taken among the {sort}."),
		),
		symptom("object-missing",
			text("(NotFound): error when deleting ... : {sort} {object} not found").
				Says("{object} was to be deleted, and is not there.", "Nothing, if it is gone already: add --ignore-not-found. Otherwise check the namespace."),
			text("(NotFound): error when replacing ... : {sort} {object} not found").
				Says("kubectl replace needs {object} to exist, and it does not.", "Use kubectl create, or kubectl apply --server-side."),
			text("(NotFound): {sort} {object} not found", "(NotFound): error when ... : {sort} {object} not found").
				UnlessLater("<INSTALLATION|UPGRADE> FAILED").Means("There is no {object} among the {sort} where it was looked for."),
			text("error: no matching resources found").Says("Nothing matches the selector yet, and kubectl wait does not wait for objects to appear.",
				"Check the namespace and labels, or wait for it to be made first:\n  kubectl wait --for=create KIND/NAME"),
			text("previous terminated container {container} in pod {pod} not found").
				Says("The container {container} has not restarted, so it has no earlier log.", "Leave out --previous."),
			text("container {container} is not valid for pod {pod}").
				Says("The pod {pod} has no container {container}.", "See which it has:\n  kubectl describe pod {pod}"),
		),
		generic("object-missing",
			text("✗ {sort} object {object} not found", "✗ {sort} {object} not found").
				Means("The cluster has no {object} among the {sort} of that namespace."),
			text("<secrets|configmaps|serviceaccounts|services|deployments.apps|daemonsets.apps|statefulsets.apps|.k8s.io> {object} not found").
				With("Error: ", "failed", "✗").Unless("sh.helm.release", "[debug] ... not found").Means("The cluster has no {object} in that namespace."),
		),
		cause("webhook-denied",
			text("admission webhook {webhook} does not support dry run").
				Says("The webhook {webhook} refuses dry runs.", "Use a newer release of its app, which declares sideEffects: None."),
		),
		symptom("webhook-denied",
			text("unable to validate against any <pod security policy|security context constraint>", "PodSecurityPolicy: unable to admit").
				With("forbidden: {why...}").Says("No PodSecurityPolicy or OpenShift constraint that the pod's account may use allows it: {why}.",
				"Drop the user, group or right that the message names, or let the service account use a policy that allows it."),
			text("{n} default StorageClasses were found").Says("The cluster has {n} default storage classes.",
				"Name the claim's class, or take the annotation storageclass.kubernetes.io/is-default-class off all but one."),
			text("Internal error occurred: ... operation does not apply: {what...}").Says("A mutating webhook's patch does not fit the object: {what}.",
				"Give the object the field that the patch expects, or upgrade the webhook's app:\n  kubectl get mutatingwebhookconfigurations"),
		),
		generic("webhook-denied",
			text("{object} is forbidden: {why...}").With("Error from server", "Error creating", "<INSTALLATION|UPGRADE> FAILED", "dry-run failed").
				Means("An admission check of the API server refuses {object}: {why}."),
		),
	}
}
