package screen

import (
	"io"
	"os"

	"github.com/atotto/clipboard"
	"github.com/charmbracelet/x/ansi"
)

// Copy asks the terminal to set the clipboard, which also works over SSH.
// Not every terminal obeys, so a local session uses the system's tool as well.
func Copy(terminal io.Writer, text string) error {
	if os.Getenv("SSH_CONNECTION") == "" {
		_ = clipboard.WriteAll(text) // many systems have no such tool
	}
	_, err := io.WriteString(terminal, ansi.SetSystemClipboard(text))
	return err
}
