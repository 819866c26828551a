package diagnose

import (
	"bootui/internal/cluster"
	"bootui/internal/diagnose/paste"
	"bootui/internal/diagnose/phrase"
)

const newKubeconfig = "[talos] A control plane node gives a new one:\n  {talosctl.cp} kubeconfig --force\n" +
	"[k3s] Copy /etc/rancher/k3s/k3s.yaml again.\n[rke2] Copy /etc/rancher/rke2/rke2.yaml again.\n[kubeadm] Copy /etc/kubernetes/admin.conf again."

// onAPI is like onMessage, for phrases that any connection could give: they must be about the Kubernetes API.
// A failure that the API server passes on is about a connection of its own, to a pod or a kubelet.
func onAPI(signs ...phrase.Sign) Matcher {
	marked := make([]phrase.Sign, len(signs))
	for i, sign := range signs {
		marked[i] = sign.Unless("probe failed", ":10250", "webhook", "failed (add)", "/<api|api/v1|api2/json>/version", "http://{pod}/readyz").
			Unless(paste.Relayed+" ... dial tcp").With(
			"valid for ... <10.96.0.1|10.43.0.1>,", ":<6443|16443>", "Unable to connect to the server", "connection to the server", "cluster unreachable",
			"server API group list", "/<version|readyz|apis/|api?timeout|api/v1?|openapi/>",
			"/api/v1/<namespaces|nodes|pods|services|endpoints|secrets|configmaps|persistentvolume>",
			"kubernetes.default", "k8s.EndpointController", "failed to list *v1.", "download openapi",
			"<read|get> <server version|version from server>", "could not get apiVersions", "reachability check failed")
	}
	return Matcher{signs: marked, find: func(s *source) *match {
		switch {
		case s.finding != nil && s.finding.Kind == cluster.KindEndpoint, is[*cluster.EndpointError](s.err):
			return findSign(signs, s.said)
		case s.finding == nil:
			return findSign(marked, s.said)
		}
		return nil
	}}
}

// apiRefusalPages explain a Kubernetes API that answers, but not as the kubeconfig expects.
func apiRefusalPages() []Page {
	const rejected = "The API server does not accept the kubeconfig's credentials."
	return []Page{{
		Code: "api-san-mismatch", Title: "The API server's certificate lacks the endpoint's name",
		About: "The endpoint was dialled by a name or address that the certificate does not list. " +
			"Behind a load balancer or several DNS records one server may lack it, so that only some requests fail.",
		Fix: "If its names are not this cluster's, another server answers: check the port, the DNS record, and that a proxy passes TLS through.\n" +
			"Otherwise dial a name that the certificate has, or add {wanted|the name} to the certificate of every API server.\n" +
			"[talos] Add it in a patch for the control plane nodes:\n  cluster: {apiServer: {certSANs: [{wanted|NAME}]}}\n" +
			"[k3s] Add it to /etc/rancher/k3s/config.yaml, and restart k3s:\n  tls-san: [{wanted|NAME}]\n" +
			"[rke2] Add it to /etc/rancher/rke2/config.yaml, and restart rke2-server:\n  tls-san: [{wanted|NAME}]\n" +
			"[kubeadm] Add it to the ClusterConfiguration, move apiserver.crt and apiserver.key away, and run kubeadm init phase certs apiserver --config " +
			"FILE:\n  apiServer: {certSANs: [{wanted|NAME}]}",
		Rules: []Rule{{Grace: briefly, Match: onAPI(
			text("certificate is valid for {names...} not {wanted}").Means("The API server was dialled as {wanted}, but its certificate names only {names}."),
			text("validate certificate for {wanted} because", "wanted to match {wanted}").
				Means("The API server was dialled as {wanted}, which its certificate does not name."),
		)}},
	}, {
		Code: "api-unknown-authority", Title: "The API server belongs to another authority than the kubeconfig",
		About: "The kubeconfig is from an earlier cluster or another one, or a proxy in front of the API ends TLS itself.",
		Fix: "- The kubeconfig is from an earlier cluster at this address, or from another one. Fetch it again.\n" +
			"- A proxy, VPN or load balancer ends TLS itself. Then the issuer that this shows is not the cluster's:\n" +
			"  openssl s_client -connect {address|HOST:6443} </dev/null\n" + newKubeconfig,
		Rules: []Rule{{Grace: briefly, Match: either(
			onMessage(text("candidate authority certificate <kubernetes|k3s-server-ca|rke2-server-ca|minikubeCA>").Unless("webhook").
				Means("The API server belongs to another cluster than the kubeconfig, or to a rebuilt one.")),
			onAPI(text("signed by unknown authority", "certificate is not trusted", "certificate is not standards compliant").
				Means("The server at the API's address has a certificate that the kubeconfig's authority did not sign.")),
		)}},
	}, {
		Code: "api-unauthorized", Title: "The API server refuses the credentials",
		About: "The client certificate or token has expired, or comes from another cluster. An administrator's kubeconfig usually lasts a year.",
		Fix: "- The certificate or token has expired. Log in again, or fetch a new kubeconfig.\n" +
			"- The credentials are for another cluster or an earlier one, or the context names no user. See which are in use:\n" +
			"  kubectl config view --minify\n- The API server does not know the login: its OIDC issuer, client ID or claims differ, as its log says, " +
			"or a cloud identity is not mapped.\n" + newKubeconfig,
		Hides: []string{"rbac-forbidden", "api-unreachable", "api-not-ready"},
		Rules: []Rule{{Grace: briefly, Weight: phrase.Symptom, Match: either(
			onMessage(text("asked for the client to provide credentials", "You must be logged in to the server", "User system:anonymous cannot").
				Means(rejected)),
			onAPI(text("Unauthorized", "remote error: tls: <bad certificate|unknown certificate authority|certificate required>").
				Unless("Failed to <list|watch> *").Means(rejected)),
		)}},
	}, {
		Code: "rbac-forbidden", Title: "The user may not do this",
		About: "The API server knows who is asking, and no role allows the request. Bootstrapping needs cluster-admin. " +
			"In an API server's first seconds even that is refused.",
		Fix: "See what {user|the user or service account} may do:\n  kubectl auth can-i --list --as {user}\n" +
			"- No role allows it. Bind one, or use an administrator's kubeconfig. For an app, turn on its chart's RBAC, or apply that of its version.\n" +
			"- A role does, but its binding names another namespace, or is a RoleBinding where the request is for the whole cluster.\n" +
			"- The account is default, and should not be. Set the pod's serviceAccountName.",
		Hides: []string{"crash-loop", "api-not-ready"},
		Rules: []Rule{{Grace: lasting, Weight: phrase.Symptom, Match: onMessage(
			text("User {user...} cannot {verb} <resource|path> {resource}", "<forbidden|(Forbidden)>: User {user} cannot {verb} {resource}",
				"is forbidden: User cannot {verb} resource {resource}").Unless("User system:kube-scheduler ").
				Means("{user|The user} may not {verb} {resource}."),
			text("user {user} ... is attempting to grant RBAC permissions not currently held").
				Means("{user} may not grant rights that it does not have itself."),
		)}},
	}, {
		Code: "api-wrong-server", Title: "What answers at the API's address is not the API",
		About: "A web server, ingress or login page answered. The kubeconfig's server has the wrong port or path, or there is no kubeconfig and something " +
			"else listens on localhost:8080.",
		Fix: "See which server is being asked:\n  kubectl config view --minify\n" +
			"- None is named, and another program answers on localhost:8080. Export KUBECONFIG.\n" +
			"- Its port or path is wrong, or a proxy or login page is in front of it. Use the API's own address, and add that to NO_PROXY.",
		Hides: []string{"crd-missing"},
		Rules: []Rule{{Grace: briefly, Match: onAPI(
			text("invalid character < looking for beginning of value", "<!DOCTYPE html", "couldn't get version/kind; json parse error",
				"<unreachable|group list>: the server could not find the requested resource").
				Unless("refresh token").Means("The server at the API's address answers with something other than Kubernetes."),
		)}},
	}}
}
