// Package ui is the terminal console: a live view of an engine's run, and the
// operator's way to answer, retry and skip.
package ui

import (
	"context"
	"io"
	"os"
	"os/exec"
	"time"

	"bootui/internal/engine"
	"bootui/internal/safetext"
	"bootui/internal/ui/screen"
)

// Console shows one run on a terminal.
type Console struct {
	// Command is what is being done, such as "up", and Cluster what it is done to.
	Command, Cluster string

	Engine *engine.Engine
	// Stop cancels the engine's run.
	Stop func()
	// Reload reads the config into the engine again, before each retry. It may be nil.
	Reload func() error
	// Files lists what the operator can edit about a stage, or with no stage
	// about the whole run. The config always comes first.
	Files func(stage string) []File
	In    io.Reader
	Out   io.Writer
}

// Run shows the run until it ends, ctx ends, or the operator insists on leaving
// while it stops. The terminal is restored in every case, and a console that
// fails stops the run. Signals are left to the caller.
func (c Console) Run(ctx context.Context) error {
	m := newModel(c.Command, safetext.Sanitize(c.Cluster), c.Engine, screen.GlyphsFor(os.Getenv), world{
		now:    time.Now,
		stop:   c.Stop,
		reload: c.Reload,
		files:  c.Files,
		editor: func(f File) (*exec.Cmd, error) { return editor(ctx, f, c.Out) },
		copy:   func(text string) error { return screen.Copy(c.Out, text) },
	})
	err := screen.Run(ctx, m, c.In, c.Out)
	if err != nil {
		c.Stop()
	}
	return err
}
