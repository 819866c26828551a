package apps

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bootui/internal/config"
	"bootui/internal/lab/labtest"
	"bootui/internal/lab/repos"
	"bootui/internal/stages/step"
)

func (p *project) startRepos() *repos.Server {
	server, err := repos.Start(repos.Options{Host: "127.0.0.1", Dir: p.TempDir()})
	p.must(err)
	p.Cleanup(server.Stop)
	return server
}

func (p *project) prepare(set *Set, cfg *config.Config, leftOut string) error {
	p.Cleanup(set.Close)
	p.env.Scope.Skip(leftOut)
	defer p.env.Scope.Restore(leftOut)
	task := &step.Task{Reporter: silent{}}
	failed, err := set.Prepare(p.Context(), task, cfg)
	p.must(err)
	if err = set.Deployable(p.Context(), task, cfg); (err == nil) != (len(failed) == 0) {
		p.Errorf("Prepare names %v, and the faults are: %v", failed, err)
	}
	return err
}

func TestPrepareReportsEveryFailure(t *testing.T) {
	p := newProject(t, "prepare")
	repo := p.startRepos().RepoURL()
	p.chart("broken", "{{ nope }}")
	p.write("empty/README", "")
	p.apps(
		"{name: fine, chart: dns, repo: '"+repo+"'}",
		"{name: version, chart: dns, version: 0.0.1, repo: '"+repo+"'}",
		"{name: down, chart: dns, repo: 'http://127.0.0.1:1'}",
		"{name: skipped, chart: dns, repo: 'http://127.0.0.1:2'}",
		"{name: template, chart: ./broken}",
	)
	err := p.prepare(New(p.env, nil), p.config(), "app/skipped")
	for _, want := range []string{"app version (", "no such version", "app down (", "connection refused", `function "nope" not defined`} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q in: %v", want, err)
		}
	}
	if text := err.Error(); strings.Contains(text, "app skipped") || strings.Contains(text, "app fine") {
		t.Errorf("an app was blamed for nothing: %v", err)
	}

	p.write("bad/Chart.yaml", "name: [")
	p.apps("{name: bad, chart: ./bad}")
	err = p.prepare(New(p.env, nil), p.config(), "")
	if problems, ok := errors.AsType[config.Problems](err); !ok || problems[0].Line != 5 {
		t.Errorf("a broken Chart.yaml: %v", err)
	}
}

// announcements hears what a stage shows to everyone.
type announcements struct {
	silent
	titles []string
}

func (a *announcements) Announce(title string, _ []string) { a.titles = append(a.titles, title) }

func TestPrepareWarnsOfWhatPlanWouldRefuse(t *testing.T) {
	p := newProject(t, "forewarn")
	p.chart("web", aDeployment("agent", "app", "hostNetwork: true"))
	p.configure(newCluster, webApp)
	set, heard := New(p.env, nil), &announcements{}
	defer set.Close()
	_, err := set.Prepare(t.Context(), &step.Task{Reporter: heard}, p.config())
	p.must(err)
	if len(heard.titles) != 1 || !strings.HasPrefix(heard.titles[0], "warning: app web: PodSecurity level baseline would refuse") {
		t.Errorf("announced: %q", heard.titles)
	}
}

func TestSlowDownloadGoesOnAfterPrepare(t *testing.T) {
	p := newProject(t, "slow")
	origin, err := url.Parse(p.startRepos().RepoURL())
	p.must(err)
	release := make(chan struct{})
	proxy := httputil.NewSingleHostReverseProxy(origin)
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(slow.Close)
	p.apps("{name: dns, chart: dns, version: 1.45.2, repo: '" + slow.URL + "'}")

	set, cfg := New(p.env, nil), p.config()
	p.must(p.prepare(set, cfg, ""))
	u := set.batch(cfg).units[0]
	if u.draft().ended() {
		t.Fatal("the download was not held up")
	}
	close(release)
	if r, err := u.rendered(t.Context()); err != nil || len(r.objects) == 0 {
		t.Errorf("after the download: %d objects, %v", len(r.objects), err)
	}
}

func TestLeftOutAppStillSuppliesACRDThatIsNeeded(t *testing.T) {
	p := newProject(t, "leftout")
	p.chart("cni", aWidget("name: w", ""))
	p.chart("monitoring", aCRD("a"))
	p.apps("{name: cni, cni: true, chart: ./cni}", "{name: monitoring, chart: ./monitoring}")
	set, cfg := New(p.env, nil), p.config()
	p.must(p.prepare(set, cfg, "app/monitoring"))
	if early := set.batch(cfg).units[0].resolution().value.early; len(early) != 1 {
		t.Errorf("early CRDs: %v", early)
	}
}

func TestAppThatCannotBeRenderedBlocksOnlyWhatNeedsIt(t *testing.T) {
	p := newProject(t, "blocks")
	p.chart("web", aConfigMap("settings", ""))
	p.apps(webApp, "{name: away, chart: dns, repo: 'http://127.0.0.1:1'}", "{name: after, needs: [away], run: ['true']}")
	p.up().says("web", "installed").says("away", "failed", "connection refused").says("after", "blocked")
}

func TestRefusedGitTokenIsFoundWithNoCluster(t *testing.T) {
	p := newProject(t, "token")
	server := p.startRepos()
	p.must(os.CopyFS(filepath.Join(p.dir, "flux"), repos.FluxRelease()))
	p.must(os.WriteFile(filepath.Join(p.dir, "ca.pem"), server.Git.CA, 0o600))
	deployable := func(url, token string) error {
		p.apps(fmt.Sprintf("{name: flux, flux: {url: %q, ca: ca.pem, components: flux, token: TOKEN}}", url))
		cfg := p.config()
		cfg.Apps[0].Flux.Token = token
		set := New(p.env, nil)
		defer set.Close()
		return set.Deployable(t.Context(), &step.Task{Reporter: silent{}}, cfg)
	}
	url := labtest.NewRepository(t, server, "fleet").HTTPS
	if err := deployable(url, "not-the-token"); err == nil || !strings.Contains(err.Error(), "authentication required") {
		t.Errorf("a wrong token: %v", err)
	}
	p.must(deployable(url, server.Git.Token))
	p.must(deployable("https://127.0.0.1:1/fleet.git", "any-token")) // an app may yet start that server
}
