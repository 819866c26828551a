package ui

import (
	"strings"

	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"bootui/internal/safetext"
)

// field is one line of typed text.
type field struct{ textinput.Model }

func newField(text string) *field {
	f := &field{textinput.New()}
	f.SetValue(text)
	f.Focus()
	return f
}

// edit applies key, and reports whether it had an effect.
func (f *field) edit(key tea.KeyMsg) bool {
	if key.Type == tea.KeyRunes && !key.Alt {
		key.Runes = []rune(strings.ReplaceAll(safetext.Sanitize(string(key.Runes)), "\n", ""))
		key.Paste = true // else "home", typed in one burst, would be taken for the Home key
	}
	text, position := f.Value(), f.Position()
	f.Model, _ = f.Update(key) // its commands blink the cursor and read the clipboard
	return f.Value() != text || f.Position() != position
}

// view marks the cursor with a character, which shows on a terminal without styles too.
func (f *field) view(cursor string) string {
	text := []rune(f.Value())
	return string(text[:f.Position()]) + cursor + string(text[f.Position():])
}
