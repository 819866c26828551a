package e2e

import (
	"encoding/base64"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"unicode"

	"bootui/test/rig"
)

func TestConsole(t *testing.T) {
	t.Parallel()
	lab := rig.StartLab(t)
	base := lab.Read(t, "bootui.yaml")
	chart := func(name, more string) string {
		return "  - {name: " + name + ", namespace: " + name + ", chart: " + name + ", repo: " + lab.ChartRepo + more + "}\n"
	}

	t.Run("a broken values file is explained, edited and retried", func(t *testing.T) {
		lab.Write(t, "bootui.yaml", base+"apps:\n"+chart("dns", ", values: [dns.yaml]"))
		lab.Write(t, "dns.yaml", "image: Not An Image\n")
		lab.Write(t, "edit", "#!/bin/sh\necho \"editing $(basename \"$1\")\" >&2\nread -r line\necho \"$line\" >\"$1\"\n")
		declined := lab.Terminal(t, 80, 24, "up")
		declined.Expect(t, `(?s)wipe /dev/sda.*\[y/N\]`)
		declined.Type(t, rig.Enter)
		if summary := declined.Wait(t).Exits(t, 2).Stdout; strings.Contains(summary, "ailed") || !strings.Contains(summary, "Declined: survey") {
			t.Errorf("the summary after a no:\n%s", summary)
		}
		if calls := lab.Calls(t, ""); len(calls) > 0 {
			t.Fatalf("a bare Enter led to %v", calls)
		}

		cmd := lab.Command(t, "bootui", "up")
		cmd.Env = append(cmd.Env, "EDITOR="+lab.Path("edit"))
		console := rig.StartTerminal(t, cmd, 80, 24)
		console.Expect(t, `\[y/N\]`)
		console.Type(t, "y", rig.Enter)

		console.Expect(t, `(?s)> +✗ dns +failed.*Not An Image.*Fix.*r retry`)
		lab.Write(t, "dns.yaml", "image: [\n")
		console.Type(t, "r")
		console.Expect(t, `(?s)does not load.*dns\.yaml:\d`)
		console.Type(t, "e")
		console.Expect(t, `editing dns\.yaml`)
		console.Type(t, "image: registry.example.test/dns:v1", rig.Enter)
		console.Expect(t, `read again at the next retry`)
		console.Type(t, "r")
		rig.Contains(t, console.Wait(t).Exits(t, 0).Stdout, "app/dns", "are healthy")
	})

	t.Run("a failure is skipped, and its output stays text", func(t *testing.T) {
		lab.Write(t, "fail", "#!/bin/sh\nprintf 'loud \\033]0;owned\\007\\033[5m\\r noise\\n' >&2\nexit 7\n")
		lab.Write(t, "bootui.yaml", base+"apps:\n  - {name: check, run: [./fail]}\n  - {name: later, needs: [check], run: [touch, reached]}\n")
		console := lab.Terminal(t, 80, 24, "up")
		console.Expect(t, `(?s)> +✗ check +failed.*later +blocked`)
		console.Type(t, "l")
		console.Expect(t, `(?s)\[log\].*loud.*noise`)
		console.Type(t, "s")
		console.Expect(t, `(?s)Skip check\?.*depend on it.*later`)
		console.Type(t, "y")
		if summary := console.Wait(t).Exits(t, 3).Stdout; !regexp.MustCompile(`app/check +skipped`).MatchString(summary) {
			t.Errorf("the summary does not list the skip:\n%s", summary)
		}
		lab.Read(t, "reached")
		if raw := console.Raw(); strings.Contains(raw, "\x1b]0;") || strings.Contains(raw, "\x1b[5m") {
			t.Errorf("a command's escapes reached the terminal: %q", raw)
		}
	})

	t.Run("console, text and JSON carry the same explanation", func(t *testing.T) {
		lab.Write(t, "bootui.yaml", base+"apps:\n"+chart("metrics", ", values: [{image: Not An Image}]"))
		problem := lab.Up(t).Exits(t, 1).Stage(t, "app/metrics").Problem
		if problem == nil || problem.Code == "unknown" || problem.Fix == "" || len(problem.Evidence) == 0 {
			t.Fatalf("the JSON has %+v", problem)
		}
		text := lab.Run(t, "up").Exits(t, 1).Stdout

		cmd := lab.Command(t, "bootui", "up")
		cmd.Env = append(cmd.Env, "SSH_CONNECTION=test") // leave this computer's clipboard alone
		console := rig.StartTerminal(t, cmd, 119, 50)
		console.Expect(t, `> +✗ metrics +failed`)
		console.Type(t, rig.Enter)
		console.Expect(t, `(?s)\[details\].*bootui explain`)
		shown := console.Screen()
		console.Type(t, "c")
		console.Expect(t, `Sent the fix`)
		console.Type(t, "x")
		console.Expect(t, `(?s)\[raw error\].*copy raw error`)
		shown += console.Screen()
		console.Type(t, "q", "q")
		console.Wait(t).Exits(t, 1)

		for _, part := range append([]string{problem.Code, problem.Cause, problem.Fix, problem.Error}, problem.Evidence...) {
			for _, view := range []string{text, shown} {
				if !strings.Contains(consoleInk(view), consoleInk(part)) {
					t.Errorf("%q is missing from:\n%s", part, view)
				}
			}
		}
		rig.Contains(t, console.Raw(), "\x1b]52;c;"+base64.StdEncoding.EncodeToString([]byte(problem.Fix)))
	})

	t.Run("down and reset ask in the console", func(t *testing.T) {
		console := lab.Terminal(t, 80, 24, "down")
		console.Expect(t, `(?s)bootui down.*metrics.*\[y/N\]`)
		console.Type(t, "y", rig.Enter)
		rig.Contains(t, console.Wait(t).Exits(t, 0).Stdout, "uninstalled")

		console = lab.Terminal(t, 80, 24, "reset")
		console.Expect(t, `(?s)bootui reset.*type "lab"`)
		console.Type(t, "y", rig.Enter)
		console.Expect(t, `not the answer asked for`)
		if calls := lab.Calls(t, "Reset"); len(calls) > 0 {
			t.Fatalf("a y led to %v", calls)
		}
		console.Type(t, "lab", rig.Enter)
		console.Wait(t).Exits(t, 0)
		if calls := lab.Calls(t, "Reset"); len(calls) != 1 {
			t.Errorf("the machine got %v", calls)
		}
	})
}

// consoleInk is text without its layout.
func consoleInk(text string) string { return strings.Join(strings.Fields(text), "") }

// waitingConsole opens the console on a run that waits for a kubeconfig for good.
func waitingConsole(t *testing.T, env ...string) *rig.Terminal {
	t.Helper()
	p := rig.NewProject(t)
	p.Env = env
	p.Write(t, "bootui.yaml", "version: 1\nname: patient\nkubeconfig: {from: not-yet}\n")
	console := p.Terminal(t, 80, 24, "up")
	console.Expect(t, `(?s)> +\S kubeconfig +running.*q quit`)
	return console
}

func TestConsoleGivesTheTerminalBack(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			console := waitingConsole(t)
			console.Signal(signal)
			rig.Contains(t, console.Wait(t).Exits(t, 128+int(signal)).Stdout, "kubeconfig", "canceled")
		})
	}
	t.Run("the window is closed", func(t *testing.T) {
		console := waitingConsole(t)
		console.Close()
		if status := console.Process.Wait(t).Status; status != 129 && status != 1 {
			t.Errorf("exit status %d", status) // 1 if the read fails before the signal comes
		}
	})
	t.Run("ctrl+c", func(t *testing.T) {
		console := waitingConsole(t)
		console.Type(t, rig.CtrlC)
		console.Wait(t).Exits(t, 130)
	})
	t.Run("quit asks first", func(t *testing.T) {
		console := waitingConsole(t)
		console.Type(t, "q")
		console.Expect(t, `Quit while work is running\?`)
		console.Type(t, "y")
		console.Wait(t).Exits(t, 130)
	})
}

func TestConsoleSuitsTheTerminal(t *testing.T) {
	t.Parallel()
	styled := regexp.MustCompile(`\x1b\[[0-9;]*[1-9][0-9;]*m`)

	t.Run("resized, and never asked a question", func(t *testing.T) {
		console := waitingConsole(t)
		for _, size := range []struct {
			width, height int
			shows         string
		}{{160, 40, `Cluster.*│`}, {30, 8, `needs a terminal`}, {40, 10, `(?s)^ bootui.*q quit`}} {
			console.Resize(t, size.width, size.height)
			console.Expect(t, size.shows)
		}
		if query := regexp.MustCompile(`\x1b\]1[01];\?|\x1b\[6n|\x1b\[0?c`).FindString(console.Raw()); query != "" {
			t.Errorf("bootui sent %q, and would wait for the answer", query)
		}
		if !styled.MatchString(console.Raw()) {
			t.Error("there is no colour")
		}
	})
	t.Run("with no colour and no Unicode", func(t *testing.T) {
		raw := waitingConsole(t, "NO_COLOR=1", "LC_ALL=C").Raw()
		if styled.MatchString(raw) || strings.ContainsFunc(raw, func(r rune) bool { return r > unicode.MaxASCII }) {
			t.Errorf("bootui wrote %q", raw)
		}
	})
}
