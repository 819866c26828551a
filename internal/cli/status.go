package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"bootui/internal/config"
	"bootui/internal/engine"
	"bootui/internal/report"
	"bootui/internal/stages"
	"bootui/internal/stages/step"
)

func (a *app) statusCommand() *cobra.Command {
	var reportPath string
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what up would find and change",
		Long:  "Looks at every stage once. It changes nothing and takes no lock, and exits 0 only\nwhen nothing is left to do.",
		Args:  noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			signals := catchInterrupts(cmd.Context())
			defer signals.release()
			return signals.or(a.status(signals.stop, reportPath))
		},
	}
	cmd.Flags().StringVar(&reportPath, "report", "", "also write a Markdown report without secrets to `FILE`, for asking for help")
	return cmd
}

func (a *app) status(ctx context.Context, reportPath string) error {
	if err := checkReportPath(reportPath); err != nil {
		return a.refuse(usageError{err})
	}
	cfg, err := a.loadConfig(ctx)
	if err != nil {
		refused := engine.StageView{ID: step.Prepare, State: engine.Failed, Problem: new(a.explain(err))}
		return errors.Join(a.refuse(err), a.writeReport(reportPath, cfg, []engine.StageView{refused}))
	}
	e, err := a.check(ctx, cfg)
	if err != nil {
		return err
	}
	snapshot := e.Snapshot()
	if a.settings.json() {
		report.NewJSON(a.out).Status(snapshot)
	} else {
		var text strings.Builder
		report.Status(&text, cfg.Name, snapshot)
		fmt.Fprint(a.out, a.cleaner(cfg, cfg.Workspace())(text.String()))
	}
	if err := a.writeReport(reportPath, cfg, snapshot.Stages); err != nil {
		return err
	}
	if status := runStatus(snapshot.Result, e.Errors()); status != exitOK || report.Outstanding(snapshot) == 0 {
		return status
	}
	return exitFailed
}

// check runs every stage's check, and returns the ended engine.
func (a *app) check(ctx context.Context, cfg *config.Config) (e *engine.Engine, err error) {
	defer captureStrays(io.Discard, a.secrets.Clean)()
	env := a.newEnv(cfg)
	session := stages.NewReadOnlySession(env)
	defer session.Close()
	if a.interactive() {
		session.SignIn(ctx, cfg, a.in, a.errOut)
	}
	if e, err = engine.New(session.Status(cfg), engine.Options{Clean: a.cleaner(cfg, env.Workspace)}); err != nil {
		return nil, err
	}
	e.Run(ctx)
	return e, nil
}
