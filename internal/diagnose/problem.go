package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bootui/internal/cluster"
	"bootui/internal/diagnose/phrase"
)

const (
	maxEvidence = 16  // lines
	maxLine     = 600 // bytes of a cause, or of a line of evidence
	maxOthers   = 2   // further problems that are named beside the first
	logContext  = 6   // lines from the end of a log
)

// explain words the first of the ranked matches, and names the others.
func (s *scene) explain(ranked []*match) Problem {
	if len(ranked) == 0 {
		return s.finish(Problem{Code: Unknown, Cause: "bootui has no explanation for this error.", Evidence: describeAll(s.Findings), Retryable: true},
			maxEvidence)
	}
	best := ranked[0]
	p := s.word(best)
	p.Code, p.Retryable = best.page.Code, best.page.Retryable
	if best.weight() >= phrase.Vague && best.source.finding == nil {
		p.Evidence = append(p.Evidence, describeAll(s.Findings)...)
	}
	limit := maxEvidence
	if best.typed != nil {
		limit = len(p.Evidence) // what needs confirming, above all, must be shown whole
	}
	p = s.finish(p, limit)
	if best.weight() <= phrase.Symptom {
		for _, other := range ranked[1:min(len(ranked), 1+maxOthers)] {
			p.Evidence = append(p.Evidence, fmt.Sprintf("also (%s): %s", other.page.Code, clip(s.word(other).Cause, maxLine)))
		}
	}
	return p
}

// word returns a match's cause, evidence and fix, redacted and not yet cut.
func (s *scene) word(m *match) Problem {
	f := facts{scene: s, source: m.source, hit: m.hit}
	if p := m.typed; p != nil {
		return Problem{Cause: s.Redact(p.Cause), Evidence: s.redactLines(p.Evidence), Fix: cmp.Or(s.Redact(p.Fix), f.advice(m.page.Fix))}
	}
	p := Problem{Cause: sentence(f.fill(m.cause, prose)), Fix: f.advice(cmp.Or(m.fix, m.page.Fix))}
	switch finding := m.source.finding; {
	case finding != nil && m.inLog():
		p.Evidence = describeWith(*finding, m.hit.Record.Raw)
	case finding != nil:
		p.Evidence = describe(*finding)
	case s.pasted && m.hit != nil:
		p.Evidence = []string{excerpt(m.hit)}
	}
	return p
}

// finish adds the error, drops the evidence that repeats it, and cuts what is too long.
func (s *scene) finish(p Problem, maxLines int) Problem {
	p.Error, p.Cause = s.errText, clip(p.Cause, maxLine)
	var lines []string
	for _, line := range p.Evidence {
		if s.pasted || !s.repeatsError(line) {
			lines = append(lines, clip(line, maxLine))
		}
	}
	if len(lines) > maxLines {
		lines = append(lines[:maxLines-1], fmt.Sprintf("(%d more lines)", len(lines)-maxLines+1))
	}
	p.Evidence = lines
	return p
}

// repeatsError reports whether the error holds the line, or the message of the finding that the line sums up.
func (s *scene) repeatsError(line string) bool {
	if i := slices.IndexFunc(s.Findings, func(f cluster.Finding) bool { return f.Message != "" && f.String() == line }); i >= 0 {
		line = s.Findings[i].Message
	}
	const trivial = 12 // bytes that may be in the error by chance
	return len(line) > trivial && strings.Contains(oneLine(s.errText), oneLine(line))
}

// describe returns a finding as lines of evidence. For something that has crashed, the line of its log that says why comes first.
func describe(f cluster.Finding) []string {
	if f.Exit == nil {
		return describeWith(f, "")
	}
	line, _ := lastWords(f.Log)
	return describeWith(f, line)
}

func describeWith(f cluster.Finding, first string) []string {
	lines := []string{first, f.String(), labelled("event: ", f.Event), labelled("its log cannot be read: ", f.LogError)}
	if f.Exit != nil {
		lines = append(lines, f.Exit.String())
	}
	lines = append(lines, f.Details...)
	lines = append(lines, labelled("network plugin: daemonset ", strings.Join(f.CNIs, ", ")), labelled("certificate names: ", strings.Join(f.CertNames, ", ")))
	for _, line := range f.Log[max(0, len(f.Log)-logContext):] {
		if line != first {
			lines = append(lines, labelled("log: ", line))
		}
	}
	lines = append(lines, labelled("image: ", f.Image), labelled("node: ", f.Node))
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

func describeAll(findings []cluster.Finding) (lines []string) {
	for _, f := range findings {
		lines = append(lines, describe(f)...)
	}
	return lines
}

var (
	fatalLine = phrase.Lazy(`(?i:\bfatal\b|\[emerg\]|command failed|level\W{1,3}panic)|(?:^|\s)(?:panic|Error): |(?:^|\s)F\d{4} \d`)
	errorLine = phrase.Lazy(`(?i:error|exception|cannot|unable to|failed|denied)|(?:^|\s)E\d{4} \d`)
)

// lastWords returns the line of a log that best says why its program ended, and whether that line calls itself fatal.
func lastWords(log []string) (line string, fatal bool) {
	for _, line := range slices.Backward(log) {
		if fatalLine().MatchString(line) {
			return line, true
		}
	}
	for _, line := range slices.Backward(log) {
		if errorLine().MatchString(line) {
			return line, false
		}
	}
	return strings.Join(log[max(0, len(log)-1):], ""), false
}

// excerpt is the part of a record around a hit.
func excerpt(h *phrase.Hit) string {
	const lead = 120
	switch raw := oneLine(h.Record.Raw); {
	case len(raw) <= maxLine:
		return raw
	case h.Start > lead:
		return "…" + strings.ToValidUTF8(h.Record.Text[h.Start-lead:], "")
	}
	return h.Record.Text
}

// sentence capitalises the stock words that a fact or a fallback may put first. Any other first word is a name, and stays as it is.
func sentence(text string) string {
	first, _, _ := strings.Cut(text, " ")
	stock := []string{"a", "an", "the", "pod", "node", "job", "deployment", "daemonset", "statefulset", "replicaset", "service", "machine"}
	if slices.Contains(stock, first) {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}

func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + text
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}
