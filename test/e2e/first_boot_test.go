package e2e

import (
	"fmt"
	"strings"
	"testing"

	"bootui/internal/report"
)

// TestWhileTheFirstNodeIsLate holds a new cluster between its API and its first Node.
func TestWhileTheFirstNodeIsLate(t *testing.T) {
	t.Parallel()
	lab := startKeyedLab(t, "--cni", "none", "--workers", "1", "--fault", "late-nodes")
	config, _, _ := strings.Cut(lab.Read(t, "bootui.yaml"), "    - name: worker-1")
	lab.Write(t, "bootui.yaml", config)
	chart := func(name, rest string) string {
		return fmt.Sprintf("  - {name: %s, namespace: kube-system, chart: %[1]s, repo: %q, %s}\n", name, lab.ChartRepo, rest)
	}
	// The pull of the image that does not exist fails, which must not trouble the run.
	lab.Append(t, "bootui.yaml", "apps:\n"+chart("cni", "cni: true")+chart("dns", "needs: [cni]")+
		chart("metrics", "waitReady: false, values: [{image: 'registry.example.test/gone:image-pull'}]"))
	run := lab.StartUp(t)
	run.Await(t, "the network plugin to wait", func(l report.Line) bool {
		if l.Stage == "app/cni" && l.State == "done" {
			t.Error("the network plugin is done before any Node has registered")
		}
		return l.Stage == "app/cni" && (l.State == "done" || strings.Contains(l.Message, "a Node to register"))
	})
	awaitCalls(t, lab, "ImagePull", 3) // of apps that have not begun, too

	lab.ClearFault(t, "late-nodes")
	run.Wait(t).Healthy(t)

	// A node that joins later pulls the DaemonSet's image, unless that is turned off.
	configure(t, lab, "skipPrefetch: true\n  allowSchedulingOnControlPlanes: true")
	lab.Run(t, "add", "--scan", lab.Net+".21").Exits(t, 0)
	lab.Up(t).Healthy(t)
	if pulls := lab.Calls(t, "ImagePull"); len(pulls) != 3 {
		t.Errorf("only the first node pulls ahead, and each image once: %v", pulls)
	}
}
