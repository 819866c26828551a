package ui

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"bootui/internal/engine"
	"bootui/internal/report"
)

// maxMoments bounds what is remembered of each stage.
const maxMoments = 200

// timeline remembers, by stage, what it has been seen doing. The engine keeps
// only the latest status, and many stages log nothing else.
type timeline map[string][]engine.Event

func (t timeline) note(stages []engine.StageView, now time.Time) {
	for i := range stages {
		s := &stages[i]
		if s.Started.IsZero() {
			continue
		}
		moment := engine.Event{Kind: engine.StatusChange, Time: now, Line: doing(s)}
		if !s.Ended.IsZero() {
			moment.Time = s.Ended
		}
		switch past, last := t[s.ID], len(t[s.ID])-1; {
		case moment.Line == "":
		case last >= 0 && past[last].Line == moment.Line:
		case last >= 0 && s.State.Active() && withoutDigits(past[last].Line) == withoutDigits(moment.Line):
			past[last] = moment // only a count has moved
		default:
			t[s.ID] = append(past[max(len(past)+1-maxMoments, 0):], moment)
		}
	}
}

func doing(s *engine.StageView) string {
	switch {
	case s.State.Active():
		return s.Message
	case s.State == engine.Failed:
		return fmt.Sprintf("attempt %d %s: %s", s.Attempt, report.State(*s), s.Message)
	case s.State == engine.Done:
		return strings.TrimSuffix("done: "+s.Message, ": ")
	case s.State == engine.Skipped:
		return "skipped"
	default:
		return ""
	}
}

func withoutDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "")
}

// merged is a stage's log with its moments in their places.
func (t timeline) merged(id string, log []engine.Event) []engine.Event {
	moments := t[id]
	events := make([]engine.Event, 0, len(log)+len(moments))
	for _, line := range log {
		for len(moments) > 0 && moments[0].Time.Before(line.Time) {
			events, moments = append(events, moments[0]), moments[1:]
		}
		events = append(events, line)
	}
	return append(events, moments...)
}
