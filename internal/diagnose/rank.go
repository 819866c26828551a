package diagnose

import (
	"cmp"
	"slices"

	"bootui/internal/diagnose/phrase"
)

// match is a rule that has recognised a source.
type match struct {
	page   *Page
	rule   Rule
	source *source
	// typed is what a rule made of a typed error. Any other match has templates, and a hit if it went by a phrase.
	typed      *Problem
	cause, fix string
	hit        *phrase.Hit
}

func (m *match) due() bool { return m.source.age >= m.rule.Grace }

// weight is the rule's, except that a machine's trouble counts for no more than an app's own symptoms.
func (m *match) weight() phrase.Weight {
	if m.source.background {
		return max(m.rule.Weight, phrase.Symptom)
	}
	return m.rule.Weight
}

// beats is the declared precedence: by weight, and then by the pages' Hides.
func (m *match) beats(other *match) bool {
	return m.weight() < other.weight() || m.weight() == other.weight() && m.page.hides(other.page.Code)
}

// claimedBy reports whether a better match will give the source another code once its grace is over. Until then the
// source is normal: a webhook's untrusted certificate must not pass for the API server's. What a container logs may
// refine its crash later, but does not hide it meanwhile.
func (m *match) claimedBy(all []*match) bool {
	return slices.ContainsFunc(all, func(other *match) bool {
		return other.source == m.source && other.page != m.page && !other.due() && !other.inLog() && other.beats(m)
	})
}

func (m *match) inLog() bool { return m.hit != nil && m.hit.Index >= len(m.source.said.Records) }

// rank returns one match for each code that nothing beats, the best founded first.
func rank(matches []*match) []*match {
	unbeaten := slices.DeleteFunc(slices.Clone(matches), func(m *match) bool {
		return slices.ContainsFunc(matches, func(other *match) bool { return other.beats(m) })
	})
	slices.SortStableFunc(unbeaten, func(a, b *match) int { return cmp.Compare(a.doubt(), b.doubt()) })

	var ranked []*match
	for _, m := range unbeaten {
		if !slices.ContainsFunc(ranked, func(other *match) bool { return other.page == m.page }) {
			ranked = append(ranked, m)
		}
	}
	slices.SortStableFunc(ranked, func(a, b *match) int {
		return cmp.Or(cmp.Compare(a.doubt(), b.doubt()), cmp.Compare(b.strength(), a.strength()))
	})
	return ranked
}

// doubt orders the kinds of evidence, from the surest.
func (m *match) doubt() int {
	switch {
	case m.typed != nil:
		return 0
	case m.source.background:
		return 3
	case m.source.finding != nil:
		return 1
	}
	return 2
}

func (m *match) strength() int {
	if m.hit == nil {
		return 0
	}
	return m.hit.Strength
}
