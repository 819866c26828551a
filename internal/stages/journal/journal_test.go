package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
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

func openJournal(t *testing.T, text string) (*Journal, error) {
	t.Helper()
	j := &Journal{path: filepath.Join(t.TempDir(), "journal.json")}
	write(t, j.path, text)
	return j, j.Load(testSecrets())
}

// The fixture is frozen: a later format needs a new version and a new fixture.
func TestJournalVersion1(t *testing.T) {
	fixture := string(must(os.ReadFile("testdata/journal-v1.json")))
	ours := strings.Replace(fixture, "CLUSTER", testSecrets().ID(), 1)
	j := must(openJournal(t, ours))
	if e := j.read(); e.Bootstrap.State != Accepted || !e.Installs["cp-1"].Pending || !e.Reboot.InService {
		t.Errorf("read as %+v", e)
	}
	if err := j.update(func(*entries) {}); err != nil {
		t.Fatal(err)
	}
	if got := string(must(os.ReadFile(j.path))); got != ours {
		t.Errorf("written back as\n%s", got)
	}

	if e := must(openJournal(t, fixture)).read(); e.Bootstrap.State != "" || len(e.Installs) > 0 {
		t.Errorf("the journal of other secrets was believed: %+v", e)
	}
}

func TestUnreadableJournalStopsTheRun(t *testing.T) {
	for text, says := range map[string]string{
		"": "damaged", "{}": "damaged", `{"version": 1, "installs"`: "damaged", `{"version": 1, "installs": 5}`: "damaged",
		`{"version": 2}`: "newer bootui", `{"version": 2, "installs": 5}`: "newer bootui",
	} {
		if _, err := openJournal(t, text); !strings.Contains(fmt.Sprint(err), says) {
			t.Errorf("%q: got %v, want %s", text, err, says)
		}
	}
}

func TestJournalUpdateIsOnDiskWhenItReturns(t *testing.T) {
	j := must(openJournal(t, `{"version": 1}`))
	var updates sync.WaitGroup
	for i := range 100 {
		updates.Go(func() {
			name := fmt.Sprintf("worker-%03d", i)
			err := j.update(func(e *entries) { e.Installs[name] = Install{} })
			if err != nil || !strings.Contains(string(must(os.ReadFile(j.path))), name) {
				t.Errorf("%s is not on disk (%v)", name, err)
			}
		})
	}
	updates.Wait()

	j.path = filepath.Join(j.path, "below a file")
	if j.update(func(*entries) {}) == nil {
		t.Error("a failed write went unreported")
	}
}

func TestEtcdsMachinesAreOnlyAdded(t *testing.T) {
	j := must(openJournal(t, `{"version": 1}`))
	for _, seen := range [][]string{{"a", "b"}, nil, {"b", "c"}} {
		if err := j.RecordEtcd(seen); err != nil {
			t.Fatal(err)
		}
	}
	if got := fmt.Sprint(j.Bootstrap().Machines); got != "[a b c]" {
		t.Errorf("the machines are %s", got)
	}
}

func TestReadOnlyJournalWritesNothing(t *testing.T) {
	j := ReadOnly(filepath.Join(t.TempDir(), "journal.json"))
	if err := j.RecordSchematic("a/b"); err != nil || !j.Registered("a/b") {
		t.Fatalf("the update was not kept in memory (%v)", err)
	}
	if _, err := os.Stat(j.path); err == nil {
		t.Error("the file was written")
	}
}
