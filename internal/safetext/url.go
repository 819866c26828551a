package safetext

import (
	"regexp"
	"strings"
)

var (
	// urlLogin takes everything up to the last @, since people paste passwords without escaping them.
	urlLogin = regexp.MustCompile(`(\w+)://([^/:@\s]*)(?::((?:[^\s"]|"[^\s,:}\]])*))?@`)
	// portAndPath is what urlLogin takes for a password in oci://host:5000/chart@sha256:...
	portAndPath = regexp.MustCompile(`^(\d+|[\w:]*\](:\d+)?)/`)
)

// logins returns where the URLs in text have a password, or a token in place of a user's name.
func logins(text string) (found []span) {
	if !strings.Contains(text, "@") || !strings.Contains(text, "://") {
		return nil
	}
	for _, m := range urlLogin.FindAllStringSubmatchIndex(text, -1) {
		scheme, user, password := text[m[2]:m[3]], span{m[4], m[5]}, span{m[6], m[7]}
		switch {
		case password.start == password.end || text[password.start:password.end] == "x-oauth-basic":
			if user.start < user.end && (strings.HasPrefix(scheme, "http") || scheme == "oci") {
				found = append(found, user)
			}
		case !portAndPath.MatchString(text[password.start:password.end]):
			found = append(found, password)
		}
	}
	return found
}

// PublicURL returns an address without the parts that may be secret: its login and its query.
// The address need not be a valid URL.
func PublicURL(address string) string {
	if found := logins(address); len(found) > 0 {
		scheme, _, _ := strings.Cut(address, "://")
		_, rest, _ := strings.Cut(address[found[0].end:], "@")
		address = scheme + "://" + rest
	}
	address, _, _ = strings.Cut(address, "?")
	return address
}
