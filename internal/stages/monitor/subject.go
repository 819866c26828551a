package monitor

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"time"

	"bootui/internal/cluster/kube"
	"bootui/internal/engine"
	"bootui/internal/overview"
	"bootui/internal/stages/step"
)

const (
	// resync is how long a check that passed is trusted, in case no watch covers a change.
	resync = 30 * time.Minute
	// retry is the longest wait to check again what is not well.
	retry = time.Minute
	// A pause follows each check. It doubles while the result stays the same, so
	// that an object which is written all the time costs little.
	shortestPause, longestPause = 500 * time.Millisecond, 8 * time.Second
)

// subject is one stage, and what is known of it.
type subject struct {
	step.Step
	// resync is zero for a check that holds for good.
	resync, retry time.Duration
	// observe runs the step's check, and may add facts to the result.
	observe func(context.Context, *step.Task, *result) (step.Outcome, error)
	// suspecter, if set, judges a subject whose check has passed.
	suspecter *step.Suspecter
	// logs, if set, lists the subject's logs.
	logs  func(context.Context) ([]logSource, error)
	stale chan struct{}

	result result
	// held means that its needs do not let it be checked.
	held bool
}

func (s *subject) expire() {
	select {
	case s.stale <- struct{}{}:
	default:
	}
}

// result is what one check found.
type result struct {
	overview.Row
	// absent means that the subject does not exist yet.
	absent bool
	// well means that there is nothing to inspect.
	well bool
	// unsettled means that time alone may change the verdict.
	unsettled bool
	// cutOff means that the check failed because the API server has gone.
	cutOff bool
}

func unchecked(state engine.State, reason string) result {
	return result{Row: overview.Row{StageView: engine.StageView{State: state, Message: reason}}, unsettled: true}
}

// same leaves out the text, in which ports and times differ from one check to the next.
func (r result) same(o result) bool {
	return r.State == o.State && r.Changed == o.Changed && reflect.DeepEqual(r.Machine, o.Machine) && reflect.DeepEqual(r.App, o.App)
}

// keepChecking checks a subject whenever it is stale or due.
func (m *Monitor) keepChecking(ctx context.Context, s *subject) {
	var due <-chan time.Time
	backoff := shortestPause
	for {
		idle := time.Now()
		select {
		case <-ctx.Done():
			return
		case <-due:
		case <-s.stale:
			if time.Since(idle) > longestPause {
				backoff = shortestPause
			}
		}
		if due = nil; m.isHeld(s) {
			continue
		}
		m.slots[s.Group] <- struct{}{}
		r := m.check(ctx, s)
		<-m.slots[s.Group]
		if ctx.Err() != nil {
			return
		}
		if backoff = min(2*backoff, s.retry); m.publish(s, r) {
			backoff = shortestPause
		}
		switch {
		case r.unsettled:
			due = time.After(min(2*backoff, s.retry))
		case s.resync > 0:
			due = time.After(s.resync - rand.N(s.resync/4)) //nolint:gosec // only spreads the load
		}
		if !pause(ctx, min(backoff, longestPause)) {
			return
		}
	}
}

// check runs the subject as a graph of one stage, since an engine cleans all text and contains a panic.
func (m *Monitor) check(ctx context.Context, s *subject) (r result) {
	stage := s.Stage(func(ctx context.Context, t *step.Task) (step.Outcome, error) {
		outcome, err := s.observe(ctx, t, &r)
		r.absent = outcome.Absent
		return outcome, err
	})
	run := stage.Run
	stage.Needs, stage.Run = nil, func(ctx context.Context, reporter engine.Reporter) (engine.Outcome, error) {
		outcome, err := run(ctx, reporter)
		if err != nil {
			return outcome, err
		}
		return outcome, s.judge(ctx, &r)
	}
	e, err := engine.New([]engine.Stage{stage}, engine.Options{Clean: m.opts.Clean})
	if err != nil {
		return unchecked(engine.Blocked, err.Error())
	}
	if e.Run(kube.Impatient(ctx)); r.cutOff {
		return unchecked(engine.Blocked, "the API server does not answer")
	}
	r.StageView = e.Snapshot().Stages[0]
	r.unsettled = r.unsettled || r.absent || r.State != engine.Done
	events, _ := e.Since(0)
	for _, event := range events {
		if event.Stage.Message == step.DiffTitle {
			r.Diff = append(r.Diff, event.Details...)
		}
	}
	return r
}

// judge fails if a subject that has passed its check shows what a wait would report as a problem.
func (s *subject) judge(ctx context.Context, r *result) error {
	if s.suspecter == nil {
		return nil
	}
	if r.well || r.cutOff {
		s.suspecter.Forget()
		return nil
	}
	problem, found := s.suspecter.Suspect(ctx)
	if r.unsettled = r.unsettled || found; problem == nil {
		return nil
	}
	return &engine.Failure{Problem: *problem, Err: errors.New(problem.Cause)}
}

// pause reports whether ctx outlasted it.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

// keepWatching starts a watch again whenever it ends, and waits longer, up to longest, each time that it ends at once.
func (m *Monitor) keepWatching(ctx context.Context, longest time.Duration, watch func()) {
	m.running.Go(func() {
		for wait := shortestPause; ; wait = min(2*wait, longest) {
			began := time.Now()
			if watch(); time.Since(began) > longest {
				wait = shortestPause
			}
			if !pause(ctx, wait) {
				return
			}
		}
	})
}
