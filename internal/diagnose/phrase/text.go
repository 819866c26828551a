package phrase

import (
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Record is one message, which may have been wrapped over several lines.
type Record struct {
	Raw string
	// Text is Raw on one line, without quotes or escapes.
	Text string
	// Twin is the same lines joined the other way, if a terminal may have wrapped them within a word.
	Twin *Record

	// quoted is Text with its quotation marks.
	quoted, lower string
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
	quoted := strings.Join(strings.Fields(unescape(colour().ReplaceAllString(raw, ""))), " ")
	text := strings.Join(strings.Fields(unquote(quoted)), " ")
	return Record{Raw: raw, Text: text, quoted: quoted, lower: strings.ToLower(text)}
}

// withQuotes returns Text[start:end] as it was written: with the quotation marks inside it, and those that pair with them.
func (r Record) withQuotes(start, end int) string {
	var offsets []int // of each character that Text has too, but for spaces
	for i, c := range r.quoted {
		if c != ' ' && !strings.ContainsRune(quotes, c) {
			offsets = append(offsets, i)
		}
	}
	count := func(text string) int { return utf8.RuneCountInString(text) - strings.Count(text, " ") }
	first, last := count(r.Text[:start]), count(r.Text[:end])-1
	if last < first {
		return ""
	}
	_, size := utf8.DecodeRuneInString(r.quoted[offsets[last]:])
	from, to := offsets[first], offsets[last]+size
	opens := func(at int) bool { return strings.ContainsAny(r.quoted[at-1:at], " =([{") }
	inside := r.quoted[from:to]
	if at := strings.LastIndexAny(inside, "\"'`"); at > 0 && opens(from+at) && strings.HasPrefix(r.quoted[to:], inside[at:at+1]) {
		to++
	}
	if at := strings.IndexAny(inside, "\"'`"); at > 0 && !opens(from+at) && strings.HasSuffix(r.quoted[:from], inside[at:at+1]) {
		from--
	}
	return r.quoted[from:to]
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
		case strings.ContainsAny(code[:1], `/"'`):
			return code
		case code[0] == '&':
			return html.UnescapeString(code)
		case paths:
			return seq
		case code[0] == 'u':
			r, _ := strconv.ParseInt(code[1:], 16, 32) // the pattern admits only hex digits
			return string(rune(r))
		}
		return " "
	})
}

const quotes = "\"'`“”‘’"

// unquote drops quotation marks, which differ with every tool that passes a message on.
func unquote(text string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(quotes, r) {
			return -1
		}
		return r
	}, text)
}
