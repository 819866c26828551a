// Package phrase finds fragments of messages in text, however the text was quoted, escaped or wrapped on its way.
//
// A phrase is written as it appears in a message. Case, quotation marks and the amount of white space do not matter. It may also contain:
//
//	...        up to 400 characters of anything
//	<a|b>      either text; one of them may be empty
//	{name}     one word, which becomes a fact
//	{name...}  several words, up to what follows or to the end
package phrase

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// pattern is a parsed phrase. Its expression is compiled only once a text holds all its literal parts.
type pattern struct {
	source string
	needs  [][]string // a text must hold one of each set
	length int        // of the literal parts
	regexp func() *regexp.Regexp
}

var (
	token = Lazy(`\s*\.\.\.\s*|<[^<>|]*\|[^<>]*>|\{[a-z]+(?:\.\.\.)?\}`)
	// laterFields matches a message that runs past the end of its field in a structured log, and captures the message.
	laterFields = Lazy(`^"?([^"]+ [^"]*[^" ]) ?"(?:, ?"\w+":| \w+=).*`)
)

// Lazy compiles an expression when it is first used, which most commands never do.
func Lazy(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

func parseAll(phrases []string) []pattern {
	all := make([]pattern, len(phrases))
	for i, text := range phrases {
		all[i] = parse(text)
	}
	return all
}

func parse(source string) pattern {
	p, text := pattern{source: source}, unquote(source)
	var expr strings.Builder
	oneOf := func(texts ...string) {
		var lower, quoted []string
		for _, t := range texts {
			lower, quoted = append(lower, strings.ToLower(t)), append(quoted, regexp.QuoteMeta(t))
		}
		if !slices.Contains(texts, "") {
			p.needs, p.length = append(p.needs, lower), p.length+len(texts[0])
		}
		expr.WriteString("(?:" + strings.Join(quoted, "|") + ")")
	}
	at := 0
	for _, span := range token().FindAllStringIndex(text, -1) {
		oneOf(text[at:span[0]])
		at = span[1]
		token := text[span[0]:at]
		switch name := strings.Trim(token, "{.}"); {
		case token[0] == '<':
			oneOf(strings.Split(token[1:len(token)-1], "|")...)
		case token[0] != '{':
			expr.WriteString(`.{0,400}?`)
		case !strings.HasSuffix(token, "...}"):
			expr.WriteString(`(?P<` + name + `>\S+)`)
		case at == len(text):
			expr.WriteString(`(?P<` + name + `>.+)`)
		default:
			expr.WriteString(`(?P<` + name + `>.+?)`)
		}
	}
	oneOf(text[at:])
	p.regexp = Lazy("(?i)" + expr.String())
	return p
}

// mayBeIn is a quick test of text in lower case.
func (p pattern) mayBeIn(lower string) bool {
	for _, texts := range p.needs {
		if !slices.ContainsFunc(texts, func(t string) bool { return strings.Contains(lower, t) }) {
			return false
		}
	}
	return true
}

func (p pattern) find(r Record) *Hit {
	if !p.mayBeIn(r.lower) {
		return nil
	}
	spans := p.regexp().FindStringSubmatchIndex(r.Text)
	if spans == nil {
		return nil
	}
	h := &Hit{Record: r, Start: spans[0], End: spans[1], Facts: map[string]string{}, Strength: p.length}
	for i, name := range p.regexp().SubexpNames() {
		if name != "" {
			start := spans[2*i]
			fact := tidy(r.Text[start:spans[2*i+1]])
			if strings.Contains(fact, " ") { // a message, which is quoted as it was written
				start += strings.Index(r.Text[start:], fact)
				fact = laterFields().ReplaceAllString(r.withQuotes(start, start+len(fact)), "$1")
			}
			h.Facts[name] = fact
		}
	}
	return h
}

// findAny returns the first hit of the first pattern that has one.
func findAny(patterns []pattern, records ...Record) *Hit {
	for _, p := range patterns {
		for _, r := range records {
			if h := p.find(r); h != nil {
				return h
			}
		}
	}
	return nil
}

// tidy trims the punctuation that clings to a captured text.
func tidy(text string) string {
	for {
		trimmed := strings.TrimRight(text, " .,:;")
		for _, pair := range []string{"()", "[]", "{}"} {
			opened, closed := strings.Count(trimmed, pair[:1]), strings.Count(trimmed, pair[1:])
			if closed > opened {
				trimmed = strings.TrimSuffix(trimmed, pair[1:])
			} else if opened > closed {
				trimmed = strings.TrimPrefix(trimmed, pair[:1])
			}
		}
		if trimmed == text {
			return text
		}
		text = trimmed
	}
}
