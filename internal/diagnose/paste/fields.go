package paste

// UnknownFieldFix is the fix for a field that the cluster's schema lacks.
const UnknownFieldFix = "See what the kind takes:\n  kubectl explain {sort|KIND} --recursive\n" +
	"- The field is elsewhere, or spelt otherwise. Correct its name or indentation, in the manifest, the values or the chart's template.\n" +
	"- It is newer than the CRD or Kubernetes. Upgrade those first: Helm leaves CRDs as they are, so apply them with kubectl apply --server-side.\n" +
	"- It has been removed, or moved in this apiVersion. Rewrite or drop it, in the live object too.\n" +
	"[bootui] `bootui plan --out rendered` writes what would be sent."

// fieldRules recognise the mistakes behind the API server's most common refusals of a field.
func fieldRules() []Rule {
	return []Rule{
		cause("object-invalid",
			text("may not be specified when <strategy type is Recreate|value is not empty>", "may not specify more than 1 <volume|handler> type").
				Says("Two fields exclude each other. Usually the live object keeps the old one, and the update is merged into it.",
					"If the manifest sets both, drop one. Otherwise set the old one to null there, or remove it from the live object, and retry:\n"+
						"  kubectl -n {namespace} edit {sort|KIND} {object|NAME}"),
			text("duplicate entries for key {why...}", "doesn't match $setElementOrder", "<ports|volumes|containers>[ ... ]<.name|>: Duplicate value: {why...}",
				"mountPath: Invalid value: {why...}: must be unique").
				Says("A list in the object has the same entry twice: {why|an environment variable or a port}.",
					"- Your values add a variable, port or volume that the chart sets already. Drop yours, and use the chart's own value. "+
						"Server-side apply, as in Helm 4 and Flux, refuses duplicates that used to pass.\n"+
						"- The manifest has it once. Then the live object holds the other, as after a port's number changed. "+
						"Remove it there with kubectl edit."),
			text("nodePort: Forbidden: may not be used when", "may only be set for externally-accessible services", "may only be used when type is").
				Says("The Service has a field that its type does not take.",
					"Set the type to NodePort or LoadBalancer, or drop the field. After a change of type, remove it from the live Service too."),
			text("spec.ports[{n}].name: Required value").Says("spec.ports[{n}].name is missing: a Service with several ports needs a name for each.",
				"Name them. If the manifest has only one, the update was merged with the live Service's: remove the old port there."),
			text("minAvailable and maxUnavailable cannot be both set").Says("A PodDisruptionBudget takes only one of minAvailable and maxUnavailable.",
				"The chart's defaults or the live object hold the other. Set it to null."),
			text("preserveUnknownFields<: Invalid value:| is> true").Says("The CRD keeps preserveUnknownFields: true, as those first made through v1beta1 do.",
				"Set spec.preserveUnknownFields to false in the live CRD, and retry."),
			text("spec.conversion.strategy: Required value").Says("The new CRD drops its conversion webhook, and the live CRD keeps a part of it.",
				"Migrate the stored objects as the app's upgrade notes say. Then set the live CRD's spec.conversion to strategy: None alone, and retry."),
			text("convert CR to an invalid group/version: {version}").Says("The object's managedFields name {version}, which its CRD no longer has.",
				"Clear them:\n  kubectl patch KIND NAME --type merge -p '{\"metadata\":{\"managedFields\":[{}]}}'"),
			text("Forbidden: disallowed by cluster policy").Says("The API server allows no privileged containers.", "Start it with --allow-privileged=true."),
			text("in body must be of type {want}: null", "Invalid value: null: ... in body must be of type {want}").
				Says("A field is null, and its CRD wants the type {want}.",
					"A key has nothing after it, or the value or variable that it is made from is empty. Set it, or leave the key out.\n"+
						"[flux] postBuild also empties a ${NAME} that is meant for another program. Write that as $${NAME}."),
			text("Invalid value: {value}.: ... in body should match").With("host", "dnsNames").Says("The host name {value}. ends in a dot.",
				"Drop the dot. If a variable or value should follow it, that is empty: define it, and check its spelling."),
			text("Invalid value: {value}: ... in body should match ^([0-9]+").With("(ms|s|m|h)").
				Says("{value} is not a duration.", "Write it with a unit of ms, s, m or h, such as 24h."),
			text("cannot unmarshal {have} into Go struct field {field} of type {want}").With("cannot be handled as", "unable to decode").
				Unless("<number|bool> into Go struct field ... of type string").Says("{field} is given as {have}, and must be {want}.",
				"A list ([]) needs dashes, a map has none, and a number or boolean takes no quotes. Correct the manifest, or the value that it is made from."),
			text("illegal base64 data at input byte").With("cannot be handled as a Secret").Unless("input byte 3").
				Says("A value under the Secret's data is not base64.", "Put plain text under stringData, or encode it with base64 -w0 or b64enc."),
			text("selector does not match template labels", "spec.selector: Required value", "missing required field selector").
				Unless("containers: Required").
				Says("The workload's selector is missing, or asks for labels that its pods do not have.",
					"Give spec.selector.matchLabels labels that spec.template.metadata.labels has too."),
			text("must be no more than {limit} <characters|bytes>").Unless("DNS label is recommended").
				Says("A name or label is longer than {limit} characters.", "Shorten it. In a chart, use a shorter release name or set fullnameOverride."),
			text("Invalid value: ${", "Invalid value: {start}${", "release name ${").Says("A field still holds a variable that nothing has replaced.",
				"Substitute it first.\n[flux] Every Kustomization whose path holds the file needs postBuild, a parent that picks it up too included."),
			text("Invalid value: {major}.{rest}+{digest}: a valid label").
				Says("The chart puts its version in a label, and this one has a +, as Flux adds for a chart from an OCIRepository or git.",
					"Have the chart replace + with _, or override the label. Or start helm-controller with --feature-gates=DisableChartDigestTracking=true."),
			text("Invalid value: : a lowercase RFC 1123", "Invalid value: {value}: a <lowercase RFC 1123|DNS-1123|DNS-1035|valid label must>").
				Unless("unable to parse requirement").Says("{value|An empty value} is not allowed as a name, host or label.",
				"Correct it, or the value that it is made from. Names take lower-case letters, digits and inner hyphens, "+
					"and a Service's begins with a letter. A host takes no scheme or port, and a label no + or colon."),
			text("].image: Required value", "spec.containers: Required value").Says("A container has no image, or the pod no container.",
				"- A patch names a container that the base lacks, or replaces the whole list, or is applied as if it were a manifest.\n"+
					"- The image is wrongly indented, or the value that it is made from is empty."),
			text("volumeMounts[ ... name: Not found: {volume}").
				Says("A container mounts {volume}, and the pod has no valid volume of that name.", "Add or correct it under the pod's volumes."),
			text("sourceRef.kind: Unsupported value: OCIRepository").
				Says("spec.chart cannot name an OCIRepository.", "Replace it with:\n  chartRef: {kind: OCIRepository, name: NAME}"),
			text("failed to allocate a serviceIP: range is full").
				Says("The service subnet has no address left.", "Delete Services that are not needed, or add a ServiceCIDR."),
			text("The range of valid IPs is {cidr}", "provided IP is not in the valid range").
				Says("The Service asks for an address outside {cidr|the cluster's service subnet}.", "Choose one in it, or leave clusterIP out."),
			text("must be less than or equal to {resource} limit").
				Says("A container requests more {resource} than its limit.", "Set both: the limit may come from the chart's defaults or a LimitRange."),
			text("IPv<4|6>: not configured on this cluster").
				Says("The Service asks for an IP family that the cluster has no subnet for.", "Drop it from ipFamilies, or use PreferDualStack."),
			text("pathType: Required value").Says("A path of the Ingress has no pathType.",
				"Add pathType: Prefix to each. In a chart's values, your list of hosts replaces the chart's whole, with its defaults."),
			text("unknown field ...service<Name|Port>").With("Ingress").Says("The Ingress is written for the beta API.",
				"Give each path a pathType, and write its backend as:\n  service: {name: NAME, port: {number: PORT}}"),
			text("can not be set when the class field is also set").
				Says("The Ingress names its class twice.", "Keep ingressClassName, and drop the annotation kubernetes.io/ingress.class."),
			text("The range of valid ports is {ports}").Says("A nodePort must lie in {ports}.", "Choose one there, or leave it out."),
			text("x-kubernetes-validations ... <compilation failed|estimated rule cost>", "unknown field ...<x-kubernetes-validations|selectableFields>",
				"selectableFields: field not declared").Says("This Kubernetes does not take the CRD's validation rules or fields.",
				"- The CRD is for a newer Kubernetes. Upgrade that, or use a release of the app that supports it.\n"+
					"- The CRD is your own. Correct the rule, and bound its cost with maxItems and maxLength."),
			text("unknown object type nil in {field}").Says("{field} is empty.", "Set the value that it is made from, or quote it in the template."),
			text("resourceVersion: Invalid value: ... must be specified for an update").
				Says("The object was once applied from a saved copy with its resourceVersion, which this apply tries to remove.",
					"Drop resourceVersion from the manifest, and forget that copy:\n  kubectl apply set-last-applied -f FILE"),
			text("no matches for kind ... in version kustomize.config.k8s.io", "error validating ...kustomization.y ... not set").
				Says("A kustomization.yaml was sent to the cluster as if it were an object.",
					"Apply its folder with kubectl apply -k, and list that folder, not the file, among other resources.\n"+
						"[flux] Flux's own Kustomization has the apiVersion kustomize.toolkit.fluxcd.io/v1."),
			text("no matches for kind {sort} in version <kubelet.config|kubeproxy.config|kubescheduler.config|apiserver.config|kubeadm|audit|kind.x-k8s>.").
				Says("A {sort} configures a program, and is no object of the cluster.", "Give the file to that program, as with --config, and not to kubectl."),
			text("does not contain declared merge key: {key}").Says("An entry of a list lacks its {key}: the entry is empty, or the key is misspelt.",
				"Look for it in env, ports, volumeMounts and imagePullSecrets, in the live object too. An empty value often makes one."),
			text("<apiVersion|kind> not set", "Object <Kind|apiVersion> is missing", "invalid object to validate").
				Says("A document lacks its apiVersion or kind.",
					"- A key is misspelt, a document is empty, or the file is not a manifest, as values and configuration files are not.\n"+
						"- In a chart, a -}} has joined apiVersion to the line before, or a template prints stray text. To see:\n  helm template {chart.args}"),
			text("invalid type for {field}: got {have}, expected {want}").
				Says("{field} is given as {have}, and must be {want}.", "Check its indentation and dashes, and the type of the value that it is made from."),
		),
	}
}
