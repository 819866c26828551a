package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"bootui/internal/config"
	"bootui/internal/engine"
	"bootui/internal/report"
	"bootui/internal/safetext"
	"bootui/internal/workspace"
)

const reportLogLines = 80

// checkReportPath refuses to replace anything but an earlier report, since the
// config and the secrets lie in the same folder.
func checkReportPath(path string) error {
	if path == "" {
		return nil
	}
	if old, err := os.ReadFile(path); err == nil && len(old) > 0 && !strings.HasPrefix(string(old), report.HelpHeading) {
		return fmt.Errorf("--report: %s exists and is not a bootui report; choose another name", path)
	}
	return nil
}

// writeReport writes the report that --report asked for, if it did. cfg is nil
// when the config could not be read.
func (a *app) writeReport(path string, cfg *config.Config, stages []engine.StageView) error {
	if path == "" {
		return nil
	}
	help := report.Help{Versions: versionsOf(cfg), Stages: stages}
	if file, err := a.configPath(); err == nil {
		if document, err := os.ReadFile(file); err == nil {
			help.Config = report.MaskConfig(document)
		}
		dir := workspace.Open(filepath.Dir(file))
		if cfg != nil {
			dir = cfg.Workspace()
		}
		help.Log = dir.LastLog(reportLogLines)
	}
	text := safetext.MaskLikely(a.secrets.Clean(help.Markdown()))
	if err := workspace.WriteFile(path, []byte(text), 0o600); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	fmt.Fprintf(a.errOut, "Wrote %s. It has no secrets, but it has names and addresses: read it before you post it.\n", a.secrets.Clean(path))
	return nil
}

func versionsOf(cfg *config.Config) []report.Note {
	versions := []report.Note{{Label: "bootui", Text: fmt.Sprintf("%s (%s, %s/%s)", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)}}
	if cfg == nil {
		return versions
	}
	if t := cfg.Talos; t != nil {
		versions = append(versions, report.Note{Label: "Talos", Text: t.Version}, report.Note{Label: "Kubernetes", Text: t.KubernetesVersion})
	}
	for _, app := range cfg.Apps {
		if app.Chart != "" {
			versions = append(versions, report.Note{Label: "chart of " + app.Name, Text: cmp.Or(app.Version, "not pinned")})
		}
	}
	return versions
}
