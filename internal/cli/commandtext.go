package cli

import (
	"path/filepath"
	"regexp"
	"strings"

	"bootui/internal/config"
	"bootui/internal/safetext"
	"bootui/internal/workspace"
)

// printedCommand matches a bootui command that reads the config, and a -c that it has already.
var printedCommand = regexp.MustCompile(`\bbootui (up|status|plan|diff|down|reset|reboot|upgrade|backup|restore|remove|add)\b( -c | --config )?`)

// cleaner returns the function that all of a run's text goes through. It hides
// secrets and escapes, and makes each printed command fit this cluster: typed
// as it is, a command without -c would act on the folder's default config.
func (a *app) cleaner(cfg *config.Config, dir *workspace.Dir) func(string) string {
	flag := ""
	if found, err := config.Find("."); err != nil || !sameFile(found, cfg.Path) {
		flag = " -c " + safetext.ShellWord(shortPath(cfg.Path))
	}
	credentials := strings.NewReplacer(
		"--talosconfig talosconfig ", "--talosconfig "+safetext.ShellWord(shortPath(dir.Talosconfig()))+" ",
		"--kubeconfig kubeconfig ", "--kubeconfig "+safetext.ShellWord(shortPath(dir.Kubeconfig()))+" ",
	)
	return func(text string) string {
		if flag != "" {
			text = printedCommand.ReplaceAllStringFunc(text, func(command string) string {
				if strings.HasSuffix(command, " ") {
					return command
				}
				return command + flag
			})
		}
		return a.secrets.Clean(credentials.Replace(text))
	}
}

func sameFile(relative, absolute string) bool {
	path, err := filepath.Abs(relative)
	return err == nil && path == absolute
}
