package diagnose

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/problems.md")

const manualPath = "../../docs/problems.md"

const manualHead = `# Problems

<!-- Generated from internal/diagnose. To update: go test ./internal/diagnose -run Manual -update -->

When a stage is slow or fails, bootui gathers evidence and names the cause with one of the codes below.
Codes are stable, so scripts can rely on them. In a run, the cause and the fix carry the real names;
here, words in capitals stand for them.

| To | Run |
|---|---|
| read a code's page | ~bootui explain pod-security~ |
| explain an error from talosctl, kubectl, helm or flux | ~COMMAND 2>&1 \| bootui explain -~ |
| get the explanation as JSON | ~bootui explain - -o json~ |
| write a report to attach when asking for help | ~bootui status --report report.md~ |

## When an explanation appears

A waiting stage is inspected every 2 seconds. Its explanation is withdrawn when the cause clears.

| Evidence | Example | Shown |
|---|---|---|
| waiting cannot help | a Pod Security refusal, a malformed image name | at once, and the stage fails |
| a healthy run does not show it | a missing image, a second crash, a silent time server | within 10 seconds |
| a starting pod may show it | a failing probe, a webhook that is not up, a LoadBalancer without an address, an etcd learner | after 45 seconds |
| a starting cluster may show it | nodes without a network, an API server that is not ready | after 3 minutes |
| a slow machine may show it | a port closed by the install, an API that has not started, a node that has not registered | after 6 minutes |
| it says nothing of a cause | a deadline that has passed | when the stage fails |

## How a cause is chosen

A root cause is preferred to a symptom, such as a crashing pod, and that to a generic failure, such as a refused
connection. Where the evidence fits several causes, the fix lists them, the likeliest first, each with its check. An
unrelated problem that is seen at the same time follows the evidence, after "also". In JSON, ~retryable~ says that
the same command may yet succeed without a change to the config.

Pasted text is explained by its wording alone. What bootui does not recognise, or what comes from a program that has
nothing to do with a cluster, is ~unknown~.

## Secrets

~explain -~ reads the last 512 KiB of its input, and masks what looks like a secret; it cannot know every one.
The report leaves out the config's comments, and masks the text of its vars, inline values and
inline patches. It keeps names and addresses, so read it before you post it.
`

func manual() string {
	var b strings.Builder
	b.WriteString(strings.ReplaceAll(manualHead, "~", "`"))
	subject := ""
	for _, p := range Pages() {
		if p.Subject != subject {
			subject = p.Subject
			fmt.Fprintf(&b, "\n## %s\n", subject)
		}
		fmt.Fprintf(&b, "\n### %s\n\n**%s.** %s\n%s", p.Code, p.Title, p.About, fenced(p.Fix))
	}
	return b.String()
}

// fenced turns a fix into paragraphs, and its indented lines into code blocks.
func fenced(fix string) string {
	var b strings.Builder
	inCode := false
	for line := range strings.SplitSeq(fix, "\n") {
		code, isCode := strings.CutPrefix(line, "  ")
		switch {
		case isCode && !inCode:
			b.WriteString("\n```\n")
		case !isCode && inCode:
			b.WriteString("```\n\n")
		case !isCode:
			b.WriteString("\n")
		}
		b.WriteString(code + "\n")
		inCode = isCode
	}
	if inCode {
		b.WriteString("```\n")
	}
	return b.String()
}

func TestManualIsCurrent(t *testing.T) {
	if *update {
		if err := os.WriteFile(manualPath, []byte(manual()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(manualPath); err != nil || string(got) != manual() {
		t.Errorf("docs/problems.md is stale (%v); run: go test ./internal/diagnose -run Manual -update", err)
	}
}
