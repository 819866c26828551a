package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"bootui/internal/engine"
	"bootui/internal/report"
	"bootui/test/rig"
)

const existingWidgets = `{apiVersion: late.test/v1, kind: Widget, metadata: {name: w}, status: {conditions: [{type: Ready, status: "True"}]}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.late.test}, spec: {
  group: late.test, scope: Namespaced, names: {plural: widgets, kind: Widget},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
`

func (c existingCluster) lateKubeconfig(t *testing.T) {
	downloads := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, existingWidgets) }))
	defer downloads.Close()
	p := existingProject(t, fmt.Sprintf(`kubeconfig: {from: out/config, server: %q, merge: true}
apps:
  - {name: ready, wait: {resource: widget/w, namespace: late, condition: Ready}}
  - {name: widgets, namespace: late, manifests: [%s/widgets.yaml, more]}
  - {name: smoke, needs: [ready], run: [./smoke.sh, "two words"]}
`, c.Endpoint, downloads.URL))
	p.Write(t, "more/deep/settings.yml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: b}}")
	p.Write(t, "smoke.sh", "#!/bin/sh\necho \"$1\"\necho \"$KUBECONFIG\" > path\ncp \"$KUBECONFIG\" seen\n")
	own := p.Home + "/.kube/config"
	rig.Must(t, os.MkdirAll(p.Home+"/.kube", 0o700))
	rig.Must(t, os.WriteFile(own, []byte("{current-context: work, contexts: [{name: work, context: {cluster: work}}]}"), 0o600))

	run := p.StartUp(t, "--parallel", "1") // the wait, which comes first, must not hold the only place
	awaitMessage(t, run, "kubeconfig", "out/config to be written")
	p.Write(t, "out/config", string(c.Kubeconfig[:len(c.Kubeconfig)/3]))
	rig.Must(t, os.Chtimes(p.Path("out/config"), time.Time{}, time.Now().Add(4*time.Second))) // more time for a slow machine
	awaitMessage(t, run, "kubeconfig", "the rest of out/config")
	p.Write(t, "out/config", string(c.Kubeconfig))
	if diff := cmp.Diff([]string{"api", "app/widgets"}, run.Wait(t).Healthy(t).Changed(t)); diff != "" {
		t.Error(diff)
	}
	rig.Contains(t, p.Read(t, "seen"), c.Endpoint)
	if _, err := os.Stat(strings.TrimSpace(p.Read(t, "path"))); err == nil {
		t.Error("the program's kubeconfig outlived the run")
	}
	merged, err := clientcmd.LoadFromFile(own)
	rig.Must(t, err)
	if merged.CurrentContext != "work" || len(merged.Contexts) != 2 || merged.Clusters[configName(t)].Server != c.Endpoint {
		t.Errorf("the merged kubeconfig is at %q, with contexts %v", merged.CurrentContext, merged.Contexts)
	}
	if changed := p.Up(t).Healthy(t).Changed(t); len(changed) > 0 {
		t.Errorf("a second run changed %v", changed)
	}

	rig.Must(t, c.Client.CoreV1().ConfigMaps("late").Delete(t.Context(), "settings", metav1.DeleteOptions{}))
	rig.Contains(t, p.Run(t, "status").Exits(t, 1).Stdout, "would create configmap late/settings")
	p.Up(t).Healthy(t)
	if got := c.setting(t, "late", "settings", "a"); got != "b" {
		t.Errorf("the repaired setting is %q", got)
	}

	removal := p.Run(t, "down", "--yes", "-o", "json").Exits(t, 0)
	if !slices.ContainsFunc(removal.Lines(t), func(l report.Line) bool { return l.State == engine.Done && l.Message == "removed 2 objects" }) {
		t.Errorf("down should remove all but the CRD:\n%s", removal)
	}
}

func (c existingCluster) failingProgram(t *testing.T) {
	p := existingProject(t, fmt.Sprintf("kubeconfig: {from: {command: [cat, %q]}}\napps: [{name: smoke, run: [./smoke.sh]}]", c.KubeconfigPath))
	p.Write(t, "smoke.sh", "#!/bin/sh\nprintf 'no route to the ingress'\nexit 7\n")
	problem := p.Up(t).Exits(t, 1).Failed(t, "app/smoke", "command-failed").Problem
	rig.Contains(t, problem.Cause+strings.Join(problem.Evidence, "\n"), "exit status 7", "no route to the ingress")

	p.Write(t, "child", "")
	p.Write(t, "smoke.sh", "#!/bin/sh\nsleep 600 &\necho $! > child\nwait\n")
	run := p.StartUp(t)
	var child int
	rig.Eventually(t, func() (err error) {
		child, err = strconv.Atoi(strings.TrimSpace(p.Read(t, "child")))
		return err
	})
	run.Signal(syscall.SIGINT)
	run.Wait(t).Exits(t, 130)
	awaitExit(t, child)
}

func awaitExit(t *testing.T, child int) {
	t.Helper()
	rig.Eventually(t, func() error {
		// An orphan that nobody reaps still takes signals, but has no command line.
		commandLine, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", child))
		if syscall.Kill(child, 0) != nil || err == nil && len(commandLine) == 0 {
			return nil
		}
		return fmt.Errorf("the program's child %d is still running", child)
	})
}

func (c existingCluster) project(t *testing.T, apps string) *rig.Project {
	return existingProject(t, fmt.Sprintf("kubeconfig: {from: %q}\napps: %s", c.KubeconfigPath, apps))
}

// The program's file has only the chosen context, and is gone after the next run even if this one is killed.
func (c existingCluster) programKubeconfig(t *testing.T) {
	p := existingProject(t, "kubeconfig: {from: config, context: lab}\napps: [{name: smoke, run: [./smoke.sh]}]")
	file, err := clientcmd.Load(c.Kubeconfig)
	rig.Must(t, err)
	file.Contexts["lab"], file.CurrentContext = file.Contexts[file.CurrentContext], "production"
	rig.Must(t, clientcmd.WriteToFile(*file, p.Path("config")))
	p.Write(t, "smoke.sh", "#!/bin/sh\nprintf %s \"$KUBECONFIG\" > path\nprintf $$ > pid\nkill -9 $PPID\nexec sleep 600\n")
	p.Up(t).Exits(t, -int(syscall.SIGKILL))
	program, err := strconv.Atoi(p.Read(t, "pid"))
	rig.Must(t, err)
	if runtime.GOOS == "linux" {
		awaitExit(t, program)
	} else {
		_ = syscall.Kill(program, syscall.SIGKILL)
	}
	given, err := clientcmd.LoadFromFile(p.Read(t, "path"))
	rig.Must(t, err)
	if given.CurrentContext != "lab" || len(given.Contexts) != 1 {
		t.Errorf("the program got context %q of %v", given.CurrentContext, given.Contexts)
	}

	p.Write(t, "smoke.sh", "#!/bin/sh\n")
	p.Up(t).Healthy(t)
	if _, err := os.Stat(p.Read(t, "path")); err == nil {
		t.Error("the killed run's kubeconfig is still there")
	}
}

func (c existingCluster) webhook(t *testing.T) {
	p := c.project(t, "[{name: hook, namespace: hook, manifests: [hook.yaml]}, {name: use, needs: [hook], namespace: hook, manifests: [use.yaml]}]")
	p.Write(t, "hook.yaml", strings.ReplaceAll(existingWidgets, "late.test", "hook.test")+`---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hook}, webhooks: [{
  name: widgets.hook.test, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: hook, name: hook}},
  rules: [{apiGroups: [hook.test], apiVersions: [v1], resources: [widgets], operations: [CREATE, UPDATE]}]}]}
---
{apiVersion: v1, kind: Service, metadata: {name: hook}, spec: {selector: {app: hook}, ports: [{port: 443}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: hook}, spec: {selector: {matchLabels: {app: hook}},
  template: {metadata: {labels: {app: hook}}, spec: {containers: [{name: main, image: "hook:1"}]}}}}
`)
	p.Write(t, "use.yaml", "{apiVersion: hook.test/v1, kind: Widget, metadata: {name: x, annotations: {bootlab/deny: too big}}}")
	run := p.Up(t).Exits(t, 1)
	rig.Contains(t, run.Failed(t, "app/use", "webhook-denied").Problem.Cause, "too big")
	if strings.Contains(run.Stdout+run.Stderr, "would violate PodSecurity") {
		t.Errorf("the server's warning reached the output: %s", run)
	}
	if changed := p.Up(t, "--skip", "app/use").Healthy(t).Changed(t); len(changed) > 0 {
		t.Errorf("a second run changed %v", changed)
	}
}
