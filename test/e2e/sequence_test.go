package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"bootui/test/rig"
)

var (
	sequenceSteps  = flag.Int("steps", 10, "how many steps TestRandomSequences takes")
	sequenceBootui = flag.String("bootui", "", "another bootui for TestRandomSequences to run, such as an older release")
)

const (
	stepsPerRound = 20
	// commandLimit ends a command that waits for something that will not come.
	commandLimit = 25 * time.Second
)

// TestRandomSequences runs seeded commands, with mistaken configs, faults, kills
// and lost state between them. Commands may fail. What is checked, by the lab's
// own records, is that none of them does harm: see sequence_rules_test.go.
func TestRandomSequences(t *testing.T) {
	t.Parallel()
	for round := range (*sequenceSteps + stepsPerRound - 1) / stepsPerRound {
		t.Run(fmt.Sprint("round-", round), func(t *testing.T) {
			t.Parallel()
			s := newSequence(t, rand.New(rand.NewPCG(*chaosSeed, uint64(round))))
			first := s.run(s.folders[0], s.config(), "up", "--yes")
			first.limit = rig.Patience
			first.wait(false).Exits(t, 0)
			moves := s.moves()
			for range min(stepsPerRound, *sequenceSteps-round*stepsPerRound) {
				s.observe()
				moves[s.rnd.IntN(len(moves))]()
				s.checkRules()
			}
		})
	}
}

// sequence is one lab, and two workstations that work on it.
type sequence struct {
	*testing.T
	rnd     *rand.Rand
	lab     *rig.Lab
	folders []*rig.Project
	// truth is the config that matches the machines, as they last described themselves.
	truth    sequenceConfig
	off      string
	commands []*command
}

// sequenceConfig is the part of a config that the test varies.
type sequenceConfig struct {
	name  string
	nodes []sequenceNode
	// edition is a setting whose change needs a reboot.
	edition int
	// talos and kubernetes are the patch releases.
	talos, kubernetes int
	apps              []sequenceApp
}

type sequenceNode struct{ name, role, address string }

func newSequence(t *testing.T, rnd *rand.Rand) *sequence {
	s := &sequence{T: t, rnd: rnd, lab: startKeyedLab(t, "--controlplanes", "3", "--workers", "1", "--vip")}
	s.lab.Bootui = *sequenceBootui
	s.folders = []*rig.Project{s.lab.Clone(t, "secrets.yaml"), s.lab.Clone(t, "secrets.yaml")}
	s.truth = sequenceConfig{name: "lab", talos: 6, kubernetes: 2, apps: []sequenceApp{{name: "db", claim: true}}}
	for _, n := range s.lab.Nodes {
		s.truth.nodes = append(s.truth.nodes, sequenceNode{n.Name, n.Role, n.Address})
	}
	return s
}

func (s *sequence) config() sequenceConfig {
	c := s.truth
	c.nodes, c.apps = slices.Clone(c.nodes), slices.Clone(c.apps)
	return c
}

func (s *sequence) write(folder *rig.Project, c sequenceConfig) {
	var text strings.Builder
	fmt.Fprintf(&text, "version: 1\nname: %s\ntalos:\n  version: v1.12.%d\n  kubernetesVersion: v1.35.%d\n", c.name, c.talos, c.kubernetes)
	fmt.Fprintf(&text, "  factory: %s\n  vip: %s.10\n  timeout: 40s\n", s.lab.Factory, s.lab.Net)
	fmt.Fprintf(&text, "  patches: [{machine: {env: {EDITION: e%d}}}]\n  nodes:\n", c.edition)
	for _, n := range c.nodes {
		fmt.Fprintf(&text, "    - {name: %s, role: %s, address: %s, disk: {type: ssd}}\n", n.name, n.role, n.address)
	}
	folder.Write(s, "bootui.yaml", text.String()+s.writeApps(folder, c.apps))
}

// command is one run of bootui, with all that the rules need to judge what it did.
type command struct {
	*sequence
	args   []string
	folder *rig.Project
	// given is the config that it had, and facts what the machines were when it began.
	given, facts sequenceConfig
	began, ended time.Time
	limit        time.Duration
	process      *rig.Process
	output       string
	// files are the SHA-256 sums of the snapshots in its folder when it ended.
	files []string
}

func (s *sequence) run(folder *rig.Project, c sequenceConfig, args ...string) *command {
	s.write(folder, c)
	run := &command{sequence: s, args: args, folder: folder, given: c, facts: s.config(), began: time.Now(), limit: commandLimit}
	run.process = folder.Start(s, append(args, "-o", "json")...)
	s.commands = append(s.commands, run)
	return run
}

// wait waits for the command's end. With mayKill, it sometimes kills it at a random moment first.
func (c *command) wait(mayKill bool) rig.Result {
	if kill := time.Duration(c.rnd.Int64N(int64(5 * time.Second))); c.oneIn(3) && mayKill {
		c.limit = kill
	}
	select {
	case <-c.process.Exited():
	case <-time.After(time.Until(c.began.Add(c.limit))):
		c.process.Signal(syscall.SIGKILL)
	}
	result := c.process.Wait(c)
	c.ended, c.output, c.files = time.Now(), result.Stdout, snapshotSums(c, c.folder)
	c.Logf("%s: exit %d after %s, with %s %v", strings.Join(c.args, " "), result.Status, c.ended.Sub(c.began).Round(time.Second/10), c.given.name, c.given.nodes)
	if strings.Contains(result.String(), "internal error") {
		c.Fatalf("it crashed: %s", result)
	}
	return result
}
