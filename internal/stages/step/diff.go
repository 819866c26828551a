package step

import "strings"

// DiffTitle heads the announcement in which a check says what Apply would change.
const DiffTitle = "up would change:"

// DiffMargin starts each line of a diff in a stage's log.
const DiffMargin = "| "

// AnnounceDiff gives a check's masked diff to `bootui diff`. Removed lines start with "- ", and added ones with "+ ".
func (t *Task) AnnounceDiff(lines []string) { t.Announce(DiffTitle, lines) }

// LogDiff puts the masked diff of what is being changed in the stage's log.
func (t *Task) LogDiff(lines []string) { t.Log(DiffMargin + strings.Join(lines, "\n"+DiffMargin)) }
