package ui

import (
	"strings"

	"bootui/internal/engine"
	"bootui/internal/ui/screen"
)

// page is one of the things that can be read about a stage.
type page int

const (
	detailsPage page = iota
	logPage
	errorPage
	pageCount
)

func (p page) String() string { return [...]string{"details", "log", "raw error"}[p] }

// reader shows one page of the selected stage in full.
type reader struct {
	pager
	page page
	// paused holds the log still while the operator is away from its end.
	paused bool
}

func (r *reader) following() bool { return r.page == logPage && !r.paused }

func (r *reader) update(s *engine.StageView, more []paragraph, log []engine.Event) {
	switch {
	case r.page == detailsPage:
		r.setText(details(s, more))
	case r.page == errorPage:
		r.setText(rawError(s))
	case r.following():
		r.setText(logText(log))
	}
}

func (r *reader) arrange(size screen.Size) {
	r.resize(size)
	if r.following() {
		r.scroll(len(r.lines))
	}
}

// pauseIfAway is called after the operator has moved the window.
func (r *reader) pauseIfAway() { r.paused = r.below() > 0 || r.query != "" }

func (r *reader) plainText() string {
	lines := make([]string, len(r.text))
	for i, p := range r.text {
		lines[i] = p.label + p.text
	}
	return strings.Join(lines, "\n")
}

// readerChrome is the number of lines above a reader's text.
const readerChrome = 2

func (m *model) readerView(size screen.Size) []string {
	r := m.reader
	var tabs string
	for p := range pageCount {
		if p == r.page {
			tabs += screen.Accent.Paint("[" + p.String() + "]")
		} else {
			tabs += screen.Faint.Paint(" " + p.String() + " ")
		}
	}
	if name := m.mode.logName(); name != "" {
		tabs += "  " + screen.Strong.Paint(name)
	}
	var mode string
	if r.following() {
		mode = screen.Good.Paint("following ")
	} else if r.page == logPage {
		mode = screen.Warn.Paint("paused ")
	}
	heading := m.stageHeading(m.list.stage(), r.position(), size.Width)
	return append([]string{heading, m.glyphs.Spread(" "+tabs, mode, size.Width)}, r.view()...)
}
