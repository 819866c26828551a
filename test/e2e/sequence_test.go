package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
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
	head    string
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
	apps    []sequenceApp
}

type sequenceNode struct{ name, role, address string }

func newSequence(t *testing.T, rnd *rand.Rand) *sequence {
	s := &sequence{T: t, rnd: rnd, lab: startKeyedLab(t, "--controlplanes", "3", "--workers", "1", "--vip")}
	s.lab.Bootui = *sequenceBootui
	s.folders = []*rig.Project{s.lab.Clone(t, "secrets.yaml"), s.lab.Clone(t, "secrets.yaml")}
	_, head, _ := strings.Cut(s.lab.Read(t, "bootui.yaml"), "talos:\n")
	s.head, _, _ = strings.Cut(head, "  nodes:\n")
	s.truth = sequenceConfig{name: "lab", apps: []sequenceApp{{name: "db", claim: true}}}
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
	fmt.Fprintf(&text, "version: 1\nname: %s\ntalos:\n%s  timeout: 40s\n  patches: [{machine: {env: {EDITION: e%d}}}]\n  nodes:\n", c.name, s.head, c.edition)
	for _, n := range c.nodes {
		fmt.Fprintf(&text, "    - {name: %s, role: %s, address: %s, disk: {type: ssd}}\n", n.name, n.role, n.address)
	}
	folder.Write(s, "bootui.yaml", text.String()+s.writeApps(folder, c.apps))
}

// mistaken returns the true config, or as often one with a mistake that people make.
func (s *sequence) mistaken() sequenceConfig {
	c := s.config()
	i, j := s.rnd.IntN(len(c.nodes)), s.rnd.IntN(len(c.nodes))
	switch s.rnd.IntN(10) {
	case 0:
		c.name = "scratch"
	case 1:
		c.nodes[i].name, c.nodes[i].role = fmt.Sprint("worker-", 10+s.rnd.IntN(90)), "worker"
	case 2:
		c.nodes[i].role = map[string]string{"worker": "controlplane", "controlplane": "worker"}[c.nodes[i].role]
	case 3:
		c.nodes[i].address, c.nodes[j].address = c.nodes[j].address, c.nodes[i].address
	case 4:
		c.nodes = slices.Delete(c.nodes, i, i+1)
	}
	return c
}

func (s *sequence) folder() *rig.Project { return s.folders[s.rnd.IntN(len(s.folders))] }

func (s *sequence) oneIn(n int) bool { return s.rnd.IntN(n) == 0 }

// someNode favors the node that a mistake is about.
func (s *sequence) someNode(c sequenceConfig) string {
	name := c.nodes[s.rnd.IntN(len(c.nodes))].name
	if i := slices.IndexFunc(c.nodes, func(n sequenceNode) bool { return !slices.Contains(s.truth.nodes, n) }); i >= 0 {
		name = c.nodes[i].name
	}
	return name
}

func (s *sequence) moves() []func() {
	return []func(){
		s.up, s.up, s.recoverAll, s.recoverAll, s.changeFromTwoFolders, s.reboot, s.resetOne, s.resetOne, s.resetAll,
		s.switchOffOrOn, s.loseState, s.loseData, s.editApps, s.editApps,
	}
}

func (s *sequence) up() {
	if s.oneIn(3) {
		s.truth.edition++
	}
	args := [][]string{{"up"}, {"up", "--yes"}, {"up", "--yes", "--skip", "node/*"}, {"up", "--yes", "--allow-reboot"}, {"up", "--yes", "--allow-reboot"}}
	s.run(s.folder(), s.mistaken(), args[s.rnd.IntN(len(args))]...).wait(true)
}

// recoverAll is what an operator does after trouble, and keeps the sequence on a cluster that has something to lose.
func (s *sequence) recoverAll() {
	if s.off != "" {
		s.switchOffOrOn()
	}
	folder := s.folder()
	if strings.Contains(s.run(folder, s.config(), "up", "--yes", "--allow-reboot").wait(false).Stdout, "etcd-data-lost") {
		s.run(folder, s.config(), "reset", "--yes", "--confirm", s.truth.name).wait(false)
		s.observe()
		s.run(folder, s.config(), "up", "--yes").wait(false)
	}
}

func (s *sequence) changeFromTwoFolders() {
	s.truth.edition++
	first := s.run(s.folders[0], s.config(), "up", "--yes", "--allow-reboot")
	second := s.run(s.folders[1], s.config(), "up", "--yes", "--allow-reboot")
	first.wait(true)
	second.wait(false)
}

func (s *sequence) reboot() {
	c := s.mistaken()
	s.run(s.folder(), c, "reboot", "--yes", s.someNode(c), c.nodes[0].name).wait(true)
}

func (s *sequence) resetOne() {
	c := s.mistaken()
	s.run(s.folder(), c, "reset", "--yes", "--confirm", c.name, s.someNode(c)).wait(true)
}

func (s *sequence) resetAll() {
	c := s.mistaken()
	args := []string{"reset", "--yes", "--confirm", c.name}
	if s.oneIn(4) {
		args = append(args, "--no-snapshot")
	}
	stalled := s.oneIn(3)
	if stalled {
		s.Log("the machines stall")
		time.AfterFunc(commandLimit-3*time.Second, s.lab.Stall())
	}
	run := s.run(s.folder(), c, args...)
	if stalled {
		run.limit += commandLimit
	}
	run.wait(!stalled)
	for stalled && time.Since(run.began) < commandLimit-2*time.Second {
		time.Sleep(100 * time.Millisecond)
	}
}

func (s *sequence) switchOffOrOn() {
	if s.off != "" {
		s.Log("switching on", s.off)
		s.lab.ClearFault(s, "node-down")
		s.off = ""
		return
	}
	s.off = s.lab.Nodes[s.rnd.IntN(len(s.lab.Nodes))].Name
	s.Log("switching off", s.off)
	s.lab.AddFault(s, "node-down="+s.off)
}

func (s *sequence) loseState() {
	s.Log("deleting .bootui/")
	for _, folder := range s.folders {
		rig.Must(s, os.RemoveAll(folder.Path(".bootui")))
	}
}

// loseData wipes /var on every machine of a cluster that an `up` has just found healthy.
func (s *sequence) loseData() {
	if s.off != "" || s.run(s.folder(), s.config(), "up", "--yes", "--allow-reboot").wait(false).Status != 0 {
		return
	}
	s.Log("all of /var is lost")
	s.lab.AddFault(s, "etcd-data-lost")
	s.lab.ClearFault(s, "etcd-data-lost")
	if s.oneIn(2) {
		s.loseState()
	}
	s.run(s.folder(), s.config(), "up", "--yes").wait(false)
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
