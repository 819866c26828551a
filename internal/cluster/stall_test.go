package cluster

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestStallTimeoutBoundsSilenceAndNotAChain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outer, cancel := WithStallTimeout(t.Context(), 10*time.Second)
		defer cancel()
		inner, cancel := WithStallTimeout(outer, 5*time.Second)
		defer cancel()
		call, cancel := context.WithCancel(inner)
		defer cancel()
		for range 100 {
			time.Sleep(4 * time.Second)
			Replied(call)
		}
		if err := errors.Join(call.Err(), outer.Err()); err != nil {
			t.Fatalf("a chain of replies ended with %v", err)
		}

		last := time.Now()
		<-call.Done()
		if waited := time.Since(last); waited != 5*time.Second || !errors.Is(call.Err(), context.DeadlineExceeded) || outer.Err() != nil {
			t.Errorf("after %s of silence: %v, and outside %v", waited, call.Err(), outer.Err())
		}
	})
}

func TestStallTimeoutKeepsItsParentsCause(t *testing.T) {
	cause := errors.New("stopped")
	parent, stop := context.WithCancelCause(t.Context())
	ctx, cancel := WithStallTimeout(parent, time.Hour)
	defer cancel()
	stop(cause)
	if <-ctx.Done(); !errors.Is(context.Cause(ctx), cause) || !errors.Is(ctx.Err(), context.Canceled) {
		t.Errorf("ended with %v, caused by %v", ctx.Err(), context.Cause(ctx))
	}
}
