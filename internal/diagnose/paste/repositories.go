package paste

import (
	"path"
	"strings"

	"bootui/internal/diagnose/phrase"
)

// fetching is the sign of one of the phrases in the failed download of a chart or its index.
func fetching(anyOf ...string) phrase.Sign {
	// The reference in an install or upgrade does not count: that may have gone on to fail in the cluster.
	return text(anyOf...).Unless("failed to download openapi", "trying next host", "PullImage", "pull image", "Pulled: ", "cluster unreachable", ":6443",
		"//source-controller", "calling webhook", "Error from server", "Image<Repository|Policy|PullBackOff>", "linux-<amd|arm>64").With(
		"index.yaml", "not a valid chart repository", "<failed to fetch|Get> ... .tgz", "failed to download ... at version", "download chart",
		"login to OCI registry",
		// An image is pulled by the same paths.
		"<Error:|INSTALLATION FAILED|UPGRADE FAILED|helm|chart|oci://> ... /v2/... /<manifests|tags|blobs>/", "/v2/...<chart|helm>... /<manifests|tags|blobs>/",
		"/v2/... <response status code|400 Bad Request>", "failed to perform FetchReference", "failed to authorize", "chart pull error",
		"failed to <fetch Helm|download> repository index",
		"/token?<scope|account|service>", "helm registry login", "failed to <pull|get|determine> ... <chart|artifact>",
		"Unable to get an update from the", "<locate|locating> chart", "fetch anonymous token", "login attempt to", "push access denied",
		"Error: authenticating to", "could not get tags for", "<download|get|pull|for|from|load|chart> oci://", "helm <pull|push|show|template> ... oci://")
}

// repositoryRules recognise the answers of chart repositories and OCI registries.
func repositoryRules() []Rule {
	return []Rule{
		cause("chart-repo-denied",
			fetching("toomanyrequests", "429 Too Many").
				Says("The registry limits the rate of downloads.", "[!flux] Wait, or log in:\n  helm registry login {registry}\n"+
					"[flux] Give the source a longer interval, or a secretRef to a docker-registry Secret."),
			text("error <getting|storing> credentials - err", "docker-credential-... executable file not found").
				Says("Docker's credential helper, which Helm uses too, is missing or fails.", "Install it, or remove credsStore from ~/.docker/config.json."),
			fetching("kubernetes-charts<-incubator|>.storage.googleapis.com ... 403").Says("The old stable and incubator repositories were shut down in 2020.",
				"Use the chart's new home, or their archive, in Chart.yaml too:\n  helm repo add stable https://charts.helm.sh/stable --force-update"),
			fetching("index.yaml : 40<1|3>").Says("The chart repository refuses access: it wants a login, or has been closed or moved.",
				"Check the URL against the chart's current install instructions. If the repository is private, store its login:\n"+
					"  helm repo add NAME URL --username USER --force-update\n[flux] In Flux, that is a secretRef to a Secret with username and password."),
			fetching("401 Unauthorized", "403 Forbidden", "status code 40<1|3>", "denied: ", "unauthorized: ", "authentication required",
				"basic credential not found", "<pull|push> access denied", "failed to login to OCI registry").
				Means("The chart's server refuses access: the login is missing or stale, or the path is wrong."),
		),
		cause("chart-not-found",
			text("chart {repo}/{chart} <matching|version|not found in> ").With("not found in").
				Says("Helm looks for a chart named {repo}/{chart} inside the repository.", "With a repository's URL, give the chart's bare name, {chart}."),
			text("chart {chart} version {version} not found", "chart {chart} matching {version} not found", "no chart version found for {chart}",
				"no {chart} chart with version matching {version} found").Says("The repository has no version {version|like that} of {chart}.",
				"[flux] If the version is new, Flux's copy of the index is old:\n  flux reconcile source helm NAME\n"+
					"Refresh the index, and choose a version that it lists. A pre-release needs --devel:\n"+
					"  helm repo update\n  helm search repo {chart} --versions\n"+
					"The chart's version is not the app's. It may also be not yet published, dropped from the index, or now in an OCI registry."),
			text("chart {chart} not found in", "chart {chart} matching not found", "no chart <name|version> found").
				Says("The repository's index lists no chart {chart|of that name} that Helm can use.",
					"See what it lists:\n  helm repo update; helm search repo --devel NAME\n- The name is misspelt, or is the app's and not the chart's.\n"+
						"- The chart has moved to another repository or an OCI registry.\n- It has only pre-releases. "+
						"Give --version or --devel.\n- Helm could not fetch or store the index, as when HOME is not writable."),
			text("invalid chart reference: stat ", "no chart found at ... (reference", "no values file found at path").
				Says("The source has no chart or values file at that path.", "Correct it in the HelmRelease. Both paths start at the root of the source."),
			text("tag explicitly required").Says("This Helm needs the version of a chart in a registry.", "Give it with --version."),
			text("improper constraint: <no value>", "improper constraint: {version}").Unless("ImagePolicy").
				Says("{version|An unset variable} is not a chart version.", "Use a number such as 1.2.3, or none for the latest."),
			text("Could not locate a version matching provided version string", "Unable to locate any tags", "no match found for semver").
				Says("The registry has no tag that matches the version.",
					"- That version is mistyped, or is not published yet. Choose a tag that the registry lists.\n"+
						"- The path is wrong. It ends in the chart's name, except in a dependency or a HelmRepository.\n"+
						"- The tags are pre-releases or begin with v. Give the exact one with --version.\n"+
						"- They are not semantic versions, as with a leading zero. Push the chart again with one that is."),
			text("can't get a valid version for <dependency|repositories|1 subchart(s):> {chart}",
				"dependency {chart} at version ... does not satisfy the constraint", "dependency {chart} has an invalid version/constraint").
				Says("No version of the dependency {chart} fits what Chart.yaml asks for.",
					"Correct its version or repository in Chart.yaml: old versions get dropped from an index, and a pre-release must be named exactly. "+
						"Then run helm repo update and helm dependency update."),
			text("chart reference and version mismatch", "URL must not contain a tag").
				Says("The chart's reference has a tag of its own, beside the version.", "Take the tag off the reference, and give it as the version."),
			text("no cached repo<sitory for| found>", "-index.yaml: no such file").UnlessNear("Unable to get an update").
				Says("Helm knows a repository whose index it has not fetched.",
					"Fetch the indexes. Remove any repository that fails, even one that this chart does not use:\n  helm repo update"),
			text("invalid<_| >reference: <invalid |missing >").Unless("ErrImage").Says("Helm takes the chart's OCI reference for malformed.",
				"- Write it in lower case as oci://REGISTRY/PATH/NAME, with the version apart. helm registry login takes the host alone, with no scheme.\n"+
					"- You gave an https repository whose index points into a registry, as Bitnami's does. Upgrade Helm, or use the oci:// reference."),
			text("<Error:|FAILED:> repo {repo} not found", "non-absolute URLs should be in form of", "no repositories <found|to show|configured>",
				"no repo named", "couldn't load repositories file").UnlessLater("<INSTALLATION|UPGRADE> FAILED").
				Says("Helm does not know the chart's repository.",
					"[bootui] Give the chart's bare name as `chart`, and its repository's URL as `repo`.\n"+
						"[!bootui] Add it first. A chart in a folder needs ./ before its path:\n  helm repo add {repo|NAME} URL"),
			text("path {path} not found").With("<INSTALLATION|UPGRADE> FAILED", "Error: path", "<locate|locating|download> chart").
				Says("There is no chart at {path}.", "Check the path, which starts at the working directory."),
			text("<Error|FAILED>: {chart}:{version}: not found").Where(func(h *phrase.Hit) bool { return strings.Contains(h.Facts["chart"], "/") }).
				Means("The registry has no version {version} of {chart}."),
			text("{chart}:{version}: not found").With("chart").Where(repeatsName).Says("The chart's name is in its address twice: {chart}.",
				"The name is appended to the repository's URL, so that URL must end before it."),
			text("failed to determine artifact digest: ... /manifests/latest: MANIFEST_UNKNOWN").
				Says("The OCIRepository asks for the tag latest, which charts do not have.", "Set its ref.tag or ref.semver."),
			fetching("/blobs/uploads/ ... 404").Says("The registry has no repository to push the chart to.",
				"Helm appends the chart's name, so leave it out of the URL. ECR needs that repository, and Harbor its project, to be created first."),
			fetching(": not found", "couldn't find tag", "<manifest|name>< |_>unknown", "404< Not Found|: >", ": 404").
				Unless("index.yaml", "not a valid chart repository").Means("The server has no such chart, or no such version of it."),
		),
		cause("chart-repo-unreachable",
			fetching("server gave HTTP response to HTTPS client").Says("The registry speaks plain HTTP.",
				"[bootui] If that is intended, add to {app|the app}:\n"+
					"  plainHTTP: true\n[!bootui] If that is intended, give Helm --plain-http, or Flux's source insecure: true."),
			fetching("lookup {host} on ", "lookup {host}: ").Unless("proxyconnect").Means("The name of the chart's server, {host}, does not resolve."),
			fetching("connection <refused|reset|timed out>",
				"actively refused", "forcibly closed", "operation timed out", "i/o timeout", "no route to host", "network is unreachable",
				"TLS handshake timeout", "Client.Timeout", ": <unexpected |>EOF", ": context deadline exceeded", "stream error: ").
				Unless("proxyconnect", "<FAILED|Error>: context deadline exceeded", "Username: ").
				Means("The chart's server does not answer at {address|its address}."),
			fetching("x509: negative serial", "index.yaml: <Forbidden|Proxy Authentication Required|tls: first record>").
				Says("A proxy or firewall answers in place of the chart's server.",
					"Have it let the host through without inspection. Check HTTPS_PROXY too: it usually begins with http://, and may need a login."),
			fetching("50<0 Internal|2 Bad|3 Service|4 Gateway>", "status code 50").
				Says("The chart's server answers with an error of its own.", "Retry later. If it is a mirror or proxy, go past it."),
		),
		cause("chart-repo-invalid",
			text("oci URL scheme cannot be used with", "URL must be in format oci://", "invalid OCI registry URL", "unsupported protocol scheme oci",
				"looks like oci://... is not a valid chart repository", "scheme prefix missing from remote").
				Says("An OCI registry and an index-based repository have been mixed up.",
					"A registry is not added with helm repo add, and helm push takes nothing else: name the chart as oci://REGISTRY/PATH/NAME. "+
						"Do so too where an index points into a registry, as Bitnami's does.\n"+
						"[flux] A HelmRepository has type: oci if, and only if, its URL starts with oci://."),
			text("HELM_EXPERIMENTAL_OCI=1 in your", "scheme oci not supported", "chart repository: object required").
				Says("This Helm is older than 3.8, and does not fully support OCI registries.", "Upgrade Helm."),
			text("repo {url} is no longer available").
				Says("The repository {url} has been shut down.", "Find the chart's new home in its project's install instructions."),
			text("index.yaml : 404", "cannot be reached: ... <error converting YAML|error unmarshaling JSON>", "invalid chart URL format", "empty index.yaml",
				"failed to load Helm repository from index", "error loading ... index.yaml", "has no downloadable URLs", ": no API version specified").
				Unless("x509", "dial tcp", "proxyconnect", "tls: ", "exceeds the maximum").Means("There is no chart index at that URL."),
			text("could not find protocol handler for").Unless("handler for: <s3|gs|git+|cm|secrets>").
				Says("The repository's URL has no scheme that Helm knows.",
					"Begin it with https://, and check that a variable in it was replaced. If it comes from the index, make that anew with --url."),
		),
		symptom("chart-download-failed",
			text("Failed to render chart: ... Error: <unexpected |>EOF").
				Says("A download or a request was cut short.", "Retry. If it recurs, check any proxy."),
			fetching("400 Bad Request", "status code 40<0|5>").Says("The registry refuses the request as malformed.",
				"- The path is wrong. A chart's reference ends in its name, and a dependency's or source's URL does not.\n"+
					"- This Helm and the registry disagree. Then the same reference works with another version of Helm."),
			text("unsupported media type application/vnd.cncf.helm").
				Says("That is a chart, which was pulled as if it were an image.", "Give it to Helm, with oci:// before it."),
			text(".tgz: gzip: invalid header").Says("What came from the chart's URL is no archive, but most likely a web page.",
				"The repository has moved or wants a login, or a proxy answers for it. See the chart's current install instructions."),
			text("exceeds the maximum index file size").Says("The repository's index is larger than Flux allows.",
				"Use the chart's OCI registry, or raise source-controller's --helm-index-max-size."),
			text("failed commit on ref ... unexpected commit <digest|size>").Unless("pull ... image").
				Says("What the registry sent is not what its manifest names.",
					"Go past any proxy or mirror, and check the registry's storage. Then push it again."),
			text("failed to verify the signature", "no matching signatures").Says("The artifact's signature does not verify.",
				"Check the identity or key that is asked for (in Flux, under spec.verify), and that this version is signed."),
			text("failed to fetch provenance", "failed to load keyring", "openpgp: signature made by unknown entity").
				Says("The chart's signature cannot be checked.", "Give Helm the publisher's key with --keyring, and check that this version is signed."),
			text("sha256 sum does not match").Says("The chart is not the file that was signed.", "Download it again. If it still differs, tell its publisher."),
			text("failed to extract layer contents from artifact ... unsupported file type").
				Says("The layer holds a link or a device, as that of a container image does.",
					"Point the source at a chart, or at what flux push artifact made. If it does, replace the links with files."),
			text("failed to find layer with media type", "failed to extract layer contents from artifact").
				Says("The artifact does not hold the layer that Flux looks for.", "Flux takes the first layer, which may be a signature. For a chart, set:\n"+
					"  layerSelector: {mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip, operation: copy}\n"+
					"If that is set, the URL or tag is an image's."),
		),
		generic("chart-download-failed",
			text("not a valid chart repository").Unless("permission denied", "exited with error").
				Says("Helm got no chart index from that URL.", "Ask for it yourself:\n  curl -sSIL URL/index.yaml\n"+
					"- The answer is 404 or a web page. Take the URL from the chart's current install instructions; it may now be an oci:// one.\n"+
					"- There is no answer. The network, a proxy or the server is at fault."),
			text("chart pull error: {why...}", "failed to fetch Helm repository index: {why...}",
				"failed to <pull artifact from|determine artifact digest>{why...}").Means("The download failed: {why}."),
			text("failed to download", "failed to update the following repositories", "could not download <chart|oci>").
				Near("helm", "chart", "repositories", "oci://", "at version", "<Error|FAILED>: failed to download").
				Unless("dial tcp", "download <openapi|config|archive|artifact|manifests>").
				Says("The chart's download failed, and Helm hides why.", "Have it say more:\n  helm pull {chart.args} --debug\n"+
					"- The repository is not added, or its index or another's is old or missing. Run helm repo update.\n"+
					"- The chart or version does not exist, or the release's name stands where the chart's should.\n"+
					"- The server wants a login, or cannot be reached."),
		),
	}
}

// repeatsName reports whether a chart's address ends in the same name twice.
func repeatsName(h *phrase.Hit) bool {
	parent, name := path.Split(h.Facts["chart"])
	return path.Base(parent) == name
}
