package fault

// Faults of the Kubernetes API.
const (
	SlowAPI       Name = "slow-api"
	APIDown       Name = "api-down"
	APIRestart    Name = "api-restart"
	MissingSAN    Name = "missing-san"
	APIForeignCA  Name = "api-foreign-ca"
	APIExpired    Name = "api-cert-expired"
	APIRejects    Name = "api-unauthorized"
	ReadyzFailing Name = "readyz-failing"

	ControllersDown Name = "controllers-down"
)

// Faults of pods. They strike every pod but those that Talos itself runs.
const (
	ImagePull        Name = "image-pull"
	ImageRateLimit   Name = "image-rate-limit"
	ImageDenied      Name = "image-denied"
	ImageDNS         Name = "image-dns"
	InvalidImage     Name = "invalid-image"
	CrashLoop        Name = "crash-loop"
	OOMKill          Name = "oom-kill"
	MissingConfigMap Name = "missing-configmap"
	MissingSecret    Name = "missing-secret"
	ProbeFailing     Name = "probe-failing"
	SandboxFails     Name = "sandbox-fails"
	HookFails        Name = "hook-fails"
)

// Faults of nodes and of what pods provide.
const (
	NoRoom           Name = "no-room"
	CNINotReady      Name = "cni-not-ready"
	CSRPending       Name = "csr-pending"
	NoLoadBalancer   Name = "no-load-balancer"
	UnboundClaim     Name = "unbound-claim"
	WebhookDown      Name = "webhook-down"
	WebhookDenies    Name = "webhook-denies"
	WebhookUntrusted Name = "webhook-untrusted"
	BrokenAPIService Name = "broken-apiservice"
)

// Faults of the chart repository, the registry and the git server.
const (
	RepoDown      Name = "repo-down"
	ChartMissing  Name = "chart-missing"
	RegistryLogin Name = "registry-login"
	GitDown       Name = "git-down"
	GitAuth       Name = "git-auth"
	GitReadOnly   Name = "git-read-only"
	GitHostKey    Name = "git-host-key"
)

// Cluster describes the faults of Kubernetes and of the servers that apps
// come from.
func Cluster() []Kind {
	return []Kind{
		{Name: SlowAPI, Effect: "the API refuses connections for 10 more seconds, then serves"},
		{Name: APIDown, Effect: "kube-apiserver keeps crashing, and its port refuses connections"},
		{Name: APIRestart, Effect: "kube-apiserver is killed once: at once if it runs, else while the first app installs"},
		{Name: MissingSAN, Effect: "the API server's certificate lacks the cluster's endpoint"},
		{Name: APIForeignCA, Effect: "the API server's certificate is signed by another cluster's authority"},
		{Name: APIExpired, Effect: "the API server's certificate has expired"},
		{Name: APIRejects, Effect: "the API server accepts no credentials"},
		{Name: ReadyzFailing, Effect: "the API server has lost etcd, and /readyz says so"},
		{Name: ControllersDown, Effect: "kube-controller-manager keeps crashing: the API is ready, but no Node registers and no workload gets pods"},

		{Name: ImagePull, Effect: "the registry does not have the apps' images"},
		{Name: ImageRateLimit, Effect: "the registry limits the rate of image pulls"},
		{Name: ImageDenied, Effect: "the registry refuses image pulls without a login"},
		{Name: ImageDNS, Effect: "nodes cannot resolve the image registry's name"},
		{Name: InvalidImage, Effect: "the apps' image names cannot be parsed"},
		{Name: CrashLoop, Effect: "the apps' containers exit with an error as they start"},
		{Name: OOMKill, Effect: "the apps' containers run out of memory"},
		{Name: MissingConfigMap, Effect: "the apps' containers need a ConfigMap that does not exist"},
		{Name: MissingSecret, Effect: "the apps' pods mount a Secret that does not exist"},
		{Name: ProbeFailing, Effect: "the apps' containers run but fail their readiness probes"},
		{Name: SandboxFails, Effect: "the CNI plugin cannot give the apps' pods a network"},
		{Name: HookFails, Effect: "Jobs and hook pods exit with an error"},

		{Name: NoRoom, Effect: "nodes have no memory left for pods that request some"},
		{Name: CNINotReady, Effect: "the node stays NotReady although a CNI's pod runs on it"},
		{Name: CSRPending, Effect: "the kubelet's serving certificate awaits approval, so logs cannot be read"},
		{Name: NoLoadBalancer, Effect: "LoadBalancer Services get no address"},
		{Name: UnboundClaim, Effect: "claims get no volume"},
		{Name: WebhookDown, Effect: "webhooks refuse connections although their pods are Ready"},
		{Name: WebhookDenies, Effect: "webhooks deny every request"},
		{Name: WebhookUntrusted, Effect: "webhooks serve a certificate that the API server does not trust"},
		{Name: BrokenAPIService, Effect: "an APIService for metrics.k8s.io has nothing behind it"},

		{Name: RepoDown, Effect: "the chart repository and the registry refuse connections"},
		{Name: ChartMissing, Effect: "the chart repository and the registry have lost their charts"},
		{Name: RegistryLogin, Effect: "the chart repository and the registry refuse every login"},
		{Name: GitDown, Effect: "the git server refuses connections"},
		{Name: GitAuth, Effect: "the git server refuses every token and key"},
		{Name: GitReadOnly, Effect: "the git server refuses pushes"},
		{Name: GitHostKey, Effect: "the git server presents another SSH host key"},
	}
}
