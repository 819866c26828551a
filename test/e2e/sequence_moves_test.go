package e2e

import (
	"fmt"
	"os"
	"slices"
	"time"

	"bootui/internal/workspace"
	"bootui/test/rig"
)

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
		s.upgrade, s.backup, s.restore, s.remove,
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
	healthy := func() bool { return s.run(folder, s.config(), "up", "--yes", "--allow-reboot").wait(false).Status == 0 }
	if healthy() {
		return
	}
	if s.observe(); s.run(folder, s.config(), "upgrade", "--yes").wait(false).Status == 0 && healthy() {
		return
	}
	s.run(folder, s.config(), "reset", "--yes", "--confirm", s.truth.name).wait(false)
	s.observe()
	healthy()
}

func (s *sequence) upgrade() {
	if s.oneIn(2) {
		s.truth.talos++
	} else {
		s.truth.kubernetes++
	}
	s.run(s.folder(), s.mistaken(), "upgrade", "--yes").wait(true)
	s.run(s.folder(), s.config(), "upgrade", "--yes").wait(false)
}

func (s *sequence) backupFile() string { return s.lab.Path("backup.db") }

func (s *sequence) backup() {
	s.run(s.folder(), s.mistaken(), "backup", "--out", s.backupFile()).wait(true)
}

// restore is killed at times, and then meets an `up` before it is run again.
func (s *sequence) restore() {
	if !workspace.Exists(s.backupFile()) {
		s.run(s.folder(), s.config(), "backup", "--out", s.backupFile()).wait(false)
	}
	c := s.mistaken()
	if s.run(s.folder(), c, "restore", s.backupFile(), "--yes", "--confirm", c.name).wait(true).Status < 0 {
		s.run(s.folder(), s.config(), "up", "--yes").wait(true)
		s.observe()
		s.run(s.folder(), s.config(), "restore", s.backupFile(), "--yes", "--confirm", s.truth.name).wait(false)
	}
}

func (s *sequence) remove() {
	c := s.mistaken()
	args := []string{"remove", "--yes", "--confirm", c.name, s.someNode(c)}
	if s.off != "" && s.oneIn(2) {
		args = []string{"remove", "--yes", "--confirm", c.name, s.truth.nodes[s.slot(s.off)].name, "--dead"}
	}
	s.run(s.folder(), c, args...).wait(true)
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
	if workspace.Exists(s.backupFile()) {
		s.restore()
	} else {
		s.recoverAll()
	}
}
