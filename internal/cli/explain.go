package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bootui/internal/diagnose"
	"bootui/internal/engine"
	"bootui/internal/report"
	"bootui/internal/safetext"
)

// maxPasted is how much of a long input is read. It is the end that matters.
const maxPasted = 512 << 10

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain [CODE | -]",
		Short: "Explain a problem code, or error text from standard input",
		Long: `With a code, explain prints that problem's page. With "-", it reads an error from
talosctl, kubectl, helm, flux or a log, and says what caused it and how to fix it.
With neither, it lists the codes. It needs no config and contacts nothing.`,
		Example: `  bootui explain pod-security
  helm install web ./web 2>&1 | bootui explain -
  kubectl describe pod web-0 | bootui explain -`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeCodes,
		RunE: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
				return a.listProblems()
			case args[0] == "-":
				return a.explainInput()
			}
			return a.explainCode(args[0])
		},
	}
}

func completeCodes(_ *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var codes []cobra.Completion
	for _, page := range diagnose.Pages() {
		if len(args) == 0 && strings.HasPrefix(page.Code, prefix) {
			codes = append(codes, cobra.CompletionWithDesc(page.Code, page.Title))
		}
	}
	return codes, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) listProblems() error {
	if a.settings.json() {
		return a.printExplanation(diagnose.Pages())
	}
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	subject := ""
	for _, page := range diagnose.Pages() {
		if page.Subject != subject {
			if subject != "" {
				fmt.Fprintln(table)
			}
			subject = page.Subject
			fmt.Fprintln(table, subject)
		}
		fmt.Fprintf(table, "  %s\t%s\n", page.Code, page.Title)
	}
	return table.Flush()
}

func (a *app) explainCode(code string) error {
	page, near := diagnose.Find(code)
	switch {
	case page != nil:
		return a.printProblem(engine.Problem{Code: page.Code, Cause: page.Title + ". " + page.About, Fix: page.Fix, Retryable: page.Retryable})
	case strings.Contains(strings.TrimSpace(code), " "):
		return a.explainText(code)
	case len(near) > 0:
		return usageError{fmt.Errorf("there is no problem code %q. Did you mean %s?", code, strings.Join(near, ", "))}
	}
	return usageError{fmt.Errorf("there is no problem code %q; `bootui explain` lists them", code)}
}

func (a *app) explainInput() error {
	if term.IsTerminal(int(a.in.Fd())) {
		fmt.Fprintln(a.errOut, "Paste the error, then press Ctrl-D on an empty line (on Windows, Ctrl-Z and Enter).")
	}
	text, err := readTail(a.in, maxPasted)
	if err != nil {
		return fmt.Errorf("read standard input: %w", err)
	}
	if strings.TrimSpace(text) == "" {
		return usageError{errors.New("standard input is empty. Most tools print errors to standard error, so pipe that too: COMMAND 2>&1 | bootui explain -")}
	}
	return a.explainText(text)
}

func (a *app) explainText(text string) error {
	// A progress line ends in a carriage return, which cleaning would drop.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	text = strings.TrimSpace(safetext.MaskLikely(a.secrets.Clean(text)))
	// Matching undoes escapes such as \u001b, so its result is cleaned again.
	p := engine.Problem(diagnose.ExplainText(text)).Cleaned(a.secrets.Clean)
	if !a.settings.json() {
		p.Error = "" // the reader has just pasted it
	}
	return a.printProblem(p)
}

func (a *app) printProblem(p engine.Problem) error {
	if !a.settings.json() {
		_, err := io.WriteString(a.out, report.Problem(p))
		return err
	}
	if p.Evidence == nil {
		p.Evidence = []string{}
	}
	return a.printExplanation(p)
}

func (a *app) printExplanation(value any) error {
	encoder := json.NewEncoder(a.out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// readTail reads r to its end, and returns at most its last limit bytes.
func readTail(r io.Reader, limit int) (string, error) {
	var tail []byte
	for {
		chunk, err := io.ReadAll(io.LimitReader(r, int64(limit)))
		tail = append(tail, chunk...)
		tail = tail[max(0, len(tail)-limit):]
		if err != nil || len(chunk) < limit {
			return string(tail), err
		}
	}
}
