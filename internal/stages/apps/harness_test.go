package apps

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"bootui/internal/cluster"
	"bootui/internal/cluster/kube"
	"bootui/internal/config"
	"bootui/internal/engine"
	"bootui/internal/lab/labtest"
	"bootui/internal/safetext"
	"bootui/internal/stages/step"
	"bootui/internal/workspace"
)

// patience bounds every wait. It is generous, because tests share a few cores.
const patience = 3 * time.Minute

// lab is one cluster for all the tests, started by the first that needs it.
var lab *labtest.Cluster

func TestMain(m *testing.M) {
	m.Run()
	if lab != nil {
		lab.Stop()
	}
}

// project is a folder with a config. Its runs reach the lab, and share one
// lease with those of the other projects so that tests can run side by side.
type project struct {
	*testing.T
	dir string
	// ns is a name of its own, which replaces NS in every file.
	ns  string
	env *step.Env
	// unconfirmed withholds --yes.
	unconfirmed bool
}

func newProject(t *testing.T, ns string) *project {
	t.Parallel()
	dir := t.TempDir()
	return &project{T: t, dir: dir, ns: ns, env: &step.Env{
		Workspace: workspace.Open(dir), Secrets: &safetext.Redactor{}, CacheDir: t.TempDir(),
	}}
}

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) write(name, content string) {
	path := filepath.Join(p.dir, name)
	p.must(os.MkdirAll(filepath.Dir(path), 0o755))
	p.must(os.WriteFile(path, []byte(strings.ReplaceAll(content, "NS", p.ns)), 0o755))
}

// chart writes a chart whose one template holds the documents.
func (p *project) chart(name string, documents ...string) {
	p.write(name+"/Chart.yaml", "apiVersion: v2\nname: "+name+"\nversion: 1.0.0\n")
	p.write(name+"/templates/all.yaml", strings.Join(documents, "\n---\n"))
}

// apps writes a config for an existing cluster, with one app for each line.
func (p *project) apps(lines ...string) {
	p.configure("kubeconfig: {from: kubeconfig}", lines...)
}

func (p *project) configure(cluster string, apps ...string) {
	p.write("bootui.yaml", "version: 1\nname: NS\n"+cluster+"\napps:\n  - "+strings.Join(apps, "\n  - ")+"\n")
}

func (p *project) config() *config.Config {
	p.Helper()
	cfg, err := config.Load(p.Context(), filepath.Join(p.dir, "bootui.yaml"), config.Options{Secret: func(s string) { p.env.Secrets.Add(s) }})
	p.must(err)
	return cfg
}

// Client makes the project a Cluster.
func (p *project) Client(context.Context) (*kube.Client, error) { return labClient() }

// KubeconfigPath makes the project a Cluster.
func (p *project) KubeconfigPath(context.Context) (string, error) {
	_, err := labClient()
	return lab.KubeconfigPath, err
}

// Exclusively makes the project a Cluster.
func (p *project) Exclusively(ctx context.Context, _ cluster.Progress, work func(context.Context, bool) error) error {
	if _, err := labLease(); err != nil {
		return err
	}
	return work(ctx, true)
}

var labClient = sync.OnceValues(func() (*kube.Client, error) {
	var err error
	if lab, err = labtest.StartCluster(labtest.Options{}); err != nil {
		return nil, err
	}
	return kube.New(lab.Kubeconfig, kube.Options{})
})

var labLease = sync.OnceValues(func() (*kube.Lease, error) {
	client, err := labClient()
	if err != nil {
		return nil, err
	}
	return client.Lock(context.Background(), &step.Task{Reporter: silent{}}, "tests")
})

type silent struct{ engine.Reporter }

func (silent) Status(string)             {}
func (silent) Count(int, int)            {}
func (silent) Log(string)                {}
func (silent) Announce(string, []string) {}

func (p *project) client() *kube.Client {
	client, err := labClient()
	p.must(err)
	return client
}

// get returns an object in the project's namespace, or nil.
func (p *project) get(apiVersion, kind, name string) kube.Object {
	p.Helper()
	live, err := p.client().Get(p.Context(), kube.Ref(apiVersion, kind, p.ns, strings.ReplaceAll(name, "NS", p.ns)))
	p.must(err)
	return live
}

func (p *project) eventually(what string, holds func() bool) {
	p.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatal("gave up waiting for " + what)
		}
	}
}

// trial is a run of the apps' steps through the engine.
type trial struct {
	*project
	set    *Set
	engine *engine.Engine
	cancel context.CancelFunc
	done   chan struct{}
}

func (p *project) start(steps func(*Set, *config.Config) []step.Step, work func(step.Step) step.Func) *trial {
	p.Helper()
	set := New(p.env, p)
	nothing := func(context.Context, engine.Reporter) (engine.Outcome, error) { return engine.Outcome{}, nil }
	stages := []engine.Stage{{ID: step.API, Run: nothing}, {ID: step.Nodes, Run: nothing}}
	for _, s := range steps(set, p.config()) {
		if p.env.Scope.Skipped(s.ID) {
			s.Apply = func(context.Context, *step.Task) (step.Outcome, error) { return step.Outcome{}, nil }
		}
		stages = append(stages, s.Stage(work(s)))
	}
	e, err := engine.New(stages, engine.Options{Clean: p.env.Secrets.Clean})
	p.must(err)
	ctx, cancel := context.WithTimeout(p.Context(), patience)
	run := &trial{project: p, set: set, engine: e, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(run.done)
		defer set.stop()
		e.Run(ctx)
	}()
	p.Cleanup(func() { run.stop() })
	return run
}

func applying(s step.Step) step.Func { return s.Apply }

func checking(s step.Step) step.Func { return s.Check }

// steps are the apps' and the prune's.
func (p *project) steps(opts Options) func(*Set, *config.Config) []step.Step {
	opts.Yes = !p.unconfirmed
	return func(s *Set, cfg *config.Config) []step.Step {
		steps := s.Steps(cfg, opts)
		var ids []string
		for _, st := range steps {
			ids = append(ids, st.ID)
		}
		return append(steps, s.PruneStep(cfg, ids, opts))
	}
}

func (p *project) startUp() *trial { return p.start(p.steps(Options{}), applying) }

func (p *project) up() *trial { return p.startUp().wait() }

func (p *project) prune(data Data) *trial {
	return p.start(p.steps(Options{Prune: true, Data: data}), applying).wait()
}

func (p *project) status() *trial { return p.start(p.steps(Options{}), checking).wait() }

func (p *project) diff() *trial { return p.start(p.steps(Options{Diff: true}), checking).wait() }

func (p *project) startDown(opts DownOptions) *trial {
	opts.Yes = !p.unconfirmed
	return p.start(func(s *Set, cfg *config.Config) []step.Step { return s.DownSteps(cfg, opts) }, applying)
}

// runStep applies one of some steps, with no engine.
func (p *project) runStep(steps []step.Step, id string) error {
	st := steps[slices.IndexFunc(steps, func(st step.Step) bool { return st.ID == id })]
	_, err := st.Apply(p.Context(), &step.Task{Reporter: silent{}})
	return err
}

func (p *project) down(opts DownOptions) *trial { return p.startDown(opts).wait() }

func (r *trial) wait() *trial {
	<-r.done
	return r
}

func (r *trial) stop() *trial {
	r.cancel()
	return r.wait()
}

// describe is an app's state, message and problem as one text, such as "done changed: installed 1.0.0".
func (r *trial) describe(app string) string {
	for _, s := range r.engine.Snapshot().Stages {
		if s.ID != step.AppID(app) && s.ID != app {
			continue
		}
		text := string(s.State)
		if s.Changed {
			text += " changed"
		}
		if text += ": " + s.Message; s.Problem != nil {
			text += fmt.Sprintf(" %v", *s.Problem)
		}
		return text
	}
	return ""
}

// says checks that an app's description holds every one of wanted.
func (r *trial) says(app string, wanted ...string) *trial {
	r.Helper()
	for _, want := range wanted {
		if got := r.describe(app); !strings.Contains(got, strings.ReplaceAll(want, "NS", r.ns)) {
			r.Fatalf("app %s: got %q, want %q", app, got, want)
		}
	}
	return r
}

// await waits until an app's description holds want.
func (r *trial) await(app, want string) *trial {
	r.Helper()
	r.eventually(want, func() bool {
		select {
		case <-r.done:
			r.says(app, want)
		default:
		}
		return strings.Contains(r.describe(app), strings.ReplaceAll(want, "NS", r.ns))
	})
	return r
}

// log is that of all the stages.
func (r *trial) log() string {
	var text strings.Builder
	for _, s := range r.engine.Snapshot().Stages {
		for _, event := range r.engine.Log(s.ID) {
			fmt.Fprintln(&text, event.Line)
		}
	}
	return text.String()
}

// logged checks that the log holds every one of wanted.
func (r *trial) logged(wanted ...string) *trial {
	r.Helper()
	for _, want := range wanted {
		if log := r.log(); !strings.Contains(log, strings.ReplaceAll(want, "NS", r.ns)) {
			r.Fatalf("want %q in the log:\n%s", want, log)
		}
	}
	return r
}
