package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"bootui/internal/cluster"
	"bootui/internal/config"
	"bootui/internal/engine"
)

// exitStatus is an error that sets the exit status. Whoever returns one has
// already said what happened.
type exitStatus int

// The exit statuses are a public contract.
const (
	exitOK          exitStatus = 0
	exitFailed      exitStatus = 1
	exitUsage       exitStatus = 2
	exitSkipped     exitStatus = 3
	exitPending     exitStatus = 4
	exitInterrupted exitStatus = 130
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// conclude is the one place where errors become messages and exit statuses.
func (a *app) conclude(cmd *cobra.Command, err error) int {
	if err == nil {
		return int(exitOK)
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	message := a.secrets.Clean(err.Error())
	if _, ok := errors.AsType[config.Problems](err); ok {
		fmt.Fprintln(a.errOut, message)
		return int(exitUsage)
	}
	fmt.Fprintln(a.errOut, "bootui:", message)
	if _, misused := errors.AsType[usageError](err); !misused {
		return int(exitFailed)
	}
	fmt.Fprintf(a.errOut, "See `%s --help`.\n", cmd.CommandPath())
	return int(exitUsage)
}

// runStatus is the exit status of a run that no signal ended.
func runStatus(result engine.Result, errs []error) exitStatus {
	switch result {
	case engine.ResultOK:
		return exitOK
	case engine.ResultSkipped:
		return exitSkipped
	case engine.ResultFailed:
		for _, err := range errs {
			_, badConfig := errors.AsType[config.Problems](err)
			_, unconfirmed := errors.AsType[*cluster.ConsentError](err)
			if badConfig || unconfirmed {
				return exitUsage
			}
		}
		return exitFailed
	default:
		return exitInterrupted
	}
}
