package ui

import (
	"strings"
	"testing"

	"bootui/internal/engine"
	"bootui/internal/ui/screen"
	"bootui/internal/ui/screen/screentest"
)

const fatalLine = `level=fatal msg="cannot start" error="open /etc/web/config.yaml: no such file or directory"`

func crashLoop() *engine.Problem {
	return &engine.Problem{
		Code: "crash-loop", Cause: "Container web of pod web/web-6d5f7c9b8-x7k2p keeps exiting with code 1, and has crashed 4 times in a row.",
		Evidence: []string{fatalLine, "pod web/web-6d5f7c9b8-x7k2p: web: CrashLoopBackOff", "exit code 1", "image: registry.example.test/web:v2"},
		Fix:      strings.Repeat("One of many possible causes, with the check that tells it from the others.\n", 15) + "The last.",
	}
}

func TestAFatalLineIsOnTheFirstScreen(t *testing.T) {
	run := broken()
	run.set("app/cilium", engine.Failed, "").Problem = crashLoop()
	s := standard(run).shows(t, fatalLine, "Fix One of many")
	screentest.Golden(t, "crashing.txt", s.View())
	s.keys("enter").shows(t, fatalLine).keys("G").shows(t, "More evidence", "image: registry")
}

func TestAnErrorThatTheCauseQuotesIsShownOnce(t *testing.T) {
	run := broken()
	run.set("app/cilium", engine.Failed, "").Problem = &engine.Problem{Code: "git-auth", Cause: "The server said: no entry.", Error: "no entry"}
	standard(run).hides(t, "Error").keys("x").shows(t, "no entry")
}

func TestSpareLinesGoToLongMessagesAndLogLines(t *testing.T) {
	run := broken()
	run.logs["app/cilium"][99].Line = strings.Repeat("long ", 30) + "end-of-line"
	s := start(run, 160, 45, screen.Unicode()).shows(t, "end-of-line").hides(t, "…")
	if n := strings.Count(s.View(), "needs."); n != 2 {
		t.Errorf("the cause ends %d times, want once in its row and once in the pane:\n%s", n, s.View())
	}
}

func TestARunEndsWhenOnlyANoIsInItsWay(t *testing.T) {
	run := installing()
	run.set("node/cp-2", engine.Failed, "").Problem = &engine.Problem{Code: "declined", Cause: "You answered no."}
	s := standard(run).refresh().did(t).shows(t, "■ cp-2 declined", "1 declined").hides(t, "failed")
	for _, v := range run.stages[5:] {
		run.set(v.ID, engine.Blocked, "")
	}
	run.set("node/cp-3", engine.Failed, "")
	s.refresh().did(t)
	run.set("node/cp-3", engine.Done, "")
	s.refresh().refresh().did(t, "stop")
}
