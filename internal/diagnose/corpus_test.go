package diagnose

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bootui/internal/diagnose/paste"
)

// sample is an error text, in the form that a program prints it, with the code that it should get.
type sample struct {
	file, code, cause, text string
	// also are the codes of unrelated problems in the same text.
	also []string
}

func samples(t testing.TB) []sample { return slices.Concat(wholeSamples(t), phraseSamples(t)) }

// wholeSamples each follow a line "== CODE", "== CODE: part of the cause" or "== CODE + CODE".
func wholeSamples(t testing.TB) (all []sample) {
	for file, data := range readAll(t, "testdata/*.txt") {
		for _, entry := range strings.Split("\n"+data, "\n== ")[1:] {
			head, text, _ := strings.Cut(entry, "\n")
			head, cause, _ := strings.Cut(head, ": ")
			codes := strings.Split(head, " + ")
			all = append(all, sample{file, codes[0], cause, strings.TrimSpace(text), codes[1:]})
		}
	}
	return all
}

// phraseSamples are one a line, below "=== CODE", with ⏎ for a line break. "--- TEXT" starts each of those that follow with TEXT.
func phraseSamples(t testing.TB) (all []sample) {
	for file, data := range readAll(t, "testdata/phrases/*.txt") {
		var code, start string
		for line := range strings.SplitSeq(strings.TrimSpace(data), "\n") {
			switch mark, rest, _ := strings.Cut(line, " "); mark {
			case "===":
				code, start = rest, ""
			case "---":
				start = rest
			default:
				all = append(all, sample{file: file, code: code, text: strings.ReplaceAll(strings.TrimSpace(start+" "+line), " ⏎ ", "\n")})
			}
		}
	}
	return all
}

func readAll(t testing.TB, pattern string) map[string]string {
	t.Helper()
	files, _ := filepath.Glob(pattern)
	if len(files) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	texts := map[string]string{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		texts[file] = string(data)
	}
	return texts
}

func TestPastedTextGetsItsCodeAndNames(t *testing.T) {
	for _, s := range samples(t) {
		p := ExplainText(s.text)
		if p.Code != s.code || !strings.Contains(p.Cause, s.cause) {
			t.Errorf("%s: want %s %q, got %s %q for %q", s.file, s.code, s.cause, p.Code, p.Cause, s.text)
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
	for _, s := range wholeSamples(t) {
		if strings.Contains(s.text, "\n") {
			continue
		}
		for name, disguise := range disguises {
			if paste.OriginOf(disguise(s.text)).Relation != paste.OriginOf(s.text).Relation {
				continue // a bare error could be any program's once it is inside a log line
			}
			if p := ExplainText(disguise(s.text)); p.Code != s.code {
				t.Errorf("%s: got %s, want %s:\n%s", name, p.Code, s.code, disguise(s.text))
			}
		}
	}
}

// Each word of each sample is in turn given a hostile tail. Whatever is then
// recognised, the tail must not reach the fix.
func TestNamesCannotSmuggleSyntaxIntoAFix(t *testing.T) {
	for _, s := range wholeSamples(t) {
		words := strings.Split(s.text, " ")
		if len(words) > 40 || !strings.ContainsAny(ExplainText(s.text).Fix, "\n") {
			continue
		}
		for i, word := range words {
			words[i] = strings.TrimRight(word, `:,"`) + "$(evil);evil" + word[len(strings.TrimRight(word, `:,"`)):]
			if p := ExplainText(strings.Join(words, " ")); strings.Contains(p.Fix, "evil") {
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
		if p := ExplainText(text); p.Code == "" || p.Cause == "" || p.Error != text {
			t.Errorf("incomplete explanation: %+v", p)
		}
	})
}
