package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"bootui/internal/config"
	"bootui/internal/overview"
	"bootui/internal/report"
	"bootui/internal/stages"
	"bootui/internal/stages/monitor"
	"bootui/internal/ui"
)

// watch is `status --watch`. It ends only when the operator, a signal or a closed pipe ends it.
func (a *app) watch(ctx context.Context) error {
	cfg, err := a.loadConfig(ctx)
	if err != nil {
		return a.refuse(err)
	}
	w := &watching{app: a, changed: make(chan struct{}, 1)}
	ctx, stop := context.WithCancel(ctx)
	defer w.running.Wait()
	defer stop()
	defer captureStrays(io.Discard, a.secrets.Clean)()
	w.start(ctx, cfg)

	if a.interactive() {
		a.consoleOpen.Store(true)
		err = ui.Watch{Cluster: cfg.Name, Source: w, In: a.in, Out: a.out}.Run(ctx)
	} else {
		err = w.print(ctx)
	}
	if err != nil {
		return err
	}
	return nil
}

// watching is the monitor of the config as it was last read.
type watching struct {
	*app
	monitor atomic.Pointer[monitor.Monitor]
	changed chan struct{}
	running sync.WaitGroup
	// stop ends the present monitor.
	stop context.CancelFunc
}

// start replaces the monitor.
func (w *watching) start(ctx context.Context, cfg *config.Config) {
	env := w.newEnv(cfg)
	session := stages.NewReadOnlySession(env)
	m := session.Watch(cfg, monitor.Options{Clean: w.cleaner(cfg, env.Workspace), Changed: func() {
		select {
		case w.changed <- struct{}{}:
		default:
		}
	}})
	if w.stop != nil {
		w.stop()
	} else if w.interactive() {
		session.SignIn(ctx, cfg, w.in, w.errOut)
	}
	ctx, w.stop = context.WithCancel(ctx)
	w.monitor.Store(m)
	w.running.Go(func() {
		defer session.Close()
		m.Run(ctx)
	})
}

func (w *watching) Rows() []overview.Row     { return w.monitor.Load().Rows() }
func (w *watching) Changed() <-chan struct{} { return w.changed }

func (w *watching) Log(ctx context.Context, id, name string) overview.Log {
	return w.monitor.Load().Log(ctx, id, name)
}

func (w *watching) Reload(ctx context.Context) error {
	cfg, err := w.loadConfig(ctx)
	if err != nil {
		return errors.New(w.secrets.Clean(err.Error()))
	}
	w.start(ctx, cfg)
	return nil
}

// print writes each row when it is first known, and again whenever it changes.
func (w *watching) print(ctx context.Context) error {
	changes := report.NewChanges(w.out, w.settings.json())
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-w.changed:
		}
		if err := changes.Print(w.Rows()); err != nil {
			return fmt.Errorf("print the status: %w", err)
		}
	}
}
