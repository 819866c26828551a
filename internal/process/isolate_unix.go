//go:build !windows

package process

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// stopGrace is how long a program has to clean up.
const stopGrace = 2 * time.Second

// isolate gives the program a session of its own, which has no terminal and
// whose process group can be stopped as one.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	endWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return stop(-cmd.Process.Pid) }
}

// HasTerminal reports whether there is a terminal that a program could prompt on, even with its input redirected.
func HasTerminal() bool {
	terminal, err := os.Open("/dev/tty")
	return err == nil && terminal.Close() == nil
}

// stop asks a process group to end, and kills what is left of it after stopGrace.
func stop(group int) error {
	if err := syscall.Kill(group, syscall.SIGTERM); err != nil {
		return err
	}
	poll := time.NewTicker(10 * time.Millisecond)
	defer poll.Stop()
	for overdue := time.After(stopGrace); syscall.Kill(group, 0) == nil; {
		select {
		case <-poll.C:
		case <-overdue:
			_ = syscall.Kill(group, syscall.SIGKILL) // it may have ended just now
			return nil
		}
	}
	return nil
}
