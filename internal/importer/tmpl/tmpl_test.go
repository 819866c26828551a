package tmpl_test

import (
	"errors"
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"go.yaml.in/yaml/v3"

	"bootui/internal/config/yamlfile"
	"bootui/internal/importer/tmpl"
)

const data = `{Name: web, Port: 8080, Off: false, Empty: "", List: [b, a, c], Map: {z: 1, a: 2}}`

// oneFile is a host in which every file but "gone" holds the same text.
type oneFile string

func (f oneFile) ReadFile(name string) (string, []byte, error) {
	if name == "gone" {
		return name, nil, nil
	}
	return name, []byte(f), nil
}

func (oneFile) Env(name string) string      { return "${" + name + "}" }
func (oneFile) Defer(file, _ string) string { return "${" + file + "}" }
func (oneFile) Deferred(text string) bool   { return strings.Contains(text, "${") }

func resolve(text string) (tmpl.Result, error) {
	docs, _ := yamlfile.Parse([]byte(data))
	return tmpl.Resolve(text, docs[0], oneFile("spec: {tag: 1.10}"))
}

func TestAgreesWithTextTemplate(t *testing.T) {
	var dot map[string]any
	if err := yaml.Unmarshal([]byte(data), &dot); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		`{{ .Name | upper | quote }} {{- " " -}} {{ printf "%s:%d" .Name .Port }}{{/* why */}}`,
		`{{ if .Off }}a{{ else if and .Name (not .Empty) }}b{{ else }}c{{ end }} {{ or .Empty "x" }}`,
		`{{ range $i, $v := .List }}{{ $i }}={{ $v }},{{ end }}{{ range $k, $v := .Map }}{{ $k }}{{ $v }}{{ end }}`,
		`{{ $n := "" }}{{ range .List }}{{ $n = print $n . $.Name }}{{ end }}{{ $n }}`,
		`{{ with .Map }}{{ .z }}{{ end }}{{ with .Empty }}a{{ else }}b{{ end }}`,
		`{{ eq .Name "a" "web" }} {{ ne .Port 80 }} {{ lt .Port 10000 }} {{ ge .Name "x" }} {{ len .List }}`,
		`{{ index .List 1 }} {{ index .Map "a" }} {{ get .Map "z" }} {{ .Empty | default "d" }} {{ hasKey .Map "q" }}`,
		`{{ .List | sortAlpha | join "," }} {{ splitList "." "10.0.0.7" | last }} {{ add .Port 1 }} {{ toJson .Map }}`,
		`{{ (dict "a" (list 1 2)).a | toJson }}{{ "a\nb" | nindent 2 }} {{ regexSplit "-+" "a--b" -1 | first }}`,
		`{{ lt 9.5 10.5 }} {{ define "x" }}{{ .Name }}{{ end }}{{ template "x" $ }} {{ range until 5 }}{{ if eq . 2 }}{{ break }}{{ end }}{{ . }}{{ end }}`,
		`{{ $m := dict }}{{ $_ := set $m "a" .Port }}{{ $m.a }} {{ (split "." "a.b")._1 }} {{ if .Off }}{{ now }}{{ end }}`,
		`{{ range splitList "---" "---\n# a\nb:\n  c: <d>\n" }}[{{ . }}]{{ end }} {{ pick .Map "z" | toJson }}`,
	} {
		var want strings.Builder
		if err := template.Must(template.New("").Funcs(sprig.TxtFuncMap()).Parse(text)).Execute(&want, dot); err != nil {
			t.Fatal(err)
		}
		if got, err := resolve(text); err != nil || got.Text != want.String() {
			t.Errorf("%s gives %q, %v; want %q", text, got.Text, err, want.String())
		}
	}
}

func TestOrigin(t *testing.T) {
	for text, want := range map[string]string{
		`{{ (readFile "f" | fromYaml).spec.tag }}`:                                "1.10 f spec.tag",
		`{{ index (readFile "f" | fromYaml) "spec" "tag" }}`:                      "1.10 f spec.tag",
		`{{ (readFile "gone" | fromYaml).a.b | toYaml }}`:                         "${gone} gone a.b",
		`{{ (readFile "f" | fromYaml).spec | toYaml }}`:                           "tag: 1.10 f spec",
		`{{ $s := (readFile "f" | fromYaml).spec }}{{ set $s "tag" 2 | toYaml }}`: `"tag": 2  `,
		`v{{ (readFile "f" | fromYaml).spec.tag }}`:                               "v1.10  ",
	} {
		if got, err := resolve(text); err != nil || got.Text+" "+got.Origin.File+" "+got.Origin.Key != want {
			t.Errorf("%s gives %+v, %v; want %q", text, got, err, want)
		}
	}
}

func TestGivesUp(t *testing.T) {
	const limit = "more work than the limit"
	for text, want := range map[string]string{
		`{{ .Missing }}`:                 "nothing is known of .Missing",
		`{{ getHostByName "a" }}`:        "does not run",
		`{{ if env "A" }}{{ end }}`:      "taken from the environment",
		`{{ fail "no" }}`:                "it fails: no",
		`{{ if }}`:                       "not a valid template",
		`{{ upper 1 2 }}`:                "want 1 got 2",
		`{{ env "A" | upper }}`:          "taken from the environment",
		`{{ eq "a" (print (env "A")) }}`: "taken from the environment",
		`{{ range (readFile "gone" | fromYaml).a }}{{ end }}`:                      "missing",
		`{{ genPrivateKey "rsa" }}`:                                                "does not run",
		`{{ required "no" .Empty }}`:                                               "it fails: no",
		`{{ $t := "{{tpl . .}}" }}{{tpl $t $t}}`:                                   "too deeply",
		`{{ $s := "a" }}` + strings.Repeat(`{{ $s = cat $s $s }}`, 40):             limit,
		strings.Repeat(`{{ range $.List }}`, 30) + strings.Repeat(`{{ end }}`, 30): limit,
	} {
		_, err := resolve("\n" + text)
		if failure, ok := errors.AsType[*tmpl.Error](err); !ok || failure.Line != 2 || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s gives %#v, want %q on line 2", text, err, want)
		}
	}
}

func FuzzResolve(f *testing.F) {
	f.Add(`{{ range $k, $v := .Map }}{{ printf "%s=%d" $k $v | quote }}{{ end }}`)
	f.Add(`{{ with readFile "f" | fromYaml }}{{ .spec | toYaml | nindent 2 }}{{ end }}{{ env "A" | default (index .List 0) }}`)
	f.Add(`{{ if lt (len .List) 2 }}{{ get "Map.a" 1 . }}{{ else }}{{ tpl (exec "yq" (list ".spec" "f")) (dict "a" nil) }}{{ end }}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := resolve(text); err != nil {
			if failure, ok := errors.AsType[*tmpl.Error](err); !ok || failure.Line < 1 {
				t.Fatalf("got %#v", err)
			}
		}
	})
}
