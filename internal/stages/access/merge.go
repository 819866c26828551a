package access

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"bootui/internal/cluster/kube"
	"bootui/internal/workspace"
)

// Merge adds the cluster to the user's own kubeconfig, and says what that
// changed, or with dryRun would change. It says nothing if it is there already,
// as it is when the user's kubeconfig is the file that it came from.
func (k *Kubeconfig) Merge(endpoint *Route, dryRun bool) (change string, err error) {
	path, otherPaths, err := kube.UserKubeconfig()
	if err != nil || sameFile(path, k.file()) {
		return "", err
	}
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	others := make([][]byte, len(otherPaths))
	for i, other := range otherPaths {
		others[i], _ = os.ReadFile(other) // kubectl passes over a missing one too
	}
	merged, err := endpoint.Client.MergeInto(old, k.cfg.Name, others...)
	if err != nil {
		return "", fmt.Errorf("merge into %s, which is left as it is: %w", path, err)
	}
	if merged.Text == nil {
		return "", nil
	}
	if dryRun {
		return fmt.Sprintf("would write context %s to %s", merged.Context, path), nil
	}
	return fmt.Sprintf("wrote context %s to %s", merged.Context, path), workspace.WriteFile(path, merged.Text, 0o600)
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}
