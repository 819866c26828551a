package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/anmitsu/go-shlex"
)

// editorGrace is how long an editor has to save its state when bootui must go.
const editorGrace = 2 * time.Second

// takesLine matches the editors that understand +LINE.
var takesLine = regexp.MustCompile(`^(vi|[gn]?vim|nano|pico|emacs(client)?|mg|micro|joe|kak|hx)$`)

// editor returns the command that opens a file in the operator's editor.
func editor(ctx context.Context, file File, terminal io.Writer) (*exec.Cmd, error) {
	argv, err := editorWords(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")))
	if err != nil {
		return nil, err
	}
	if file.Line > 0 && takesLine.MatchString(filepath.Base(argv[0])) {
		argv = append(argv, fmt.Sprintf("+%d", file.Line))
	}
	path := file.Path
	if strings.HasPrefix(path, "-") || strings.HasPrefix(path, "+") {
		path = "./" + path
	}
	cmd := exec.CommandContext(ctx, argv[0], append(argv[1:], path)...)
	cmd.Stderr = terminal // ours goes to the log file
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = editorGrace
	return cmd, nil
}

// editorWords splits a setting such as "code --wait" without running a shell.
func editorWords(setting string) ([]string, error) {
	candidates := []string{setting}
	if strings.TrimSpace(setting) == "" {
		candidates = []string{"nano", "vi", "notepad"}
	}
	for _, program := range candidates {
		if _, err := exec.LookPath(program); err == nil {
			return []string{program}, nil
		}
	}
	words, err := shlex.Split(setting, runtime.GOOS != "windows")
	if err != nil {
		return nil, fmt.Errorf("cannot read the editor setting %q: %w", setting, err)
	}
	if len(words) == 0 {
		return nil, errors.New("no editor was found: set $EDITOR")
	}
	words[0] = strings.Trim(words[0], `"`) // Windows's rules leave the quotes on
	return words, nil
}
