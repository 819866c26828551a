package rig

import (
	"syscall"
	"testing"
)

// Clone is the project as another workstation has it: the named files and nothing else.
func (p *Project) Clone(t testing.TB, files ...string) *Project {
	t.Helper()
	clone := NewProject(t)
	clone.Bootui = p.Bootui
	for _, name := range files {
		clone.Write(t, name, p.Read(t, name))
	}
	return clone
}

// Stall freezes every machine, as a busy disk or a saturated link would, until resume is called.
func (l *Lab) Stall() (resume func()) {
	l.process.Signal(syscall.SIGSTOP)
	return func() { l.process.Signal(syscall.SIGCONT) }
}
