package ui

import (
	"testing"

	"bootui/internal/engine"
	"bootui/internal/stages/step"
	"bootui/internal/ui/screen"
)

func TestOnlyADiffIsColouredInTheLog(t *testing.T) {
	for line, want := range map[string]screen.Tone{
		step.DiffMargin + "+ image: b": screen.Good,
		step.DiffMargin + "- image: a": screen.Bad,
		step.DiffMargin + "  - name: ": screen.Plain,
		"- a program's own output":     screen.Plain,
	} {
		if got := logText([]engine.Event{{Kind: engine.LogLine, Line: line}})[0].tone; got != want {
			t.Errorf("%q has tone %d, want %d", line, got, want)
		}
	}
}
