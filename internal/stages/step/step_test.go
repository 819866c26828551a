package step

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"bootui/internal/cluster"
	"bootui/internal/engine"
)

func TestScopeTellsASkipFromWhatIsOnlySetAside(t *testing.T) {
	var s Scope
	s.Skip("skipped")
	s.SetAside("skipped")
	s.SetAside("aside")
	s.Skip("back")
	s.Restore("back")
	for id, want := range map[string][2]bool{"other": {true, false}, "skipped": {false, true}, "aside": {false, false}, "back": {true, false}} {
		if got := [2]bool{s.Has(id), s.Skipped(id)}; got != want {
			t.Errorf("%s: has, skipped = %v, want %v", id, got, want)
		}
	}
}

// startStep runs one step in an engine, inside a synctest bubble.
func startStep(t *testing.T, attended bool, st Step, work Func) *engine.Engine {
	t.Helper()
	e, err := engine.New([]engine.Stage{st.Stage(work)}, engine.Options{Attended: attended})
	if err != nil {
		t.Fatal(err)
	}
	go e.Run(t.Context())
	synctest.Wait()
	return e
}

func after(e *engine.Engine, d time.Duration) engine.StageView {
	time.Sleep(d)
	synctest.Wait()
	return e.Snapshot().Stages[0]
}

func TestConfirmNeedsTheFlagOrAnAnswer(t *testing.T) {
	for name, c := range map[string]struct{ given, attended, agree, declined, passes bool }{
		"the flag":     {given: true, passes: true},
		"nobody":       {},
		"a yes":        {attended: true, agree: true, passes: true},
		"a no":         {attended: true, declined: true},
		"flag, at tty": {given: true, attended: true, passes: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			var err error
			e := startStep(t, c.attended, Step{ID: "ask"}, func(ctx context.Context, task *Task) (Outcome, error) {
				err = task.Confirm(ctx, Consent{Question: "Wipe?", Flag: "--yes", Given: c.given})
				return Outcome{}, nil
			})
			if c.attended && !c.given {
				_ = e.Answer("ask", c.agree)
			}
			if state := after(e, 0).State; state != engine.Done {
				t.Fatalf("%s: it is %s", name, state)
			}
			refusal, refused := errors.AsType[*cluster.ConsentError](err)
			if (err == nil) != c.passes || !c.passes && (!refused || refusal.Declined != c.declined || !cluster.IsPermanent(err)) {
				t.Errorf("%s: %v", name, err)
			}
		})
	}
}

func TestAWaitIsExplainedOnceItsReasonHasLasted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reasons := make(chan error, 1)
		reasons <- &cluster.LeaseHeldError{Holder: "laptop"}
		e := startStep(t, false, Step{ID: "app/web", Timeout: time.Hour}, func(ctx context.Context, task *Task) (Outcome, error) {
			var reason error
			return Outcome{}, cluster.Wait{For: "it"}.Until(ctx, task, func(context.Context) error {
				select {
				case reason = <-reasons:
				default:
				}
				return reason
			})
		})
		if p := after(e, 3*time.Second).Problem; p != nil {
			t.Errorf("explained within its grace: %+v", p)
		}
		if p := after(e, time.Minute).Problem; p == nil || p.Code != "lease-held" {
			t.Errorf("after a minute: %+v", p)
		}
		reasons <- errors.New("something else")
		if p := after(e, 5*time.Second).Problem; p != nil {
			t.Errorf("not withdrawn: %+v", p)
		}
		reasons <- &cluster.LeaseHeldError{Holder: "laptop"}
		if v := after(e, time.Hour); v.State != engine.Failed || v.Problem.Code != "lease-held" {
			t.Errorf("at its deadline it is %s: %+v", v.State, v.Problem)
		}
	})
}
