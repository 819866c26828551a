package paste

import (
	"strings"

	"bootui/internal/diagnose/phrase"
)

// Relation is how plainly a text has to do with a cluster.
type Relation int

// The relations, from the weakest.
const (
	// Foreign text is recognisably another program's.
	Foreign Relation = iota
	// Unmarked text does not show where it came from.
	Unmarked
	// Related text names a cluster's parts or tools, or is the bare end of such a tool's error.
	Related
)

// Origin is where a text came from, as far as it shows.
type Origin struct {
	Relation Relation
	// Distribution is "talos", "k3s", "rke2", "kubeadm", "other", or empty if the text does not show it.
	Distribution string
	// Flux means that Flux ran into the problem, and not a person at a terminal.
	Flux bool
}

var (
	// clusterWords are the names of a cluster's tools, parts, kinds, states and addresses. A tool's message does not belong here: see anyProgram.
	clusterWords = phrase.Lazy(`kube|k8s|k3s|rke2|talos|sidero|\bhelm|_helm|kustomiz|\bsops\b|\betcd|bootui|\btiller\b|rancher|argocd|` +
		`cilium|calico|flannel|longhorn|metallb|cert-manager|acme account|coredns|reconciler|the api server|nsenter|controlplane|` +
		`\b(?:pod|chart|deployment|daemonset|statefulset|configmap|customresourcedefinition|pvc)s?\b|namespace|storageclass|\bingress\b|` +
		`apiversion|\bspec[.:]|metadata\.|dry-run|` +
		`errimage|imagepullbackoff|crashloopbackoff|(?:create|run)container|mountvolume|` +
		`:6443|:5000[01]|:10250|oci://|/apis?/(?:v1/|\S+/v\d)|/cacerts`)
	// sharedWords are what a cluster has in common with Docker and git, so they count only if no other program is named.
	sharedWords = phrase.Lazy(`containerd|/v2/(?:\W|\S+/manifests/)|info/refs`)
	// toolPrefix is what kubectl, helm, flux, kubeadm, the kubelet and Kubernetes's logger put round an error.
	toolPrefix = phrase.Lazy(`error from server|unable to connect to the server|(?:installation|upgrade) failed|error execution phase|` +
		`\[error [\w-]+\]: |execute with --v=5|failed to generate manifest|failed to pull image|failed to start container "|` +
		`\b[iwef]\d{4} [\d:.]+ +\d+ \w+\.go:\d+\]`)
	// bareError is how the end of an error from one of Go's libraries begins, when it was copied without its start.
	bareError = phrase.Lazy(`^\W*(?:error: )?(?:(?:get|post|head|put) \W*http|(?:dial|read|proxyconnect) tcp|x509: |tls: |ssh: handshake|openpgp: |yaml: |` +
		`remote error|rpc error|context deadline|timed out waiting|net/http|http2?: |lookup |transport: |connection error|` +
		`unknown (?:shorthand )?flag|exec: |open \S+\.ya?ml: )`)
	// wrappedError is a Go program's error with no name before it: clauses in lower case, joined by colons, or with a quoted operand.
	wrappedError = phrase.Lazy(`^\W*(?:[Ee]rror: )?(?:(?:failed|unable) to|could not|couldn't|cannot|error [a-z]+ing|[a-z]+ing [a-z]+|` +
		`[a-z ]+ (?:error|failed))\b.*(?:: \S| ")`)
	// cError is the C library's reason, which has a capital where Go's has none.
	cError = phrase.Lazy(`: (?:Connection|No such|No route|No space|Permission) `)
	// anyProgram is what the system, a shell, git, ssh, curl and the usual libraries say in whichever program uses them.
	anyProgram = phrase.Lazy(`(?i)connect(?:ion)? (?:refused|reset|to)|actively refused|timed out|timeout|deadline ?exceeded|no route to|unreachable|` +
		`no such (?:host|file)|denied|is a directory|read-only|no space left|too many open|not found|not exist|^\S+ \S+ already exists|` +
		`cannot find|not recognized as|exec format|cannot execute|bad cpu|modprobe|iptables|inotify|max_map_count|` +
		`lookup |resolve host|in address|certificate|unknown authority|x509|tls|https? re|proxy|failed to download|docker|` +
		`yaml: |mapping key|unknown command|\bflag\b|\barg(?:uments?|s)?\b|no matches found|use --force|` +
		`authentication|authorization|(?:invalid|read) (?:username|password)|host (?:key|identification)|private key|load key|kex_|` +
		`remote (?:ref|end|repo)|rpc failed|early eof|unable to access|git repository`)
	otherPrograms = phrase.Lazy(`(?m)npm (?:err!|error)|traceback \(most recent|exception in thread|\b(?:java|javax)\.\w+\.\w+|sqlstate|\bpsycopg|` +
		`^\W*(?:psql|mysql|mongosh|redis-cli|pip3?|yarn|cargo|rustc|gcc|make|go|nginx|dpkg|apt|rsync|wget|curl|docker)(?:\[\d+\])?: |^e: |^error \d+ \(\w+\)|` +
		`certbot|/var/log/letsencrypt|tls\.obtain|@docker\b|\bhugo\b|layouts/\S+\.html|nixos\.org|\bbrew |go-get=1|proxy\.golang\.org|` +
		`\bsystem\.net\.|php fatal|docker[- ]compose|dockerfile|failed to solve|` +
		`error response from daemon|^\W*docker (?:pull|run|build) |\beconnrefused\b|node_modules`)
	// fluxWords are Flux's names, and what its controllers put before an error. A ✗ after a bracket is a shell's prompt.
	fluxWords = phrase.Lazy(`(?:^|[^ ]|[^)] |^ )✗|►|\bflux|helmrelease|(?:helm|git|oci|image)repository|imageupdate|kustomization[/-]|` +
		`(?:helm|source|kustomize)-controller|failed for release|helm (?:install|upgrade) failed|dry-run failed|health check failed after|` +
		`(?:kustomize|post) build failed|determine (?:revision|artifact)|unable to (?:clone|list remote)|chart pull error|` +
		`invalid chart reference|helm repository index|ssh key scan`)
	// helmCommand is how the helm program begins an error, whatever its chart is called.
	helmCommand = phrase.Lazy(`error: (?:installation|upgrade) failed`)

	// distributions are tried in order: k3s runs inside Rancher, and kubeadm inside minikube.
	distributions = []struct {
		name  string
		words func(string) bool
	}{
		{"talos", matches(`talos|siderolabs|kubeprism|\bomnictl|:7445\b|talhelper`)},
		{"rke2", matches(`rke2`)},
		{"k3s", matches(`k3s|\bk3d\b|/etc/rancher/`)},
		{"other", matches(`minikube|microk8s|\bk0s|kindest|kind-control-plane|docker-desktop|openshift|` +
			`eks\.amazonaws|compute\.internal|\bgke[-_.]|azmk8s|\baks-`)},
		{"kubeadm", matches(`kubeadm|kubespray|/etc/kubernetes/(?:admin\.conf|pki|manifests)|\[preflight\]|error execution phase`)},
	}
)

func matches(expr string) func(string) bool {
	compiled := phrase.Lazy(expr)
	return func(text string) bool { return compiled().MatchString(text) }
}

// OriginOf tells where a text came from.
func OriginOf(text string) Origin {
	wrapped := wrappedError().MatchString(text) && !cError().MatchString(text)
	text = strings.ToLower(text)
	origin := Origin{Relation: Unmarked, Flux: fluxWords().MatchString(text) && !helmCommand().MatchString(text)}
	switch {
	case clusterWords().MatchString(text), toolPrefix().MatchString(text), origin.Flux:
		origin.Relation = Related
	case otherPrograms().MatchString(text):
		origin.Relation = Foreign
	case wrapped, bareError().MatchString(text), sharedWords().MatchString(text):
		origin.Relation = Related
	}
	for _, d := range distributions {
		if d.words(text) {
			origin.Distribution = d.name
			break
		}
	}
	return origin
}

// OwnWords reports whether a hit is in the words of the tool that its sign was written for, and not in ones that any program may print.
// Such words show where a text came from, however little of it was copied.
func OwnWords(h *phrase.Hit) bool {
	return h != nil && !anyProgram().MatchString(h.Record.Text[h.Start:h.End])
}
