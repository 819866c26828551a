package paste

import "bootui/internal/diagnose/phrase"

var coreResource = phrase.Lazy(`(?i)^(?:(?:node|pod|service|deployment|namespace|secret|configmap)s?|no|po|svc|deploy|ns|cm|cs|all)$`)

// apiRules recognise the Kubernetes API's refusals, as its clients word them.
func apiRules() []Rule {
	return []Rule{
		cause("api-unauthorized",
			text("Unable to authenticate the request ... signed by unknown authority").Says("A client's certificate is not from this cluster's authority.",
				"Find the node or kubeconfig that is left from an earlier cluster. In metrics-server's log, the API server's front-proxy certificate "+
					"is wrong."),
			text("User system:anonymous cannot get path").Says("The request carried no credentials, as a browser's does. The API server itself works.",
				"Use kubectl with the cluster's kubeconfig, or kubectl proxy. A load balancer's check should use TCP, or a path that needs no login."),
			text("<failed to|could not> refresh token", "No valid id-token", "oauth2: ... <invalid_grant|cannot fetch token>").
				Near("connect to the server", "cluster unreachable", "id-token").
				Says("The kubeconfig's login has expired, and cannot be renewed.", "Log in again with your identity provider, or fetch a new kubeconfig."),
		),
		symptom("api-unauthorized",
			text("Unable to authenticate the request ... oidc: {why...}").Says("The API server refuses an OIDC token: {why}.",
				"Compare its issuer URL, client ID and claims with the token's. It must also reach the issuer, and trust its certificate."),
			text("Failed to <list|watch> *... : Unauthorized", "<error retrieving resource lock|reflector.go>... : Unauthorized",
				"Unable to authenticate the request ... invalid bearer token").
				Says("The API server does not accept a client's credentials, usually a pod's token.",
					"- The token has expired and the client does not read it again, or its service account was made anew. Restart the pod.\n"+
						"- The clocks of the control plane nodes differ, or have jumped. Synchronise them.\n"+
						"- The credentials have expired or are from an earlier cluster, or the control plane nodes have different service account keys."),
			text("<INSTALLATION FAILED|UPGRADE FAILED|dry-run failed|Error from server (Unauthorized)>: Unauthorized", "✗ Unauthorized",
				"reason:< |>Unauthorized",
				"failed to query with labels: Unauthorized", "Please enter Username").Unless("authentication required").
				Means("The API server does not accept the credentials."),
		),
		cause("kubelet-unreachable",
			text("provide credentials ( pods/log", "unable to upgrade connection: Unauthorized", "Forbidden (user=system:anonymous").
				Says("The kubelet does not accept the API server's client certificate. Your own login works.",
					"- The certificate apiserver-kubelet-client has expired, or was renewed without restarting the API server.\n"+
						"- The kubelet's clientCAFile is unset or another cluster's, or the API server lacks --kubelet-client-certificate.\n"+
						"- Another machine has the node's INTERNAL-IP:\n  kubectl get nodes -o wide"),
			text(":10250/containerLogs ... x509: ", "error dialing backend: ... x509: ").Unless("has expired").
				Says("The API server does not accept the certificate that it gets at the kubelet's address.",
					"- The node's address or name has changed. Restart its kubelet so that it asks for a new certificate, and approve that.\n"+
						"- It is self-signed, and the API server has --kubelet-certificate-authority. Turn on the kubelet's serverTLSBootstrap.\n"+
						"- A proxy answers. Add the nodes to the API server's NO_PROXY."),
			text("error dialing backend: ... konnectivity", "No agent available").
				Says("The API server reaches the kubelets through Konnectivity, whose tunnel is down.",
					"Check that its server runs on each control plane node, and that the konnectivity-agent pods run and reach it, usually on port 8132."),
			text("could not find the requested resource ( pods/log", "unable to upgrade connection: <pod does not exist|Not Found>").
				Says("The kubelet that the API server reached does not have the pod.",
					"- Several nodes have the same INTERNAL-IP, as VMs behind NAT do. Give each kubelet its own with --node-ip:\n"+
						"  kubectl get nodes -o wide\n- The pod has just been deleted, or has not started."),
		),
		cause("rbac-forbidden",
			text("User kubernetes-admin cannot").
				Says("kubeadm's admin.conf has rights only through a binding, which is missing until kubeadm init has finished.",
					"Until it is there, use /etc/kubernetes/super-admin.conf. That goes for the host path in the first node's kube-vip manifest too."),
			text("<Forbidden|Authorization error> (user={user}, verb={verb}, resource=nodes, subresource").Unless("user=system:anonymous", "pod status").
				Says("The kubelet does not let {user} use its API.",
					"If that is the API server's user, bind it to the ClusterRole system:kubelet-api-admin. A scraper needs only get on nodes/metrics."),
		),
		symptom("kubelet-unauthorized",
			text("Unable to register node ... <Unauthorized|system:anonymous>", "cannot create certificate signing request: ... Unauthorized",
				"<failed to ensure lease exists|Error updating node status> ... <Unauthorized|system:anonymous>",
				"No valid client certificate is found and the server is responsive", "kubelet<[|:>... Failed to <list|watch> *... : Unauthorized").
				Means("The API server refuses a kubelet, which has no valid credentials for this cluster."),
		),
		symptom("rbac-forbidden",
			text("(Forbidden): unknown", "<download openapi|API group list>: unknown").Unless("unknown (").
				Says("The server does not let this client list even its APIs.",
					"- The token has expired, the context names no user, or the user lacks system:discovery. Log in again.\n"+
						"- Another server or a proxy answers, as on localhost:8080 without a kubeconfig:\n  kubectl config view --minify"),
			text("the server does not allow access to the requested resource", "(Forbidden): unknown (", "Failed to watch *... : unknown (get ").
				Means("The client has no role that allows the request."),
			text("cannot set blockOwnerDeletion").Means("The user may not update the finalizers of the object's owner."),
			text("attempt to grant extra privileges").Means("The user may not grant rights that it does not have itself."),
		),
		cause("api-wrong-server",
			text("<download openapi|version from server>: the server could not find the requested resource", "Error from server (Forbidden): <html").
				Means("The server at the API's address answers with something other than Kubernetes."),
		),
		cause("api-not-ready",
			text("Error creating: Timeout: request did not complete").Says("The API server does not finish creating the pod in time.",
				"- Other requests work. Then an admission webhook for pods hangs:\n"+
					"  kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations\n- They are slow too. The API server or etcd is overloaded."),
		),
		symptom("api-not-ready",
			text("[-]etcd").Means("The API server cannot reach etcd."),
			text("cilium-l2announce-... client rate limiter").
				Says("Cilium renews a lease for each announced Service, and they pass its own limit on API requests.",
					"Raise k8sClientRateLimit.qps and burst in its values, or lengthen the leases under l2announcements."),
			text("leader< |>election lost", "failed to renew lease ... <deadline exceeded|timed out>", "lost leadership, restarting",
				"<error retrieving resource|Failed to update> lock... deadline exceeded").Unless("dial tcp").UnlessNear(": Unauthorized", "x509: ").
				Says("A controller cannot keep its lease, because the API server answers too slowly or not at all.",
					"- etcd's disk is too slow, or the control plane is short of CPU or memory. "+
						"Then other controllers restart at the same times, and etcd's log says \"took too long\".\n"+
						"- The API server restarted, or this node lost its route to it. Once is harmless."),
			text("[-]<poststarthook/|informer-sync|shutdown|autoregister-completion>").UnlessNear("metric-storage-ready").
				Means("The API server has not passed all its checks: it is starting or stopping."),
			text("an error on the server <() |>has prevented the request", "an error on the server (<unknown|EOF>",
				"an error on the server ( ... <Bad Gateway|Service Unavailable|Gateway Time>",
				"resource quota evaluation timed out", "Error from server (<Timeout|ServiceUnavailable|TooManyRequests>)").
				Unless("metrics.k8s.io", "trying to reach service").
				Means("The API server is overloaded, or not yet serving."),
			text("doesn't have a resource type {resource}").Where(func(h *phrase.Hit) bool { return coreResource().MatchString(h.Facts["resource"]) }).
				Says("The client could not list even the API's built-in kinds, so its discovery failed.", "See the real error:\n  kubectl get --raw /api\n"+
					"- It has no kubeconfig, or the wrong one.\n- The server is down or not ready, or refuses the credentials."),
		),
		vague("rbac-forbidden",
			text("User system:kube-scheduler cannot").Says("The scheduler is refused, as it is for some seconds after every start of the API server.",
				"- It stops by itself. Then it is harmless, unless the API server keeps restarting.\n"+
					"- It goes on. The API server lacks RBAC in --authorization-mode, or the scheduler's role is from another version or is not the "+
					"one that a second scheduler needs."),
		),
		vague("api-unreachable",
			text("Kubernetes cluster unreachable", "Unable to connect to the server", "couldn't get current server API group list",
				"timed out fetching resources from discovery client").
				Says("The client could not use the Kubernetes API, for a reason that the text does not make plain.",
					"See which server is asked, and what it answers:\n  kubectl config view --minify\n  kubectl get --raw /readyz -v=6\n"+
						"- kubectl works, or asks localhost:8080. The failing tool has no kubeconfig: export KUBECONFIG, which sudo does not pass on.\n"+
						"- The server refuses the credentials. Fetch a new kubeconfig.\n- It does not answer. It is down, or its address has changed."),
		),
		cause("object-invalid", text("missing request for {resource}").With("utilization", "FailedGetResourceMetric").
			Says("The autoscaler needs every container of the pod to request {resource}.", "Set resources.requests on each, sidecars included.")),
		symptom("apiservice-unavailable",
			text("<unable to fetch metrics|no metrics returned> from <custom|external> metrics API").
				Says("The autoscaler gets no figure from its metrics adapter. That is prometheus-adapter or KEDA, not metrics-server.",
					"See whether the adapter's API is available:\n  kubectl get apiservices\n"+
						"- It is missing or down. Install the adapter, or read its log.\n"+
						"- It is available. No rule of the adapter gives that metric for this object, or its source, such as Prometheus, has no such "+
						"series or cannot be reached."),
			text("unable to handle the request (get <nodes|pods>.metrics.k8s.io", "Metrics <API |>not available", "no metrics returned from",
				"unable to fetch metrics from resource metrics API", "did not receive metrics for", "no metrics known for").
				Says("The metrics API is missing, or has no figures.", "See whether it is available:\n  kubectl get apiservice v1beta1.metrics.k8s.io\n"+
					"- It does not exist. Install metrics-server.\n"+
					"- Its pod is not ready. It does not trust the kubelets, and needs --kubelet-insecure-tls, or cannot reach their port 10250.\n"+
					"- Its pod is ready, and the API server cannot reach it. Fix the CNI, firewall or NO_PROXY, or run it with hostNetwork.\n"+
					"- It is available. A pod has figures only once it has been ready for a minute. If none has any, the kubelet reports none."),
			text("MissingEndpoints", "Discovery failed for some groups").Means("An aggregated API, such as that of metrics-server, is missing or not ready."),
		),
		cause("apiservice-unavailable",
			text("FailedDiscoveryCheck", "failing or missing response from").
				Says("The API server gets no good answer from an aggregated API, such as that of metrics-server.",
					"- It times out. The control plane cannot reach the pod: fix the CNI, the firewall, a network policy or the API server's "+
						"NO_PROXY, or run the pod with hostNetwork.\n- It is refused. The pod is restarting, or the Service's targetPort is not its port.\n"+
						"- It is 401 or 403. The API server's front-proxy certificate or --requestheader flags are wrong."),
			text("(NotFound): <pod|node>metrics.metrics.k8s.io").Says("metrics-server has no figures for it.",
				"- It has run for less than a minute or two. Wait.\n- metrics-server cannot read its node's kubelet, as its log then says."),
			text("<Failed to scrape node|fully scrape metrics> ... <401 Unauthorized|403 Forbidden>").Says("The kubelets refuse metrics-server.",
				"- With 403, its ClusterRole is from another version. It needs get on nodes/metrics, or nodes/stats before 0.6.\n"+
					"- With 401, the kubelets take no tokens. Turn on their authentication.webhook."),
			text("<Failed to scrape node|fully scrape metrics> ... lookup {host} on ").
				Says("metrics-server dials the node {host} by a name that pods cannot resolve.", "Give it the argument:\n"+
					"  --kubelet-preferred-address-types=InternalIP"),
		),
		generic("apiservice-unavailable",
			text("no metrics to serve").Says("metrics-server has not read any kubelet yet, which is normal in its first minute.",
				"- Its log has x509 errors. Give it --kubelet-insecure-tls, or the kubelets signed certificates.\n"+
					"- It has timeouts. Open port 10250 of the nodes to pods, and set --kubelet-preferred-address-types=InternalIP."),
		),
		// kubectl and Helm print this before any command's own result.
		vague("apiservice-unavailable",
			text("couldn't get resource list for {group}: <the server is currently|Got empty|received empty|stale GroupVersion>").
				UnlessNear("Error: ", "error from server").
				Means("The API {group} is registered, but does not answer."),
		),
	}
}
