package e2e

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bootui/internal/lab/history"
	"bootui/internal/report"
	"bootui/test/rig"
)

func createSecret(t *testing.T, lab *rig.Lab, name string) {
	t.Helper()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, StringData: map[string]string{"password": "of " + name}}
	_, err := lab.Kube(t).CoreV1().Secrets("default").Create(t.Context(), secret, metav1.CreateOptions{})
	rig.Must(t, err)
}

// expectSecrets checks that one Secret is back and can be read, and that others are undone.
func expectSecrets(t *testing.T, lab *rig.Lab, back string, undone ...string) {
	t.Helper()
	secrets := lab.Kube(t).CoreV1().Secrets("default")
	secret, err := secrets.Get(t.Context(), back, metav1.GetOptions{})
	rig.Must(t, err)
	rig.Contains(t, string(secret.Data["password"]), "of "+back)
	for _, name := range undone {
		if _, err := secrets.Get(t.Context(), name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			t.Fatalf("the Secret %s is from after the snapshot, and reading it gave %v", name, err)
		}
	}
}

// expectRestores checks that the first etcd was followed by so many restored ones, by no empty one, and never by one beside another.
func expectRestores(t *testing.T, lab *rig.Lab, count int) {
	t.Helper()
	later := lab.History(t).Of(history.Found)[1:]
	if len(later) != count || slices.ContainsFunc(later, func(e history.Event) bool { return e.SHA256 == "" || len(e.Others) > 0 }) {
		t.Fatalf("want %d restores, got %+v", count, later)
	}
}

func TestRestoreOnNewMachines(t *testing.T) {
	t.Parallel()
	lab := startKeyedLab(t, "--workers", "1")
	lab.Up(t).Exits(t, 0)
	createSecret(t, lab, "kept")
	_, saved, _ := strings.Cut(lab.Run(t, confirmed("reset")...).Exits(t, 0).Stage(t, "snapshot").Message, "saved as ")
	data, err := os.ReadFile(saved)
	rig.Must(t, err)
	// This is a member's database file as `talosctl cp` gives it: no checksum, and no record.
	lab.Write(t, "db", string(data[:len(data)-32]))

	installs := len(lab.Calls(t, "ApplyConfiguration"))
	stranger := rig.NewProject(t)
	stranger.Write(t, "bootui.yaml", lab.Read(t, "bootui.yaml"))
	keyless := stranger.Run(t, confirmed("restore", saved)...).Exits(t, 1)
	rig.Contains(t, keyless.Failed(t, "verify", "snapshot-foreign").Problem.Error, "secrets.yaml does not exist")
	lab.Write(t, "short.db", string(data[:len(data)/2/4096*4096]))
	lab.Run(t, confirmed("restore", "short.db")...).Exits(t, 1).Failed(t, "verify", "snapshot-damaged")
	lab.Run(t, confirmed("restore", "missing.db")...).Exits(t, 2)
	if got := len(lab.Calls(t, "ApplyConfiguration")); got != installs {
		t.Fatal("a machine was installed for a file that cannot be restored")
	}

	// Killed before any machine can keep a mark, so only the journal knows of the restore.
	lab.AddFault(t, "slow-install=cp-1")
	killAfterCalls(t, lab, lab.Start(t, confirmed("restore", "db")...), "ApplyConfiguration", installs+2)
	lab.ClearFault(t, "slow-install")
	up := lab.StartUp(t)
	up.Await(t, "the unfinished restore", func(l report.Line) bool { return strings.Contains(l.Message, "a restore of etcd has begun") })
	up.Signal(syscall.SIGKILL)
	up.Wait(t)

	rig.Contains(t, lab.Run(t, confirmed("restore", "db")...).Exits(t, 0).Stdout, "no checksum", "2 nodes ready")
	expectSecrets(t, lab, "kept")
	expectRestores(t, lab, 1)
}
