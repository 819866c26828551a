package release_test

import (
	"errors"
	"strings"
	"testing"

	"bootui/internal/lab/release"
)

// Machinery's own differ panics on some changes at the end of a config.
func TestConfigsThatDifferAtTheEndCanBeCompared(t *testing.T) {
	const base = "version: v1alpha1\nmachine: {type: worker}\n"
	for lines := range 12 {
		short, shortErr := load(t, "v1.12.6", base)
		long, longErr := load(t, "v1.12.6",
			base+"---\n{apiVersion: v1alpha1, kind: ExtensionServiceConfig, name: x, environment: [A=a"+strings.Repeat(", B=b", lines)+"]}")
		if err := errors.Join(shortErr, longErr); err != nil {
			t.Fatal(err)
		}
		added, addedErr := release.Diff(short, long)
		removed, removedErr := release.Diff(long, short)
		if err := errors.Join(addedErr, removedErr); err != nil || !strings.Contains(added, "\n+name: x\n") || !strings.Contains(removed, "\n-name: x\n") {
			t.Fatalf("got %v, with the diffs\n%s\n%s", err, added, removed)
		}
	}
}
