package e2e

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"bootui/test/rig"
)

// planted is a project whose variables S0, S1... hold secrets: random words with awkward text between them.
type planted struct {
	*rig.Project
	// traces are the words, as they are and in base64 at each offset.
	traces []string
	names  []string
}

func plantSecrets(p *rig.Project, random *rand.Rand) *planted {
	awkward := []string{"&", "<", ">", `"`, "'", `\`, "\n", "\t", " ", ": ", " #", "%", "+", "/", "@", "é"}
	s := &planted{Project: p}
	for i := range 8 {
		var secret strings.Builder
		for j := range 3 + random.IntN(6) {
			if j > 0 {
				secret.WriteString(awkward[(2*i+j-1)%len(awkward)])
			}
			word := fmt.Sprintf("Zq%08x", random.Uint32())
			secret.WriteString(word)
			s.traces = append(s.traces, word[:7], word[3:])
			for offset := range 3 {
				s.traces = append(s.traces, base64.StdEncoding.EncodeToString([]byte(word[offset:offset+6])))
			}
		}
		s.names = append(s.names, fmt.Sprint("S", i))
		p.Env = append(p.Env, s.names[i]+"="+secret.String())
	}
	return s
}

// each returns a flow map with a key for each secret, in which NAME stands for its variable.
func (s *planted) each(value string) string {
	var pairs []string
	for _, name := range s.names {
		pairs = append(pairs, name+": "+strings.ReplaceAll(value, "NAME", name))
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

func (s *planted) check(t *testing.T, what, text string) {
	t.Helper()
	for _, trace := range s.traces {
		if at := strings.Index(text, trace); at >= 0 {
			t.Errorf("%s shows a secret: %q", what, text[max(0, at-100):min(len(text), at+100)])
			return
		}
	}
}

// run checks what each command prints. Each must mask something, or it proves nothing.
func (s *planted) run(t *testing.T, commands ...string) {
	t.Helper()
	for _, command := range commands {
		r := s.Run(t, strings.Fields(command)...)
		s.check(t, command, r.Stdout+r.Stderr)
		if !strings.Contains(r.Stdout+r.Stderr, "[redacted]") {
			t.Errorf("%s masked nothing: %s", command, r)
		}
	}
}

// checkFiles checks the logs, the files of a plan and a new report.
func (s *planted) checkFiles(t *testing.T) {
	t.Helper()
	r := s.Run(t, "status", "--report", "report.md")
	s.check(t, "status", r.Stdout+r.Stderr)
	s.check(t, "the report", s.Read(t, "report.md"))
	for _, folder := range []string{".bootui/logs", "out"} {
		for name, text := range folderContent(t, s.Path(folder)) {
			s.check(t, name, text)
		}
	}
}

func TestNoOutputShowsASecret(t *testing.T) {
	t.Parallel()
	lab := rig.StartLab(t)
	s := plantSecrets(lab.Project, rand.New(rand.NewPCG(13, 1)))
	plain := lab.Read(t, "bootui.yaml")
	configure := func(patch, apps string) {
		text := strings.Replace(plain, "\n  nodes:", "\n  patches: ["+patch+"]\n  nodes:", 1)
		lab.Write(t, "bootui.yaml", text+"vars: "+s.each("{env: NAME}")+"\napps: ["+apps+"]\n")
	}
	const spellings = `(list . (quote .) (toJson (toJson .)) (toYaml (dict "k" .)) (urlquery .) (b64enc (print "user:" .)) (b64enc (toJson (b64enc .))))`
	writeChart(t, lab.Project, "web", `apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
{{- range $name, $_ := .Values.secrets }}
  {{ $name }}: {{ join " | " `+spellings+` | toJson }}
{{- end }}
  port: {{ .Values.port }}
{{ with index .Values.secrets .Values.refuse }}{{ fail (print (repeat 280 "x") " " (join " | " `+spellings+`)) }}{{ end }}`)
	web := func(more string) string {
		return "{name: web, chart: ./web, values: [{port: http, refuse: none, secrets: " + s.each(`"${NAME}"`) + "}, {" + more + "}]}"
	}
	lab.Write(t, "leak.sh", "#!/bin/sh\nfor name; do printenv $name; printenv $name | base64; done\nexit 1\n")
	annotations := "{machine: {nodeAnnotations: " + s.each(`"${NAME}"`) + "}}"

	configure("", "")
	lab.Up(t).Exits(t, 0)

	t.Log("the secrets enter a machine config and a chart, and a program prints them")
	configure(annotations, web("")+", {name: leak, run: [./leak.sh, "+strings.Join(s.names, ", ")+"]}")
	lab.Run(t, "plan", "--out", "out").Exits(t, 0)
	s.run(t, "diff", "diff -o json", "up", "up --yes -o json")
	console := lab.Terminal(t, 200, 50, "up", "--yes")
	console.Expect(t, `1 failed`)
	console.Expect(t, `\[redacted\]`)
	console.Type(t, "q")
	console.Wait(t)
	s.check(t, "the console", console.Raw())
	s.checkFiles(t)

	t.Log("the API server quotes them, then a chart does, then the decoder of a patch")
	configure(annotations, web("port: 8080, secrets: {again: '${S0}', more: '${S1}'}"))
	s.run(t, "up --yes")
	s.checkFiles(t)
	for _, name := range s.names {
		configure(annotations, web("refuse: "+name))
		s.run(t, "plan")
	}
	s.run(t, "plan -o json", "up -o json")
	configure(`{machine: {kubelet: {registerWithFQDN: "${S0}"}}}`, "")
	s.run(t, "plan")
	s.checkFiles(t)

	t.Log("they leave the config, so that bootui no longer knows them")
	lab.Write(t, "bootui.yaml", plain)
	s.run(t, "diff", "up", "up --yes -o json")
	s.checkFiles(t)
}
