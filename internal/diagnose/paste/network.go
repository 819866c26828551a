package paste

func refused() []string { return []string{"connection refused", "actively refused"} }

func silent() []string {
	return []string{"i/o timeout", "no route to host", "<host is down|network is unreachable|connection timed out|operation timed out>",
		"did not properly respond", "connect: <operation not permitted|permission denied>"}
}

// Relayed is the phrase with which the API server passes on the failure of a request that it made itself.
const Relayed = "<an error on the server (|error trying to reach service:>"

// networkRules recognise connections that failed, when nothing says what they were for.
func networkRules() []Rule {
	checks := []string{"probe failed", "Health check failed", "LAST HEALTH MESSAGE", "[kubelet-check]"}
	return []Rule{
		cause("connection-failed",
			text("dial tcp {host}:<10249|10257|10259|2381>: connect: connection refused").With("/metrics").
				Says("The component serves its metrics only on 127.0.0.1.",
					"Set bind-address: 0.0.0.0 for the scheduler and controller manager, metricsBindAddress for kube-proxy, and listen-metrics-urls "+
						"for etcd."),
		),
		symptom("name-not-resolved", text("<cluster unreachable|connect to the server>: ... dial tcp: i/o timeout").
			Means("The look-up of {host|the server's name} ran out of time, before any address was dialled.")),
		symptom("proxy-failed",
			text("Upgrade request required", "missing upgrade headers in request", "unable to upgrade connection: Forbidden").Unless("(user=").
				Says("A proxy before the API server does not pass on upgraded connections, which exec and port-forward need.",
					"Have the load balancer pass TCP through, rather than HTTP."),
		),
		generic("connection-failed",
			text(Relayed+" ... dial tcp {address}: ").
				Says("The request reached the API server, which cannot connect to {address}, usually a pod.",
					"See whose address that is:\n  kubectl get pods -A -o wide\n"+
						"- It times out, or has no route. The control plane does not reach that node's pods: check the CNI, firewalls and network policies.\n"+
						"- It is refused. The pod is not ready, or listens on another port or only on 127.0.0.1."),
			text("error accessing SideroLink API: {why...}").Unless("lookup ").Says("{node|The node} cannot reach Omni or Sidero over SideroLink: {why}.",
				"Check siderolink.api in the node's kernel arguments, and that the node reaches that host and its WireGuard port."),
			text("Cannot connect to the Docker daemon").
				Says("Docker is not running, or its socket is elsewhere.",
					"Start it, or set DOCKER_HOST to the endpoint that this lists:\n  docker context ls"),
			text("dial tcp {host}:443: connect: connection refused").Unless(checks...).
				Says("Nothing listens on port 443 of {host}.",
					"Check that the server runs, and that DNS gives its real address. A cluster's endpoint may lack its port:\n  https://{host}:6443"),
			text(refused()...).Unless(checks...).Means("Nothing listens at {address|that address}."),
			text(silent()...).Unless(checks...).Means("Nothing answers at {address|that address}."),
			text("TLS handshake timeout", "connection reset by peer", "Client.Timeout exceeded").Unless(checks...).Unless("TLS handshake error from").
				Means("The connection to {url|the server} was dropped, or stalled."),
		),
	}
}
