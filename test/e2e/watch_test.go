package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bootui/test/rig"
)

func TestStatusWatch(t *testing.T) {
	t.Parallel()
	lab := rig.StartLab(t)
	apps := "apps:\n  - {name: dns, namespace: dns, chart: dns, repo: " + lab.ChartRepo + "}\n"
	lab.Append(t, "bootui.yaml", apps)
	lab.Write(t, "existing.yaml", "version: 1\nname: lab\nkubeconfig: {from: kubeconfig}\n"+apps)
	const well = `(?s)cp-1 +ok +v1\.\S+ +running +controlplane +member.*dns +ok +\d\S+ +(1/1|2/2)`

	console := lab.Terminal(t, 80, 24, "status", "--watch")
	console.Expect(t, `(?s)cp-1 +to do +v1\.\S+ +maintenance.*dns +unknown`)
	lab.Up(t).Exits(t, 0)
	console.Expect(t, well)
	calls := len(lab.Calls(t, "ApplyConfiguration"))

	console.Type(t, "/cp-1", rig.Enter, "l")
	console.Expect(t, `(?s)\[log\].*cp-1/machined.*\[talos\]`)
	console.Type(t, "q", "/", "\x15", rig.Enter, "f")

	script := rig.Start(t, lab.Command(t, "bootui", "status", "--watch", "-o", "json", "-c", "existing.yaml"))
	prints := func(pattern string) {
		t.Helper()
		rig.Eventually(t, func() error {
			if !regexp.MustCompile(pattern).MatchString(script.Output().Stdout) {
				return fmt.Errorf("no %s in:\n%s", pattern, script.Output())
			}
			return nil
		})
	}
	prints(`"stage":"app/dns","state":"done","changed":false.*"drift":false`)

	// The resync is far longer than a test waits, so only a watch can find this.
	client := lab.Kube(t)
	rig.Must(t, client.CoreV1().ServiceAccounts("dns").Delete(t.Context(), "dns", metav1.DeleteOptions{}))
	console.Expect(t, `dns +to do .* drift +would restore`)
	prints(`"stage":"app/dns".*"drift":true`)
	script.Signal(syscall.SIGTERM)
	script.Wait(t).Exits(t, 143)
	lab.Up(t).Exits(t, 0)
	console.Expect(t, well)

	lab.AddFault(t, "api-down")
	console.Expect(t, `(?s)4 unknown.*api +problem`)
	lab.ClearFault(t, "api-down")
	console.Expect(t, well)

	lab.AddFault(t, "crash-loop")
	rig.Must(t, client.CoreV1().Pods("dns").DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	console.Expect(t, `(?s)> +✗ dns +problem.*level=fatal`)
	console.Type(t, "l")
	console.Expect(t, `(?s)\[log\].*dns-\S+/dns.*level=fatal`)
	console.Type(t, "q", "q")
	console.Wait(t).Exits(t, 0)
	if n := len(lab.Calls(t, "ApplyConfiguration")); n != calls {
		t.Errorf("the machine got %d configs while it was watched", n-calls)
	}

	offered := lab.Run(t, "__complete", "up", "--only", "").Stdout
	for _, stage := range regexp.MustCompile(`"stage":"([^"]+)"`).FindAllStringSubmatch(lab.Run(t, "status", "-o", "json").Stdout, -1) {
		if !strings.Contains(offered, stage[1]+"\n") {
			t.Errorf("completion lacks the stage %s", stage[1])
		}
	}
}
