package diagnose

import (
	"errors"
	"fmt"

	"bootui/internal/cluster"
	"bootui/internal/config"
	"bootui/internal/diagnose/phrase"
	"bootui/internal/safetext"
	"bootui/internal/workspace"
)

// ErrBug marks a panic in a stage.
var ErrBug = errors.New("internal error (a bug; the log has the stack)")

// runPages explain what stops bootui itself.
func runPages() []Page {
	return []Page{{
		Code: "confirmation-needed", Title: "A change needs your confirmation",
		About: "bootui asks before it wipes a disk, changes or reboots a machine, or removes something. " +
			"With no terminal there is nobody to ask, so it stops before making the change.",
		Fix: "Read what would change. Then run the command in a terminal, or add the flag that the message names.",
		Rules: []Rule{{Match: onError(func(e *cluster.ConsentError) *Problem {
			if e.Declined {
				return nil
			}
			return &Problem{
				Cause:    "This needs your confirmation, and there is no terminal to ask at: " + e.Question,
				Evidence: e.Details,
				Fix:      "If that is what you want, add this to the command:\n  " + e.Flag,
			}
		})}},
	}, {
		Code: "declined", Title: "You declined a change",
		About:     "bootui asked before a change and the answer was no, so that change was not made.",
		Fix:       "Correct the config if the plan was wrong, then retry the stage to be asked again.",
		Retryable: true,
		Rules: []Rule{{Match: onError(func(e *cluster.ConsentError) *Problem {
			if !e.Declined {
				return nil
			}
			return &Problem{Cause: "You answered no to: " + e.Question, Evidence: e.Details}
		})}},
	}, {
		Code: "stopped", Title: "You stopped the stage",
		About:     "The stage was stopped from the console before it had finished. What it had done stays done.",
		Fix:       "Retry it to carry on from where things stand, or skip it.",
		Retryable: true,
		Rules:     []Rule{{Grace: onFailure, When: func(e Evidence) bool { return e.Stopped }, Match: onError(endedWhile("You stopped the stage"))}},
	}, {
		Code: "locked", Title: "Another run is using this folder",
		About: "Only one bootui at a time may change a cluster from a folder. The lock goes with the process that holds it, so there is never one to " +
			"remove.",
		Fix:       "Let the other run finish, or stop it. Meanwhile `bootui status` needs no lock.",
		Retryable: true,
		Rules:     []Rule{{Match: onSentinel(workspace.ErrLocked, "Another bootui run is using this folder.")}},
	}, {
		Code: "need-unmet", Title: "--only met a stage that still has work to do",
		About: "With --only, the stages that the chosen one needs are checked and not changed, so they must be done already.",
		Fix:   "Leave out --only, or first run `bootui up --until STAGE`.",
		Rules: []Rule{{Match: onError(func(e *cluster.NeedUnmetError) *Problem {
			return &Problem{
				Cause: e.Stage + " must run first.",
				Fix:   fmt.Sprintf("Leave out --only, or first run `bootui up --until %s`.", safetext.ShellWord(e.Stage)),
			}
		})}},
	}, {
		Code: "no-kubeconfig", Title: "There is no kubeconfig to reach the cluster with",
		About: "The command needs a running cluster. This folder has no kubeconfig, and no control plane node gave one, as before the first `bootui up`.",
		Fix:   "See how far the cluster has come with `bootui status`. One that was never built has nothing to change or remove.",
		Rules: []Rule{{Grace: onFailure, Weight: phrase.Generic, Match: onSentinel(cluster.ErrNoKubeconfig,
			"There is no kubeconfig, here or from a control plane node: the cluster may not exist yet.")}},
	}, {
		Code: "internal-error", Title: "bootui has a bug",
		About:     "A stage met a fault in bootui itself. The other stages carried on.",
		Fix:       "Retrying is safe. Please report it, with the stack from the log in .bootui/ and the file from `bootui status --report report.md`.",
		Retryable: true,
		Rules:     []Rule{{Match: onSentinel(ErrBug, "This is a bug in bootui.")}},
	}, {
		Code: "config-invalid", Title: "The config, or a file that it names, has a mistake",
		About: "bootui checks its config and the files that it names before it contacts any machine, and reports every mistake by file and line.",
		Fix:   "Correct the lines that are named. `bootui plan` checks the result without touching anything.",
		Hides: []string{"source-command-failed"},
		Rules: []Rule{{Match: onError(func(problems config.Problems) *Problem {
			if len(problems) == 1 {
				only := problems[0]
				return &Problem{Cause: only.Problem(only.Message, "").String(), Fix: only.Fix}
			}
			return &Problem{Cause: fmt.Sprintf("The config has %d mistakes.", len(problems))}
		})}},
	}, {
		Code: "source-command-failed", Title: "A command that the config reads from failed",
		About: "A source written as {command: [...]} gives its standard output, and only if it exits 0. " +
			"It runs in the config's folder, with no shell and no input.",
		Fix:       "Run the command yourself in the config's folder, fix what it reports, and retry.",
		Retryable: true,
		Rules: []Rule{{Grace: onFailure, Weight: phrase.Symptom, Match: onError(func(e *config.CommandError) *Problem {
			return &Problem{Cause: fmt.Sprintf("The command %s failed (%s).", e.Program, e.Outcome)}
		})}},
	}, {
		Code: "timeout", Title: "A wait ran out of time",
		About: "Something did not become ready before its deadline, and nothing that was seen explains why. It may only be slow.",
		Fix: "[bootui] Retry: the stage carries on from where things stand. If it is only slow, raise its `timeout`. " +
			"`bootui status` shows what is still not ready.\n" +
			"Find what is not ready, and pass its description on:\n  kubectl get pods -A\n  kubectl get events -A --field-selector type=Warning",
		Retryable: true, Common: true,
		Rules: []Rule{{
			Grace: onFailure, Weight: phrase.Vague, When: func(e Evidence) bool { return e.TimedOut },
			Match: onError(endedWhile("The stage ran out of time")),
		}},
	}, {
		Code: Unknown, Title: "No rule explains the error",
		About:     "bootui does not guess. It shows the raw error and what it saw.",
		Fix:       "To ask for help, attach the file from `bootui status --report report.md`. It holds no secrets.",
		Retryable: true,
	}}
}

// endedWhile completes a sentence with what the stage was waiting for.
func endedWhile(start string) func(error) *Problem {
	return func(err error) *Problem {
		if wait, ok := errors.AsType[*cluster.GaveUpError](err); ok {
			return &Problem{Cause: start + " while it was waiting for " + wait.For + "."}
		}
		return &Problem{Cause: start + "."}
	}
}
