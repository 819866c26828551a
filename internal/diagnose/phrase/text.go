package phrase

import (
	"slices"
	"strconv"
	"strings"
)

// Record is one message, which may have been wrapped over several lines.
type Record struct {
	Raw string
	// Text is Raw on one line, without quotes or escapes.
	Text string
	// Twin is the same lines joined the other way, if a terminal may have wrapped them within a word.
	Twin *Record

	lower string
}

// Text is records that belong together, oldest first.
type Text struct {
	Records []Record

	lower string
}

var (
	// colour is a terminal's colour code, as a log or an editor has spelt it out.
	colour      = Lazy(`(?:\x1b|\\+(?:u001[bB]|x1[bB]|033|e)|\^\[|␛)\[[0-9;]*m`)
	escape      = Lazy(`\\+(?:["'nrt/]|u[0-9a-fA-F]{4})|&(?:quot|#34|#39);`)
	windowsPath = Lazy(`\b[A-Z]:\\`)
)

// NewRecord prepares a message for matching.
func NewRecord(raw string) Record {
	text := strings.Join(strings.Fields(unquote(unescape(colour().ReplaceAllString(raw, "")))), " ")
	return Record{Raw: raw, Text: text, lower: strings.ToLower(text)}
}

// NewText joins records.
func NewText(records []Record) *Text {
	var lower strings.Builder
	for _, r := range records {
		lower.WriteString(r.lower)
		lower.WriteByte('\n')
	}
	return &Text{Records: records, lower: lower.String()}
}

// Messages makes a record of each message that is not empty.
func Messages(messages ...string) *Text {
	var records []Record
	for _, message := range messages {
		if message != "" {
			records = append(records, NewRecord(message))
		}
	}
	return NewText(records)
}

// possible returns the patterns that may be somewhere in the text.
func (t *Text) possible(patterns []pattern) []pattern {
	impossible := func(p pattern) bool { return !p.mayBeIn(t.lower) }
	if !slices.ContainsFunc(patterns, func(p pattern) bool { return !impossible(p) }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(patterns), impossible)
}

func (t *Text) find(patterns []pattern) *Hit { return findAny(t.possible(patterns), t.Records...) }

// unescape undoes the escapes of JSON and Go strings, however deeply nested.
func unescape(text string) string {
	if !strings.ContainsAny(text, `\&`) {
		return text
	}
	text = strings.ReplaceAll(text, `\x5c`, `\`) // as the kernel's log writes a backslash
	paths := windowsPath().MatchString(text)
	return escape().ReplaceAllStringFunc(text, func(seq string) string {
		switch code := strings.TrimLeft(seq, `\`); {
		case code == "/":
			return code
		case strings.ContainsAny(code[:1], `"'&`):
			return ""
		case paths:
			return seq
		case code[0] == 'u':
			r, _ := strconv.ParseInt(code[1:], 16, 32) // the pattern admits only hex digits
			return string(rune(r))
		}
		return " "
	})
}

// unquote drops quotation marks, which differ with every tool that passes a message on.
func unquote(text string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '"', '\'', '`', '“', '”', '‘', '’':
			return -1
		}
		return r
	}, text)
}
