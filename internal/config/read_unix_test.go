//go:build unix

package config_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"bootui/internal/config"
)

func TestAPipeWithNoWriterCanBeGivenUp(t *testing.T) {
	dir := t.TempDir()
	path, pipe := filepath.Join(dir, "bootui.yaml"), filepath.Join(dir, "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte("version: 1\nname: a\nkubeconfig: {from: k}\napps: [{name: a, manifests: [pipe]}]\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(t.Context(), path, config.Options{Secret: func(string) {}})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := cfg.ReadManifests(ctx, cfg.Apps[0].Manifests[0]); err == nil {
		t.Error("read from a pipe that has no writer")
	}
}

func TestACommandsChildrenEndWithIt(t *testing.T) {
	cfg := load(t, existing, nil)
	if err := syscall.Mkfifo(cfg.Resolve("pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		_, _ = cfg.Read(ctx, config.Source{Command: []string{"sh", "-c", "(sleep 20; echo survived) >pipe & wait"}})
	}()
	pipe, err := os.Open(cfg.Resolve("pipe")) // which waits for the child
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	cancel()
	if said, _ := io.ReadAll(pipe); len(said) > 0 {
		t.Errorf("the child %s", said)
	}
}
