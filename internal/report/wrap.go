package report

import (
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"bootui/internal/engine"
)

// narrowest is the least room in which wrapping makes text easier to read.
const narrowest = 20

// widthOf is zero unless w is a terminal.
func widthOf(w io.Writer) int {
	if file, ok := w.(*os.File); ok {
		width, _, _ := term.GetSize(int(file.Fd()))
		return max(width, 0)
	}
	return 0
}

// wrap breaks lines between words to fit width, and starts each further line with
// hang. It leaves indented lines whole, since they are there to be pasted.
func wrap(text string, width int, hang string) string {
	if width < narrowest {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, " ") {
			continue
		}
		words, used := strings.Split(line, " "), 0
		for j, word := range words {
			switch cells := ansi.StringWidth(word); {
			case j == 0:
				used = cells
			case used+1+cells > width:
				words[j], used = "\n"+hang+word, cells
			default:
				words[j], used = " "+word, used+1+cells
			}
		}
		lines[i] = strings.Join(words, "")
	}
	return strings.Join(lines, "\n")
}

// wrapped fits an explanation into width, once Problem has added its labels.
func wrapped(p engine.Problem, width int) engine.Problem {
	if repeatsCause(p) {
		p.Error = ""
	}
	return p.Cleaned(func(text string) string { return wrap(text, width-len("Evidence: "), "") })
}
