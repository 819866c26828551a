package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"bootui/internal/lab/labtest"
	"bootui/test/rig"
)

func TestLabRefusesBadInput(t *testing.T) {
	t.Parallel()
	lab := rig.StartLab(t)
	other := rig.NewProject(t)
	other.Write(t, "mine/bootui.yaml", "version: 1\n")
	for _, test := range []struct {
		command string
		status  int
		want    string
	}{
		{"up", 2, "--dir is required"},
		{"up --dir new --net 10.0.0", 2, "--net must be three numbers that start with 127"},
		{"up --dir new --talos v1.9.6 --cni calico", 2, "v1.10 to v1.14, not \"v1.9.6\"\n--cni must be"},
		{"up --dir new --controlplanes 11", 2, "from 1 to 10"},
		{"up --dir new --fault bogus", 2, `there is no fault "bogus"`},
		{"up --dir new --fault clock", 2, "clock-behind or clock-ahead?"},
		{"up --dir new --pull-time -1s", 2, "must not be negative"},
		{"up --dir new --wrokers 2", 2, "See `bootlab up --help`"},
		{"fault --dir new add", 2, "name a fault to add"},
		{"up --dir new --fault etcd-split", 2, `this lab has no node "cp-2"`},
		{"up --dir mine", 1, "was not written by a lab"},
		{"up --dir " + lab.Dir, 1, "another lab is running in"},
		{"up --dir new --net " + lab.Net, 1, "choose another --net"},
		{"fault --dir new add node-down", 1, "no lab is running in new"},
		{"fault --dir " + lab.Dir + " add node-down=worker-1", 2, `this lab has no node "worker-1"`},
		{"fault --dir " + lab.Dir + " remove node-down", 2, `unknown command "remove"`},
	} {
		rig.Contains(t, other.Exec(t, "bootlab", strings.Fields(test.command)...).Exits(t, test.status).Stderr, test.want)
	}
	if got := other.Read(t, "mine/bootui.yaml"); got != "version: 1\n" {
		t.Errorf("the lab changed someone's config to %q", got)
	}
}

func TestLabHoldsAHundredWorkers(t *testing.T) {
	t.Parallel()
	lab := rig.StartLab(t, "--controlplanes", "10", "--workers", "100", "--vip")
	listening := map[string]bool{}
	for _, node := range lab.Nodes {
		conn, err := net.Dial("tcp", node.Address+":50000")
		rig.Must(t, err)
		rig.Must(t, conn.Close())
		listening[node.Address] = true
	}
	if len(listening) != 110 || listening[lab.Net+".10"] {
		t.Errorf("110 nodes and a VIP have the addresses %v", listening)
	}
}

func TestLabTakesItsProgramsAlongWhenKilled(t *testing.T) {
	t.Parallel()
	project := rig.NewProject(t)
	lab := rig.Start(t, project.Command(t, "bootlab", "up", "--dir", project.Dir, "--net", labtest.Net(t)))
	rig.Eventually(t, func() error {
		_, err := os.Stat(project.Path("bootui.yaml"))
		return err
	})
	project.Up(t, "--until", "etcd").Exits(t, 0)
	running := func(want bool) {
		t.Helper()
		rig.Eventually(t, func() error {
			if found := labPrograms(t, project.Path(".bootlab")); len(found) > 0 != want {
				return fmt.Errorf("the lab's programs are %q", found)
			}
			return nil
		})
	}
	running(true)
	lab.Signal(syscall.SIGKILL)
	running(false)
}

// labPrograms lists the command lines that mention dir.
func labPrograms(t *testing.T, dir string) (found []string) {
	files, err := filepath.Glob("/proc/[0-9]*/cmdline")
	rig.Must(t, err)
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.Contains(string(line), dir) {
			found = append(found, string(line))
		}
	}
	return found
}
