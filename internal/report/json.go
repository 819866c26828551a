package report

import (
	"cmp"
	"encoding/json"
	"io"
	"time"

	"bootui/internal/engine"
	"bootui/internal/overview"
)

const jsonTime = "2006-01-02T15:04:05.000Z"

// Line is one object of the JSON output. Its fields are a public contract.
type Line struct {
	Time    string          `json:"time"`
	Stage   string          `json:"stage,omitempty"`
	State   engine.State    `json:"state,omitempty"`
	Changed *bool           `json:"changed,omitempty"`
	Message string          `json:"message,omitempty"`
	Details []string        `json:"details,omitempty"`
	Problem *engine.Problem `json:"problem,omitempty"`
	Result  engine.Result   `json:"result,omitempty"`
	// Machine and App are set by `status --watch`.
	Machine *overview.Machine `json:"machine,omitempty"`
	App     *overview.App     `json:"app,omitempty"`
}

// JSON prints one object a line.
type JSON struct {
	out *json.Encoder
	err error
}

// NewJSON returns a printer of JSON lines.
func NewJSON(w io.Writer) *JSON {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	return &JSON{out: out}
}

// Event prints a transition or a new status.
func (j *JSON) Event(e engine.Event) {
	if e.Kind == engine.LogLine {
		return
	}
	line := stageLine(e.Stage)
	line.Details = e.Details
	j.print(e.Time, line)
}

// Status prints the findings of a run that only checked: a line a stage, where
// changed means that `up` would change it.
func (j *JSON) Status(s engine.Snapshot) {
	for _, v := range s.Stages {
		j.print(s.Ended, stageLine(v))
	}
	if s.Result == engine.ResultOK && Outstanding(s) > 0 {
		s.Result = engine.ResultFailed
	}
	j.End(s)
}

func stageLine(s engine.StageView) Line {
	line := Line{Stage: s.ID, State: s.State, Message: s.Message, Problem: s.Problem}
	if s.State == engine.Done {
		line.Changed = &s.Changed
	}
	return line
}

// Tick does nothing: scripts need no heartbeat.
func (j *JSON) Tick(time.Time) {}

// End prints the result.
func (j *JSON) End(s engine.Snapshot) { j.print(s.Ended, Line{Result: s.Result}) }

// Refusal prints a run that failed before it had any stage to run.
func (j *JSON) Refusal(stage string, p engine.Problem) {
	j.print(time.Now(), Line{Stage: stage, State: engine.Failed, Problem: &p})
	j.print(time.Now(), Line{Result: engine.ResultFailed})
}

// Err returns the first failure to write. Printing goes on after one, since a reader that has left must not stop a run.
func (j *JSON) Err() error { return j.err }

func (j *JSON) print(at time.Time, line Line) {
	line.Time = at.UTC().Format(jsonTime)
	j.err = cmp.Or(j.err, j.out.Encode(line))
}
