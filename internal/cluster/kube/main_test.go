package kube

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"bootui/internal/cluster"
	"bootui/internal/lab/labtest"
)

const testPatience = 3 * time.Minute

var (
	lab      *labtest.Cluster
	startLab = sync.OnceValue(func() (err error) {
		lab, err = labtest.StartCluster(labtest.Options{})
		return err
	})
)

func TestMain(m *testing.M) {
	status := m.Run()
	if lab != nil {
		lab.Stop()
	}
	os.Exit(status)
}

// fixture is a client of the shared cluster, and a namespace of the test's own.
type fixture struct {
	*Client
	t         *testing.T
	ctx       context.Context
	namespace string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	must(t, startLab())
	ctx, cancel := context.WithTimeout(t.Context(), testPatience)
	t.Cleanup(cancel)
	name := strings.ToLower(regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(t.Name(), ""))
	f := &fixture{Client: newClient(t, lab.Kubeconfig, Options{}), t: t, ctx: ctx}
	f.namespace = fmt.Sprintf("%s-%d", name[max(0, len(name)-40):], time.Now().UnixNano()%1e6)
	_, err := f.EnsureNamespace(ctx, cluster.Quiet{}, f.namespace, "")
	must(t, err)
	return f
}

func newClient(t *testing.T, kubeconfig []byte, opts Options) *Client {
	t.Helper()
	client, err := New(kubeconfig, opts)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

// objects parses YAML in which NS stands for the test's namespace.
func (f *fixture) objects(documents ...string) []Object {
	f.t.Helper()
	objects, err := Parse("test", []byte(strings.ReplaceAll(strings.Join(documents, "\n---\n"), "NS", f.namespace)))
	must(f.t, err)
	DefaultNamespace(objects, f.namespace)
	return objects
}

func (f *fixture) apply(documents ...string) []Object {
	f.t.Helper()
	objects := f.objects(documents...)
	_, err := f.Apply(f.ctx, cluster.Quiet{}, objects)
	must(f.t, err)
	return objects
}

// inspectUntil waits for findings that satisfy a test.
func (f *fixture) inspectUntil(objects []Object, what string, ok func(findings string) bool) {
	f.t.Helper()
	must(f.t, cluster.Wait{For: what}.Until(f.ctx, cluster.Quiet{}, func(ctx context.Context) error {
		var all strings.Builder
		for _, finding := range f.Inspect(ctx, objects) {
			fmt.Fprintln(&all, finding, finding.Details, "image:", finding.Image, "event:", finding.Event, finding.Exit, finding.Log)
		}
		if !ok(all.String()) {
			return fmt.Errorf("the findings are:\n%s", &all)
		}
		return nil
	}))
}

// listener is a Progress that keeps the latest count, and passes on reasons for waiting.
type listener struct {
	cluster.Quiet
	reasons chan error

	mu           sync.Mutex
	ready, total int
}

func newListener() *listener { return &listener{reasons: make(chan error, 1024)} }

func (l *listener) Count(ready, total int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ready, l.total = ready, total
}

func (l *listener) Blocked(reason error) {
	if reason != nil {
		select {
		case l.reasons <- reason:
		default:
		}
	}
}

// during starts work, waits until it is blocked for a reason with some text,
// and returns a function that waits for its end.
func during(t *testing.T, reason string, work func(cluster.Progress) error) (result func() error) {
	t.Helper()
	heard, done := newListener(), make(chan error, 1)
	go func() { done <- work(heard) }()
	for {
		select {
		case err := <-heard.reasons:
			if strings.Contains(err.Error(), reason) {
				return func() error { return <-done }
			}
		case err := <-done:
			t.Fatalf("it ended with %v, and never waited for %q", err, reason)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func workload(kind, name, image, podSpec string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: main, image: %q}], %s}}}}`, kind, name, image, podSpec)
}

const (
	widgetCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.NS.test}, spec: {
  group: NS.test, scope: Namespaced, names: {plural: widgets, kind: Widget},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`
	widget        = `{apiVersion: NS.test/v1, kind: Widget, metadata: {name: w}}`
	widgetWebhook = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: NS}, webhooks: [{
  name: widgets.NS.test, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: NS, name: hook}},
  rules: [{apiGroups: [NS.test], apiVersions: [v1], resources: [widgets], operations: [CREATE, UPDATE]}]}]}`
	hookService = `{apiVersion: v1, kind: Service, metadata: {name: hook}, spec: {selector: {app: hook}, ports: [{port: 443}]}}`
)
