package paste

// nodeRules recognise Kubernetes nodes that are not ready or cannot be reached, and their pod network.
func nodeRules() []Rule {
	const describeNode = "Pass on its description:\n  kubectl describe node {node} | bootui explain -"
	return []Rule{
		generic("cni-not-ready",
			text("to report ready: some nodes are not ready", "retrying error: node not ready").UnlessLater("to report ready: OK").
				Means("Talos waits for nodes to be Ready, which on a new cluster takes a running CNI."),
			text("nodeReady reason:< |>node {node} is not ready").UnlessLater(talosReady).
				Says("Talos waits for the node {node} to be Ready, which on a new cluster takes a running CNI.",
					"Install the CNI, if none runs. "+describeNode),
			text("NAME STATUS ROLES ... NotReady", "NotReady <control-plane|master>", "NotReady <none>").Unless("[ERROR ").
				Says("A node is NotReady. The list does not say why: on a new cluster no CNI runs yet, and on an old one the kubelet has usually stopped "+
					"reporting.", describeNode),
		),
		symptom("node-not-registered",
			text("can't find expected node with IPs", "unexpected nodes with IPs").UnlessLater("k8s nodes to report: OK").
				Means("The nodes that have registered are not those that the health check was told of."),
			text("error getting node: nodes {node} not found", "error getting node {name}: nodes {node} not found", "Unable to register node").
				UnlessLater("Successfully registered node").
				Means("{node|A node} has not registered with the cluster."),
		),
		cause("kubelet-unauthorized",
			text("<node watch error|endpoint watch error|NodeApplyController|NodeStatusController|fetching pod status> ... : Unauthorized").
				With("controller-runtime").
				Means("The API server does not accept the credentials of {node|the node}, which is normal until its kubelet has a certificate."),
			text("<csinodes|leases|runtimeclasses>... is forbidden: User system:anonymous").Means("A kubelet has no certificate from the cluster yet."),
			text("<watch error|NodeApplyController> ... signed by unknown authority").With("controller-runtime").
				Says("The server at the cluster's endpoint does not have the CA that is in the config of {node|the node}.",
					"- The node's config was generated from other secrets than the control plane's. Generate all from one secrets bundle.\n"+
						"- The endpoint leads to another cluster, or to a load balancer that ends TLS. It must pass TCP through."),
			text("kubelet-client-current.pem ... <PEM data|no such file>").With("failed to run Kubelet").
				Says("The kubelet's own certificate is empty or missing, as after a power cut or on a full disk.",
					"Remove /var/lib/kubelet/pki/kubelet-client* from the node, and restart the kubelet. "+
						"It then needs a valid bootstrap token to get another."),
		),
		cause("api-unauthorized",
			text("Unable to authenticate the request ... <error in cryptographic primitive|token has been invalidated>").
				Says("A client, usually a pod, has a token that the API server no longer accepts, as after a restore or a change of its keys.",
					"- Some pods fail. Restart them, and make their token Secrets anew, if they have any.\n"+
						"- It comes and goes. The control plane nodes have different service account keys, and must have the same."),
			text("oidc authenticator: initializing plugin: {why...}").Says("The API server cannot read its OIDC issuer: {why}.",
				"From a control plane node, the issuer's URL must serve /.well-known/openid-configuration, name exactly that URL, and have a trusted "+
					"certificate."),
		),
		vague("node-not-registered",
			text("Error getting <node|the current node from lister> ... node {node} not found", "kubelet.go:... ] node {node} not found",
				"failed to get node info: node {node} not found").UnlessLater("Successfully registered node").
				Means("{node} has not registered with the cluster."),
		),
		symptom("node-identity-refused",
			text("no relationship found between node {node} and this object").Says("The API server finds no pod on {node} that uses the object.",
				"- The pod has just come or gone. That is harmless.\n"+
					"- It lasts. The kubelet's certificate is for another name than its Node, or the Node was deleted."),
		),
		cause("node-identity-refused",
			text("unknown kubernetes.io or k8s.io labels", "is not allowed to <modify|set the following> <labels|taints>").
				Says("A kubelet may not give its own node that label or taint.",
					"Remove it from the node's own configuration, and set it as an administrator:\n  kubectl label node NODE KEY=VALUE\n"+
						"  kubectl taint node NODE KEY=VALUE:NoSchedule\nA kubelet may bring taints only as it first registers, with registerWithTaints."),
			text("Node {node} is invalid: metadata.name").Says("{node} is not a valid name for a node.",
				"Give the machine a host name of lower-case letters, digits, hyphens and dots."),
			text("<is not allowed to|cannot> modify node {node}", "can only access node lease with the same name as the requesting node",
				"only its own Node object").Unless("cannot read all nodes").
				Says("The kubelet's certificate is for another node name than it now uses: the host name has changed since it joined.",
					"Give the machine its old name back, or have it join afresh under the new one and delete the old Node."),
			text("could not determine node from user", "unknown node for user").Says("The kubelet's certificate names no node.",
				"Issue it again, for the name system:node:NODE_NAME in the group system:nodes."),
		),
		generic("kubelet-silent",
			text("NodeNotReady ... Node is not ready").UnlessLater("Normal Started").Means("The pod's node has stopped being Ready."),
			text("there are NotReady control-planes").Means("kubeadm does not upgrade while a control plane node is NotReady."),
		),
		cause("api-port-missing",
			text("http://{host}/api/v1/<namespaces|nodes|pods|services|secrets|configmaps>... :80: ").Unless("localhost", "127.0.0.1").
				Says("The API's address lacks its scheme and port, so the client dialled plain HTTP.", "Write the endpoint in full:\n  https://{host}:6443"),
		),
		vague("kubelet-silent",
			text("container runtime status check may not have completed yet").UnlessLater("Successfully registered node", "NodeReady").
				Says("The kubelet has had no answer from the container runtime yet.",
					"For some seconds after its start that is normal. If it goes on, the runtime is stuck: restart it, or reboot the node."),
		),
		symptom("node-cordoned", text("some nodes are not schedulable: [{node}]", "some nodes are not schedulable").Means("{node|A node} is cordoned.")),
		generic("api-not-ready",
			text("<Failed to update lease|Failed to ensure lease exists|Error updating node status> ... <deadline exceeded|Client.Timeout>").
				Unless("leaderelection").Says("The kubelet gets no answer from the API server in time.",
				"- Only this node says so. It has lost its route to the endpoint, or is starved of CPU or memory.\n"+
					"- All nodes say so. The load balancer or the API server is down, or etcd's disk is too slow."),
		),
		symptom("kubelet-unreachable",
			text("dial tcp 10.<42|244>.{rest}:10250: ").
				Says("The API server does not reach a pod on port 10250, most likely metrics-server, and not a kubelet.",
					"Just after a restart that is harmless. Otherwise see that it is ready, and let the pod subnet and VXLAN through the nodes' firewalls."),
			text("dial tcp {address}:10250: ", "while dialing {address}:10250, ").Unless("127.0.0.1:10250", "probe failed").
				Means("The kubelet at {address} does not answer on port 10250."),
			text("https://{address}:10250/ ... <deadline exceeded|timeout|no such host|proxy error|: EOF|Service Unavailable|Bad Gateway|connection reset>").
				Unless("127.0.0.1:10250", "probe failed").
				Means("The kubelet at {address} cannot be reached on port 10250."),
			text("failed to find Session for client {node}").Says("The server has no tunnel from the agent on {node}.",
				"Read that agent's log: sudo journalctl -u k3s-agent -u rke2-agent -e\n"+
					"- It is stopped, or does not reach every server on TCP port 6443 (9345 for RKE2).\n"+
					"- Its node password is rejected. The machine was reinstalled, or shares its host name with another."),
			text("error dialing backend", "no preferred addresses found").Means("The API server cannot reach the kubelet of the pod's node."),
		),
		cause("kubelet-csr-pending",
			text("CSR is not approved", "no serving certificate available for the kubelet", ":10250 ... tls: internal error",
				"<error dialing backend|fetching pod status>: ... remote error: tls: internal error", "kubelet-serving ... <Pending|Denied>",
				"active diagnostics: ... kubelet-csr").
				Means("The serving certificate of {node|a kubelet} has not been approved."),
			text("Error from server: remote error: tls: internal error").
				Means("The kubelet has no certificate to offer, because its request has not been approved."),
			text(":10250 ... x509: ").Near("scrape", "metrics").Unless("has expired").
				Says("metrics-server does not trust the kubelet's serving certificate, which by default is self-signed and names no address.",
					"Give metrics-server the argument --kubelet-insecure-tls. Or have the kubelets ask for signed certificates (serverTLSBootstrap), "+
						"and install an approver.\n"+
						"[talos] That takes a patch:\n  machine: {kubelet: {extraArgs: {rotate-server-certificates: \"true\"}}}"),
		),
		symptom("pod-network-failed",
			text("failed to destroy network for sandbox {sandbox}: {why...}", "failed to teardown pod ... network: {why...}").
				Means("The CNI cannot take down a pod's network, so the pod cannot end: {why}."),
			text("plugin type={plugin} ... failed (add): {why...}", "cni failed to set up pod ... network: {why...}").
				Means("The CNI plugin {plugin|of the node} cannot give the pod a network: {why}."),
		),
	}
}
