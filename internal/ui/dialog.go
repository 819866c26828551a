package ui

import (
	tea "github.com/charmbracelet/bubbletea"

	"bootui/internal/ui/screen"
)

// dialog is text that covers the console until the operator has dealt with it.
type dialog struct {
	pager
	title string
	tone  screen.Tone
	// choices are the keys that close the dialog, apart from esc.
	choices []choice
	// question, if set, takes the place of choices.
	question *question
}

type choice struct {
	key, does string
	run       func() tea.Cmd // may be nil
}

func newDialog(title string, tone screen.Tone, text []paragraph, choices ...choice) *dialog {
	d := &dialog{title: title, tone: tone, choices: choices}
	d.size = screen.SizeOf(0, 0)
	d.setText(text)
	return d
}

// newConfirmation returns a dialog in which only y goes ahead.
func newConfirmation(title, does string, text []paragraph, run func() tea.Cmd) *dialog {
	return newDialog(title, screen.Warn, text, choice{"y", does, run}, choice{key: "n", does: "no"})
}

func (m *model) pressInDialog(key tea.KeyMsg) tea.Cmd {
	d := m.dialog
	if d.question != nil {
		return m.pressInQuestion(key)
	}
	name := key.String()
	if d.navigate(name) {
		return nil
	}
	for _, c := range d.choices {
		if c.key == name {
			if m.dialog = nil; c.run != nil {
				return c.run()
			}
		}
	}
	if name == "esc" || name == "enter" || name == "q" || name == "?" {
		m.dialog = nil
	}
	return nil
}

func (m *model) dialogView(size screen.Size) []string {
	d := m.dialog
	heading := m.glyphs.Heading(d.tone.Style().Bold(true).Render(d.title), d.position(), size.Width)
	lines := append([]string{heading}, d.view()...)
	if d.question == nil {
		return lines
	}
	prompt := m.questionPrompt(size.Width)
	lines = lines[:min(len(lines), len(d.lines)+2)] // the prompt follows short text
	return screen.Pad(append(lines, prompt...), size.Height)
}

func (m *model) dialogHints() []screen.Hint {
	d := m.dialog
	var hints []screen.Hint
	for _, c := range d.choices {
		if c.does != "" {
			hints = append(hints, screen.Hint{Key: c.key, Does: c.does})
		}
	}
	if d.question != nil {
		hints = append(hints, screen.Hint{Key: "enter", Does: "answer"}, screen.Hint{Key: "esc", Does: "decide later"})
	} else {
		hints = append(hints, screen.Hint{Key: "esc", Does: "back"})
	}
	if len(d.lines) > d.size.Height {
		hints = append(hints, screen.Hint{Key: m.glyphs.UpDown, Does: "scroll"})
	}
	return hints
}
