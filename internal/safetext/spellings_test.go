package safetext_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	k8syaml "sigs.k8s.io/yaml"

	"bootui/internal/safetext"
)

func text(data []byte, err error) string {
	if err != nil {
		panic(err)
	}
	return string(data)
}

// encodings are the libraries that respell a secret on its way to an output.
var encodings = []struct {
	name   string
	encode func(string) string
}{
	{"JSON", func(s string) string { return text(json.Marshal(s)) }},
	{"Go", strconv.Quote},
	{"Go in ASCII", strconv.QuoteToASCII},
	{"YAML", func(s string) string { return text(yaml.Marshal(map[string]string{"k": s})) }},
	{"wrapped YAML", func(s string) string { return text(k8syaml.Marshal(map[string]any{"k": []string{s}})) }},
	{"query", url.QueryEscape},
	{"path", url.PathEscape},
	{"base64", func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }},
	{"base64 for URLs", func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }},
}

// awkwardSecret puts what encodings change between short words.
func awkwardSecret(random *rand.Rand) string {
	awkward := []string{
		"&", "<", ">", `"`, "'", `\`, `\n`, "\n", "\r\n", "\t", " ", "  ", ": ", " #", "%", "%41", "+", "/", "@", "=", "é", "😀", "\x01", "\u00a0",
	}
	secret := "Zq"
	for range 2 + random.IntN(24) {
		secret += awkward[random.IntN(len(awkward))] + strconv.FormatInt(36+random.Int64N(1e5), 36)
	}
	return secret
}

// If two secrets leave the same text, that text tells nothing about either.
func TestEverySpellingIsRedacted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		secret := awkwardSecret(random)
		other := regexp.MustCompile(`\b[a-z]{2}`).ReplaceAllString(strings.Replace(secret, "Zq", "Zr", 1), "kk")
		other = other[:len(other)-1] + "K"
		var r safetext.Redactor
		r.Add(secret, other)

		spelt, speltOther, layers := secret, other, ""
		for range random.IntN(5) {
			e, before := encodings[random.IntN(len(encodings))], "user:"[:random.IntN(6)]
			spelt, speltOther, layers = e.encode(before+spelt+"."), e.encode(before+speltOther+"."), layers+", then "+e.name
		}
		got, gotOther := r.Clean("got "+spelt+" here"), r.Clean("got "+speltOther+" here")
		if got != gotOther || !strings.HasPrefix(got, "got ") || !strings.HasSuffix(got, " here") {
			t.Fatalf("%q%s leaves\n%q, and its twin\n%q", secret, layers, got, gotOther)
		}
	}
}

func TestASecretInPiecesIsRedacted(t *testing.T) {
	const short, long = "one line\nof two\nenabled: true", "tok_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-0123456789"
	var r safetext.Redactor
	r.Add(short, long)
	wrapped := base64.StdEncoding.EncodeToString([]byte("user:" + long + "\n"))
	for text, want := range map[string]string{
		"key is one line": "key is [redacted]",
		"of two":          "[redacted]",
		"+ enabled: true": "+ enabled: true",
		wrapped[:76]:      "[redacted]",
		wrapped[76:]:      "[redacted]",
		long[:47] + "…":   "[redacted]…",
		fmt.Sprint(yaml.Unmarshal([]byte(long), new(bool))): "yaml: unmarshal errors:\n  line 1: cannot unmarshal !!str `[redacted]...` into bool",
	} {
		if got := r.Clean(text); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}

func BenchmarkRedact(b *testing.B) {
	var r safetext.Redactor
	for random := rand.New(rand.NewPCG(1, 2)); random.IntN(500) > 0; {
		r.Add(awkwardSecret(random))
	}
	const line = `Deployment.apps "cert-manager-webhook" is invalid: spec.template.spec.containers[0].image: Required value, see https://example.test/docs`
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		r.Redact(line)
	}
}
