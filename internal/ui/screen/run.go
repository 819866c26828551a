// Package screen holds what the console and the wizard share: the look, text
// that fits, and a way to borrow the terminal and give it back.
package screen

import (
	"context"
	"errors"
	"fmt"
	"io"

	tea "github.com/charmbracelet/bubbletea"

	_ "bootui/internal/ui/screen/noquery" // must be linked wherever Bubble Tea is
)

// Run shows model on the alternate screen until it quits or ctx ends, neither
// of which is an error. The terminal is restored even after a panic. Signals
// are left to the caller.
func Run(ctx context.Context, model tea.Model, in io.Reader, out io.Writer, more ...tea.ProgramOption) error {
	wrapped := &tidy{Model: model}
	_, err := tea.NewProgram(wrapped, append(more, tea.WithFilter(wrapped.noteQuit),
		tea.WithContext(ctx), tea.WithInput(in), tea.WithOutput(out),
		tea.WithAltScreen(), tea.WithoutSignalHandler(),
	)...).Run()
	if err == nil || ctx.Err() != nil && !errors.Is(err, tea.ErrProgramPanic) {
		return nil
	}
	return fmt.Errorf("terminal: %w", err)
}

// tidy blanks a model's last frame. After a resize, tmux spills whatever is left
// on the alternate screen into the scrollback.
type tidy struct {
	tea.Model
	quitting bool
}

func (t *tidy) noteQuit(_ tea.Model, msg tea.Msg) tea.Msg {
	_, t.quitting = msg.(tea.QuitMsg)
	return msg
}

func (t *tidy) Update(msg tea.Msg) (_ tea.Model, cmd tea.Cmd) {
	t.Model, cmd = t.Model.Update(msg)
	return t, cmd
}

func (t *tidy) View() string {
	if t.quitting {
		return ""
	}
	return t.Model.View()
}

// Keys undoes Bubble Tea's merging of keys that arrive together, such as "jj".
// Pasted text stays whole, so that it cannot act as commands.
func Keys(msg tea.KeyMsg) []tea.KeyMsg {
	if msg.Type != tea.KeyRunes || msg.Paste || msg.Alt {
		return []tea.KeyMsg{msg}
	}
	keys := make([]tea.KeyMsg, len(msg.Runes))
	for i, r := range msg.Runes {
		keys[i] = tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}
	}
	return keys
}
