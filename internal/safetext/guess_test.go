package safetext

import (
	"slices"
	"strings"
	"testing"
)

func TestMaskLikely(t *testing.T) {
	for text, want := range map[string]string{
		"+    token: abc123.0123456789abcdef":          "+    token: " + Mask,
		`{\"password\":\"correcthorse\"}`:              `{\"password\":\"` + Mask + `\"}`,
		"password: correcthorse":                       "password: " + Mask,
		"Authorization: Bearer aB3dE6gH9":              "Authorization: Bearer " + Mask,
		"GET /x?access_token=abcdefgh&page=2":          "GET /x?access_token=" + Mask + "&page=2",
		"key: LS0tLS1CRUdJTiBFWEFNUExF":                "key: " + Mask,
		"https://0123456789abcdefgh@git.example.test/": "https://" + Mask + "@git.example.test/",
		"using ghp_exampleexampleexample.":             "using " + Mask + ".",
	} {
		if got := MaskLikely(text); got != want {
			t.Errorf("MaskLikely(%q) = %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{
		"failed to fetch oauth token: unexpected status: 403",
		`secret "db-password" not found`,
		"basic credential not found",
		"ssh://git@git.example.test/fleet.git",
	} {
		if got := MaskLikely(text); got != text {
			t.Errorf("MaskLikely(%q) = %q, want it unchanged", text, got)
		}
	}
}

func TestIsSecret(t *testing.T) {
	for name := range strings.FieldsSeq(`ENCRYPTION_KEY TAILSCALE_KEY DB_PASS TOKEN_GITHUB encryptionKey adminPassword PIN TS_AUTHKEY
		client-key-data --oidc-client-secret machine.token presharedKey AWS_SECRET_ACCESS_KEY a.test/api-key SECRET_KEY_BASE`) {
		if !IsSecret(name, "planted") {
			t.Errorf("%s is not taken for a secret", name)
		}
	}
	for name := range strings.FieldsSeq(`existingSecret secretName imagePullSecret topologyKey publicKey passwordKey key tokenAudience
		TOKEN_FILE bypass monkey mapping secretKeyRef token.name tls-private-key-file`) {
		if IsSecret(name, "planted") {
			t.Errorf("%s is taken for a secret", name)
		}
	}
	if IsSecret("zoneKey", "topology.kubernetes.io/zone") || !IsSecret("any", "LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0t") {
		t.Error("the value does not count")
	}
}

func TestURLs(t *testing.T) {
	for address, want := range map[string]struct{ public, secrets string }{
		"oci://me:planted@r.test/c":              {"oci://r.test/c", "planted"},
		"http://me:pla/n?t@ed@h.test:1/m.yaml":   {"http://h.test:1/m.yaml", "pla/n?t@ed"},
		"https://planted@h.test/r":               {"https://h.test/r", "planted"},
		"https://planted:x-oauth-basic@h.test/r": {"https://h.test/r", "planted"},
		"https://me:plan%26ted@h.test":           {"https://h.test", "plan%26ted plan&ted"},
		"https://h.test/m?a=b&token=planted":     {"https://h.test/m", "planted"},
		"oci://r.test:5000/c@sha256:00":          {"oci://r.test:5000/c@sha256:00", ""},
		"oci://[::1]:5000/c@sha256:00":           {"oci://[::1]:5000/c@sha256:00", ""},
		"ssh://git@h.test/r":                     {"ssh://git@h.test/r", ""},
	} {
		if got := PublicURL(address); got != want.public {
			t.Errorf("PublicURL(%q) = %q, want %q", address, got, want.public)
		}
		if got := SecretsWithin(address); !slices.Equal(got, strings.Fields(want.secrets)) {
			t.Errorf("SecretsWithin(%q) = %q, want %q", address, got, want.secrets)
		}
	}
}
