package cluster

// A finding about a Kubernetes object carries the system's own reason where it
// has one:
//
//   - Pod: ImagePullBackOff or CrashLoopBackOff, in every phase of those loops;
//     another waiting reason (InvalidImageName, CreateContainerConfigError, ...);
//     if it is never restarted, Error or OOMKilled; Unschedulable; Evicted;
//     or that of a warning event that still applies (FailedMount,
//     FailedAttachVolume, FailedCreatePodSandBox, NetworkNotReady, Unhealthy).
//   - Deployment, DaemonSet, StatefulSet, ReplicaSet, Job: FailedCreate. For a
//     Job also BackoffLimitExceeded and DeadlineExceeded.
//   - PersistentVolumeClaim: ProvisioningFailed, ExternalProvisioning, FailedBinding.
//
// These are the reasons for which it has no word.
const (
	// ReasonNotReady is any object, a Node included, that is not ready. For a
	// Node the message is the kubelet's; for a custom resource, its condition's.
	ReasonNotReady = "NotReady"
	// ReasonMissing is an object that does not exist, or a Node that has not registered.
	ReasonMissing = "Missing"
	// ReasonTerminating is an object that is being deleted. For a namespace, its
	// details say what holds it up.
	ReasonTerminating = "Terminating"
	// ReasonNoDefaultStorageClass is a claim that names no class where none is the default.
	ReasonNoDefaultStorageClass = "NoDefaultStorageClass"
	// ReasonNoSuchStorageClass is a claim whose class does not exist.
	ReasonNoSuchStorageClass = "NoSuchStorageClass"
	// ReasonNoLoadBalancerAddress is a LoadBalancer Service without an address.
	ReasonNoLoadBalancerAddress = "NoLoadBalancerAddress"
	// ReasonWebhookNoEndpoints is a webhook whose Service has no ready pod.
	ReasonWebhookNoEndpoints = "WebhookNoEndpoints"
	// ReasonWebhookNoCABundle is a webhook whose CA has not been injected.
	ReasonWebhookNoCABundle = "WebhookNoCABundle"
	// ReasonAPIServiceUnavailable is an aggregated API that does not answer.
	ReasonAPIServiceUnavailable = "APIServiceUnavailable"
	// ReasonCSRPending is a CertificateSigningRequest that nobody has approved.
	// Its Part is the signer, and its Node the requester.
	ReasonCSRPending = "CSRPending"
)

// KindWebhook is the kind of a finding about one admission webhook, by its name.
const KindWebhook = "Webhook"

// The reasons of a finding of KindEndpoint. Its name is the endpoint's host for
// ReasonEndpointUnresolved, and otherwise one address that the host resolves to.
// Its message is the raw error.
const (
	ReasonEndpointUnresolved  = "EndpointUnresolved"
	ReasonEndpointUnreachable = "EndpointUnreachable"
	// ReasonEndpointTLS has CertNames, and the certificate's issuer and dates as details.
	ReasonEndpointTLS = "EndpointTLS"
	// ReasonEndpointRejected is a 401 or a 403.
	ReasonEndpointRejected = "EndpointRejected"
	// ReasonEndpointNotReady has FailedChecks.
	ReasonEndpointNotReady = "EndpointNotReady"
)
