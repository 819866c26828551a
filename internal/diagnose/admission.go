package diagnose

import (
	"bootui/internal/cluster"
	"bootui/internal/diagnose/phrase"
)

// admissionPages explain objects and pods that the API server will not admit. With a webhook, the API server is the
// client, so none of that is about the kubeconfig.
func admissionPages() []Page {
	calling := func(anyOf ...string) phrase.Sign {
		return text(anyOf...).With("failed calling <admission |>webhook", "conversion webhook for")
	}
	const listWebhooks = "\n  kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations"
	return []Page{{
		Code: "pod-security", Title: "Pod Security admission refuses the pods",
		About: "Talos enforces the baseline level in every namespace but kube-system. The workload is accepted and its pods are not, so Helm only waits. " +
			"`would violate PodSecurity` alone is a warning, and harmless.",
		Fix: "[bootui] If the app needs these rights, add to {app|the app}:\n  podSecurity: privileged\n" +
			"Set the securityContext that the message asks for. If the pods cannot do without these rights, allow them in their namespace:\n" +
			"  kubectl label namespace {namespace} pod-security.kubernetes.io/enforce=privileged --overwrite",
		Rules: []Rule{{Final: true, Match: onMessage(
			text("violates PodSecurity {level}: {what...}").Means("Pod Security level {level} refuses the pods of {subject|the workload}: {what}."),
		)}},
	}, {
		Code: "pod-security-warning", Title: "A Pod Security warning, which stops nothing",
		About: "Talos warns at the restricted level but enforces only baseline. `would violate` means that the object was accepted.",
		Fix:   "Nothing, if the pods run. If none appears, look for a refusal:\n  kubectl get events -A --field-selector reason=FailedCreate",
		Hides: []string{"harmless-warning"},
	}, {
		Code: "harmless-warning", Title: "A warning that stops nothing",
		About: "Healthy clusters and their tools print these too. If something has failed, its cause is elsewhere.",
		Fix:   "Nothing. If something has failed, pass on its own error, or the description of its pod.",
	}, {
		Code: "quota-exceeded", Title: "The namespace's quota or limits refuse the pods",
		About: "A ResourceQuota is used up or demands requests that the pod does not set, or a LimitRange excludes its size.",
		Fix:   "Set the pod's `resources` to fit, or raise the quota:\n  kubectl -n {namespace} describe resourcequota,limitrange",
		Rules: []Rule{{Grace: briefly, Match: onMessage(
			text("forbidden: <exceeded quota|failed quota>: {what...}", "forbidden: ... <maximum|minimum> {what...} usage per",
				"insufficient quota to match these scopes").Means("The namespace's quota or limits refuse {subject|the pod}: {what|it is out of scope}."),
		)}},
	}, {
		Code: "pod-reference-missing", Title: "A pod names an account or class that does not exist",
		About: "A pod's ServiceAccount, PriorityClass and RuntimeClass must exist before it can be created. " +
			"In a new cluster the default account appears a few seconds after the API.",
		Fix:       "Create it, or correct its name.\n[bootui] If another app makes it, add that to the `needs` of {app|this app}.",
		Retryable: true,
		Rules: []Rule{{Grace: briefly, Match: onMessage(
			text("error looking up service account {account}: ").Unless("serviceaccount default not found").
				Means("The ServiceAccount {account} does not exist."),
			text("no PriorityClass with name {class} was found").Means("The PriorityClass {class} does not exist."),
			text("RuntimeClass {class} not found").Means("The runtime class {class} does not exist."),
			text("no runtime for {class} is configured", "RuntimeHandler {class} not supported").Says("The node has no container runtime {class}.",
				"Install it on the node, or keep the pod to the nodes that have it.\n[talos] It comes with an extension, such as NVIDIA's container toolkit."),
		)}, {Grace: lasting, Weight: phrase.Symptom, Match: onMessage(
			text("serviceaccount default not found").Says("The namespace has no default ServiceAccount yet. kube-controller-manager makes it.",
				"- The cluster or namespace is seconds old. Retry.\n- It lasts, and that controller does not run:\n  kubectl -n kube-system get pods"),
		)}},
	}, {
		Code: "webhook-denied", Title: "A webhook or policy refuses the object",
		About: "The webhook was reached and said no. Retrying the same object gets the same answer.",
		Fix: "- The object breaks that rule. Change it as the message asks, in the values or manifests of {app|the app}, or exempt it from the policy.\n" +
			"- The message names another object that is missing, not ready or in the way. Put that right, and retry.\n" +
			"- The object is right, or the message is an error of the webhook's own, such as one of decoding. Then the webhook is of another version, " +
			"left from an earlier install, or broken for that verb. Upgrade or roll back its app, or remove its configuration:" + listWebhooks,
		Hides: []string{"field-immutable", "object-invalid", "namespace-missing", "object-exists", "no-storage-class", "rbac-forbidden"},
		Rules: []Rule{{Grace: briefly, Match: onMessage(
			text("Snippet directives are disabled", "contains risky annotation").
				Says("ingress-nginx refuses snippet annotations unless it is told to trust them.",
					"Drop the annotation. Or, if all who can write an Ingress may be trusted, in the controller's values:\n"+
						"  controller: {allowSnippetAnnotations: true, config: {annotations-risk-level: Critical}}"),
			text("is already defined in ingress {object}").With("denied the request").
				Says("The Ingress {object} already has that host and path.", "Change one of the two, or remove the old one:\n  kubectl get ingress -A"),
			text("cannot be used with pathType").With("denied the request").
				Says("ingress-nginx takes only letters, digits, -, _ and / in a path of type Exact or Prefix.",
					"Use pathType: ImplementationSpecific. For cert-manager's challenges, upgrade ingress-nginx, or in its values:\n"+
						"  controller: {config: {strict-validate-path-type: \"false\"}}"),
			text("nginx: configuration file ... test failed").With("denied the request").
				Says("ingress-nginx's configuration would be invalid with this Ingress. The line with [emerg] says why.",
					"Correct the snippet, annotation or path that it names. All Ingresses and the controller's ConfigMap are tested together, "+
						"so it may be another's."),
			text("admission webhook {webhook} denied the request: {why...}", "admission webhook {webhook} <denied the request|attempted to modify>").
				Means("The webhook {webhook} refuses the object: {why|it gives no reason}."),
			text("ValidatingAdmissionPolicy {policy} ... denied request: {why...}").Means("The policy {policy} refuses the object: {why}."),
		)}},
	}, {
		Code: "webhook-untrusted", Title: "The API server does not trust a webhook",
		About: "The webhook's caBundle is empty or stale. Right after an install that is normal: " +
			"cert-manager's pods are Ready before cainjector has written it. Your kubeconfig is not at fault.",
		Fix: "Look at the webhook's caBundle:" + listWebhooks + " -o yaml\n" +
			"- It is empty. Just after an install, wait a minute. If it lasts, cainjector or the chart's patch Job has not run, or a sync overwrites it.\n" +
			"- It is left from an earlier install, or the certificate has expired or been renewed. Restart the webhook's pods; failing that, " +
			"delete its TLS Secret and its configuration, and upgrade the release so that both are made anew.\n" +
			"- The certificate is for another name. The Service or namespace was renamed, or a proxy or the kubelet (port 10250) answers in its place.",
		Retryable: true,
		Hides:     []string{"webhook-unreachable", "certificate-expired", "tls-wrong-server", "tls-unknown-authority", "tls-wrong-protocol"},
		Rules: []Rule{{Grace: lasting, Weight: phrase.Symptom, Match: onMessage(
			calling("remote error: tls: ").
				Says("The webhook {webhook|in question} breaks off the TLS handshake, as it does when it has no certificate to serve.",
					"Read its pod's log. Wait until its certificate has been issued, or restart the pod so that it loads it."),
			calling("x509: ", "tls: ", "unable to load root certificates").
				Means("The API server does not trust the certificate of the webhook {webhook|that it must call}."),
		)}, {
			// A webhook that cannot even be reached is not yet at fault for its certificate.
			Grace: lasting, Weight: phrase.Generic,
			Match: onFinding(cluster.KindWebhook, cluster.ReasonWebhookNoCABundle).means("The webhook {name} has not been given its certificate authority."),
		}},
	}, {
		Code: "webhook-unreachable", Title: "The API server cannot reach a webhook",
		About: "Objects that a webhook covers are refused while its pod is not ready, and bootui retries them. " +
			"A lasting timeout with a ready pod points at the pod network between nodes; a missing Service, at a webhook left behind by an app that was " +
			"removed.",
		Fix: "See whether the webhook's pod is ready:\n  kubectl get pods,endpointslices -A\n" +
			"- It is not, has just started or keeps restarting. Wait for it and retry, or read its log. " +
			"Objects that it checks cannot be in the release that installs it.\n" +
			"- Its app is gone, or its own pods are what it blocks. Delete its validating and mutating webhook configurations.\n" +
			"- It is. The API server's way to it is broken: the CNI, a firewall, or a proxy setting that does not exempt .svc.\n" +
			"[bootui] The app that serves it belongs in the `needs` of {app|this app}.",
		Retryable: true,
		Hides:     []string{"proxy-failed", "job-failed", "api-not-ready", "object-missing"},
		Rules: []Rule{{Grace: lasting, Weight: phrase.Symptom, Match: onMessage(
			calling("service {service} not found").Says("The webhook {webhook|in question} is registered, but its Service {service} does not exist.",
				"- Its app was removed, or moved to another namespace or name. Delete what it left behind from this list:"+listWebhooks+
					"\n- The app is still being installed. Retry once it is ready.\n"+
					"- It is a conversion webhook. Its CRD names the Service: apply the CRDs that fit the app's version and namespace."),
			calling("Address is not allowed").
				Says("The managed control plane has no route to the pod of the webhook {webhook|in question}, as on EKS with another CNI than Amazon's.",
					"Run the webhook with hostNetwork: true, on a port that is free on the nodes."),
			calling("could not find the requested resource").Says("The server behind the webhook {webhook|in question} does not serve its path.",
				"- The configuration is of another version of the app, or for a feature that is off. Upgrade the app, or delete the leftover:"+listWebhooks+
					"\n- Its Service selects another app's pods. Check its endpoints."),
			calling("proxy error from").Says("The API server's tunnel to the nodes does not reach the webhook {webhook|in question}.",
				"- The webhook's pod is not ready yet, or restarts. Wait for it, or find out why.\n"+
					"- It is ready. Check the firewall between the nodes and the agents' connection to the servers, or set egress-selector-mode: disabled."),
			calling(": <Service Unavailable|Bad Gateway|Forbidden>", "proxyconnect").
				Says("The API server's call to the webhook {webhook|in question} is answered by a proxy.",
					"Add .svc, .cluster.local and the pod and service subnets to no_proxy on the control plane nodes."),
			calling("deadline exceeded", "i/o timeout", "Client.Timeout", "no route to host", "Gateway Timeout", "TLS handshake timeout").
				Says("The API server gets no answer from the webhook {webhook|that it must call}.", "See whether the webhook's pod is Ready:\n"+
					"  kubectl get pods -A -o wide\n"+
					"- It is. Then traffic from the control plane to pods is dropped: check the CNI's pods, network policies, firewalls for the "+
					"webhook's port, the MTU and VXLAN checksum offload.\n- It is not, or has just started. Wait for it, or find out why."),
			calling("no endpoints available", "connection refused", "operation not permitted").
				Means("Nothing is serving the webhook {webhook|that the API server must call}: its pod is not ready, or does not listen yet."),
			text("failed calling <admission |>webhook", "conversion webhook for ... failed").
				Means("The API server's call to the webhook {webhook|in question} failed."),
		)}, {
			// The pod behind it, if it has a finding, is nearer the cause.
			Grace: lasting, Weight: phrase.Generic,
			Match: onFinding(cluster.KindWebhook, cluster.ReasonWebhookNoEndpoints).means("Nothing is serving the webhook {name}: {message}."),
		}},
	}}
}
