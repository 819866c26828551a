package e2e

import (
	"os"
	"strings"
	"testing"

	"bootui/test/rig"
)

func TestPlanAndStatusFailWhenTheyCannotPrint(t *testing.T) {
	t.Parallel()
	p := existingProject(t, "kubeconfig: {from: k}")
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	rig.Must(t, err)
	defer full.Close()
	for _, args := range [][]string{{"plan"}, {"plan", "-o", "json"}, {"status"}, {"status", "-o", "json"}} {
		var stderr strings.Builder
		cmd := p.Command(t, "bootui", args...)
		cmd.Stdout, cmd.Stderr = full, &stderr
		if err := cmd.Run(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(stderr.String(), "no space left") {
			t.Errorf("%s: %v, %s", args, err, &stderr)
		}
	}
}
