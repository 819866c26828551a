package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"bootui/internal/config"
)

// oneNode is a config of seven lines to which a test appends settings of the node, of talos or of the top level.
const oneNode = `version: 1
name: homelab
talos:
  version: v1.12.6
  kubernetesVersion: v1.35.2
  nodes:
    - {name: cp-1, role: controlplane, address: 192.0.2.11}
`

// existing is a config of three lines.
const existing = "version: 1\nname: homelab\nkubeconfig: {from: kubeconfig}\n"

type files map[string]string

func (fs files) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range fs {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// told collects what a Config reports as secret.
type told struct {
	mu      sync.Mutex
	secrets []string
}

func (s *told) add(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.secrets = append(s.secrets, secret)
}

func tryLoad(t *testing.T, document string, others files) (*config.Config, *told, error) {
	t.Helper()
	secrets := &told{}
	cfg, err := config.Parse(t.Context(), filepath.Join(others.write(t), "bootui.yaml"), []byte(document), config.Options{Secret: secrets.add})
	return cfg, secrets, err
}

func load(t *testing.T, document string, others files) *config.Config {
	t.Helper()
	cfg, _, err := tryLoad(t, document, others)
	if err != nil {
		t.Fatalf("load: %v", err)
	}
	return cfg
}

// settings compares configs without the places that they were written in.
var settings = cmp.Options{
	cmpopts.IgnoreTypes(config.Position{}),
	cmpopts.IgnoreFields(config.Config{}, "Path", "Dir"),
	cmpopts.IgnoreUnexported(config.Config{}, config.Entry{}, config.Source{}, config.Problem{}),
}

// wantProblems checks that err is Problems, each holding the fragments (split at "…") of one want.
func wantProblems(t *testing.T, err error, want ...string) {
	t.Helper()
	problems, _ := errors.AsType[config.Problems](err)
	if len(problems) != len(want) {
		t.Fatalf("got %d problems, want %d:\n%v", len(problems), len(want), err)
	}
	for i, problem := range problems {
		for fragment := range strings.SplitSeq(want[i], "…") {
			if !strings.Contains(problem.String(), fragment) {
				t.Errorf("problem %q lacks %q", problem, fragment)
			}
		}
	}
}

func entryText(t *testing.T, cfg *config.Config, entry config.Entry) string {
	t.Helper()
	doc, err := cfg.ReadEntry(t.Context(), entry)
	if err != nil {
		t.Fatal(err)
	}
	return string(doc.Data)
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, settings); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
