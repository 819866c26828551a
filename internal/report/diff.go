package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/dustin/go-humanize/english"

	"bootui/internal/engine"
)

// Diff prints each stage that has a difference or a problem, in colour if out is
// a terminal. lines are the stages' diffs, by ID.
func Diff(out io.Writer, name string, s engine.Snapshot, lines map[string][]string) error {
	w := bufio.NewWriter(out)
	plain := lipgloss.NewRenderer(out).NewStyle().TabWidth(lipgloss.NoTabConversion)
	styles := map[string]lipgloss.Style{
		"- ": plain.Foreground(lipgloss.Color("1")), "+ ": plain.Foreground(lipgloss.Color("2")), "! ": plain.Foreground(lipgloss.Color("3")),
		"@@": plain.Foreground(lipgloss.Color("6")), "# ": plain.Faint(true), "  ": plain,
	}
	var differ, unchecked int
	for _, v := range s.Stages {
		switch {
		case v.State != engine.Done:
			unchecked++
			if v.Problem != nil {
				fmt.Fprintf(w, "%s:\n%s\n\n", v.ID, indent(Problem(*v.Problem)))
			}
		case v.Changed:
			differ++
			fmt.Fprintln(w, plain.Bold(true).Reverse(true).Render(v.ID+":"), v.Message)
			for line := range strings.Lines(strings.Join(lines[v.ID], "\n")) {
				style, marked := styles[line[:min(len(line), 2)]]
				if !marked {
					style = plain.Bold(true)
				}
				fmt.Fprintln(w, style.Render(strings.TrimSuffix(line, "\n")))
			}
			fmt.Fprintln(w)
		}
	}
	summary := "no differences"
	if differ > 0 {
		summary = "differences in " + english.Plural(differ, "stage", "")
	}
	switch {
	case unchecked > 0 && differ == 0:
		summary = english.Plural(unchecked, "stage", "") + " could not be checked"
	case unchecked > 0:
		summary += "; " + english.Plural(unchecked, "stage", "") + " could not be checked"
	}
	fmt.Fprintf(w, "%s: %s.\n", name, summary)
	return w.Flush()
}

// Diff prints a line for each stage that has a difference or was not checked, and then the result.
func (j *JSON) Diff(s engine.Snapshot, lines map[string][]string) {
	for _, v := range s.Stages {
		if line := stageLine(v); v.Changed || v.State != engine.Done {
			line.Details = lines[v.ID]
			j.print(s.Ended, line)
		}
	}
	j.End(s)
}
