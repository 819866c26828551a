package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"bootui/internal/config"
	"bootui/internal/importer"
	"bootui/internal/safetext"
	"bootui/internal/workspace"
)

type importFlags struct{ out, environment string }

func (a *app) importCommand() *cobra.Command {
	var f importFlags
	cmd := &cobra.Command{
		Use:   "import [FILE...]",
		Short: "Make a config from talhelper, topf or helmfile files",
		Long: `Import prints one config made from a talconfig.yaml or topf.yaml and from helmfiles.
With no arguments it looks for them in the repository.

The config points at your patch, values and secrets files where they are, with paths
from this folder, or from that of --out. Notes go to standard error. The exit status
is 1 if something that shapes the cluster could not be carried over.

It decrypts nothing, starts no program and opens no connection.`,
		Example: `  bootui import --out bootui.yaml
  bootui import talos/talconfig.yaml bootstrap/helmfile.d > bootui.yaml`,
		RunE: func(_ *cobra.Command, files []string) error {
			if len(files) == 0 {
				var err error
				if files, err = importer.Find("."); err != nil {
					return usageError{err}
				}
			}
			return a.runImport(files, f)
		},
	}
	cmd.Flags().StringVar(&f.out, "out", "", "write the config to `FILE`, which must not exist, and its schema beside it")
	cmd.Flags().StringVarP(&f.environment, "environment", "e", "default", "take the values of the helmfile environment `NAME`")
	return cmd
}

// importFiles is `bootui import --out OUT FILE...`.
func (a *app) importFiles(files []string, out string) error {
	return a.runImport(files, importFlags{out: out})
}

func (a *app) runImport(files []string, f importFlags) error {
	out := f.out
	result, err := importer.Import(files, importer.Options{Dir: filepath.Dir(out), Environment: f.environment})
	if err != nil {
		return usageError{err}
	}
	if out == "" {
		_, err = a.out.Write(result.Config)
	} else {
		err = writeImported(out, result.Config)
	}
	if err != nil {
		return err
	}
	a.printNotes(result.Notes, "note", false)
	a.printNotes(result.Notes, "not imported", true)
	if out != "" {
		fmt.Fprintln(a.errOut, a.secrets.Clean("Wrote "+out+". Check it with `bootui plan -c "+safetext.ShellWord(out)+"`."))
	}
	if !result.Complete() {
		fmt.Fprintln(a.errOut, "The config is incomplete: fix what was not imported before `bootui up`.")
		return exitFailed
	}
	return nil
}

func (a *app) printNotes(notes []importer.Note, kind string, lost bool) {
	for _, note := range notes {
		if note.Lost == lost {
			fmt.Fprintln(a.errOut, a.secrets.Clean(fmt.Sprintf("%s: %s: %s", note.Position, kind, note.Message)))
		}
	}
}

func writeImported(path string, text []byte) error {
	schema, err := config.Schema()
	if err != nil {
		return err
	}
	err = workspace.CreateFile(path, text, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return usageError{fmt.Errorf("%s exists already: remove it, or choose another file with --out", path)}
	} else if err != nil {
		return err
	}
	return workspace.WriteFile(filepath.Join(filepath.Dir(path), config.SchemaFile), schema, 0o644)
}
