package ui

import (
	"errors"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"bootui/internal/engine"
	"bootui/internal/ui/screen/screentest"
)

func TestSelectionFollowsTheWorkUntilMoved(t *testing.T) {
	s := standard(installing()).selects(t, "node/cp-2")
	s.set("node/cp-1", engine.Running, "")
	s.refresh().selects(t, "node/cp-2")
	s.set("node/cp-3", engine.Failed, "")
	s.refresh().selects(t, "node/cp-3").keys("kk").selects(t, "node/cp-1")
	s.set("node/cp-2", engine.Failed, "")
	s.refresh().selects(t, "node/cp-1").shows(t, "n next problem")
	s.keys("n").selects(t, "node/cp-2").keys("n").selects(t, "node/cp-3").keys("n").selects(t, "node/cp-2")
	s.keys("g", "f").selects(t, "node/cp-2")
}

func TestWhatIsBeingReadStaysOnScreen(t *testing.T) {
	s := standard(installing()).keys("l")
	s.set("node/cp-3", engine.Failed, "")
	s.refresh().selects(t, "node/cp-2").keys("esc").selects(t, "node/cp-3")
}

func TestFolding(t *testing.T) {
	s := standard(crowded()).shows(t, "Machines 102/102 done (102 folded)", "(60 folded)").hides(t, "✓ cp-1")
	s.keys("g", " ").shows(t, "✓ cp-1").keys("j", "left").hides(t, "✓ cp-1").selects(t, "")
	s.set("node/cp-7", engine.Failed, "")
	s.refresh().shows(t, "1 failed").keys("n").shows(t, "> ✗ cp-7")
}

func TestFilter(t *testing.T) {
	s := standard(crowded()).keys("/", "CP-42", "enter").selects(t, "node/cp-42").hides(t, "app-61")
	s.keys("/", "q").shows(t, "No stage matches").did(t).keys("esc").shows(t, "app-61")
}

func TestAFilteredOutStageIsNotActedOn(t *testing.T) {
	standard(broken()).keys("/", "z", "enter", "r", "s", "y").did(t)
}

func TestRetryReloadsFirst(t *testing.T) {
	s := standard(broken())
	s.reloadErr = errors.New("bootui.yaml:3: wrong\nbootui.yaml:9: also wrong")
	s.keys("r").did(t, "reload").shows(t, "bootui.yaml:3: wrong", "bootui.yaml:9: also wrong")
	s.reloadErr = nil
	s.keys("r").did(t, "reload", "retry app/cilium").hides(t, "wrong")

	s.set("app/metallb", engine.Failed, "")
	s.refresh().keys("R").did(t, "reload", "retry app/cilium", "retry app/metallb")
}

func TestRetryPressedTwiceRunsOnce(t *testing.T) {
	standard(broken()).keys("rr").did(t, "reload", "retry app/cilium")
}

func TestKeysThatDoNotApplySayWhy(t *testing.T) {
	s := standard(installing())
	s.keys("r").shows(t, "cp-2 is still running. Abort it with a")
	s.keys("k", "s").shows(t, "none has failed").keys("a").shows(t, "Only a running stage")
	s.keys("c").shows(t, "no fix to copy").keys("e").shows(t, "no editor for bootui.yaml at line 7").did(t)
}

func TestEditOpensTheLikeliestFile(t *testing.T) {
	s := standard(broken()).shows(t, "e edit v cilium.yaml")
	s.keys("e").shows(t, "bootui.yaml at line 7").keys("v").shows(t, "values/cilium.yaml at line 0")

	s.list.stage().Problem.Evidence = []string{"/etc/hosts:1 and lium.yaml:2 are not its files", "values/cilium.yaml:3: wrong"}
	s.keys("e").shows(t, "values/cilium.yaml at line 3").keys("v").shows(t, "bootui.yaml at line 7")

	s.files["app/cilium"] = append(s.files["app/cilium"], File{Path: "more.yaml"})
	s.keys("v").shows(t, "1 bootui.yaml 2 more.yaml").keys("2").shows(t, "more.yaml at line 0")

	s.reloadErr = errors.New("values/cilium.yaml:4: wrong")
	s.keys("r").shows(t, "e edit cilium.yaml").keys("e").shows(t, "values/cilium.yaml at line 4")
	s.keys("j", "v").shows(t, "no other file")
}

func TestSkip(t *testing.T) {
	s := standard(broken()).keys("s").shows(t, "may fail without it: health")
	s.keys("enter").did(t).keys("s", "n").did(t).keys("s", "y").did(t, "skip app/cilium")

	s = standard(installing())
	s.set("api", engine.Failed, "")
	s.refresh().hides(t, "s skip").keys("s").shows(t, "api cannot be skipped: every later stage talks to the API").keys("y").did(t)
}

func TestAbortAsksFirst(t *testing.T) {
	standard(suspicious()).keys("a").did(t).keys("y").did(t, "abort node/cp-3")
}

func TestQuit(t *testing.T) {
	s := standard(installing()).keys("q").shows(t, "2 running stages: cp-2, cp-3").keys("n").did(t)
	s.keys("q", "y").did(t, "stop").shows(t, "stopping").keys("q").did(t, "leave")

	standard(installing()).keys("?", "ctrl+c").did(t, "stop").keys("ctrl+c").did(t, "leave")

	idle := broken()
	idle.set("app/metallb", engine.Done, "")
	standard(idle).keys("q").did(t, "stop")
}

func TestAnswers(t *testing.T) {
	for _, c := range []struct {
		name, phrase string
		keys, want   []string
	}{
		{"yes", "", []string{"y", "enter"}, []string{"answer survey true"}},
		{"the default is no", "", []string{"enter"}, []string{"answer survey false"}},
		{"a stray y", "", []string{"y"}, nil},
		{"keys meant for the list", "", []string{"jjy", "enter"}, nil},
		{"put off, then opened", "", []string{"esc", "y", "enter", "yes", "enter"}, []string{"answer survey true"}},
		{"the phrase", "home lab", []string{"hom", "e", " ", "labs", "backspace", "enter"}, []string{"answer survey true"}},
		{"yes is not the phrase", "homelab", []string{"yes", "enter"}, nil},
		{"no phrase", "homelab", []string{"enter"}, []string{"answer survey false"}},
	} {
		t.Run(c.name, func(t *testing.T) { standard(questioned(3, c.phrase)).keys(c.keys...).did(t, c.want...) })
	}
}

func TestAQuestionIsReadWholeBeforeItIsAnswered(t *testing.T) {
	s := standard(questioned(50, "")).keys("y", "enter").did(t).hides(t, "[y/N]")
	s.keys("enter").shows(t, "cp-50:", "[y/N]").keys("y", "enter").did(t, "answer survey true")
}

func TestAnAnswerIsNotCarriedToAnotherQuestion(t *testing.T) {
	s := standard(questioned(1, "")).keys("y")
	s.stages = questioned(2, "").stages
	s.refresh().shows(t, "cp-2:").keys("enter").did(t, "answer survey false")
}

func TestPastedTextIsNotCommands(t *testing.T) {
	s := standard(broken())
	screentest.Send(s.model, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("sy"), Paste: true})
	s.did(t).keys("/")
	screentest.Send(s.model, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("a\x1b[2J\ab"), Paste: true})
	s.shows(t, "/ab").hides(t, "\x1b").hides(t, "\a")
}

func TestLogFollowsPausesAndSearches(t *testing.T) {
	s := standard(broken()).keys("l")
	s.log("app/cilium", 1)
	s.refresh().shows(t, "following", "line 101 of").keys("k").shows(t, "paused")
	s.log("app/cilium", 50)
	s.refresh().shows(t, "line 100 of").keys("G").shows(t, "following", "line 151 of")

	s.keys("/", "Line 7", "enter").shows(t, "match 11 of 11", "line 79 of")
	s.keys("n").shows(t, "match 1 of 11", ">12:00:07 line 7 of").keys("N").shows(t, "match 11 of 11")
	s.keys("/", "(", "enter").shows(t, "no match").keys("esc", "f").shows(t, "following", "line 151 of")
}

func TestTheLogTellsWhatAQuietStageHasDone(t *testing.T) {
	s := standard(installing()).keys("j", "l")
	for _, status := range []string{"1 of 3 services are up", "2 of 3 services are up", ""} {
		s.set("node/cp-3", engine.Running, status)
		s.refresh()
	}
	s.set("node/cp-3", engine.Failed, "it went away")
	s.refresh().refresh().shows(t, "waiting for the reboot 12:00:00 2 of 3 services are up 11:59:26 attempt 1 failed: it went away esc back")
}

func TestCopy(t *testing.T) {
	s := standard(broken()).keys("c").did(t, "copy "+imageFix).shows(t, "Sent the fix to the clipboard")
	s.keys("x", "c").did(t, "copy "+s.list.stage().Problem.Error)
}
