package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Position is a place in a file. File is fit to show; Line is 0 when the whole file is meant.
type Position struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// String returns FILE:LINE.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Problem returns a problem at this position.
func (p Position) Problem(message, fix string) Problem {
	return Problem{Position: p, Message: message, Fix: fix}
}

// Problem is one fault in the user's files.
type Problem struct {
	Position
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`

	unset bool // it is a variable that has no value
}

// String returns "FILE:LINE: message", with the fix on a line of its own.
func (p Problem) String() string {
	text := p.Message
	if p.File != "" {
		text = p.Position.String() + ": " + text
	}
	if p.Fix != "" {
		text += "\n  fix: " + p.Fix
	}
	return text
}

// Problems is the error for faults in the user's files, as opposed to a stage that failed.
// Find it with errors.As and a variable of type Problems.
type Problems []Problem

// Error lists every problem.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Err returns the problems in file order without repeats, or nil if there are none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	return ps.sorted()
}

func (ps Problems) sorted() Problems {
	sorted := slices.Clone(ps)
	slices.SortFunc(sorted, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(sorted)
}

// Join is errors.Join, with all Problems gathered into one sorted list.
func Join(errs []error) error {
	var problems Problems
	var others []error
	for _, err := range errs {
		if found, ok := err.(Problems); ok { //nolint:errorlint // a wrapped list keeps its wrapper
			problems = append(problems, found...)
		} else {
			others = append(others, err)
		}
	}
	return errors.Join(append([]error{problems.Err()}, others...)...)
}
