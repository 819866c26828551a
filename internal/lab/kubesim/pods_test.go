package kubesim_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bootui/internal/lab/fault"
)

const podReady = `status: "True" type: Ready`

// pod makes a pod in the default namespace, with more fields for its container and spec.
func (l *lab) pod(t *testing.T, name, image, container, spec string) func() any {
	t.Helper()
	return l.create(t, `{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: default, labels: {app: %[1]s}},
  spec: {containers: [{name: app, image: %q, %s}], %s}}`, name, image, container, spec)
}

func (l *lab) events(t *testing.T, name string) func() any {
	return func() any {
		events, err := l.Client.CoreV1().Events("default").List(t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + name})
		must(t, err)
		return oneLine(events)
	}
}

func (l *lab) log(t *testing.T, pod string, previous bool) func() any {
	return func() any {
		text, err := l.Client.CoreV1().Pods("default").GetLogs(pod, &corev1.PodLogOptions{Previous: previous, TailLines: new(int64(1))}).Do(t.Context()).Raw()
		return fmt.Sprint(string(text), err)
	}
}

func (l *lab) testCNI(t *testing.T) {
	early := l.pod(t, "early", "app", "", "nodeName: worker-1")
	eventually(t, l.events(t, "early"), "NetworkNotReady")
	eventually(t, l.node(t, "worker-1"), "cni plugin not initialized", "node.kubernetes.io/not-ready")
	eventually(t, early, "ContainerCreating")

	l.create(t, `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: cni, namespace: kube-system}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {hostNetwork: true, tolerations: [{operator: Exists}],
  containers: [{name: cni, image: cni}], volumes: [{name: cni, hostPath: {path: /etc/cni/net.d}}]}}}}`)
	eventually(t, early, podReady)
	eventually(t, l.look(t, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: coredns, namespace: kube-system}}"), "readyReplicas: 2")
	if status := l.NodeStatus("worker-1"); !status.Registered || !status.Ready {
		t.Errorf("the node knows itself as %+v", status)
	}

	must(t, l.Client.CoreV1().Pods("default").Delete(t.Context(), "early", metav1.DeleteOptions{}))
	eventually(t, early, "not found")
}

func (l *lab) testPodTroubles(t *testing.T) {
	cases := []struct {
		name, image, container, spec string
		pod, events, log             string
	}{
		{name: "missing", image: "app:image-pull", pod: "ImagePullBackOff", events: "docker.io/library/app:image-pull: not found"},
		{name: "limited", image: "team/app:image-rate-limit", pod: "429 Too Many Requests"},
		{name: "denied", image: "app:image-denied", pod: "pull access denied", log: "is waiting to start"},
		{name: "dns", image: "ghcr.io/a/b:image-dns", pod: "lookup ghcr.io"},
		{name: "invalid", image: "App:", pod: "InvalidImageName"},
		{name: "crash", image: "app:crash-loop", pod: "CrashLoopBackOff", events: "Back-off restarting", log: "level=fatal"},
		{name: "oom", image: "app:oom-kill", pod: "OOMKilled"},
		{name: "probe", image: "app:probe-failing", pod: "phase: Running", events: "Readiness probe failed"},
		{name: "sandbox", image: "app:sandbox-fails", events: "FailedCreatePodSandBox"},
		{name: "secret", image: "app:missing-secret", events: "FailedMount"},
		{name: "settings", image: "app", container: "envFrom: [configMapRef: {name: later}]", pod: `configmap "later" not found`},
		{name: "init", image: "app:image-pull", spec: "initContainers: [{name: first, image: first}]", pod: "PodInitializing"},
		{name: "finished", image: "app", spec: "restartPolicy: Never", pod: "phase: Succeeded", log: "started"},
		{name: "failed-hook", image: "app:hook-fails", spec: "restartPolicy: Never", pod: "phase: Failed", log: "did not pass"},
	}
	pods := map[string]func() any{}
	for _, c := range cases {
		pods[c.name] = l.pod(t, c.name, c.image, c.container, c.spec)
	}
	job := l.create(t, `{apiVersion: batch/v1, kind: Job, metadata: {name: job, namespace: default},
  spec: {template: {spec: {restartPolicy: OnFailure, containers: [{name: app, image: app}]}}}}`)
	capabilities := l.create(t, `{apiVersion: v1, kind: Pod, metadata: {name: caps, namespace: kube-system}, spec: {containers: [{name: app, image: app}],
  initContainers: [{name: clean, image: app, securityContext: {capabilities: {add: [SYS_MODULE]}}}]}}`)
	for _, c := range cases {
		eventually(t, pods[c.name], c.pod)
		eventually(t, l.events(t, c.name), c.events)
		eventually(t, l.log(t, c.name, c.name == "crash"), c.log)
	}
	eventually(t, job, "type: Complete")
	eventually(t, capabilities, "unable to apply caps", "phase: Pending")

	l.create(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: later, namespace: default}}")
	eventually(t, pods["settings"], podReady)
}

func (l *lab) testClusterFaults(t *testing.T) {
	l.create(t, "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: example.test/local}")
	faults := []fault.Name{fault.CrashLoop, fault.NoLoadBalancer, fault.UnboundClaim, fault.NoRoom, fault.BrokenAPIService}
	for _, name := range faults {
		l.Faults.Add(name, "")
	}
	eventually(t, l.node(t, "worker-1"), "memory: 1Mi")
	service := l.create(t, "{apiVersion: v1, kind: Service, metadata: {name: lb, namespace: default}, spec: {type: LoadBalancer, ports: [port: 80]}}")
	claim := l.create(t, `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: default},
  spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	large := l.pod(t, "large", "app", "resources: {requests: {memory: 1Gi}}", "")
	plain := l.pod(t, "plain", "app", "", "")
	metrics := l.look(t, "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1beta1.metrics.k8s.io}}")
	eventually(t, plain, "CrashLoopBackOff")
	eventually(t, large, "Insufficient memory")
	eventually(t, metrics, "ServiceNotFound")
	eventually(t, service, "loadBalancer: {}", "clusterIP: 10.")
	eventually(t, claim, "phase: Pending")

	for _, name := range faults {
		l.Faults.Clear(name, "")
	}
	eventually(t, plain, podReady)
	eventually(t, large, podReady)
	eventually(t, metrics, "not found")
	eventually(t, service, "ip: "+l.Net+".200")
	eventually(t, claim, "phase: Bound")

	heal := l.strike(fault.CSRPending, "worker-1")
	eventually(t, l.log(t, "plain", false), "remote error: tls: internal error")
	eventually(t, l.look(t, "{apiVersion: certificates.k8s.io/v1, kind: CertificateSigningRequest, metadata: {name: csr-worker-1}}"), "username: system:node:worker-1")
	heal()
	eventually(t, l.log(t, "plain", false), "started")

	heal = l.strike(fault.CNINotReady, "cp-2")
	eventually(t, l.node(t, "cp-2"), "KubeletNotReady")
	heal()
	eventually(t, l.node(t, "cp-2"), "KubeletReady")
}

func (l *lab) testWebhooks(t *testing.T) {
	const hook = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: %s},
  webhooks: [{name: %[1]s.example.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {%s},
  objectSelector: {matchLabels: {hook: %[1]s}}, rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}]}`
	submit := func(hook, denial string) func() any {
		return func() any {
			meta := metav1.ObjectMeta{Name: "tried", Labels: map[string]string{"hook": hook}, Annotations: map[string]string{"bootlab/deny": denial}}
			_, err := l.Client.CoreV1().ConfigMaps("default").Create(t.Context(), &corev1.ConfigMap{ObjectMeta: meta}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			return err
		}
	}
	l.create(t, "{apiVersion: v1, kind: Service, metadata: {name: hook, namespace: default}, spec: {selector: {app: hook}, ports: [port: 443]}}")
	l.create(t, hook, "plain", "service: {name: hook, namespace: default}")
	l.create(t, hook, "bundled", "service: {name: hook, namespace: default}, caBundle: Cg==")
	l.create(t, hook, "named", `url: "https://hook.invalid/"`)
	eventually(t, submit("plain", ""), `no endpoints available for service "hook"`)
	eventually(t, submit("named", ""), "proxy error", "no such host")

	l.pod(t, "hook", "app", "", "")
	eventually(t, submit("plain", ""), "<nil>")
	eventually(t, submit("bundled", ""), "<nil>")
	eventually(t, submit("plain", "too large"), "denied the request: too large")
	for name, want := range map[fault.Name]string{
		fault.WebhookDown: "connection refused", fault.WebhookDenies: "denied the request", fault.WebhookUntrusted: "unknown authority",
	} {
		heal := l.strike(name, "")
		eventually(t, submit("plain", ""), want)
		heal()
	}

	aggregated := l.create(t, `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.extra.example.test},
  spec: {group: extra.example.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {name: hook, namespace: default}}}`)
	eventually(t, aggregated, "all checks passed")
}
