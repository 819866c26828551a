package config

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"bootui/internal/config/yamlfile"
	"bootui/internal/process"
)

// commandTimeout leaves time to unlock a password manager.
const commandTimeout = 5 * time.Minute

// CommandError is a source's command that failed. It wraps nothing: a missing
// program must not pass for a missing file, which bootui would create.
type CommandError struct{ Program, Outcome, Stderr string }

func (e *CommandError) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("%s failed: %s", e.Program, e.Outcome)
	}
	return fmt.Sprintf("%s failed (%s): %s", e.Program, e.Outcome, e.Stderr)
}

// run returns the output of a program, started without a shell in the config's folder.
// Its error carries the end of the program's standard error and none of its arguments.
func (c *Config) run(ctx context.Context, argv []string, stdin []byte) ([]byte, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, commandTimeout, fmt.Errorf("no answer within %s", commandTimeout))
	defer cancel()

	stdout, stderr := &cappedBuffer{full: stop}, &process.Output{}
	cmd := process.Command(ctx, c.Program(argv[0]), argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.Dir, stdout, stderr
	if stdin != nil {
		cmd.Stdin = bytes.NewReader(stdin)
	}
	if c.mayPrompt != nil && c.mayPrompt() {
		process.ShareTerminal(cmd)
	}
	switch err := process.Run(cmd); {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s: %w", argv[0], context.Cause(ctx))
	case err == nil:
		return stdout.data, nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("%s: %w", argv[0], exec.ErrNotFound)
	default:
		return nil, &CommandError{Program: argv[0], Outcome: err.Error(), Stderr: strings.Join(stderr.Tail(), "\n")}
	}
}

// Program resolves a program that is named by a path, and leaves a bare name to be found on the PATH.
func (c *Config) Program(name string) string {
	if strings.ContainsAny(name, `/\`) {
		return c.Resolve(name)
	}
	return name
}

// cappedBuffer calls full, and drops the rest, once it is given more than a file may hold.
type cappedBuffer struct {
	data []byte
	full func(error)
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > yamlfile.MaxSize {
		b.full(fmt.Errorf("its output is %w", yamlfile.ErrTooLarge))
	} else {
		b.data = append(b.data, p...)
	}
	return len(p), nil
}
