package diagnose

import (
	"strings"

	"bootui/internal/cluster"
	"bootui/internal/diagnose/phrase"
)

const missing = ": not found"

// pulling is the sign of a failed image pull whose message has one of the phrases.
func pulling(anyOf ...string) phrase.Sign {
	return text(anyOf...).Unless("chart pull", "oci://", "INSTALLATION FAILED").With(
		"<failed to|error> <pull|pulling> <image|and unpack image>", "ErrImagePull", "ImagePullBackOff", "pulling image", "failed to resolve <reference|image>",
		"failed to get sandbox image", "error validating installer image", "pull access denied for", "manifest for ... not found: manifest unknown",
		"PullImage ... failed", "initializing source docker://")
}

// imagePages explain why a node cannot pull an image, for a pod or for Talos itself.
func imagePages() []Page {
	const nodeLogin = "\n[talos] The nodes can have a login of their own, in a patch:\n" +
		"  machine: {registries: {config: {{imagehost|REGISTRY}: {auth: {username: USER, password: TOKEN}}}}}"
	return []Page{{
		Code: "image-name-invalid", Title: "An image name is malformed",
		About: "The name cannot be parsed, so no pull is tried. Common causes are capitals, an empty or doubled tag, a URL scheme, and a variable that " +
			"was not replaced.",
		Fix:    "Correct the image in the values or manifests of {app|the app}. It must read REGISTRY/NAME:TAG, with the name in lower case.",
		Common: true,
		Rules:  []Rule{{Final: true, Match: onFinding("Pod", "InvalidImageName").means(`"{image}" is not a valid image name.`)}},
	}, {
		Code: "image-rate-limit", Title: "The registry limits the rate of pulls",
		About:     "Docker Hub counts anonymous pulls by address, and all the nodes of a home network share one.",
		Fix:       "Wait, use a mirror, or give the pod an imagePullSecret with a login." + nodeLogin,
		Retryable: true,
		Hides:     []string{"image-denied", "image-not-found", "chart-repo-denied"},
		Rules: []Rule{{Match: onMessage(
			text("You have reached your ... pull rate limit").Unless("chart", "oci://", "INSTALLATION FAILED").
				Means("Docker Hub refuses {image|the image}: this network has used up its pulls."),
			pulling("toomanyrequests", "429 Too Many Requests", "rate limit").Means("The registry refuses {image|the image} for now: too many pulls."),
		)}},
	}, {
		Code: "image-wrong-platform", Title: "The image is not built for this processor",
		About: "The image has no variant for the node's architecture, as with an amd64-only image on a Raspberry Pi.",
		Fix:   "Use an image that is built for the node, or keep the pod to nodes that fit:\n  nodeSelector: {kubernetes.io/arch: amd64}",
		Hides: []string{"image-not-found", "container-start-failed"},
		Rules: []Rule{{Match: onLog(
			text("no match for platform in manifest", "no matching manifest for", "no image found in <manifest list|image index> for architecture",
				"no supported platform found").
				Means("{image|The image} has no variant for the node's architecture."),
			text("exec format error").Unless("getting credentials", "fork/exec", "cannot execute binary file", "zsh: ", "loading module", "modprobe").
				Says("The node cannot execute the program in {image|the image}.",
					"- It is built for another architecture. Use an image that is built for the node, or keep the pod to nodes that fit:\n"+
						"  nodeSelector: {kubernetes.io/arch: amd64}\n"+
						"- It runs on other nodes of the same kind. This node's copy is damaged, as by a power cut or a full disk: "+
						"remove the image there, and pull it again.\n"+
						"- It is a script with no #! line."),
		)}},
	}, {
		Code: "image-damaged", Title: "An image is damaged, on its way or on the node",
		About:     "A layer was cut short or is a web page. A mirror, a caching proxy or a captive portal is usually at fault; otherwise the node's disk.",
		Fix:       "Pull past the mirror or proxy, or clear its cache. If others get the same error, the image must be pushed again.",
		Retryable: true,
		Hides:     []string{"image-not-found", "container-runtime-slow", "container-start-failed"},
		Rules: []Rule{{Grace: briefly, Match: onMessage(
			pulling("unexpected media type text/html").Says("The node got a web page in place of {image|the image}.",
				"- A mirror's URL leads to its web interface. Harbor, Nexus and Artifactory need the API's path, as in https://HOST/v2/PROJECT, "+
					"with overridePath (containerd's override_path).\n"+
					"- The image's name lacks the registry's host or project, or a proxy or login page answers for it."),
			pulling("failed size validation", "unexpected commit <digest|size>", "wrong diff id", "invalid tar header",
				"short read: expected", "gzip: invalid").
				Means("What the node received for {image|the image} is damaged."),
			text("failed to <extract|register> layer ... : {why...}").Unless("no space left", "layer contents from artifact").
				Says("The node cannot unpack {image|the image}: {why}.",
					"- It fails on this node alone. The runtime's store is damaged or its disk is full: remove the image there, and pull it again.\n"+
						"- It fails on every node. The layer has files or owners that the runtime or its file system refuses: "+
						"use another tag, or a newer runtime.\n"+
						"- It ends in an EOF, a reset or a timeout. The download broke off: wait for the node's next try, or pull past the mirror."),
			pulling("schema< |>1", "manifest.v1+prettyjws").
				Says("{image|The image} is in a format that containerd no longer reads.", "Use a newer tag of the image."),
		)}},
	}, {
		Code: "image-not-found", Title: "The registry does not have the image",
		About: "The registry answers, but has no such name or tag, so waiting will not help. " +
			"Bitnami moved its older tags to bitnamilegacy in 2025, and Talos installers from 1.14 come only from the Image Factory.",
		Fix: "Try the pull from your own machine.\n" +
			"- It fails too. Correct the image's name or tag in the values or manifests of {app|the app}, or use a newer chart. " +
			"An image that you built must be pushed.\n" +
			"- It works. The node asks a mirror that lacks the image or has the wrong path, or the registry hides a private image from a node with no login.",
		Hides: []string{"image-denied", "chart-not-found"},
		Rules: []Rule{{Match: onMessage(
			pulling("bitnami/... "+missing, "bitnami/... manifest unknown").Says("{image|The image} is gone: Bitnami has withdrawn its older tags.",
				"Use another chart, or the frozen copy of the image, in the chart's values:\n"+
					"  image: {repository: bitnamilegacy/NAME}\n  global: {security: {allowInsecureImages: true}}"),
			pulling("<content at|could not fetch content descriptor> ... "+missing).Says("The registry lists {image|the image}, but lacks a part of it.",
				"- A mirror or cache has only some of its layers or platforms. Pull past it, or copy the image again with all its platforms.\n"+
					"- The registry has lost it, or is still building or replicating it. Retry later, use another tag, or push it again."),
			pulling("siderolabs/installer... "+missing, "factory.talos.dev/... "+missing).Says("The installer {image|image} does not exist.",
				"Check its version, which begins with v, and its schematic, and that any registry mirror has it. "+
					"From Talos 1.14, installers come only from the Image Factory.\n"+
					"[bootui] Check `talos.version`, and remove `installer` so that bootui chooses the image."),
			pulling("gcr.io/kubebuilder/... "+missing).Says("{image|The image} is gone: the registry gcr.io/kubebuilder has been retired.",
				"Update the operator or chart that names it. kube-rbac-proxy itself is at quay.io/brancz/kube-rbac-proxy."),
			pulling("etcd:v... "+missing).Says("{image|etcd's image} does not exist.",
				"Correct the version of etcd's image. If the nodes use a registry mirror, check that it has the image.\n"+
					"[talos] It is cluster.etcd.image in the machine config."),
			pulling("siderolabs/kubelet... "+missing, "registry.k8s.io/kube-... "+missing).Says("{image|The image} does not exist.",
				"Choose a Kubernetes version that has been released; its tag begins with v. Talos's kubelet image may follow a release by a day or so. "+
					"If the nodes use a registry mirror, check that it has the image.\n"+
					"[bootui] The version is `talos.kubernetesVersion`."),
			pulling(missing, "code = NotFound", "<manifest|name> unknown", "manifest for ... not found", "404 Not Found").
				Unless("credentials", "pull secret", "no pull access", "failed to authorize").Means("The registry does not have {image|the image}."),
			text("ErrImageNeverPull", "is not present with pull policy of Never").
				Says("{image|The image} is not on the node, and the pod forbids pulling it.",
					"Load the image onto the node, or set in the pod's container:\n  imagePullPolicy: IfNotPresent"),
		)}},
	}, {
		Code: "image-denied", Title: "The registry refuses the pull",
		About: "The image is private, the login is wrong or has expired, or the name is misspelt: " +
			"many registries answer for a repository that does not exist as they do for a private one.",
		Fix: "Try the pull from your own machine with no login, and then with yours.\n" +
			"- Only your login works. The image is private: give the pod an imagePullSecret in its own namespace, or renew the one that it has.\n" +
			"- Neither works. The name is wrong, or the image was never pushed." + nodeLogin,
		Hides: []string{"chart-repo-denied", "api-unauthorized"},
		Rules: []Rule{{Match: onMessage(
			pulling("401 Unauthorized", "403 Forbidden").With("<ghcr.io/siderolabs|registry.k8s.io|gcr.io/etcd-development|factory.talos.dev>/", "?ns=").
				Unless("dial tcp", "x509", "status: 50").Says("The registry, or its mirror, refuses {image|the image}.",
				"- The URL is a mirror's. It needs a login under the mirror's own host name, or its path is wrong. "+
					"Talos's runtime takes a new login after a reboot.\n"+
					"- The image is public. The registry blocks this address or region, or a proxy does: pull through a mirror.\n"+
					"- The node sends a login for that registry that has expired, or the image's name is wrong."),
			pulling("pull access denied", "401 Unauthorized", "403 Forbidden", "authorization failed", "unauthorized: ", "denied: ",
				"no basic auth credentials", "no pull access", ": unauthorized", "insufficient_scope").
				Unless("dial tcp", "x509", "status: 50", "permission denied").
				Means("The registry refuses {image|the image}: it is private or does not exist, or the login is wrong."),
		)}},
	}, {
		Code: "image-registry-tls", Title: "A node does not trust the registry",
		About: "The registry, or a proxy on the way to it, uses a private certificate authority or plain HTTP. The node decides this, not your workstation.",
		Fix: "Have the container runtime of every node trust the registry's authority, or, for a public registry, " +
			"that of the proxy or firewall that inspects TLS. A registry of your own must also send its intermediate certificates.\n" +
			"[talos] That takes a patch:\n  apiVersion: v1alpha1\n  kind: TrustedRootsConfig\n  name: registry\n  certificates: PEM\n" +
			"[k3s] Name it as tls.ca_file in /etc/rancher/k3s/registries.yaml.\n[kubeadm] Name it in /etc/containerd/certs.d/{imagehost|REGISTRY}/hosts.toml.",
		Hides: []string{"image-registry-unreachable"},
		Rules: []Rule{{Match: onMessage(
			pulling("server gave HTTP response to HTTPS client").Says("The registry of {image|the image} speaks plain HTTP.",
				"Tell the container runtime of every node so.\n"+
					"[talos] That takes a patch:\n"+
					"  machine: {registries: {mirrors: {\"{imagehost|REGISTRY}\": {endpoints: [\"http://{imagehost|REGISTRY}\"]}}}}\n"+
					"[k3s] Give it an http:// endpoint in /etc/rancher/k3s/registries.yaml.\n"+
					"[kubeadm] Give it an http:// host in /etc/containerd/certs.d/{imagehost|REGISTRY}/hosts.toml."),
			pulling("expired or is not yet valid").
				Says("By the node's clock, the certificate of the registry of {image|the image} is not valid.",
					"Check the node's clock, which needs a time server that it can reach, then the registry's certificate."),
			pulling("certificate is valid for {names...}, not {wanted}").
				Says("The node reached a server for {names} when it asked for the registry {wanted}.",
					"Check what {wanted} resolves to on the node, and any proxy or wildcard DNS record."),
			pulling("remote error: tls: <handshake failure|unrecognized name|internal error>").
				Says("The server that answers for the registry of {image|the image} breaks off the TLS handshake.",
					"- It is not the registry. Check what the name resolves to on the node, and any proxy, DNS filter or wildcard search domain.\n"+
						"- It is. It has no certificate for that name, or wants one from the node."),
			pulling("x509: ", "remote error: tls: ", "tls: first record").
				Means("The node does not trust the certificate of the registry of {image|the image}."),
		)}},
	}, {
		Code: "image-registry-unreachable", Title: "A node cannot reach the registry",
		About: "The pull fails on the network: a firewall, a missing route or proxy setting, IPv6 without a route, or a registry that is down.",
		Fix: "- Nothing outside answers. Let the nodes reach the registry, or give their container runtime a mirror or your proxy.\n" +
			"- The address that was dialled is wrong: a mirror that is down, localhost (which is the node itself), a stale DNS record, " +
			"or IPv6 with no route.\n" +
			"- The handshake or a large layer stalls or is reset. The link's MTU is too large for the path, a firewall inspects TLS, " +
			"or the line is too slow.\n" +
			"[talos] To try the pull by itself:\n  {talosctl} image pull {image}\n[!talos] To try the pull on the node:\n  sudo crictl pull {image}",
		Retryable: true,
		Hides:     []string{"chart-repo-unreachable"},
		Rules: []Rule{{Grace: briefly, Match: onMessage(
			pulling("i/o timeout", "connection <refused|reset|timed out>", "no route to host", "network is unreachable", "TLS handshake timeout",
				"deadline exceeded", "Client.Timeout", "request canceled while waiting",
				"stream error: ", "proxyconnect", ": <unexpected |>EOF").Unless("probe failed").
				Means("{node|The node} cannot reach the registry of {image|the image}."),
			pulling("failed to authorize: ... <404 Not Found|400 Bad Request|decode token>").
				Says("The registry of {image|the image} sends the node to a token service that gives no token.",
					"- The registry has the wrong external URL, or a proxy before it does not pass the token's path. The URL is in the message.\n"+
						"- The image's name is malformed for this registry, as when it lacks the project."),
			pulling("50<0 Internal|2 Bad|3 Service|4 Gateway>").Says("The registry or mirror of {image|the image} answers with an error of its own.",
				"- The URL is a mirror's, which lacks the image and cannot fetch it, or fails over its path or login. Read its log, or go past it.\n"+
					"- The registry is down. The node tries again."),
		)}},
	}, {
		Code: "image-pull-failed", Title: "An image cannot be pulled",
		About: "The node failed to pull an image, and backs off before it tries again. The reason is in the pod's earlier Failed event.",
		Fix: "Read the reason in the events:\n  kubectl -n {namespace} describe pod {pod}\n" +
			"- It is not found. The name or tag is wrong or withdrawn, or there is none for the node's architecture.\n" +
			"- It is denied. The pod needs an imagePullSecret in its own namespace, or the registry limits the rate of pulls.\n" +
			"- It times out, or names DNS or x509. The node cannot reach or does not trust the registry.",
		Retryable: true,
		Hides:     []string{"connection-failed", "talos-service-failed", "chart-download-failed", "installer-error"},
		Rules: []Rule{{Grace: briefly, Weight: phrase.Generic, Match: either(
			onFinding("Pod", "ImagePullBackOff").where(func(f cluster.Finding) bool { return !strings.Contains(f.Message+f.Event, "pull QPS exceeded") }).
				means("{image} cannot be pulled."),
			onMessage(text("failed to pull <and unpack |>image {image}: {why...}").Unless("pull QPS exceeded", "context canceled").
				Means("{image} cannot be pulled: {why}.")),
		)}},
	}}
}
