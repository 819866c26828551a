package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"bootui/internal/diagnose/paste"
)

func TestEveryPageIsWellFormed(t *testing.T) {
	codeShape := regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)
	seen := map[string]bool{}
	for _, page := range catalogue() {
		if !codeShape.MatchString(page.Code) || seen[page.Code] {
			t.Errorf("%q is not a usable code, or has two pages", page.Code)
		}
		seen[page.Code] = true
		if len(page.Title) > 70 || strings.HasSuffix(page.Title, ".") {
			t.Errorf("%s: the title %q should be one short line without a full stop", page.Code, page.Title)
		}
		if !strings.HasSuffix(page.About, ".") || page.Fix == "" {
			t.Errorf("%s: the page needs About, in whole sentences, and Fix", page.Code)
		}
		for _, rule := range page.Rules {
			if rule.Final && rule.Grace == onFailure {
				t.Errorf("%s is final, but never looks at a wait", page.Code)
			}
		}
	}
	for _, subject := range subjects() {
		for _, page := range subject.pages {
			if !seen[page.Code] {
				t.Errorf("%s has rules and no page", page.Code)
			}
		}
	}
	for _, rule := range paste.Rules() {
		if !seen[rule.Code] {
			t.Errorf("%s has a rule for pasted text and no page", rule.Code)
		}
	}
}

func TestPrecedenceNamesRealCodesAndHasNoCircles(t *testing.T) {
	var follow func(path []string)
	follow = func(path []string) {
		page := pageByCode()[path[len(path)-1]]
		if page == nil {
			t.Errorf("%s: there is no such page", strings.Join(path, " hides "))
			return
		}
		for _, hidden := range page.Hides {
			if slices.Contains(path, hidden) {
				t.Fatalf("%s hides %s", strings.Join(path, " hides "), hidden)
			}
			follow(append(slices.Clip(path), hidden))
		}
	}
	for _, page := range catalogue() {
		follow([]string{page.Code})
	}
}
