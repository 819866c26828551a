package talos

import (
	"regexp"

	"bootui/internal/cluster/talos/layout"
)

// consequences are the changes that mean more than their settings show.
var consequences = []struct {
	// path matches the settings, in either form, that the remark goes with.
	path    *regexp.Regexp
	applies func(running, wanted *Config) bool
	remark  string
}{
	{
		regexp.MustCompile(`^(cluster\.allowSchedulingOn|KubeNodeConfig\.(taints|kind))`),
		func(running, wanted *Config) bool {
			return wanted.ControlPlane && running.Schedulable && !wanted.Schedulable
		},
		"the control plane nodes will be tainted, as is the default once there is a worker: their pods stay, but new ones go to workers only, " +
			"and load balancers pass them over. To keep them as they are, set talos.allowSchedulingOnControlPlanes to true",
	},
	{
		regexp.MustCompile(`^(cluster\.network\.|KubeFlannelCNIConfig\.)`),
		func(running, wanted *Config) bool { return wanted.ControlPlane && running.Flannel && !wanted.Flannel },
		"Talos does not remove the Flannel that runs: delete the DaemonSet kube-flannel in kube-system when another CNI has taken over",
	},
	{
		regexp.MustCompile(`^SecurityProfileConfig\.`),
		func(running, wanted *Config) bool {
			const kind, key = "SecurityProfileConfig", "workloadIsolation"
			return running.docs.Find(kind).Text(key) != "true" && wanted.docs.Find(kind).Text(key) == "true"
		},
		"workload isolation begins at the node's next reboot",
	},
	{
		regexp.MustCompile(`^(cluster\.\w+EncryptionSecret|` + layout.EncryptionKind + `\.config)`),
		func(running, wanted *Config) bool { return !wanted.docs.CanDecrypt(running.docs) },
		"an encryption key goes away or changes its name: the API server will not read the Secrets that were stored with it",
	},
}

func remark(path string, running, wanted *Config) string {
	for _, c := range consequences {
		if c.path.MatchString(path) && c.applies(running, wanted) {
			return c.remark
		}
	}
	return ""
}
