package engine

import (
	"errors"
	"fmt"
)

var errOver = errors.New("the run is over")

// Retry runs a failed stage again.
func (e *Engine) Retry(id string) error {
	return e.command(id, func(t *task) error {
		if t.view.State != Failed {
			return fmt.Errorf("%s is %s: only a failed stage can be retried", id, t.view.State)
		}
		t.view.State, t.view.Problem = Pending, nil
		return nil
	})
}

// Skip carries on without a failed stage, releasing its dependents.
func (e *Engine) Skip(id string) error {
	return e.command(id, func(t *task) error {
		if t.stage.Essential != "" {
			return fmt.Errorf("%s cannot be skipped: %s", id, t.stage.Essential)
		}
		if t.view.State != Failed {
			return fmt.Errorf("%s is %s: only a failed stage can be skipped", id, t.view.State)
		}
		if t.stage.OnSkip != nil {
			t.stage.OnSkip()
		}
		e.move(t, Skipped, "skipped by the operator")
		return nil
	})
}

// Abort fails a running stage now, rather than at its deadline, so that it can
// be retried or skipped.
func (e *Engine) Abort(id string) error {
	return e.command(id, func(t *task) error {
		if t.attempt == nil {
			return fmt.Errorf("%s is %s: only a running stage can be stopped", id, t.view.State)
		}
		t.attempt.cancel(ErrAborted)
		return nil
	})
}

// Answer replies to the question of a waiting stage.
func (e *Engine) Answer(id string, agree bool) error {
	return e.command(id, func(t *task) error {
		if t.view.State != Waiting {
			return fmt.Errorf("%s is not asking anything", id)
		}
		t.attempt.answer <- agree
		t.attempt.resume()
		return nil
	})
}

// Update replaces the graph, as after an edit of the config. A stage that keeps
// its ID keeps its state, and its next attempt uses the new definition. One that
// is done, or ends so, runs again if its Inputs have changed.
func (e *Engine) Update(stages []Stage) error {
	order, err := sorted(stages)
	if err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stopping || e.result != "" {
		return errOver
	}

	byID := make(map[string]*task, len(stages))
	for _, s := range stages {
		if byID[s.ID] = e.byID[s.ID]; byID[s.ID] == nil {
			byID[s.ID] = &task{view: StageView{ID: s.ID, State: Pending}}
		}
	}
	for _, t := range e.tasks {
		if byID[t.stage.ID] == nil && t.view.State.Active() {
			return fmt.Errorf("%s is running, so it cannot be removed yet", t.stage.ID)
		}
	}

	e.byID, e.tasks, e.ordered = byID, nil, nil
	for i, s := range stages {
		t := byID[s.ID]
		t.stage = s
		t.view.Title, t.view.Group, t.view.Needs = e.opts.Clean(s.Title), s.Group, s.Needs
		t.view.Essential, t.view.Omitted = s.Essential, s.Omit != ""
		e.tasks = append(e.tasks, t)
		e.ordered = append(e.ordered, byID[order[i]])
	}
	signal(e.wake)
	return nil
}

func (e *Engine) command(id string, do func(*task) error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stopping || e.result != "" {
		return errOver
	}
	t, ok := e.byID[id]
	if !ok {
		return fmt.Errorf("there is no stage %q", id)
	}
	defer signal(e.wake)
	return do(t)
}
