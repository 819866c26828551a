package safetext

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mask stands in for a secret.
const Mask = "[redacted]"

// MinSecretLength is the size in bytes of the shortest secret that is masked.
// A shorter one, such as "true", would blank ordinary words.
const MinSecretLength = 6

var privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----.*?(-----END [A-Z0-9 ]*PRIVATE KEY-----|$)`)

// Redactor hides the secrets that it has been told of, and whatever is plainly
// a private key or the login in a URL. The zero value is ready, and it is safe
// for concurrent use.
type Redactor struct {
	mu    sync.RWMutex
	known *index // nil until there is a secret
}

// Add registers secrets.
func (r *Redactor) Add(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.known == nil {
		r.known = newIndex()
	}
	for _, secret := range secrets {
		r.known.add(secret)
		r.known.add(Sanitize(secret))
	}
}

// Redact replaces each secret in text with Mask, however JSON, Go, YAML, a URL
// or base64 has spelt it. Call it before the text is shortened or taken apart.
func (r *Redactor) Redact(text string) string {
	text = mask(text, r.find(text))
	if strings.Contains(text, "PRIVATE KEY-----") {
		text = privateKey.ReplaceAllString(text, Mask)
	}
	return mask(text, logins(text))
}

// Clean makes text fit to show. It sanitizes first, so that an escape sequence
// inside a secret cannot hide it.
func (r *Redactor) Clean(text string) string { return r.Redact(Sanitize(text)) }

func (r *Redactor) find(text string) []span {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if r.known == nil {
		return nil
	}
	return r.known.find(text, maxLayers)
}

// span is a range of bytes in a text.
type span struct{ start, end int }

// mask replaces the spans of text, with one Mask for those that overlap.
func mask(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done {
			out.WriteString(text[done:s.start] + Mask)
		}
		done = max(done, s.end)
	}
	return out.String() + text[done:]
}
