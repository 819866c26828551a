package paste

// kubectlRules recognise what kubectl's subcommands refuse.
func kubectlRules() []Rule {
	return []Rule{
		cause("command-misused",
			text("error: taint {taint} not found").Says("The node has no taint {taint}, so there is nothing to remove.",
				"Nothing, if it is gone already. Since Kubernetes 1.25 a control plane's taint is node-role.kubernetes.io/control-plane."),
		),
		symptom("command-misused",
			text("SchemaError(io.k8s", "Error from server (NotAcceptable)").
				Says("kubectl cannot read the server's schema, most likely because it is much older.",
					"Use a kubectl of the server's minor version. To see which is run:\n  command -v kubectl; kubectl version"),
			text("SchemaError({schema}): ").Says("The client cannot read the schema of {schema}, which a CRD or an aggregated API publishes.",
				"Upgrade the add-on that owns it, and the client if that is older than the server. Until then, kubectl works with --validate=false."),
			text("Unable to listen on port {port}: ").Says("kubectl cannot listen on port {port} of this machine.",
				"- The port is taken, often by an earlier forward, or is below 1024 and needs root. Forward from another.\n"+
					"- This machine does not have the address given with --address."),
			text("error forwarding port {port} to pod ... connection refused").
				Says("Nothing in the pod listens on port {port} of localhost.", "Forward to the port that the container really uses, once it has started."),
			text("Service {object} does not have a service port {port}").
				Says("The Service {object} has no port {port}.", "See which it has:\n  kubectl -n {namespace} get service {object}"),
			text("exec [POD] [COMMAND] is not supported", "error: expected exec ").
				Says("kubectl exec needs -- before the command.", "Write it as:\n  kubectl exec POD -- COMMAND"),
			text("(BadRequest): invalid character ... looking for").
				Says("The JSON on the command line reached the server damaged, usually by the shell's quoting.", "Put it in a file, and use --patch-file."),
			text("lost connection to pod", "creating <error|forwarding> stream for port", "an error occurred forwarding", "from remote stream to local").
				Says("The forwarded connection to the pod broke.", "- The pod was restarted or replaced. A forward keeps to one pod, so start it again.\n"+
					"- It breaks at once. Nothing listens on that port of the pod's localhost, or the node lacks socat.\n"+
					"- It breaks after one side resets a connection, which older containerd does not survive. Upgrade that, or forward in a loop.\n"+
					"- It breaks when idle. A load balancer or the kubelet has timed it out."),
			text("cannot <exec into|attach into> a container in a completed pod").
				Says("The pod has ended, so nothing can run in it.",
					"Read its log, or work in a copy:\n  kubectl debug {pod} -it --copy-to debug --image busybox"),
			text("error: tls: <private key does not match|failed to find any PEM data>").Near("create secret tls").
				Says("The certificate and key are not a pair in PEM form.", "Put the key's own certificate first in its file, and its chain after it."),
			text("unable to retrieve container logs for").
				Says("The node no longer has that container, or its log.", "Read the log of the next run, with or without --previous."),
			text("Dropping out copy after", "kubectl <logs|exec|cp> ... error: <unexpected EOF|http2: client connection lost>").
				Says("kubectl's stream from the pod was cut, most often by a load balancer's timeout.",
					"Raise the timeouts of the proxy before the API, or use a control plane node's own address. For kubectl cp, add --retries 10."),
			text("command terminated with exit code 137").Says("The command was killed inside its container.",
				"- The container reached its memory limit. Raise it.\n"+
					"- The container was restarted by its liveness probe, or its pod was deleted, as the pod's events then say."),
			text("a container name must be specified").Says("The pod has several containers.", "Name one with -c."),
			text("--overwrite is false").Says("The object has that label, annotation or taint already.", "To replace it, add --overwrite."),
			text("unable to launch the editor", "there was a problem with the editor").
				Says("The editor is missing, or exited with an error.", "Name one that works:\n  export EDITOR=nano"),
			text("error executing jsonpath ... index out of bounds").
				Says("The list that the jsonpath reads is empty: no object matches, or none exists yet.", "Check the namespace and the selector."),
			text("the body of the request was in an unknown format").
				Says("The object does not take this type of patch. Custom resources take no strategic merge.", "Add --type merge."),
			text("no rollout history found", "unable to find specified revision").
				Says("The workload has no such earlier revision.", "See which it has:\n  kubectl rollout history KIND/NAME"),
			text("error parsing jsonpath").Says("The jsonpath is malformed, often by the shell's quoting.", "Quote it whole, and write dots in a key as \\."),
		),
		vague("command-misused",
			text("See kubectl ... <--help for usage|-h for help>").Means("kubectl does not take the command as it is written, as its message says."),
		),
		generic("object-invalid",
			text("Edit cancelled, no valid changes were saved").Says("The API server refused the edit.",
				"- The object is a pod, or the field is fixed. Edit the workload that owns it instead.\n"+
					"- A value is wrong. The reason is in the comments at the top of the copy that kubectl kept."),
			text("does not allow this method on the requested resource").Says("The kind does not take that verb, or the request lacks its name or namespace.",
				"See what it takes:\n  kubectl api-resources -o wide"),
		),
	}
}
