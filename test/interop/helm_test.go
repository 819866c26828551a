package interop

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bootui/internal/lab/labtest"
	"bootui/test/rig"
)

// helmUser has the chart testdata/helm/echo, which puts its values in a ConfigMap,
// and reaches the cluster with both helm and bootui.
type helmUser struct {
	*rig.Project
	t         *testing.T
	cluster   *labtest.Cluster
	namespace string
}

func TestHelm(t *testing.T) {
	t.Parallel()
	cluster := labtest.NewCluster(t, labtest.Options{})
	for name, test := range map[string]func(helmUser){
		"ours": helmUser.managesOurReleases, "theirs": helmUser.leavesUsItsReleases, "values": helmUser.sendsTheSameValues, "logins": helmUser.lendsItsLogins,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := helmUser{Project: rig.NewProject(t), t: t, cluster: cluster, namespace: name}
			u.Env = []string{"KUBECONFIG=" + cluster.KubeconfigPath, "HELM_NAMESPACE=" + name}
			rig.Must(t, os.CopyFS(u.Dir, os.DirFS("testdata/helm")))
			test(u)
		})
	}
}

func (u helmUser) helm(command string) string {
	u.t.Helper()
	return u.Exec(u.t, "helm", strings.Fields(command)...).Exits(u.t, 0).Stdout
}

// configure makes echo the one app, with these settings. Configs of one name share an inventory, so each user has its own.
func (u helmUser) configure(settings string) {
	u.Write(u.t, "bootui.yaml", "version: 1\nname: "+u.namespace+"\nkubeconfig: {from: "+u.cluster.KubeconfigPath+"}\n"+
		"apps:\n  - {name: echo, namespace: "+u.namespace+", "+settings+"}\n")
}

func (u helmUser) upSays(want string) {
	u.t.Helper()
	rig.Contains(u.t, u.Up(u.t).Exits(u.t, 0).Stage(u.t, "app/echo").Message, want)
}

// sent returns the data of a release's ConfigMap.
func (u helmUser) sent(release string) map[string]string {
	u.t.Helper()
	live, err := u.cluster.Client.CoreV1().ConfigMaps(u.namespace).Get(u.t.Context(), release, metav1.GetOptions{})
	rig.Must(u.t, err)
	return live.Data
}

// lists checks what `helm list` shows.
func (u helmUser) lists(want string) {
	u.t.Helper()
	var releases []struct{ Name, Revision, Status, Chart string }
	rig.Must(u.t, json.Unmarshal([]byte(u.helm("list -o json")), &releases))
	var got []string
	for _, r := range releases {
		got = append(got, r.Name, r.Revision, r.Status, r.Chart)
	}
	if strings.Join(got, " ") != want {
		u.t.Fatalf("helm lists %q, want %q", got, want)
	}
}

func (u helmUser) managesOurReleases() {
	u.configure("chart: ./echo, values: [{color: red}]")
	u.upSays("installed 1.0.0")
	u.lists("echo 1 deployed echo-1.0.0")
	rig.Contains(u.t, u.helm("get values echo"), "color: red")

	u.helm("upgrade echo ./echo --set color=blue")
	rig.Contains(u.t, u.sent("echo")["json"], `"color":"blue"`)
	u.upSays("updated 1.0.0")
	rig.Contains(u.t, u.sent("echo")["json"], `"color":"red"`)
	u.helm("rollback echo 2")
	rig.Contains(u.t, u.sent("echo")["json"], `"color":"blue"`)
	u.lists("echo 4 deployed echo-1.0.0")

	u.upSays("updated 1.0.0")
	rig.Contains(u.t, u.helm("uninstall echo"), "uninstalled")
	u.lists("")
	u.upSays("installed 1.0.0")
}

func (u helmUser) leavesUsItsReleases() {
	u.helm("install echo ./echo --create-namespace --values first.yaml")
	u.configure("chart: ./echo, values: [first.yaml]")
	u.upSays("1.0.0 is up to date")
	u.lists("echo 1 deployed echo-1.0.0")

	u.Replace(u.t, "echo/templates/echo.yaml", "data:\n  json:", "data:\n  new: field\n  json:")
	u.upSays("updated 1.0.0")
	rig.Contains(u.t, u.sent("echo")["new"], "field")
	u.upSays("1.0.0 is up to date")
	u.helm("upgrade echo ./echo --set color=green")
	u.lists("echo 3 deployed echo-1.0.0")

	rig.Contains(u.t, u.Run(u.t, "down", "--yes").Exits(u.t, 0).Stdout, "uninstalled 1.0.0")
	u.lists("")
}

func (u helmUser) sendsTheSameValues() {
	const inline = `{inline: {installCRDs: true, app.kubernetes.io/name: x, empty: {}, none: null, on: off, tag: 1.30}, limits: {cpu: null}}`
	u.Write(u.t, "inline.yaml", inline)
	u.helm("install byhelm ./echo --create-namespace --values first.yaml --values second.yaml --values inline.yaml")
	want := u.sent("byhelm")
	rig.Contains(u.t, want["json"], `"installCRDs":true`, `"app.kubernetes.io/name":"web"`, `"emptyDir":{}`, `"limits":{"memory":"1Gi"}`)

	u.configure("chart: ./echo, values: [first.yaml, second.yaml, " + inline + "]")
	u.upSays("installed")
	if diff := cmp.Diff(want, u.sent("echo")); diff != "" {
		u.t.Errorf("from files and inline (-helm +bootui):\n%s", diff)
	}

	indented := strings.ReplaceAll(u.Read(u.t, "first.yaml"), "\n", "\n    ")
	u.Write(u.t, "release.yaml", "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec:\n  values:\n    "+indented+"\n")
	u.configure("release: other, chart: ./echo, values: [{$helmRelease: release.yaml}, second.yaml, inline.yaml]")
	u.upSays("installed")
	if diff := cmp.Diff(want, u.sent("other")); diff != "" {
		u.t.Errorf("from a HelmRelease (-helm +bootui):\n%s", diff)
	}
}

func (u helmUser) lendsItsLogins() {
	server := labtest.StartRepos(u.t, nil)
	rig.Must(u.t, server.AddChartDir(u.Path("echo")))
	server.RequireLogin("me", "open-sesame")
	const login = " --username me --password open-sesame"
	refused := func() {
		u.t.Helper()
		rig.Contains(u.t, u.Run(u.t, "plan").Exits(u.t, 1).Stdout, "chart-repo-denied")
	}

	u.configure("chart: echo, repo: '" + server.RepoURL() + "'")
	refused()
	u.helm("repo add private " + server.RepoURL() + login)
	u.upSays("installed 1.0.0")

	u.configure("chart: '" + server.RegistryURL() + "/echo'")
	refused()
	u.helm("registry login --plain-http " + server.RegistryHost() + login)
	u.upSays("1.0.0 is up to date")
	u.helm("registry logout " + server.RegistryHost())
	refused()
	u.helm("registry login --plain-http --registry-config " + u.Home + "/.docker/config.json " + server.RegistryHost() + login)
	u.upSays("1.0.0 is up to date")
}
