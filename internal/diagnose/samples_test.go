package diagnose

import (
	"slices"
	"testing"

	"bootui/internal/diagnose/paste"
	"bootui/internal/diagnose/phrase"
)

// A phrase that no sample shows may be misspelt, or may never win.
func TestEveryPhraseHasASample(t *testing.T) {
	own := map[string][]*phrase.Text{}
	var all []*phrase.Text
	for _, s := range samples(t) {
		read := paste.Read(s.text)
		own[s.code], all = append(own[s.code], read), append(all, read)
	}
	check := func(code string, signs []phrase.Sign) {
		for _, sign := range signs {
			for _, missing := range sign.Unsampled(own[code], all) {
				t.Errorf("%s: no sample in testdata has %q", code, missing)
			}
		}
	}
	for _, page := range catalogue() {
		for _, rule := range page.Rules {
			check(page.Code, rule.Match.signs)
		}
	}
	for _, rule := range paste.Rules() {
		check(rule.Code, rule.Signs)
	}
}

// Were two codes left standing, the order of the rules or the length of a phrase would choose between them.
func TestPrecedenceDecidesEverySample(t *testing.T) {
	for _, s := range samples(t) {
		var codes []string
		for _, m := range rank(newPastedScene(s.text).textMatches()) {
			codes = append(codes, m.page.Code)
		}
		if len(codes) > 1 && !slices.Equal(codes[1:], s.also) {
			t.Errorf("%v tie; give one a weight or Hides, or list the rest after the sample's code: %q", codes, s.text)
		}
	}
}

// A sign can have its samples and still never be heard, if a more general one of the same code comes first.
func TestEverySignExplainsASample(t *testing.T) {
	heard := map[[3]string]bool{}
	for _, s := range samples(t) {
		if ranked := rank(newPastedScene(s.text).textMatches()); len(ranked) > 0 {
			heard[[3]string{ranked[0].page.Code, ranked[0].cause, ranked[0].fix}] = true
		}
	}
	for _, rule := range paste.Rules() {
		for _, sign := range rule.Signs {
			if !heard[[3]string{rule.Code, sign.Cause, sign.Fix}] {
				t.Errorf("%s: other signs explain every sample of %q", rule.Code, sign.Cause)
			}
		}
	}
}
