package blueprint

import (
	"os"
	"sync"
	"testing"

	"bootui/internal/cluster/talos"
)

var testSecrets = sync.OnceValue(func() *talos.Secrets { return must(talos.NewSecrets()) })

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
