package e2e

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"bootui/internal/lab/fault"
	"bootui/internal/lab/labtest"
	"bootui/test/rig"
)

// The cases take turns, as runs on one cluster do.
func TestExistingCluster(t *testing.T) {
	t.Parallel()
	c := existingCluster{labtest.NewCluster(t, labtest.Options{ControlPlanes: 2})}
	t.Run("one server lacks the endpoint in its certificate", c.missingSAN)
	t.Run("a kustomization through a credential plugin", c.plugin)
	t.Run("a plugin that prompts before the console starts", c.promptingPlugin)
	t.Run("a late kubeconfig and every kind of app", c.lateKubeconfig)
	t.Run("a program that fails or is interrupted", c.failingProgram)
	t.Run("a program's kubeconfig", c.programKubeconfig)
	t.Run("only the kubeconfig that is named", c.noFallback)
	t.Run("a command that is run again on retry", c.retriedCommand)
	t.Run("a plugin that hangs in the console", c.hangingPlugin)
	t.Run("a webhook that is not up, and one that denies", c.webhook)
	t.Run("diff, drift and prune", c.diffAndPrune)
	t.Run("down with a stuck finalizer", c.stuckFinalizer)
	t.Run("down is retried and skipped in the console", c.failedRemovals)
}

type existingCluster struct{ *labtest.Cluster }

// configName differs for each test, as it should for configs on one cluster.
func configName(t *testing.T) string {
	return fmt.Sprintf("existing-%x", crc32.ChecksumIEEE([]byte(t.Name())))
}

func existingProject(t *testing.T, settings string) *rig.Project {
	p := rig.NewProject(t)
	p.Write(t, "bootui.yaml", "version: 1\nname: "+configName(t)+"\n"+settings)
	return p
}

func (c existingCluster) setting(t *testing.T, namespace, name, key string) string {
	t.Helper()
	settings, err := c.Client.CoreV1().ConfigMaps(namespace).Get(t.Context(), name, metav1.GetOptions{})
	rig.Must(t, err)
	return settings.Data[key]
}

func (c existingCluster) missingSAN(t *testing.T) {
	c.Faults.Add(fault.MissingSAN, "cp-2")
	defer c.Faults.Clear(fault.MissingSAN, "cp-2")
	p := existingProject(t, fmt.Sprintf("kubeconfig: {from: %q, server: %q}\napps: [{name: a, manifests: [a.yaml]}]", c.KubeconfigPath, c.Endpoint))
	p.Write(t, "a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: san}}")

	run := p.StartUp(t)
	problem := run.AwaitProblem(t, "api-san-mismatch").Problem
	rig.Contains(t, problem.Cause+strings.Join(problem.Evidence, "\n"), c.Net+".10", c.Net+".12", "kubernetes.default", "several servers")
	rig.Contains(t, problem.Fix, "Talos", "k3s", "tls-san", "kubeadm", "certSANs")
	if line := run.Output().Stage(t, "app/a"); line.State != "" {
		t.Errorf("an app started: %+v", line)
	}
	c.Faults.Clear(fault.MissingSAN, "cp-2")
	run.Wait(t).Exits(t, 0)
}

// pluginProject has a raw kubeconfig in a variable, as Terraform's providers print one.
func (c existingCluster) pluginProject(t *testing.T, apps string) *rig.Project {
	p := existingProject(t, "kubeconfig: {from: {env: RAW}}\n"+apps)
	file, err := clientcmd.Load(c.Kubeconfig)
	rig.Must(t, err)
	context := file.Contexts[file.CurrentContext]
	server, user := file.Clusters[context.Cluster], file.AuthInfos[context.AuthInfo]
	credential, err := json.Marshal(map[string]any{
		"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential",
		"status": map[string]string{"clientCertificateData": string(user.ClientCertificateData), "clientKeyData": string(user.ClientKeyData)},
	})
	rig.Must(t, err)
	p.Write(t, "credential.json", string(credential))
	authority, err := json.Marshal(server.CertificateAuthorityData)
	rig.Must(t, err)
	p.Env = append(p.Env, fmt.Sprintf(`RAW=apiVersion: v1
kind: ""
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}]
users: [{name: u, user: {exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: ./login, env: []}}}]
`, server.Server, authority))
	return p
}

func (c existingCluster) plugin(t *testing.T) {
	p := c.pluginProject(t, "vars: {COLOUR: teal}\napps: [{name: base, namespace: plugin, kustomize: ./base}]")
	p.Write(t, "base/kustomization.yaml", "namePrefix: my-\nresources: [../settings.yaml]\n")
	p.Write(t, "settings.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: "${COLOUR}"}}`)

	p.Write(t, "login", "#!/bin/sh\necho 'the SSO session has expired' >&2\nexit 1\n")
	failed := p.Up(t).Exits(t, 1)
	rig.Contains(t, failed.Failed(t, "kubeconfig", "exec-plugin-failed").Problem.Cause, "the SSO session has expired")
	if strings.Contains(failed.Stderr, "SSO") {
		t.Errorf("the plugin wrote to bootui's own stderr: %s", failed.Stderr)
	}

	p.Write(t, "login", "#!/bin/sh\necho >> logins\ncat credential.json\n")
	p.Up(t).Healthy(t)
	if colour, logins := c.setting(t, "plugin", "my-settings", "colour"), p.Read(t, "logins"); colour != "teal" || logins != "\n" {
		t.Errorf("the colour is %q, after %d logins", colour, len(logins))
	}
	p.Run(t, "status").Exits(t, 0)
	if _, err := os.Stat(p.Path("kubeconfig")); err == nil {
		t.Error("credentials were written beside the config")
	}
}

func (c existingCluster) promptingPlugin(t *testing.T) {
	p := c.pluginProject(t, "")
	p.Write(t, "login", "#!/bin/sh\nprintf 'Password: ' >&2\nread word\ntest \"$word\" = sesame && cat credential.json\n")
	term := p.Terminal(t, 100, 30, "up")
	term.Expect(t, "Password:")
	term.Type(t, "sesame", rig.Enter)
	term.Wait(t).Exits(t, 0)

	term = p.Terminal(t, 100, 30, "status")
	term.Expect(t, "Password:")
	term.Type(t, "sesame", rig.Enter)
	term.Wait(t).Exits(t, 0)
}

func (c existingCluster) hangingPlugin(t *testing.T) {
	p := c.pluginProject(t, "")
	p.Write(t, "login", "#!/bin/sh\nexec sleep 600\n")
	term := p.Terminal(t, 100, 30, "up")
	term.Expect(t, "waiting for the credential plugin")
	term.Type(t, "\x03")
	term.Wait(t).Exits(t, 130)
}

func (c existingCluster) noFallback(t *testing.T) {
	p := existingProject(t, "kubeconfig: {from: {env: RAW}, context: gone}")
	for raw, want := range map[string]string{"": "it is empty", string(c.Kubeconfig): `no context "gone"`} {
		p.Env = []string{"KUBECONFIG=" + c.KubeconfigPath, "RAW=" + raw}
		rig.Contains(t, p.Up(t).Exits(t, 1).Failed(t, "kubeconfig", "kubeconfig-invalid").Problem.Cause, want)
	}
}

func (c existingCluster) retriedCommand(t *testing.T) {
	p := existingProject(t, "kubeconfig: {from: {command: [./fetch]}}")
	p.Write(t, "fetch", "#!/bin/sh\necho >> runs\ncat config || { echo 'k3s is not installed' >&2; exit 1; }\n")
	term := p.Terminal(t, 120, 40, "up")
	term.Expect(t, "k3s is not installed")
	p.Write(t, "config", string(c.Kubeconfig))
	term.Type(t, "r")
	term.Wait(t).Exits(t, 0)
	if runs := len(p.Read(t, "runs")); runs != 2 {
		t.Errorf("the command ran %d times, want once for each attempt", runs)
	}
}
