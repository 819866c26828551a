package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"bootui/internal/lab/history"
	"bootui/internal/lab/labtest"
)

// Lab is a running bootlab, and the project in its folder: bootui.yaml there is
// a working config with no apps, and apps.yaml holds the demo's.
type Lab struct {
	*Project
	// Net is the first three numbers of the lab's addresses.
	Net string

	ChartRepo, Registry, Git, GitToken, Factory string
	Nodes                                       []struct{ Name, Role, Address string }

	process *Process
}

// StartLab runs `bootlab up` with more flags, until the test ends.
func StartLab(t testing.TB, flags ...string) *Lab {
	t.Helper()
	lab := &Lab{Project: NewProject(t), Net: labtest.Net(t)}
	args := append([]string{"up", "--dir", lab.Dir, "--net", lab.Net}, flags...)
	lab.process = Start(t, exec.Command(Program(t, "bootlab"), args...))
	t.Cleanup(func() { lab.Stop(t) })

	lab.process.until(t, func() error {
		if _, err := os.Stat(lab.Path("bootui.yaml")); err != nil {
			return fmt.Errorf("%w: %s", err, lab.process.Output())
		}
		return nil
	})
	Must(t, json.Unmarshal([]byte(lab.Read(t, "lab.json")), lab))
	return lab
}

// Stop ends the lab before the test does.
func (l *Lab) Stop(t testing.TB) {
	t.Helper()
	l.process.Signal(syscall.SIGTERM)
	l.process.Wait(t)
}

// AddDemoApps appends the demo's apps to the config.
func (l *Lab) AddDemoApps(t testing.TB) {
	t.Helper()
	l.Append(t, "bootui.yaml", l.Read(t, "apps.yaml"))
}

// AddFault starts a fault, given as NAME or NAME=NODE.
func (l *Lab) AddFault(t testing.TB, fault string) {
	t.Helper()
	l.Exec(t, "bootlab", "fault", "--dir", l.Dir, "add", fault).Exits(t, 0)
}

// ClearFault ends a fault.
func (l *Lab) ClearFault(t testing.TB, fault string) {
	t.Helper()
	l.Exec(t, "bootlab", "fault", "--dir", l.Dir, "clear", fault).Exits(t, 0)
}

// Call is a changing Talos call that a machine received.
type Call struct {
	Time, Node, Method, Code string
	DryRun                   bool
}

// Calls returns the calls that were not dry runs: of one method, or of all if it is empty.
func (l *Lab) Calls(t testing.TB, method string) []Call {
	t.Helper()
	var calls []Call
	for line := range strings.Lines(l.Read(t, "calls.jsonl")) {
		var call Call
		Must(t, json.Unmarshal([]byte(line), &call))
		if !call.DryRun && (method == "" || call.Method == method) {
			calls = append(calls, call)
		}
	}
	return calls
}

// History returns the lab's own record of wipes, snapshots, new etcd clusters and outages.
func (l *Lab) History(t testing.TB) history.Events {
	t.Helper()
	var events history.Events
	for line := range strings.Lines(l.Read(t, "history.jsonl")) {
		var event history.Event
		Must(t, json.Unmarshal([]byte(line), &event))
		events = append(events, event)
	}
	return events
}

// Kube is a client for the kubeconfig in the project.
func (p *Project) Kube(t testing.TB) *kubernetes.Clientset {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", p.Path("kubeconfig"))
	Must(t, err)
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	Must(t, err)
	return client
}
