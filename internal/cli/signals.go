package cli

import (
	"context"
	"log"
	"os"
	"os/signal"
	"runtime/pprof"
	"syscall"
)

// interrupts turns signals into contexts.
type interrupts struct {
	// stop ends at the first signal, which asks the work to wind down.
	stop context.Context
	// force ends at the second, which will not wait for it.
	force context.Context
	// release gives the signals their default effect again.
	release func()
}

func catchInterrupts(parent context.Context) interrupts {
	force, cancelForce := context.WithCancelCause(parent)
	stop, cancelStop := context.WithCancelCause(force)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGABRT)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}

	go func() {
		for _, cancel := range []context.CancelCauseFunc{cancelStop, cancelForce} {
			select {
			case s := <-signals:
				if s == syscall.SIGQUIT { // as Go would, but the terminal is restored too
					_ = pprof.Lookup("goroutine").WriteTo(log.Writer(), 2)
				}
				cancel(signalled{s.(syscall.Signal)})
			case <-force.Done():
			}
		}
	}()
	return interrupts{stop: stop, force: force, release: func() {
		signal.Stop(signals)
		cancelForce(nil)
	}}
}

// outliveReader keeps a closed pipe, as after `| head`, from killing a run midway.
// Ignoring the signal would do too, but child processes would inherit that.
func outliveReader() (restore func()) {
	broken := make(chan os.Signal, 1)
	signal.Notify(broken, syscall.SIGPIPE)
	return func() { signal.Stop(broken) }
}

// or returns the exit status of the first signal if there was one, else err.
func (i interrupts) or(err error) error {
	if s, ok := context.Cause(i.stop).(signalled); ok { //nolint:errorlint // the cause is never wrapped
		return exitStatus(128 + s.signal)
	}
	return err
}

// signalled is the cause of a context that a signal canceled.
type signalled struct{ signal syscall.Signal }

func (s signalled) Error() string { return "stopped by a signal (" + s.signal.String() + ")" }
func (signalled) Unwrap() error   { return context.Canceled }
