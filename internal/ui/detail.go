package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"bootui/internal/engine"
	"bootui/internal/ui/screen"
)

// explanation is what there is to say about a stage, its log apart. The fix
// comes before the evidence and the raw error, which a small pane may have to leave out.
func explanation(s *engine.StageView) []paragraph {
	p := s.Problem
	switch {
	case s.Question != nil:
		return []paragraph{{text: s.Question.Title, tone: screen.Strong}, {text: "Press enter to read the question and answer it."}}
	case p == nil:
		return []paragraph{{text: cmp.Or(s.Message, string(s.State))}}
	}

	text := []paragraph{{text: p.Cause, tone: screen.Strong}}
	var raw []paragraph
	if p.Error != "" && p.Error != p.Cause {
		raw = section("Error", screen.Bad, p.Error)
	}
	if p.Code == "unknown" { // it is all that there is to go on
		text, raw = append(text, raw...), nil
	}
	if p.Fix != "" {
		text = append(text, section("Fix", screen.Good, p.Fix)...)
	}
	if len(p.Evidence) > 0 {
		text = append(text, section("Evidence", screen.Accent, p.Evidence...)...)
	}
	if s.State == engine.Running && s.Message != "" {
		text = append(text, section("Still trying", screen.Accent, s.Message)...)
	}
	return append(text, raw...)
}

func section(title string, tone screen.Tone, items ...string) []paragraph {
	return append([]paragraph{{text: title, tone: tone}}, indented(items)...)
}

func indented(items []string) []paragraph {
	text := make([]paragraph, len(items))
	for i, item := range items {
		text[i] = paragraph{label: "  ", text: item}
	}
	return text
}

// details is the explanation with the facts that the small pane has no use for.
func details(s *engine.StageView) []paragraph {
	text := append(explanation(s), paragraph{}, paragraph{label: "Stage  ", text: s.ID})
	if len(s.Needs) > 0 {
		text = append(text, paragraph{label: "Needs  ", text: strings.Join(s.Needs, ", ")})
	}
	if s.Problem != nil && s.Problem.Code != "unknown" {
		text = append(text, paragraph{label: "More   ", text: "bootui explain " + s.Problem.Code})
	}
	return text
}

func rawError(s *engine.StageView) []paragraph {
	if s.Problem == nil || s.Problem.Error == "" {
		return []paragraph{{text: "This stage has reported no error.", tone: screen.Faint}}
	}
	return []paragraph{{text: s.Problem.Error}}
}

func logText(events []engine.Event) []paragraph {
	if len(events) == 0 {
		return []paragraph{{text: "Nothing has been logged.", tone: screen.Faint}}
	}
	text := make([]paragraph, 0, len(events)+1)
	for _, e := range events {
		if e.Lost > 0 {
			text = append(text, paragraph{text: fmt.Sprintf("%d earlier lines are only in the log file.", e.Lost), tone: screen.Faint})
		}
		p := paragraph{label: e.Time.Format(time.TimeOnly) + " ", text: e.Line}
		switch { // a stage logs its diff behind a margin
		case e.Kind == engine.StatusChange:
			p.tone = screen.Faint
		case strings.HasPrefix(e.Line, "| + "):
			p.tone = screen.Good
		case strings.HasPrefix(e.Line, "| - "):
			p.tone = screen.Bad
		case strings.HasPrefix(e.Line, "| @@"):
			p.tone = screen.Accent
		}
		text = append(text, p)
	}
	return text
}

// preview is the pane beside or under the list: the selected stage's
// explanation, then as much of the end of its log as fits, a line an entry.
func (m *model) preview(size screen.Size) []string {
	s := m.list.stage()
	if s == nil {
		return m.groupPreview(size)
	}
	var code string
	if s.Problem != nil {
		code = screen.Faint.Paint(s.Problem.Code)
	}
	lines := []string{m.stageHeading(s, code, size.Width)}
	lines = append(lines, paintAll(wrap(explanation(s), textWidth(size)))...)
	if over := len(lines) - size.Height; over > 0 {
		more := fmt.Sprintf(" %s %d more lines: press enter", m.glyphs.Ellipsis, over+1)
		return append(lines[:size.Height-1], screen.Faint.Paint(more))
	}
	if room := size.Height - len(lines) - 1; room > 0 && len(m.log) > 0 {
		tail := logText(m.log[max(len(m.log)-room, 0):])
		lines = append(lines, m.glyphs.Heading(screen.Faint.Paint("log"), "", size.Width))
		for _, p := range tail[max(len(tail)-room, 0):] {
			lines = append(lines, m.glyphs.Clip(line{paragraph: p}.paint(nil), size.Width-1))
		}
	}
	return screen.Pad(lines, size.Height)
}

func (m *model) stageHeading(s *engine.StageView, note string, width int) string {
	_, tone := m.mark(s)
	title := screen.Strong.Paint(titleOf(s)) + m.glyphs.Dot + tone.Paint(string(s.State))
	if s.Attempt > 1 {
		title += fmt.Sprintf("%sattempt %d", m.glyphs.Dot, s.Attempt)
	}
	return m.glyphs.Heading(title, note, width)
}

// groupPreview lists the selected group's stages by state.
func (m *model) groupPreview(size screen.Size) []string {
	at := slices.IndexFunc(m.list.groups, func(g group) bool { return g.name == m.list.selected.group })
	if at < 0 {
		return screen.Pad(nil, size.Height)
	}
	g := m.list.groups[at]
	titles := map[engine.State][]string{}
	for _, s := range g.stages {
		titles[s.State] = append(titles[s.State], titleOf(s))
	}
	var text []paragraph
	for _, state := range []engine.State{
		engine.Waiting, engine.Failed, engine.Running, engine.Canceled, engine.Blocked, engine.Skipped, engine.Pending, engine.Done,
	} {
		if len(titles[state]) > 0 {
			text = append(text, paragraph{label: fmt.Sprintf("%-9s", state), text: strings.Join(titles[state], ", ")})
		}
	}
	heading := m.glyphs.Heading(screen.Strong.Paint(capital(g.name)), "", size.Width)
	return screen.Pad(append([]string{heading}, paintAll(wrap(text, textWidth(size)))...), size.Height)
}
