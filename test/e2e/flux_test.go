package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"bootui/internal/lab/fault"
	"bootui/internal/lab/labtest"
	"bootui/internal/lab/repos"
	"bootui/internal/report"
	"bootui/test/rig"
)

// fluxProject bootstraps the lab's stand-in for Flux. The real controllers are in test/interop.
type fluxProject struct {
	*rig.Project
	cluster *labtest.Cluster
	server  *repos.Server
	repo    labtest.Repository
	// shown is all that bootui has printed.
	shown strings.Builder
}

func TestFlux(t *testing.T) {
	t.Parallel()
	f := &fluxProject{Project: rig.NewProject(t), cluster: labtest.NewCluster(t, labtest.Options{})}
	f.server = labtest.StartRepos(t, f.cluster.Faults)
	f.repo = labtest.NewRepository(t, f.server, "fleet")
	f.Env = []string{"GIT_TOKEN=" + f.server.Git.Token}
	f.Write(t, "ca.pem", string(f.server.Git.CA))
	f.Write(t, "identity", string(f.server.Git.PrivateKey))
	f.Write(t, "known_hosts", string(f.server.Git.KnownHosts()))
	rig.Must(t, os.CopyFS(f.Path("release"), repos.FluxRelease()))

	for _, part := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"plan needs neither cluster nor repository", f.plan},
		{"the kubeconfig appears during the run", f.firstRun},
		{"a second run changes nothing", f.secondRun},
		{"refusals fail at once", f.refusals},
		{"a git server that is down is waited for", f.serverDown},
		{"from a token to an SSH key", f.switchToSSH},
		{"another path, another manager and a suspension are respected", f.guards},
		{"down", f.down},
		{"no credential was shown", f.secrets},
	} {
		if !t.Run(part.name, part.run) {
			return
		}
	}
}

// configure gives the app more time than the test has, so only a failure at once can pass.
func (f *fluxProject) configure(t *testing.T, settings string) {
	f.Write(t, "bootui.yaml", `version: 1
name: fleet
kubeconfig: {from: kubeconfig}
vars:
  TOKEN: {env: GIT_TOKEN}
apps:
  - {name: flux, timeout: 1h, flux: {path: clusters/lab, `+settings+"}}\n")
}

func (f *fluxProject) overHTTPS() string {
	return fmt.Sprintf(`url: %q, token: "${TOKEN}", ca: ca.pem, components: %q`, f.repo.HTTPS, f.server.FluxMirror())
}

func (f *fluxProject) overSSH() string {
	return fmt.Sprintf(`url: %q, privateKey: identity, knownHosts: known_hosts, components: release`, f.repo.SSH)
}

func (f *fluxProject) note(r rig.Result) rig.Result {
	f.shown.WriteString(r.Stdout + r.Stderr)
	return r
}

func (f *fluxProject) run(t *testing.T, args ...string) rig.Result { return f.note(f.Run(t, args...)) }
func (f *fluxProject) up(t *testing.T) rig.Result                  { return f.note(f.Up(t)) }

func (f *fluxProject) wantCommits(t *testing.T, want string) {
	t.Helper()
	if got := f.repo.Git(t, "rev-list", "--all", "--count"); got != want {
		t.Fatalf("the repository has %s commits, want %s", got, want)
	}
}

func (f *fluxProject) wantApplied(t *testing.T, r rig.Result) {
	t.Helper()
	rig.Contains(t, r.Healthy(t).Stage(t, "app/flux").Message, "applied main@"+f.repo.Git(t, "rev-parse", "--short=7", "main"))
}

func (f *fluxProject) plan(t *testing.T) {
	f.configure(t, f.overHTTPS())
	f.cluster.Faults.Add(fault.GitAuth, "")
	defer f.cluster.Faults.Clear(fault.GitAuth, "")
	rig.Contains(t, f.run(t, "plan", "--out", "out").Exits(t, 0).Stdout, "commit clusters/lab/flux-system to "+f.repo.HTTPS)
	rig.Contains(t, f.Read(t, "out/apps/flux.yaml"), "kind: GitRepository", "image: ghcr.io/fluxcd/source-controller")
	f.wantCommits(t, "0")
}

func (f *fluxProject) firstRun(t *testing.T) {
	up := f.StartUp(t)
	up.Await(t, "wait for the kubeconfig", func(l report.Line) bool { return l.Stage == "kubeconfig" && l.Message != "" })
	f.wantCommits(t, "0")
	f.Write(t, "kubeconfig", string(f.cluster.Kubeconfig))
	f.wantApplied(t, f.note(up.Wait(t)))
	f.wantCommits(t, "1")
	rig.Contains(t, f.repo.Git(t, "ls-tree", "--name-only", "main:clusters/lab/flux-system"), "gotk-components.yaml\ngotk-sync.yaml\nkustomization.yaml")
}

func (f *fluxProject) secondRun(t *testing.T) {
	if changed := f.up(t).Healthy(t).Changed(t); len(changed) > 0 {
		t.Errorf("%v changed something", changed)
	}
	f.run(t, "status").Exits(t, 0)
	f.wantCommits(t, "1")

	f.repo.Commit(t, map[string]string{"README.md": "mine"})
	rig.Contains(t, f.run(t, "status").Exits(t, 1).Stdout, "wait for Flux to apply main@")
	f.wantApplied(t, f.up(t))
	f.wantCommits(t, "2")
}

func (f *fluxProject) refusals(t *testing.T) {
	for _, c := range []struct {
		fault          fault.Name
		settings, code string
	}{
		{fault.GitAuth, f.overHTTPS(), "git-auth"},
		{fault.GitAuth, f.overSSH(), "git-auth"},
		{fault.GitHostKey, f.overSSH(), "ssh-host-key"},
		{fault.GitReadOnly, f.overSSH(), "git-push-refused"},
		{fault.GitReadOnly, f.overHTTPS() + ", registry: mirror.example.test", "git-push-refused"},
		{"", f.overHTTPS() + ", branch: master", "git-not-found"},
	} {
		f.configure(t, c.settings)
		f.cluster.Faults.Add(c.fault, "")
		f.up(t).Exits(t, 1).Failed(t, "app/flux", c.code)
		f.cluster.Faults.Clear(c.fault, "")
	}
	f.wantCommits(t, "2")
}

func (f *fluxProject) serverDown(t *testing.T) {
	f.configure(t, f.overHTTPS())
	f.cluster.Faults.Add(fault.GitDown, "")
	up := f.StartUp(t)
	rig.Contains(t, up.AwaitProblem(t, "git-unreachable").Problem.Fix, "flux.url")
	f.cluster.Faults.Clear(fault.GitDown, "")
	f.note(up.Wait(t)).Exits(t, 0)
	f.wantCommits(t, "2")
}

func (f *fluxProject) switchToSSH(t *testing.T) {
	f.configure(t, f.overSSH())
	f.wantApplied(t, f.up(t))
	f.wantCommits(t, "3")
	secret, err := f.cluster.Client.CoreV1().Secrets("flux-system").Get(t.Context(), "flux-system", metav1.GetOptions{})
	rig.Must(t, err)
	if _, stale := secret.Data["password"]; stale || len(secret.Data["known_hosts"]) == 0 {
		t.Error("the Secret should have lost the token, and gained the host's key")
	}
}

func (f *fluxProject) guards(t *testing.T) {
	f.Replace(t, "bootui.yaml", "clusters/lab", "clusters/other")
	f.up(t).Exits(t, 1).Failed(t, "app/flux", "flux-path-changed")
	f.wantCommits(t, "3")

	f.configure(t, f.overSSH())
	const crd = "apiextensions.k8s.io/v1/customresourcedefinitions/gitrepositories.source.toolkit.fluxcd.io"
	f.patch(t, crd, `{"metadata":{"labels":{"app.kubernetes.io/managed-by":"flux-operator"}}}`)
	f.up(t).Exits(t, 1).Failed(t, "app/flux", "flux-managed-elsewhere")
	rig.Contains(t, f.run(t, "down", "--yes").Exits(t, 0).Stdout, "left alone: flux-operator")
	f.patch(t, crd, `{"metadata":{"labels":{"app.kubernetes.io/managed-by":null}}}`)

	f.patch(t, "kustomize.toolkit.fluxcd.io/v1/namespaces/flux-system/kustomizations/flux-system", `{"spec":{"suspend":true}}`)
	f.up(t).Exits(t, 1).Failed(t, "app/flux", "flux-suspended")
}

func (f *fluxProject) patch(t *testing.T, path, patch string) {
	rig.Must(t, f.cluster.Client.Discovery().RESTClient().Patch(types.MergePatchType).AbsPath("/apis", path).Body([]byte(patch)).Do(t.Context()).Error())
}

func (f *fluxProject) down(t *testing.T) {
	// Removing Flux takes no credentials.
	f.Write(t, "known_hosts", "")
	rig.Contains(t, f.run(t, "down", "--yes").Exits(t, 0).Stdout, "removed Flux")
	pods, err := f.cluster.Client.CoreV1().Pods("flux-system").List(t.Context(), metav1.ListOptions{})
	rig.Must(t, err)
	_, err = f.cluster.Client.CoreV1().Secrets("flux-system").Get(t.Context(), "flux-system", metav1.GetOptions{})
	if len(pods.Items) > 0 || !apierrors.IsNotFound(err) {
		t.Errorf("%d pods are left, and the Secret gives %v", len(pods.Items), err)
	}
	rig.Contains(t, f.run(t, "down", "--yes").Exits(t, 0).Stdout, "not installed")
	f.wantCommits(t, "3")
}

func (f *fluxProject) secrets(t *testing.T) {
	logs, err := filepath.Glob(f.Path(".bootui/logs/*"))
	if err != nil || len(logs) == 0 {
		t.Fatalf("no log to search: %v", err)
	}
	all := f.shown.String() + f.Read(t, "out/apps/flux.yaml") + f.repo.Git(t, "log", "--patch", "main")
	for _, log := range logs {
		all += f.Read(t, filepath.Join(".bootui/logs", filepath.Base(log)))
	}
	token := f.server.Git.Token
	for _, secret := range []string{token, base64.StdEncoding.EncodeToString([]byte(token)), strings.Split(string(f.server.Git.PrivateKey), "\n")[3]} {
		if strings.Contains(all, secret) {
			t.Errorf("%q was shown", secret)
		}
	}
}
