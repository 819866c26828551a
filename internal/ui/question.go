package ui

import (
	"fmt"
	"maps"
	"reflect"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/dustin/go-humanize/english"

	"bootui/internal/engine"
	"bootui/internal/ui/screen"
)

// question is a stage's request for consent, while it is on screen. It can
// appear while the operator is typing something else, so no single key agrees:
// the answer is typed and then entered.
type question struct {
	engine.Question
	stage  string
	answer *field
	read   bool // the end of the details has been on screen
}

// promptHeight is the number of lines kept for a question's prompt.
const promptHeight = 2

// offerQuestion withdraws a question that is no longer being asked, and shows
// the next one unless the operator is busy with something else.
func (m *model) offerQuestion() {
	maps.DeleteFunc(m.postponed, func(id string, _ bool) bool {
		s := m.list.byID[id]
		return s == nil || s.Question == nil
	})
	if m.dialog != nil && m.dialog.question != nil {
		q := m.dialog.question
		if s := m.list.byID[q.stage]; m.stopping || s == nil || !reflect.DeepEqual(s.Question, &q.Question) {
			m.dialog = nil
		}
	}
	if m.dialog != nil || m.reader != nil || m.search != nil || m.stopping {
		return
	}
	for i := range m.snapshot.Stages {
		if s := &m.snapshot.Stages[i]; s.Question != nil && !m.postponed[s.ID] {
			m.ask(s)
			return
		}
	}
}

func (m *model) ask(s *engine.StageView) {
	text := []paragraph{{text: s.Question.Title, tone: screen.Strong}}
	if len(s.Question.Details) > 0 {
		text = append(append(text, paragraph{}), indented(s.Question.Details)...)
	}
	m.dialog = newDialog("Your answer is needed", screen.Warn, text)
	m.dialog.question = &question{answer: newField(""), Question: *s.Question, stage: s.ID}
}

func (m *model) pressInQuestion(key tea.KeyMsg) tea.Cmd {
	d, q := m.dialog, m.dialog.question
	switch {
	case key.Type == tea.KeyEsc:
		m.postponed[q.stage], m.dialog = true, nil
	case !q.read && (key.Type == tea.KeyEnter || key.Type == tea.KeySpace):
		d.scroll(d.size.Height)
	case !q.read:
		d.navigate(key.String())
	case key.Type == tea.KeyEnter:
		m.submit(q)
	case !q.answer.edit(key):
		d.navigate(key.String())
	}
	return nil
}

func (m *model) submit(q *question) {
	typed := strings.TrimSpace(q.answer.Value())
	word := strings.ToLower(typed)
	switch {
	case q.Phrase != "" && typed == q.Phrase, q.Phrase == "" && (word == "y" || word == "yes"):
		m.report(m.run.Answer(q.stage, true))
	case word == "" || word == "n" || word == "no":
		m.report(m.run.Answer(q.stage, false))
	default:
		q.answer.Reset()
		m.tell(screen.Warn, fmt.Sprintf("%q is not the answer asked for. Nothing was done.", typed))
		return
	}
	m.dialog = nil
}

func (m *model) questionPrompt(width int) []string {
	q := m.dialog.question
	if !q.read {
		more := fmt.Sprintf(" %s %s: press enter to read on", m.glyphs.Ellipsis, english.Plural(m.dialog.below(), "more line", ""))
		return []string{screen.Warn.Paint(more)}
	}
	typed := q.answer.view(m.glyphs.Cursor)
	if q.Phrase == "" {
		return []string{screen.Strong.Paint(" Go ahead? [y/N] ") + typed}
	}
	request := fmt.Sprintf(" To go ahead, type %q", q.Phrase)
	return []string{screen.Strong.Paint(m.glyphs.Clip(request, width)), " > " + typed}
}
