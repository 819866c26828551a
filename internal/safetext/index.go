package safetext

import (
	"slices"
	"strings"
)

const (
	// maxLayers is how many encodings may lie on top of each other.
	maxLayers = 5
	// keyLength is how much of a secret's start it is looked up by.
	keyLength = 4
	// base64Line is the width at which the base64 program wraps its output.
	base64Line = 76
)

// index finds secrets in text. It keeps each secret in one spelling and decodes
// the text instead, since nested encodings give too many spellings to list.
type index struct {
	// byStart holds the secrets, squeezed.
	byStart map[string][]string
	// A program's output arrives a line at a time. lines and firstLines belong to
	// the secrets of several lines, and blocks are short pieces of every secret,
	// by which one line of wrapped base64 is known.
	lines, blocks map[string]bool
	firstLines    []string
}

func newIndex() *index {
	return &index{byStart: map[string][]string{}, lines: map[string]bool{}, blocks: map[string]bool{}}
}

func (x *index) add(secret string) {
	secret = strings.TrimSpace(secret)
	if len(secret) < MinSecretLength {
		return
	}
	if strings.Contains(secret, "\n") {
		x.addLines(strings.Split(secret, "\n"))
	}
	squeezed := strings.TrimSpace(squeeze(secret).text)
	if len(squeezed) < keyLength || slices.Contains(x.byStart[squeezed[:keyLength]], squeezed) {
		return
	}
	x.byStart[squeezed[:keyLength]] = append(x.byStart[squeezed[:keyLength]], squeezed)
	for start := 0; start < len(secret); start += MinSecretLength {
		end := min(start+MinSecretLength, len(secret))
		x.blocks[secret[end-MinSecretLength:end]] = true
	}
}

// addLines takes care that the lines of a config file, such as "enabled: true",
// are masked only where they stand alone.
func (x *index) addLines(lines []string) {
	const shortestWord = 12
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if len(line) >= shortestWord && !strings.Contains(line, " ") && !strings.HasSuffix(line, ":") {
			x.add(line)
		}
		if len(line) >= keyLength {
			x.lines[line] = true
		}
		if i == 0 && len(line) >= MinSecretLength && !strings.HasSuffix(line, ":") && !slices.Contains(x.firstLines, line) {
			x.firstLines = append(x.firstLines, line)
		}
	}
}

// find returns where text holds secrets under at most so many layers of encoding.
func (x *index) find(text string, layers int) []span {
	if len(text) < keyLength {
		return nil
	}
	squeezed := squeeze(text)
	found := append(squeezed.sources(x.match(squeezed.text)), x.matchLine(text)...)
	if layers == 0 {
		return found
	}
	for _, decoded := range []view{unescape(text), unpercent(text)} {
		if decoded.changed() {
			found = append(found, decoded.sources(x.find(decoded.text, layers-1))...)
		}
	}
	for run := range base64Runs(text) {
		wrapped := run.end-run.start <= base64Line && (run.end == len(text) || text[run.end] == '\n')
		for decoded := range unbase64(text[run.start:run.end]) {
			if wrapped && x.hasBlock(decoded) || len(x.find(decoded, layers-1)) > 0 {
				found = append(found, run)
				break
			}
		}
	}
	return found
}

// match finds whole secrets, and the start of one that a library has cut short with an ellipsis.
func (x *index) match(text string) (found []span) {
	for i := 0; i+keyLength <= len(text); i++ {
		for _, secret := range x.byStart[text[i:i+keyLength]] {
			n := keyLength
			for n < len(secret) && i+n < len(text) && secret[n] == text[i+n] {
				n++
			}
			cut := strings.HasPrefix(text[i+n:], "…") || strings.Contains(text[i+n-2:min(i+n+3, len(text))], "...")
			if n == len(secret) || cut && n >= MinSecretLength {
				found = append(found, span{i, i + n})
			}
		}
	}
	return found
}

// matchLine finds a text that is one line of a secret, or that ends where a secret's first line does.
func (x *index) matchLine(text string) []span {
	text = strings.TrimRight(text, " \n")
	if line := strings.TrimLeft(text, " "); x.lines[line] {
		return []span{{len(text) - len(line), len(text)}}
	}
	for _, line := range x.firstLines {
		if strings.HasSuffix(text, line) {
			return []span{{len(text) - len(line), len(text)}}
		}
	}
	return nil
}

func (x *index) hasBlock(text string) bool {
	for i := 0; i+MinSecretLength <= len(text); i++ {
		if x.blocks[text[i:i+MinSecretLength]] {
			return true
		}
	}
	return false
}
