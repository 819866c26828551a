package bench

import (
	"testing"

	"bootui/test/rig"
)

// BenchmarkPulls takes one machine to eight running charts, with a simulated 5 s for each image.
func BenchmarkPulls(b *testing.B) {
	var ahead, plain, script costs
	interleave([]*costs{&ahead, &plain, &script}, func(c *costs) {
		lab := rig.StartLab(b, "--cni", "none", "--pull-time", "5s")
		defer lab.Stop(b)
		lab.Append(b, "bootui.yaml", bootuiApps(lab.ChartRepo))
		cmd := lab.Command(b, "bootui", "up", "--yes", "-o", "json")
		switch c {
		case &plain:
			lab.Replace(b, "bootui.yaml", "  nodes:\n", "  skipPrefetch: true\n  nodes:\n")
		case &script:
			lab.Write(b, "bootstrap.sh", oneNodeScript)
			lab.Write(b, "helmfile.yaml", helmfile(lab.ChartRepo))
			lab.Write(b, "namespaces.yaml", namespaces())
			cmd = lab.Command(b, "sh", "-e", "bootstrap.sh", lab.Net)
		}
		c.add(measure(b, cmd))
	})
	ratio := func(c costs) float64 { return c.wall.median() / script.wall.median() }
	table(b,
		[]any{"One machine to eight charts, simulated pulls", "Time, s", "Ratio"},
		[]any{"bootui", ahead.wall, ratio(ahead)},
		[]any{"bootui with skipPrefetch", plain.wall, ratio(plain)},
		[]any{"talosctl script and helmfile", script.wall, 1.0},
	)
	b.ReportMetric(ratio(ahead), "time/script")
}
