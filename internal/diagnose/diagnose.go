// Package diagnose turns evidence into an explanation. Its rules are pure
// functions: they read no file, clock or network.
package diagnose

import (
	"math"
	"time"

	"bootui/internal/cluster"
)

// Unknown is the code of a failure that no rule explains.
const Unknown = "unknown"

// The usual values of Rule.Grace. With none, evidence counts at once.
const (
	// briefly outlasts a blip, and still explains within ten seconds.
	briefly = 3 * time.Second
	// lasting outlasts the usual start of a pod.
	lasting = 45 * time.Second
	// aWhile outlasts what heals by itself as a cluster's parts come up.
	aWhile = 3 * time.Minute
	// tooLong outlasts a slow install, reboot or first image pull.
	tooLong = 6 * time.Minute
	// onFailure is for what a healthy run may show for any length of time.
	onFailure = time.Duration(math.MaxInt64)
)

// Evidence is all that is known about a wait or a failure.
type Evidence struct {
	// Stage is the stage's ID. It is empty for pasted text.
	Stage string
	// Err is the failure, or the latest reason for "not yet". It may be nil.
	Err error
	// ErrAge is how long the wait has been blocked for that reason.
	ErrAge time.Duration
	// Findings are what the stage saw when it looked around.
	Findings []cluster.Finding
	// Still is how long the findings, taken together, have not changed.
	Still time.Duration
	// NodesReady says that the stage began after every node was Ready.
	NodesReady bool

	all     []*source // Err and Findings, prepared for matching
	sources []*source // those of them that are old enough for the rule being tried
	remedy  string    // of the rule being tried
}

// Problem is an explanation.
type Problem struct {
	Code string
	// Cause is a plain sentence with the real names in it.
	Cause    string
	Evidence []string
	// Fix is a config change or a command. Lines to paste are indented.
	Fix string
	// Error is the raw error.
	Error string
	// Retryable means that the same command, with the same config, may yet succeed.
	Retryable bool
}

// Rule recognises one cause. Several rules may share a code, when its signs
// differ in rank or patience; exactly one of them carries the page.
type Rule struct {
	// Code is stable: scripts depend on it.
	Code string
	// Title, About and Remedy are the code's page: the cause and the fix in
	// general. A sign fills in the facts that Remedy names; see fill.
	Title, About, Remedy string
	// Grace is how long the evidence passes for normal boot noise.
	Grace time.Duration
	// Final means that, once the grace is over, waiting cannot help.
	Final bool
	// Match fills in Cause, Evidence and Fix, or returns nil.
	Match Matcher

	retryable bool
}

// Matcher recognises evidence. A Problem without a Fix gets the page's Remedy.
type Matcher func(Evidence) *Problem

// Explain explains a failure. If no rule matches, it says so and shows the evidence.
func Explain(e Evidence) Problem {
	e.all = read(e)
	e.sources = e.all
	// When time ran out, whatever was still wrong is suspect. A failure of another
	// kind must not be blamed on what merely had not finished starting.
	outOfTime := e.Err == nil || errorText("timed out", "deadline exceeded").find(e) != nil
	for _, rule := range Rules() {
		seen := e
		if !outOfTime && rule.Grace > briefly {
			seen = e.only(func(s *source) bool { return s.finding == nil || s.finding.Age >= rule.Grace })
		}
		if p := rule.apply(seen); p != nil {
			return *p
		}
	}
	return Problem{
		Code:      Unknown,
		Cause:     "bootui has no explanation for this error.",
		Evidence:  e.summary(),
		Error:     e.text(),
		Retryable: true,
	}
}

func (r Rule) apply(e Evidence) *Problem {
	e.remedy = r.Remedy
	p := r.Match(e)
	if p == nil {
		return nil
	}
	p.Code, p.Error, p.Retryable = r.Code, e.text(), r.retryable
	if p.Fix == "" {
		p.Fix = blank(r.Remedy)
	}
	return p
}

func (e Evidence) text() string {
	if e.Err == nil {
		return ""
	}
	return e.Err.Error()
}

// summary lists the findings, for when none of them stands out.
func (e Evidence) summary() []string {
	var lines []string
	for _, f := range e.Findings {
		lines = append(lines, shown(f)...)
	}
	return atMost(maxEvidence, lines)
}

// only narrows the evidence to the error and the findings that keep accepts.
func (e Evidence) only(keep func(*source) bool) Evidence {
	kept := e
	kept.Err, kept.Findings, kept.sources = nil, nil, nil
	for _, s := range e.sources {
		switch {
		case !keep(s):
			continue
		case s.finding == nil:
			kept.Err = e.Err
		default:
			kept.Findings = append(kept.Findings, *s.finding)
		}
		kept.sources = append(kept.sources, s)
	}
	return kept
}
