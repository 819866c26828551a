package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"bootui/internal/report"
	"bootui/test/rig"
)

var (
	chaosKills = flag.Int("kills", 10, "how many times TestChaos kills bootui")
	chaosSeed  = flag.Uint64("seed", 1, "the seed of TestChaos and TestRandomSequences")
)

const killsPerRound = 5

// TestChaos takes fresh machines to a healthy cluster through runs that are
// killed at seeded moments, some of which also lose .bootui/.
func TestChaos(t *testing.T) {
	t.Parallel()
	for round := range (*chaosKills + killsPerRound - 1) / killsPerRound {
		t.Run(fmt.Sprint("round-", round), func(t *testing.T) {
			t.Parallel()
			c := chaos{rnd: rand.New(rand.NewPCG(*chaosSeed, uint64(round)))}
			c.lab = rig.StartLab(t, "--controlplanes", "3", "--workers", "1", "--cni", "none", "--vip")
			c.lab.AddDemoApps(t)
			c.changeAnApp(t)
			for _, stage := range c.targets() {
				for !c.kill(t, stage) {
					c.changeAnApp(t) // the run finished first: give the next one an upgrade to die in
					stage = "app/hooked"
				}
				c.checkFiles(t)
				if c.rnd.IntN(3) == 0 {
					t.Log("deleting .bootui/")
					rig.Must(t, os.RemoveAll(c.lab.Path(".bootui")))
				}
			}
			c.lab.Up(t).Exits(t, 0)
			c.checkFiles(t)
			c.checkCluster(t)
		})
	}
}

type chaos struct {
	lab     *rig.Lab
	rnd     *rand.Rand
	secrets string
	edition int
}

// targets picks the stages to die in, in the order that a run reaches them.
func (c *chaos) targets() []string {
	stages := []string{
		"prepare", "survey", "node/cp-1", "node/cp-3", "etcd", "etcd", "kubeconfig", "api",
		"app/cni", "nodes", "app/hooked", "app/hooked", "app/dns", "app/gitops", "app/ingress",
	}
	picks := c.rnd.Perm(len(stages))[:killsPerRound]
	slices.Sort(picks)
	var targets []string
	for _, i := range picks {
		targets = append(targets, stages[i])
	}
	return targets
}

// kill signals a run a random while after a stage starts. It reports whether
// the run was still going.
func (c *chaos) kill(t *testing.T, stage string) bool {
	signal := []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}[c.rnd.IntN(5)]
	delay := time.Duration(c.rnd.Int64N(int64([]time.Duration{30, 300, 1500}[c.rnd.IntN(3)] * time.Millisecond)))

	run := c.lab.StartUp(t)
	run.Await(t, stage, func(l report.Line) bool { return l.Stage == stage })
	time.Sleep(delay)
	run.Signal(signal)
	result := run.Wait(t)
	if lines := result.Lines(t); lines[len(lines)-1].Result == "ok" {
		return false
	}
	t.Logf("%v, %v into %s", signal, delay.Round(time.Millisecond), stage)
	if signal == syscall.SIGKILL {
		result.Exits(t, -int(signal))
	} else {
		result.Exits(t, 128+int(signal))
	}
	if strings.Contains(result.Stdout, `"state":"failed"`) {
		t.Fatalf("a stage failed: %s", result)
	}
	return true
}

// changeAnApp writes the next edition of a chart whose install hook leaves a mark.
func (c *chaos) changeAnApp(t *testing.T) {
	if c.edition++; c.edition == 1 {
		c.lab.Append(t, "bootui.yaml", "  - {name: hooked, namespace: hooked, chart: ./hooked}\n")
	}
	c.lab.Write(t, "hooked/Chart.yaml", "apiVersion: v2\nname: hooked\nversion: 1.0.0\n")
	c.lab.Write(t, "hooked/templates/all.yaml", fmt.Sprintf(`
apiVersion: v1
kind: ConfigMap
metadata: {name: installed, annotations: {helm.sh/hook: post-install}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: "example.test/web:%d"}]}
`, c.edition))
}

// checkFiles checks that every file that exists is whole, and that the secrets never change.
func (c *chaos) checkFiles(t *testing.T) {
	for name, lastKey := range map[string]string{"secrets.yaml": "os:", "talosconfig": "key:", "kubeconfig": "client-key-data:"} {
		data, err := os.ReadFile(c.lab.Path(name))
		if os.IsNotExist(err) {
			continue
		}
		if _, err := yaml.YAMLToJSON(data); err != nil || !strings.Contains(string(data), lastKey) || data[len(data)-1] != '\n' {
			t.Fatalf("%s is half written (%v)", name, err)
		}
	}
	if journal, err := os.ReadFile(c.lab.Path(".bootui/journal.json")); err == nil && !json.Valid(journal) {
		t.Fatalf("the journal is half written: %s", journal)
	}
	secrets, _ := os.ReadFile(c.lab.Path("secrets.yaml"))
	if c.secrets != "" && string(secrets) != c.secrets {
		t.Fatal("the secrets changed")
	}
	c.secrets = string(secrets)
}

func (c *chaos) checkCluster(t *testing.T) {
	if nodes := acceptedBy(c.lab.Calls(t, "Bootstrap")); len(nodes) != 1 {
		t.Errorf("Bootstrap was accepted by %v", nodes)
	}
	deployed := 0
	for _, revision := range releases(t, c.lab.Project) {
		if strings.Contains(revision, " pending") {
			t.Errorf("left behind: %s", revision)
		}
		if strings.HasSuffix(revision, " deployed") {
			deployed++
		}
	}
	if deployed != 9 {
		t.Errorf("releases: %v", releases(t, c.lab.Project))
	}
	if _, err := c.lab.Kube(t).CoreV1().ConfigMaps("hooked").Get(t.Context(), "installed", metav1.GetOptions{}); err != nil {
		t.Errorf("the install hook never ran: %v", err)
	}
	_ = filepath.WalkDir(c.lab.Dir, func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".bootui-tmp") {
			t.Errorf("left behind: %s", path)
		}
		return nil
	})
	c.lab.Run(t, "status").Exits(t, 0)
}

// acceptedBy lists the nodes that accepted any of the calls.
func acceptedBy(calls []rig.Call) []string {
	var nodes []string
	for _, call := range calls {
		if call.Code == "OK" && !slices.Contains(nodes, call.Node) {
			nodes = append(nodes, call.Node)
		}
	}
	return nodes
}
