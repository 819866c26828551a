package diagnose

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// onError matches an error of one type, anywhere in the chain. explain may return nil.
func onError[E error](explain func(E) *Problem) Matcher {
	return func(e Evidence) *Problem {
		if err, ok := errors.AsType[E](e.Err); ok {
			return explain(err)
		}
		return nil
	}
}

// onSentinel matches an error that wraps target.
func onSentinel(target error, cause string) Matcher {
	return func(e Evidence) *Problem {
		if errors.Is(e.Err, target) {
			return &Problem{Cause: cause}
		}
		return nil
	}
}

// either takes the first explanation.
func either(matchers ...Matcher) Matcher {
	return func(e Evidence) *Problem {
		for _, match := range matchers {
			if p := match(e); p != nil {
				return p
			}
		}
		return nil
	}
}

// A sign describes a record that gives a cause away. It reads as a sentence:
//
//	text("no such host").with("lookup {host}").unless("dial udp").says(cause, fix)
type sign struct {
	phrases    []phrase
	inDetails  bool
	conditions []func(*clue) bool
}

// clue is a record that may show a sign, and all that surrounds it.
type clue struct {
	*hit
	record   record
	later    []record
	source   *source
	evidence Evidence
}

// text is the sign of any of the phrases in the error or in a finding's message.
func text(anyOf ...string) sign { return sign{phrases: phrases(anyOf...)} }

// logged is like text, but also reads a finding's details. A container can log
// anything, so its phrases must be ones that only their cause would write.
func logged(anyOf ...string) sign { return sign{phrases: phrases(anyOf...), inDetails: true} }

// errorText is like text, but reads only the error.
func errorText(anyOf ...string) sign {
	return text(anyOf...).where(func(c *clue) bool { return c.source.finding == nil })
}

// finding is the sign of a finding with one of the reasons. An empty kind is any kind.
func finding(kind string, reasons ...string) sign {
	return sign{}.where(func(c *clue) bool {
		f := c.source.finding
		return f != nil && (kind == "" || f.Kind == kind) && slices.Contains(reasons, f.Reason)
	})
}

func (s sign) where(condition func(*clue) bool) sign {
	s.conditions = append(slices.Clip(s.conditions), condition)
	return s
}

// with also requires one of the phrases in the same record.
func (s sign) with(anyOf ...string) sign {
	all := phrases(anyOf...)
	return s.where(func(c *clue) bool { return c.learn(findAny(all, c.record)) })
}

// near also requires one of the phrases somewhere in the same error or finding.
func (s sign) near(anyOf ...string) sign {
	all := phrases(anyOf...)
	return s.where(func(c *clue) bool { return c.learn(findAny(all, c.source.records...)) })
}

// unless rules out a record that holds one of the phrases.
func (s sign) unless(anyOf ...string) sign {
	all := phrases(anyOf...)
	return s.where(func(c *clue) bool {
		return findAny(all, c.record) == nil && (c.record.twin == nil || findAny(all, *c.record.twin) == nil)
	})
}

// unlessLater rules out a record of a log that goes on to show a recovery.
func (s sign) unlessLater(anyOf ...string) sign {
	all := phrases(anyOf...)
	return s.where(func(c *clue) bool {
		rest := record{text: c.record.text[c.end:]}
		rest.lower = strings.ToLower(rest.text)
		return findAny(all, rest) == nil && findAny(all, c.later...) == nil
	})
}

// unlessAnywhere rules out a sign if the error or any finding holds one of the phrases.
func (s sign) unlessAnywhere(anyOf ...string) sign {
	all := phrases(anyOf...)
	return s.where(func(c *clue) bool {
		return !slices.ContainsFunc(c.evidence.all, func(other *source) bool { return findAny(all, other.records...) != nil })
	})
}

// unlessNow rules out a finding if the last line of any about the same thing shows a recovery.
func (s sign) unlessNow(anyOf ...string) sign {
	all := phrases(anyOf...)
	return s.where(func(c *clue) bool {
		f := c.source.finding
		return f == nil || !slices.ContainsFunc(c.evidence.all, func(other *source) bool {
			return other.finding != nil && other.finding.Subject() == f.Subject() && findAny(all, other.records[len(other.records)-1]) != nil
		})
	})
}

// during requires a stage whose ID has one of the prefixes.
func (s sign) during(prefixes ...string) sign {
	return s.where(func(c *clue) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(c.evidence.Stage, p) })
	})
}

// stalled requires that nothing has moved for as long as a pod takes to start.
// It suits a sign whose own age includes healthy waiting for something else.
func (s sign) stalled() sign {
	return s.where(func(c *clue) bool { return c.evidence.Still >= lasting })
}

// onceNodesAreReady rules out a cluster that is still gaining nodes.
func (s sign) onceNodesAreReady() sign {
	return s.where(func(c *clue) bool { return c.evidence.NodesReady })
}

// means completes a sign with the template of its cause. The fix is the page's.
func (s sign) means(cause string) Matcher { return s.says(cause, "") }

// says completes a sign with the templates of its cause and fix; see fill.
func (s sign) says(cause, fix string) Matcher {
	return func(e Evidence) *Problem {
		c := s.find(e)
		if c == nil {
			return nil
		}
		return &Problem{Cause: sentence(c.fill(cause, prose)), Evidence: c.shown(), Fix: c.fill(cmp.Or(fix, e.remedy), inert)}
	}
}

func (s sign) find(e Evidence) *clue {
	for _, src := range e.sources {
		records := src.records
		if src.finding != nil && !s.inDetails {
			records = records[:1]
		}
		for i, r := range records {
			h := findAny(s.phrases, r)
			if h == nil && len(s.phrases) > 0 {
				continue
			}
			if h == nil {
				h = &hit{facts: map[string]string{}}
			}
			c := &clue{hit: h, record: r, later: records[i+1:], source: src, evidence: e}
			if !slices.ContainsFunc(s.conditions, func(holds func(*clue) bool) bool { return !holds(c) }) {
				return c
			}
		}
	}
	return nil
}

// learn adds the facts of another hit, and reports whether there was one.
func (c *clue) learn(h *hit) bool {
	if h == nil {
		return false
	}
	for name, value := range h.facts {
		if c.facts[name] == "" {
			c.facts[name] = value
		}
	}
	return true
}
