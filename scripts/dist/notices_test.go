package main

import (
	"strings"
	"testing"
)

// It also fails as soon as a dependency has no licence file, rather than at the next release.
func TestNoticesCoverWhatIsLinked(t *testing.T) {
	text, err := notices("../../cmd/bootui", "", "")
	if err != nil {
		t.Fatal(err)
	}
	for want, linked := range map[string]bool{
		"\nGo: LICENSE\n": true, "\nhelm.sh/helm/v3 v": true, "Mozilla Public License": true, ": NOTICE\n": true,
		"\ngithub.com/creack/pty v": false, // only tests use it
	} {
		if strings.Contains(string(text), want) != linked {
			t.Errorf("the notices hold %q: %t", want, !linked)
		}
	}
}
