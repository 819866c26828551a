package diagnose

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bootui/internal/diagnose/paste"
)

// sample is an error text with the code that it should get. In testdata each
// follows a line "== CODE" or "== CODE: part of the cause".
type sample struct{ file, code, cause, text string }

func samples(t testing.TB) []sample {
	t.Helper()
	files, _ := filepath.Glob("testdata/*.txt")
	var all []sample
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range strings.Split("\n"+string(data), "\n== ")[1:] {
			head, text, _ := strings.Cut(entry, "\n")
			code, cause, _ := strings.Cut(head, ": ")
			all = append(all, sample{file, code, cause, strings.TrimSpace(text)})
		}
	}
	if len(all) == 0 {
		t.Fatal("no samples in testdata")
	}
	return all
}

func explainText(text string) Problem { return ExplainText(text) }

func TestPastedTextGetsItsCodeAndNames(t *testing.T) {
	for _, s := range samples(t) {
		p := explainText(s.text)
		if p.Code != s.code || !strings.Contains(p.Cause, s.cause) {
			t.Errorf("%s: %s\n got %s: %s\nwant %s: %s", s.file, s.text, p.Code, p.Cause, s.code, s.cause)
		}
		if p.Code != Unknown && (p.Fix == "" || len(p.Evidence) == 0 || placeholder().MatchString(p.Fix)) {
			t.Errorf("%s: incomplete explanation: %+v", s.file, p)
		}
	}
}

func TestTheWayTextWasCopiedDoesNotMatter(t *testing.T) {
	quote := func(text string) string {
		quoted, _ := json.Marshal(text)
		return string(quoted)
	}
	disguises := map[string]func(string) string{
		"JSON log":                func(s string) string { return `{"level":"error","msg":` + quote(s) + `}` },
		"escaped twice":           func(s string) string { return `time="2026-01-02T03:04:05Z" err=` + quote(quote(s)) },
		"coloured, in a JSON log": func(s string) string { return quote(strings.ReplaceAll(s, ": ", ":\x1b[0m \x1b[1;31m")) },
		"framed and wrapped at words": func(s string) string {
			var b strings.Builder
			for i, word := range strings.Fields(s) {
				if i%6 == 0 {
					b.WriteString(" │\r\n2026-01-02T03:04:05.678Z │")
				}
				b.WriteString(" " + word)
			}
			return "╷" + b.String() + "\r\n╵"
		},
		"wrapped by a terminal": func(s string) string {
			var lines []string
			for s = strings.Join(strings.Fields(s), " "); len(s) > 80; s = s[80:] {
				lines = append(lines, s[:80])
			}
			return strings.Join(append(lines, s), "\n")
		},
	}
	for _, s := range samples(t) {
		if strings.Contains(s.text, "\n") {
			continue
		}
		for name, disguise := range disguises {
			if paste.OriginOf(disguise(s.text)).Relation != paste.OriginOf(s.text).Relation {
				continue // a bare error could be any program's once it is inside a log line
			}
			if p := explainText(disguise(s.text)); p.Code != s.code {
				t.Errorf("%s: got %s, want %s:\n%s", name, p.Code, s.code, disguise(s.text))
			}
		}
	}
}

// Each word of each sample is in turn given a hostile tail. Whatever is then
// recognised, the tail must not reach the fix.
func TestNamesCannotSmuggleSyntaxIntoAFix(t *testing.T) {
	for _, s := range samples(t) {
		words := strings.Split(s.text, " ")
		if len(words) > 40 || !strings.ContainsAny(explainText(s.text).Fix, "\n") {
			continue
		}
		for i, word := range words {
			words[i] = strings.TrimRight(word, `:,"`) + "$(evil);evil" + word[len(strings.TrimRight(word, `:,"`)):]
			if p := explainText(strings.Join(words, " ")); strings.Contains(p.Fix, "evil") {
				t.Errorf("%s lets text into its fix:\n%s", p.Code, p.Fix)
			}
			words[i] = word
		}
	}
}

func FuzzExplain(f *testing.F) {
	for _, text := range []string{"", "\\u", "\xff: not found", "İİİ lookup İ on İ: no such host", strings.Repeat("é", 900) + " OOMKilled"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if p := explainText(text); p.Code == "" || p.Cause == "" || p.Error != text {
			t.Errorf("incomplete explanation: %+v", p)
		}
	})
}
