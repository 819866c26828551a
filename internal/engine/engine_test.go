package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"bootui/internal/engine"
)

const (
	pending  = engine.Pending
	running  = engine.Running
	waiting  = engine.Waiting
	done     = engine.Done
	failed   = engine.Failed
	skipped  = engine.Skipped
	blocked  = engine.Blocked
	canceled = engine.Canceled
)

func attended() engine.Options { return engine.Options{Attended: true} }

func TestBadGraphsAreRejected(t *testing.T) {
	for want, stages := range map[string][]engine.Stage{
		`two stages are named "a"`:             {stage("a", nil), stage("a", nil)},
		`"a" needs "x", which does not exist`:  {stage("a", nil, "x")},
		"need each other: b -> c -> b":         {stage("a", nil, "b"), stage("b", nil, "c"), stage("c", nil, "b")},
		"stages need each other: self -> self": {stage("self", nil, "self")},
	} {
		if _, err := engine.New(stages, engine.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAStageStartsWhenItsOwnNeedsAreMet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow, quick := make(gate), make(gate)
		r := start(t, engine.Options{},
			stage("slow", slow.run), stage("quick", quick.run),
			stage("after-quick", succeed, "quick"), stage("after-both", succeed, "slow", "quick"))
		r.expect(running, running, pending, pending)
		quick <- nil
		r.expect(running, done, done, pending)
		if got := r.view(3).Message; got != "needs slow" {
			t.Errorf("message %q", got)
		}
		slow <- nil
		r.expectResult(engine.ResultOK)
	})
}

func TestHeadlessRunReturnsWhenNothingCanRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		other := make(gate)
		r := start(t, engine.Options{},
			stage("a", fail), stage("b", succeed, "a"), stage("c", succeed, "b"), stage("other", other.run))
		r.expect(failed, blocked, blocked, running)
		other <- nil
		r.expectResult(engine.ResultFailed)
		if errs := r.Errors(); len(errs) != 1 || !errors.Is(errs[0], errBroken) {
			t.Errorf("errors %v", errs)
		}
		if r.Retry("a") == nil {
			t.Error("a retry was accepted after the run")
		}
	})
}

func TestTwoFailuresAreRetriedAndSkipped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := make(gate)
		r := start(t, attended(), stage("a", a.run), stage("b", fail), stage("c", succeed, "a", "b"))
		a <- errBroken
		r.expect(failed, failed, blocked)

		must(t, r.Retry("a"))
		r.expect(running, failed, blocked)
		if r.Retry("a") == nil || r.Skip("a") == nil || r.Retry("nope") == nil {
			t.Error("a command was accepted in the wrong state")
		}
		must(t, r.Skip("b"))
		r.expect(running, skipped, pending)
		a <- nil
		r.expectResult(engine.ResultSkipped)
		if v := r.view(0); v.Attempt != 2 || v.Problem != nil {
			t.Errorf("after the retry: %+v", v)
		}
	})
}

func TestEssentialStageCannotBeSkipped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := stage("api", fail)
		s.Essential = "everything needs it"
		r := start(t, attended(), s, stage("app", succeed, "api"))
		if err := r.Skip("api"); err == nil || !strings.Contains(err.Error(), s.Essential) {
			t.Errorf("got %v", err)
		}
		r.cancel()
		r.expectResult(engine.ResultFailed)
	})
}

func TestOmittedStageKeepsOrderAndResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first, omitted := make(gate), stage("b", fail, "a")
		omitted.Omit = "left out"
		r := start(t, engine.Options{}, stage("a", first.run), omitted, stage("c", succeed, "b"))
		r.expect(running, pending, pending)
		first <- nil
		r.expect(done, skipped, done)
		r.expectResult(engine.ResultOK)
	})
}

func TestParallelLimitsOnlyLimitedStages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := make(gate)
		a, b := stage("a", first.run), stage("b", hang)
		a.Limited, b.Limited = true, true
		r := start(t, engine.Options{Parallel: 1, Attended: true}, a, b, stage("free", hang))
		r.expect(running, pending, running)
		first <- errBroken
		r.expect(failed, running, running)
	})
}

func TestCancelWaitsForWorkersAndRefusesRetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		stubborn := func(ctx context.Context, _ engine.Reporter) (engine.Outcome, error) {
			<-release
			return engine.Outcome{}, ctx.Err()
		}
		r := start(t, attended(), stage("a", stubborn), stage("b", fail), stage("c", succeed, "a"))
		r.cancel()
		r.expect(running, failed, pending)
		if !r.Snapshot().Stopping || r.Retry("b") == nil {
			t.Error("the run is not stopping")
		}
		close(release)
		r.expectResult(engine.ResultCanceled)
		r.expect(canceled, failed, pending)
	})
}

func TestEachAttemptHasItsOwnDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := stage("a", hang)
		s.Timeout = time.Minute
		r := start(t, attended(), s)
		for range 2 {
			time.Sleep(time.Minute - time.Second)
			r.expect(running)
			time.Sleep(time.Second)
			r.expect(failed)
			if !errors.Is(r.Errors()[0], engine.ErrTimeout) {
				t.Fatalf("got %v", r.Errors())
			}
			must(t, r.Retry("a"))
		}
		r.expect(running)
		must(t, r.Abort("a"))
		r.expect(failed)
		if !errors.Is(r.Errors()[0], engine.ErrAborted) {
			t.Errorf("got %v", r.Errors())
		}
	})
}

func TestPanicFailsOnlyItsStage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		boom := func(context.Context, engine.Reporter) (engine.Outcome, error) { panic("boom") }
		r := start(t, engine.Options{}, stage("a", boom), stage("b", succeed))
		r.expect(failed, done)
		if v := r.view(0); !strings.Contains(v.Message, "boom") || len(r.Log("a")) == 0 {
			t.Errorf("message %q, %d log lines", v.Message, len(r.Log("a")))
		}
	})
}

func TestQuestionStopsTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := stage("a", func(ctx context.Context, r engine.Reporter) (engine.Outcome, error) {
			if err := r.Ask(ctx, engine.Question{Title: "Wipe?"}); err != nil {
				return engine.Outcome{}, err
			}
			return hang(ctx, r)
		})
		s.Timeout = time.Minute

		if r := start(t, engine.Options{}, s); !errors.Is(r.Errors()[0], engine.ErrUnattended) {
			t.Errorf("headless: %v", r.Errors())
		}

		r := start(t, attended(), s)
		must(t, r.Answer("a", false))
		r.expect(failed)
		if !errors.Is(r.Errors()[0], engine.ErrDeclined) {
			t.Errorf("declined: %v", r.Errors())
		}
		must(t, r.Retry("a"))
		time.Sleep(time.Hour)
		r.expect(waiting)
		must(t, r.Answer("a", true))
		if r.Answer("a", true) == nil {
			t.Error("one question took two answers")
		}
		time.Sleep(time.Minute - time.Second)
		r.expect(running)
		time.Sleep(time.Second)
		r.expect(failed)
	})
}

func TestUpdateKeepsStateAndTakesNewWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		busy := make(gate)
		r := start(t, attended(), stage("done", succeed), stage("a", fail), stage("busy", busy.run), stage("gone", fail))
		if r.Update([]engine.Stage{stage("a", succeed)}) == nil {
			t.Error("a running stage was removed")
		}
		must(t, r.Update([]engine.Stage{stage("done", fail), stage("new", succeed), stage("a", succeed, "new"), stage("busy", fail)}))
		r.expect(done, done, failed, running)
		must(t, r.Retry("a"))
		busy <- nil
		r.expectResult(engine.ResultOK)
	})
}

// On any graph, with any failures, a stage runs only after its needs, and an
// operator who keeps retrying gets to the end.
func TestRandomGraphs(t *testing.T) {
	for seed := range uint64(100) {
		synctest.Test(t, func(t *testing.T) {
			rnd := rand.New(rand.NewPCG(seed, 0))
			finished := make([]atomic.Bool, 2+rnd.IntN(20))
			var stages []engine.Stage
			for i := range finished {
				needs := rnd.Perm(i)[:rnd.IntN(min(i, 3)+1)]
				failures, takes := rnd.IntN(3), time.Duration(rnd.IntN(5))*time.Second
				s := engine.Stage{ID: fmt.Sprint(i), Limited: rnd.IntN(2) == 0}
				for _, need := range needs {
					s.Needs = append(s.Needs, fmt.Sprint(need))
				}
				s.Run = func(context.Context, engine.Reporter) (engine.Outcome, error) {
					for _, need := range needs {
						if !finished[need].Load() {
							t.Errorf("seed %d: %d ran before %d", seed, i, need)
						}
					}
					time.Sleep(takes)
					if failures--; failures >= 0 {
						return engine.Outcome{}, errBroken
					}
					finished[i].Store(true)
					return engine.Outcome{}, nil
				}
				stages = append(stages, s)
			}
			rnd.Shuffle(len(stages), func(i, j int) { stages[i], stages[j] = stages[j], stages[i] })

			r := start(t, engine.Options{Attended: true, Parallel: 2}, stages...)
			for range r.Watch() {
				for _, v := range r.Snapshot().Stages {
					if v.State == failed {
						must(t, r.Retry(v.ID))
					}
				}
			}
			r.expectResult(engine.ResultOK)
		})
	}
}

func TestReleaseFreesAllButStrictDependents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := make(gate)
		releasing := func(ctx context.Context, r engine.Reporter) (engine.Outcome, error) {
			r.Release()
			return node.run(ctx, r)
		}
		health := stage("health", succeed, "app", "node")
		health.Strict = true
		r := start(t, engine.Options{}, stage("node", releasing), stage("app", succeed, "node"), health)
		r.expect(engine.Running, engine.Done, engine.Pending)
		node <- errBroken
		r.expect(engine.Failed, engine.Done, engine.Blocked)
		r.expectResult(engine.ResultFailed)
	})
}

func TestUpdateRunsAgainWhatItsInputsAffect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node, app := make(gate), make(gate)
		graph := func(inputs string) []engine.Stage {
			first := stage("node", node.run)
			first.Inputs = inputs
			return []engine.Stage{first, stage("api", succeed, "node"), stage("app", app.run, "api")}
		}
		r := start(t, engine.Options{Attended: true}, graph("old")...)
		node <- nil
		app <- errBroken
		must(t, r.Update(graph("old")))
		r.expect(engine.Done, engine.Done, engine.Failed)

		// The retried stage waits for it, also through one that stays done.
		must(t, r.Update(graph("new")))
		must(t, r.Retry("app"))
		r.expect(engine.Running, engine.Done, engine.Pending)

		// An edit during the attempt is not lost either.
		must(t, r.Update(graph("newer")))
		node <- nil
		r.expect(engine.Running, engine.Done, engine.Pending)
		node <- nil
		app <- nil
		r.expectResult(engine.ResultOK)
		if attempts := []int{r.view(0).Attempt, r.view(1).Attempt}; attempts[0] != 3 || attempts[1] != 1 {
			t.Errorf("the attempts are %v", attempts)
		}
	})
}
