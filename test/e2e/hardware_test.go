package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"bootui/internal/report"
	"bootui/test/rig"
)

// TestChecksBeforeTheWipe starts no Kubernetes, and sends no machine a config.
func TestChecksBeforeTheWipe(t *testing.T) {
	t.Parallel()
	lab := startKeyedLab(t, "--talos", "v1.14.2", "--workers", "2", "--fault", "raspberry-pi=worker-2")
	question := func(t *testing.T) string {
		t.Helper()
		return lab.Run(t, "up").Exits(t, 2).String()
	}

	for form, patch := range map[string]string{
		"documents": `{apiVersion: v1alpha1, kind: LinkAliasConfig, name: net0, selector: {match: 'mac(link.permanent_addr) == "52:54:00:00:00:01"'}}, ` +
			"{apiVersion: v1alpha1, kind: DHCPv4Config, name: net0}",
		"interfaces": "{machine: {network: {interfaces: [{interface: eth0, dhcp: false}, " +
			"{deviceSelector: {hardwareAddr: '52:54:00:00:00:01'}, dhcp: true}]}}}",
	} {
		t.Run("a selector in "+form+" that matches no NIC", func(t *testing.T) {
			keepConfig(t, lab)
			configureNode(t, lab, "worker-1", "patches: ["+patch+"]")
			problem := lab.Up(t).Exits(t, 1).Failed(t, "survey", "link-not-found").Problem
			rig.Contains(t, problem.Cause, "worker-1", "52:54:00:00:00:01")
			rig.Contains(t, strings.Join(problem.Evidence, "\n"), "eth0: up, MAC 52:54:00:")
		})
	}
	t.Run("an image that the factory cannot build", func(t *testing.T) {
		keepConfig(t, lab)
		configure(t, lab, "extensions: [iscsi-tool]")
		rig.Contains(t, lab.Run(t, "plan").Exits(t, 2).String(), "bootui.yaml:", "no extension siderolabs/iscsi-tool", `did you mean "iscsi-tools"?`)
		lab.Run(t, "plan", "--offline").Exits(t, 0)
		rig.Contains(t, lab.Up(t).Exits(t, 2).String(), "no extension siderolabs/iscsi-tool")
		lab.Replace(t, "bootui.yaml", "v1.14.2", "v1.14.62")
		rig.Contains(t, lab.Run(t, "plan").Exits(t, 2).String(), "has no Talos v1.14.62")
		lab.AddFault(t, "factory-down")
		defer lab.ClearFault(t, "factory-down")
		rig.Contains(t, lab.Run(t, "plan").Exits(t, 0).String(), "were not checked")
	})
	t.Run("doubts are in the question", func(t *testing.T) {
		keepConfig(t, lab)
		if asked := question(t); strings.Count(asked, "! cp-1")+strings.Count(asked, "! worker-1") > 0 {
			t.Errorf("sound machines draw a warning:\n%s", asked)
		}
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
		defer proxy.Close()
		lab.Env = []string{"HTTPS_PROXY=" + proxy.URL, "NO_PROXY="}
		lab.AddFault(t, "no-default-route=cp-1")
		lab.AddFault(t, "time-not-synced")
		lab.Replace(t, "bootui.yaml", "v1.14.2", "v1.14.1")
		configure(t, lab, "endpoint: https://k8s.example.test:6443")
		configureNode(t, lab, "cp-1", "extensions: [qemu-guest-agent]")
		lab.Write(t, "pod.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {hostNetwork: true, containers: [{name: c, image: i}]}}")
		lab.Append(t, "bootui.yaml", "apps: [{name: pod, namespace: web, manifests: [pod.yaml]}]\n")
		rig.Contains(t, question(t),
			"! cp-1: it has no default gateway",
			"! cp-1: it is not a known QEMU VM",
			"! worker-1, worker-2: it has not synced its clock",
			"! worker-2: it booted with the overlay rpi_generic",
			"answers 403 Forbidden when asked to connect to k8s.example.test:6443; add k8s.example.test to NO_PROXY",
			"! app pod: PodSecurity level baseline would refuse",
			"it will run Talos v1.14.1, although it booted v1.14.2")
	})
	expectCalls(t, lab, "")
}

// The disk has no serial number and moves on its bus, the network fails in each way
// that keeps the installer from arriving, and then the guest agent has no device.
func TestAnAwkwardInstall(t *testing.T) {
	t.Parallel()
	c := newCourse(t, nil, "--talos", "v1.14.2", "--fault", "virtio-disks")
	c.Replace(t, "bootui.yaml", "  nodes:", "  extensions: [qemu-guest-agent]\n  nodes:")
	c.add("no-agent-device")
	waits := []trial{
		{fault: "dns-failure", stage: "node/cp-1", code: "node-dns", says: "restart it into maintenance mode"},
		{fault: "no-default-route", stage: "node/cp-1", code: "node-no-route", says: "cp-1"},
		{fault: "clock-unset", stage: "node/cp-1", code: "clock-wrong", says: "more than a day apart"},
	}
	c.waitsAt(waits...)
	c.clear("clock-unset")
	c.run.AwaitState(t, "node/cp-1", "done")

	// All else is healthy, but the boot never ends.
	agent := trial{fault: "no-agent-device", code: "extension-unconfigured", says: "guest agent"}
	c.run.AwaitState(t, "nodes", "done")
	c.run.Await(t, "health to wait for the boot", func(l report.Line) bool { return l.Stage == "health" && strings.Contains(l.Message, "booting") })
	rig.Contains(t, c.Run(t, "status").Exits(t, 1).String(), agent.code, agent.says)
	c.clear(agent.fault)
	c.run.Wait(t).Exits(t, 0)
}

func TestANewFactoryIsToldOfThePlainSchematic(t *testing.T) {
	t.Parallel()
	lab := startKeyedLab(t, "--fault", "factory-new", "--fault", "missing-disk")
	chooseDisks(t, lab, "/dev/vda")
	lab.Up(t, "--until", "node/cp-1").Healthy(t)
}

func TestInitGivesASecondClusterItsOwnSecrets(t *testing.T) {
	t.Parallel()
	lab := rig.StartLab(t)
	lab.Run(t, "init", "--name", "staging", "--scan", lab.Net+".11", "--config", "staging.yaml").Exits(t, 0)
	rig.Contains(t, lab.Read(t, "staging.yaml"), "secrets: staging.secrets.yaml")
}
