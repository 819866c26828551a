package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"bootui/internal/lab/labtest"
	"bootui/internal/lab/repos"
	"bootui/internal/report"
	"bootui/test/rig"
)

const fluxNamespace = "flux-system"

// realFlux is a cluster whose Flux controllers run as processes beside it.
type realFlux struct {
	*rig.Project
	cluster *labtest.Cluster
	server  *repos.Server
	repo    labtest.Repository

	controllers []*rig.Process
}

func TestFluxControllers(t *testing.T) {
	t.Parallel()
	f := &realFlux{Project: rig.NewProject(t), cluster: labtest.NewCluster(t, labtest.Options{})}
	f.server = labtest.StartRepos(t, f.cluster.Faults)
	f.repo = labtest.NewRepository(t, f.server, "fleet")
	f.prepare(t)

	t.Log("The kubeconfig appears during the run, and Flux syncs over HTTPS.")
	f.repo.Commit(t, map[string]string{"clusters/lab/greeting.yaml": fluxGreeting("from git")})
	f.configure(t, fmt.Sprintf(`url: %q, token: "${TOKEN}", ca: ca.pem`, f.repo.HTTPS))
	up := f.StartUp(t)
	up.Await(t, "wait for the kubeconfig", func(l report.Line) bool { return l.Stage == "kubeconfig" && l.Message != "" })
	f.Write(t, "kubeconfig", string(f.cluster.Kubeconfig))
	f.startControllers(t)
	f.wantSynced(t, up.Wait(t), "from git", "2")

	t.Log("A second run changes nothing, not even what Flux has taken over from another app.")
	if changed := f.wantSynced(t, f.Up(t), "from git", "2").Changed(t); len(changed) > 0 {
		t.Errorf("%v changed something", changed)
	}
	f.Run(t, "status").Exits(t, 0)

	t.Log("Flux moves to SSH, and takes a new commit.")
	f.repo.Commit(t, map[string]string{"clusters/lab/greeting.yaml": fluxGreeting("over SSH")})
	f.configure(t, fmt.Sprintf(`url: %q, privateKey: identity, knownHosts: known_hosts`, f.repo.SSH))
	f.wantSynced(t, f.Up(t), "over SSH", "4")

	t.Log("A commit that Flux cannot build is explained in Flux's words, and its cure is awaited.")
	f.repo.Commit(t, map[string]string{"clusters/lab/kustomization.yaml": "resources: [flux-system, missing.yaml]"})
	up = f.StartUp(t)
	up.Await(t, "Flux's error", func(l report.Line) bool {
		return l.Problem != nil && strings.Contains(l.Problem.Error, "missing.yaml")
	})
	f.repo.Commit(t, map[string]string{"clusters/lab/missing.yaml": fluxGreeting("fixed")})
	f.wantSynced(t, up.Wait(t), "fixed", "6")

	t.Log("down removes Flux, and nothing that it has deployed.")
	for _, controller := range f.controllers {
		controller.Signal(os.Kill)
		controller.Wait(t)
	}
	f.Run(t, "down", "--yes", "--crds", "--volumes").Exits(t, 0)
	f.wantGreeting(t, "fixed")
	left := f.Exec(t, "kubectl", "--kubeconfig=kubeconfig", "get", "--output=name", "namespaces,crds,clusterroles,clusterrolebindings").Exits(t, 0)
	if strings.Contains(left.Stdout, "flux") {
		t.Errorf("some of Flux is left: %s", left)
	}
}

func fluxGreeting(text string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: greeting, namespace: default}\ndata: {text: " + text + "}\n"
}

// prepare writes the credentials, and a release made as Flux makes its own.
func (f *realFlux) prepare(t *testing.T) {
	f.Env = []string{"GIT_TOKEN=" + f.server.Git.Token}
	f.Write(t, "ca.pem", string(f.server.Git.CA))
	f.Write(t, "identity", string(f.server.Git.PrivateKey))
	f.Write(t, "known_hosts", string(f.server.Git.KnownHosts()))
	f.Write(t, "greeting.yaml", fluxGreeting("from bootui"))
	recipes := filepath.Join(filepath.Dir(rig.Program(t, "source-controller")), "manifests")
	for _, name := range []string{"rbac", "policies", "source-controller", "kustomize-controller"} {
		f.Write(t, "release/"+name+".yaml", f.Exec(t, "kubectl", "kustomize", filepath.Join(recipes, name)).Exits(t, 0).Stdout)
	}
}

func (f *realFlux) configure(t *testing.T, access string) {
	f.Write(t, "bootui.yaml", `version: 1
name: fleet
kubeconfig: {from: kubeconfig}
vars:
  TOKEN: {env: GIT_TOKEN}
apps:
  - {name: greeting, manifests: [greeting.yaml]}
  - {name: flux, needs: [greeting], flux: {path: clusters/lab, components: release, `+access+"}}\n")
}

// startControllers runs each controller once its Deployment is ready, with that
// Deployment's arguments and service account. Only addresses and folders differ.
func (f *realFlux) startControllers(t *testing.T) {
	storage := f.cluster.Net + ".2:9090"
	for name, local := range map[string][]string{
		"source-controller":    {"--storage-path=" + t.TempDir(), "--storage-addr=" + storage, "--storage-adv-addr=" + storage},
		"kustomize-controller": nil,
	} {
		var deployment *appsv1.Deployment
		rig.Eventually(t, func() (err error) {
			deployment, err = f.cluster.Client.AppsV1().Deployments(fluxNamespace).Get(t.Context(), name, metav1.GetOptions{})
			if err == nil && deployment.Status.ReadyReplicas == 0 {
				err = fmt.Errorf("%s is not ready", name)
			}
			return err
		})
		pod := deployment.Spec.Template.Spec
		// Leader election works only inside a pod.
		args := slices.Concat(pod.Containers[0].Args, local, []string{"--metrics-addr=0", "--health-addr=0", "--enable-leader-election=false"})
		cmd := f.Command(t, name, args...)
		cmd.Env = append(cmd.Env, "RUNTIME_NAMESPACE="+fluxNamespace, "KUBECONFIG="+f.kubeconfigOf(t, pod.ServiceAccountName))
		controller := rig.Start(t, cmd)
		f.controllers = append(f.controllers, controller)
		t.Cleanup(func() {
			if t.Failed() {
				t.Log(controller.Output())
			}
		})
	}
}

func (f *realFlux) kubeconfigOf(t *testing.T, account string) string {
	token, err := f.cluster.Client.CoreV1().ServiceAccounts(fluxNamespace).CreateToken(t.Context(), account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	rig.Must(t, err)
	config, err := clientcmd.Load(f.cluster.Kubeconfig)
	rig.Must(t, err)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{Token: token.Status.Token}
	path := f.Path(account + ".kubeconfig")
	rig.Must(t, clientcmd.WriteToFile(*config, path))
	return path
}

// wantSynced checks that a run ended only once Flux had applied the branch.
func (f *realFlux) wantSynced(t *testing.T, r rig.Result, greeting, commits string) rig.Result {
	t.Helper()
	rig.Contains(t, r.Exits(t, 0).Stage(t, "app/flux").Message, "applied main@"+f.repo.Git(t, "rev-parse", "--short=7", "main"))
	f.wantGreeting(t, greeting)
	if got := f.repo.Git(t, "rev-list", "--count", "main"); got != commits {
		t.Fatalf("the branch has %s commits, want %s", got, commits)
	}
	return r
}

func (f *realFlux) wantGreeting(t *testing.T, want string) {
	t.Helper()
	live, err := f.cluster.Client.CoreV1().ConfigMaps("default").Get(t.Context(), "greeting", metav1.GetOptions{})
	rig.Must(t, err)
	if got := live.Data["text"]; got != want {
		t.Fatalf("the greeting is %q, want %q", got, want)
	}
}
