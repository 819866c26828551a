package cli

import (
	"context"
	"errors"
	"io/fs"

	"bootui/internal/config"
	"bootui/internal/process"
)

var errNoConfig error = usageError{errors.New("there is no bootui.yaml or config.yaml here: run `bootui init` to write one, or name one with --config")}

// configPath is the file that --config names, or else the one in this folder.
func (a *app) configPath() (string, error) {
	if a.settings.config != "" {
		return a.settings.config, nil
	}
	path, err := config.Find(".")
	if errors.Is(err, fs.ErrNotExist) {
		return "", errNoConfig
	}
	return path, err
}

// loadConfig reads the config. Like config.Load, it may return one beside its problems.
func (a *app) loadConfig(ctx context.Context) (*config.Config, error) {
	path, err := a.configPath()
	if err != nil {
		return nil, err
	}
	return config.Load(ctx, path, config.Options{
		Secret:    func(s string) { a.secrets.Add(s) },
		MayPrompt: func() bool { return !a.consoleOpen.Load() && process.HasTerminal() },
	})
}
