package diagnose

import (
	"errors"
	"slices"

	"bootui/internal/cluster"
	"bootui/internal/diagnose/phrase"
)

// Matcher recognises one piece of evidence: the error, or a finding.
type Matcher struct {
	find func(*source) *match
	// signs are those that find uses, for the test that each phrase has a sample.
	signs []phrase.Sign
}

// onError matches an error of one type, anywhere in the chain. explain may return nil. A Problem without a Fix gets the page's.
func onError[E error](explain func(E) *Problem) Matcher {
	return Matcher{find: func(s *source) *match {
		if err, ok := errors.AsType[E](s.err); ok {
			if p := explain(err); p != nil {
				return &match{typed: p}
			}
		}
		return nil
	}}
}

// onSentinel matches an error that wraps target.
func onSentinel(target error, cause string) Matcher {
	return onError(func(err error) *Problem {
		if !errors.Is(err, target) {
			return nil
		}
		return &Problem{Cause: cause}
	})
}

// text is the sign of one of the phrases.
func text(anyOf ...string) phrase.Sign { return phrase.Any(anyOf...) }

// onMessage matches the first of the signs that is in the error, or in a finding's message or event.
func onMessage(signs ...phrase.Sign) Matcher {
	return Matcher{signs: signs, find: func(s *source) *match { return findSign(signs, s.said) }}
}

// onLog is like onMessage, but also reads a finding's log. A container can log anything, so the phrases must be
// ones that only their cause would write.
func onLog(signs ...phrase.Sign) Matcher {
	return Matcher{signs: signs, find: func(s *source) *match { return findSign(signs, s.logged) }}
}

func findSign(signs []phrase.Sign, t *phrase.Text) *match {
	for _, sign := range signs {
		if hit := sign.Find(t); hit != nil {
			return &match{cause: sign.Cause, fix: sign.Fix, hit: hit}
		}
	}
	return nil
}

// findingTest picks findings by their fields.
type findingTest func(cluster.Finding) bool

// onFinding picks the findings with one of the reasons. An empty kind is any kind.
func onFinding(kind string, reasons ...string) findingTest {
	return func(f cluster.Finding) bool {
		return (kind == "" || f.Kind == kind) && slices.Contains(reasons, f.Reason)
	}
}

func (t findingTest) where(also findingTest) findingTest {
	return func(f cluster.Finding) bool { return t(f) && also(f) }
}

// means completes a matcher with the template of its cause. The fix is the page's.
func (t findingTest) means(cause string) Matcher { return t.says(cause, "") }

// says completes a matcher with the templates of its cause and fix.
func (t findingTest) says(cause, fix string) Matcher {
	return Matcher{find: func(s *source) *match {
		if s.finding == nil || !t(*s.finding) {
			return nil
		}
		return &match{cause: cause, fix: fix}
	}}
}

// saying completes a matcher with signs that count only in such a finding's message.
func (t findingTest) saying(signs ...phrase.Sign) Matcher {
	return Matcher{signs: signs, find: func(s *source) *match {
		if s.finding == nil || !t(*s.finding) {
			return nil
		}
		return findSign(signs, s.said)
	}}
}

// either takes the first matcher that matches.
func either(matchers ...Matcher) Matcher {
	var signs []phrase.Sign
	for _, m := range matchers {
		signs = append(signs, m.signs...)
	}
	return Matcher{signs: signs, find: func(s *source) *match {
		for _, m := range matchers {
			if found := m.find(s); found != nil {
				return found
			}
		}
		return nil
	}}
}
