package diagnose

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"bootui/internal/cluster"
	"bootui/internal/config"
)

func podFinding(reason, message string, log ...string) cluster.Finding {
	return cluster.Finding{Kind: "Pod", Namespace: "shop", Name: "web-0", Part: "web", Reason: reason, Message: message, Log: log}
}

func nodeFinding(reason, message string, log ...string) cluster.Finding {
	return cluster.Finding{Kind: cluster.KindMachine, Name: "cp-2", Address: "192.0.2.12", Reason: reason, Message: message, Log: log}
}

func partFinding(reason, part, message string, log ...string) cluster.Finding {
	return with(nodeFinding(reason, message, log...), func(f *cluster.Finding) { f.Part = part })
}

func endpointFinding(reason, message string) cluster.Finding {
	return cluster.Finding{Kind: cluster.KindEndpoint, Name: "192.0.2.10:6443", Reason: reason, Message: message}
}

func crashingPod(log ...string) cluster.Finding {
	return with(podFinding("CrashLoopBackOff", "back-off 10s", log...), func(f *cluster.Finding) { f.Exit = &cluster.Exit{Code: 1, Crashes: 2} })
}

func crashed(component string, log ...string) cluster.Finding {
	f := partFinding(cluster.ReasonStaticPodNotReady, component, "its container has exited", log...)
	f.Exit = &cluster.Exit{Code: 1}
	return f
}

func failingChecks(checks ...string) cluster.Finding {
	return with(endpointFinding(cluster.ReasonEndpointNotReady, "readyz failed"), func(f *cluster.Finding) { f.FailedChecks = checks })
}

func with(f cluster.Finding, change func(*cluster.Finding)) cluster.Finding {
	change(&f)
	return f
}

func unready(kind, name string) cluster.Finding {
	return cluster.Finding{Kind: kind, Namespace: "shop", Name: name, Reason: cluster.ReasonNotReady, Message: "0 of 1 pods are ready"}
}

func aged(age time.Duration, findings ...cluster.Finding) Evidence {
	e := Evidence{Stage: "app/web", ErrAge: age}
	for _, f := range findings {
		f.Age = age
		e.Findings = append(e.Findings, f)
	}
	return e
}

const (
	noCNI         = "container runtime network not ready: NetworkPluginNotReady: cni plugin not initialized"
	missingSecret = `MountVolume.SetUp failed for volume "keys" : secret "keys" not found`
)

func TestWhatHealthyRunsShowIsQuiet(t *testing.T) {
	const forever = 24 * time.Hour
	for _, c := range []struct {
		quiet    time.Duration
		findings []cluster.Finding
	}{
		{5 * time.Minute, []cluster.Finding{nodeFinding(cluster.ReasonInstalling, "dial tcp 192.0.2.12:50000: connect: connection refused")}},
		{5 * time.Minute, []cluster.Finding{nodeFinding(cluster.ReasonInstalling, "dial tcp 192.0.2.12:50000: connect: no route to host")}},
		{forever, []cluster.Finding{partFinding(cluster.ReasonServiceNotReady, "etcd", "Preparing: Running pre state")}},
		{forever, []cluster.Finding{
			partFinding(cluster.ReasonServiceNotReady, "kubelet", `Waiting: Waiting for service "cri" to be "up", time sync, network`),
		}},
		{forever, []cluster.Finding{partFinding(cluster.ReasonConditionUnmet, "nodeReady", `node "cp-2" is not ready`)}},
		{5 * time.Minute, []cluster.Finding{endpointFinding(cluster.ReasonEndpointUnreachable, "dial tcp 192.0.2.10:6443: connect: connection refused")}},
		{30 * time.Second, []cluster.Finding{endpointFinding(cluster.ReasonEndpointUnreachable, "dial tcp 192.0.2.10:6443: i/o timeout")}},
		{5 * time.Minute, []cluster.Finding{{Kind: "Node", Name: "worker-1", Reason: cluster.ReasonMissing, Message: "has not registered"}}},
		{forever, []cluster.Finding{unready("Deployment", "web")}},
		{2 * time.Minute, []cluster.Finding{{Kind: "Node", Name: "cp-1", Reason: cluster.ReasonNotReady, Message: noCNI}}},
		{2 * time.Minute, []cluster.Finding{
			podFinding("Unschedulable", "0/1 nodes are available: 1 node(s) had untolerated taint {node.kubernetes.io/not-ready: }"),
		}},
		{2 * time.Minute, []cluster.Finding{
			crashed("kube-scheduler", `E0102 03:04:05.000000 1 run.go:72] "command failed" err="dial tcp 127.0.0.1:7445: connect: connection refused"`),
		}},
		{2 * time.Minute, []cluster.Finding{podFinding("FailedMount", missingSecret), unready("DaemonSet", "web"), unready("Deployment", "controller")}},
		{30 * time.Second, []cluster.Finding{nodeFinding(cluster.ReasonTimeNotSynced, "time.cloudflare.com")}},
		{2 * time.Minute, []cluster.Finding{failingChecks("etcd", "poststarthook/rbac/bootstrap-roles")}},
		{30 * time.Second, []cluster.Finding{endpointFinding(cluster.ReasonEndpointRejected, `forbidden: User "alice" cannot get path "/readyz"`)}},
		{30 * time.Second, []cluster.Finding{
			podFinding("Unhealthy", `Startup probe failed: Get "http://127.0.0.1:9879/healthz": connect: connection refused`),
		}},
		{30 * time.Second, []cluster.Finding{podFinding("Unschedulable", "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims")}},
		{30 * time.Second, []cluster.Finding{
			podFinding("FailedCreatePodSandBox", "failed to setup network for sandbox: open /run/flannel/subnet.env: no such file"),
		}},
		{30 * time.Second, []cluster.Finding{
			podFinding("FailedMount", `MountVolume.SetUp failed for volume "c" : failed to sync configmap cache: timed out waiting for the condition`),
		}},
	} {
		e := aged(c.quiet, c.findings...)
		e.Err = errors.New(c.findings[0].Message)
		if len(c.findings) > 1 {
			e.Err = &cluster.NotReadyError{Objects: c.findings[1:]}
		}
		if p, _ := Suspect(e); p != nil {
			t.Errorf("after %s, %s shows %s", c.quiet, c.findings[0], p.Code)
		}
	}
}

func TestFaultsShowWithinSeconds(t *testing.T) {
	for _, c := range []struct {
		code     string
		final    bool
		says     string
		findings []cluster.Finding
	}{
		{"time-not-synced", false, "cp-2 cannot reach its time server 192.0.2.1", []cluster.Finding{
			partFinding(cluster.ReasonServiceNotReady, "etcd", "Waiting: Waiting for time sync"),
			nodeFinding(cluster.ReasonTimeNotSynced, "192.0.2.1", `time query error with server "192.0.2.1": i/o timeout`),
		}},
		{"time-not-synced", false, "192.0.2.1", []cluster.Finding{
			nodeFinding(cluster.ReasonLogError, "[talos] lookup ntp.example.test on 127.0.0.53:53: server misbehaving"),
			nodeFinding(cluster.ReasonTimeNotSynced, "ntp.example.test", `time query error with server "192.0.2.1": i/o timeout`),
		}},
		{"control-plane-crashing", false, "kube-apiserver keeps crashing on cp-2", []cluster.Finding{
			crashed("kube-apiserver", "Error: open /etc/audit/policy.yaml: no such file or directory"),
		}},
		{"node-no-route", false, "-n 192.0.2.12 get routes", []cluster.Finding{
			partFinding(cluster.ReasonConditionUnmet, "network", "waiting on: connectivity"),
		}},
		{"node-dns", false, "cp-2 cannot resolve ntp.example.test", []cluster.Finding{
			nodeFinding(cluster.ReasonTimeNotSynced, "ntp.example.test",
				`failed looking up "ntp.example.test": lookup ntp.example.test on 127.0.0.53:53: server misbehaving`),
		}},
		{"vip-unassigned", false, "ip: 192.0.2.10", []cluster.Finding{
			endpointFinding(cluster.ReasonEndpointUnreachable, "dial tcp 192.0.2.10:6443: i/o timeout"), nodeFinding(cluster.ReasonVIPUnassigned, "192.0.2.10"),
		}},
		{"api-san-mismatch", false, "tls-san: [k8s.example.test]", []cluster.Finding{
			with(endpointFinding(cluster.ReasonEndpointTLS, "x509: certificate is valid for cp-2, not k8s.example.test"),
				func(f *cluster.Finding) { f.CertNames = []string{"cp-2", "192.0.2.12"} }),
		}},
		{"pod-security", true, "kubectl label namespace shop ", []cluster.Finding{
			{Kind: "DaemonSet", Namespace: "shop", Name: "web", Reason: "FailedCreate", Message: `violates PodSecurity "baseline:latest": host namespaces`},
		}},
		{"image-name-invalid", true, "Web:1", []cluster.Finding{
			with(podFinding("InvalidImageName", "invalid reference format"), func(f *cluster.Finding) { f.Image = "Web:1" }),
		}},
		{"image-not-found", false, "web:9", []cluster.Finding{
			with(podFinding("ImagePullBackOff", `Back-off pulling image "web:9"`),
				func(f *cluster.Finding) { f.Event = `Failed to pull image "web:9": web:9: not found` }),
		}},
		{"crash-loop", false, "kubectl -n shop logs web-0", []cluster.Finding{
			crashingPod("yaml: line 3: bad", "x509: certificate signed by unknown authority", "connection refused"),
		}},
		{"out-of-memory", false, "pod shop/web-0", []cluster.Finding{with(crashingPod(), func(f *cluster.Finding) { f.Exit.Reason = "OOMKilled" })}},
		{"config-reference-missing", false, "Secret keys", []cluster.Finding{podFinding("FailedMount", missingSecret), unready("StatefulSet", "web")}},
		{"no-storage-class", false, "shop/data", []cluster.Finding{
			podFinding("Unschedulable", "pod has unbound immediate PersistentVolumeClaims"),
			{Kind: "PersistentVolumeClaim", Namespace: "shop", Name: "data", Reason: cluster.ReasonNoDefaultStorageClass},
		}},
	} {
		p, final := Suspect(aged(4*time.Second, c.findings...))
		if p == nil || p.Code != c.code || final != c.final {
			t.Errorf("got %+v, final %t; want %s, final %t", p, final, c.code, c.final)
			continue
		}
		if all := p.Cause + p.Fix + strings.Join(p.Evidence, ""); !strings.Contains(all, c.says) {
			t.Errorf("%s does not say %q: %+v", c.code, c.says, p)
		}
	}
}

func TestSchedulingIsJudgedSoonerOnceEveryNodeIsReady(t *testing.T) {
	for message, age := range map[string]time.Duration{
		"0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector.": briefly,
		"0/2 nodes are available: 2 node(s) had untolerated taint(s).":                  lasting,
	} {
		e := aged(age, podFinding("Unschedulable", message))
		early, _ := Suspect(e)
		e.NodesReady = true
		if late, _ := Suspect(e); early != nil || late == nil {
			t.Errorf("%s: got %+v while nodes join, and %+v afterwards", message, early, late)
		}
	}
}

func TestAWebhookThatRefusesIsNotBlamedOnItsCertificate(t *testing.T) {
	e := aged(lasting, cluster.Finding{Kind: cluster.KindWebhook, Name: "pools.example.test", Reason: cluster.ReasonWebhookNoCABundle})
	e.Err = errors.New(`failed calling webhook "pools.example.test": connect: connection refused`)
	if p, _ := Suspect(e); p == nil || p.Code != "webhook-unreachable" {
		t.Errorf("got %+v, want webhook-unreachable", p)
	}
}

func TestLongSilenceIsExplainedBeforeTheTimeout(t *testing.T) {
	for code, f := range map[string]cluster.Finding{
		"node-unreachable":    nodeFinding(cluster.ReasonInstalling, "silent at 192.0.2.12 since it accepted its config"),
		"installer-error":     nodeFinding(cluster.ReasonInstallRetrying, "failed: the installer exited"),
		"api-refused":         endpointFinding(cluster.ReasonEndpointUnreachable, "dial tcp 192.0.2.10:6443: connect: connection refused"),
		"node-not-registered": {Kind: "Node", Name: "worker-1", Reason: cluster.ReasonMissing},
	} {
		if p, _ := Suspect(aged(tooLong, f)); p == nil || p.Code != code {
			t.Errorf("got %+v, want %s", p, code)
		}
	}
}

func TestAStandstillIsExplainedSoonerThanSlowProgress(t *testing.T) {
	node := cluster.Finding{Kind: "Node", Name: "cp-1", Reason: cluster.ReasonNotReady, Message: noCNI, CNIs: []string{"shop/net"}}
	for code, findings := range map[string][]cluster.Finding{
		"cni-not-ready": {node},
		"etcd-member-missing": {with(nodeFinding(cluster.ReasonEtcdMembers, "cp-1, cp-2 (learner)"),
			func(f *cluster.Finding) { f.Learners = []string{"cp-2"} })},
		"": {node, unready("DaemonSet", "net")},
	} {
		e := aged(time.Minute, findings...)
		moving, _ := Suspect(e)
		e.Still = time.Minute
		still, _ := Suspect(e)
		if moving != nil || (still == nil) != (code == "") || still != nil && still.Code != code {
			t.Errorf("got %+v while things move and %+v once they stop; want none, then %q", moving, still, code)
		}
	}
}

func TestYoungNoiseIsBlamedOnlyWhenTimeRanOut(t *testing.T) {
	e := aged(time.Second, podFinding("Unhealthy", "Readiness probe failed: 503"))
	e.Err = errors.New("something else broke")
	if p := Explain(e); p.Code != Unknown || len(p.Evidence) != 1 || p.Error != "something else broke" {
		t.Errorf("got %+v, want no guess, with the finding and the raw error", p)
	}
	e.TimedOut = true
	if p := Explain(e); p.Code != "probe-failing" {
		t.Errorf("got %s, want probe-failing", p.Code)
	}
}

func TestTypedErrors(t *testing.T) {
	at := config.Position{File: "bootui.yaml", Line: 4}
	for want, err := range map[string]error{
		"confirmation-needed --yes":          &cluster.ConsentError{Question: "Wipe cp-1?", Flag: "--yes"},
		"declined Wipe cp-1?":                &cluster.ConsentError{Question: "Wipe cp-1?", Declined: true},
		"config-invalid bootui.yaml:4: typo": config.Problems{at.Problem("typo", "correct it")},
		"config-invalid 2 mistakes":          config.Problems{at.Problem("one", ""), at.Problem("two", "")},
	} {
		code, says, _ := strings.Cut(want, " ")
		if p := Explain(Evidence{Err: fmt.Errorf("wrapped: %w", err)}); p.Code != code || !strings.Contains(p.Cause+p.Fix, says) {
			t.Errorf("got %+v, want %s", p, want)
		}
	}
}

func TestFindSuggestsNearCodes(t *testing.T) {
	if page, _ := Find("Pod-Security"); page == nil || !strings.Contains(page.Fix, "namespace NAMESPACE") {
		t.Errorf("got %+v, want the page with its blanks", page)
	}
	got := map[string]string{}
	want := map[string]string{"pod-secuirty": "pod-security", "CrashLoopBackOff": "crash-loop", "vip": "vip-unassigned", "zzzz": ""}
	for query := range want {
		_, near := Find(query)
		got[query] = strings.Join(near[:min(1, len(near))], "")
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkSuspect(b *testing.B) {
	var findings []cluster.Finding
	for range 20 {
		findings = append(findings, podFinding("Unhealthy", "Readiness probe failed: connection refused"))
	}
	e := aged(20*time.Second, findings...)
	for b.Loop() {
		Suspect(e)
	}
}

func BenchmarkExplainLongLog(b *testing.B) {
	log := strings.Repeat("[   12.345678] [talos] controller failed: error: dial tcp: something else\n", 7000)
	for b.Loop() {
		ExplainText(log)
	}
}
