package release_test

import (
	"fmt"
	"strings"
	"testing"
)

func documents(role string, docs ...string) string {
	text := "version: v1alpha1\nmachine: {type: " + role + "}\ncluster: {}\n"
	for _, doc := range docs {
		text += "---\n{apiVersion: v1alpha1, kind: " + doc + "}\n"
	}
	return text
}

func TestTheDocumentsOfTalos114TakeEffect(t *testing.T) {
	network := "KubeNetworkConfig, podSubnets: [172.20.0.0/16]"
	c, err := load(t, "v1.14.0", documents("controlplane", network,
		"KubeClusterConfig, clusterName: a, endpoint: 'https://192.0.2.1:6443'", "KubeProxyConfig, enabled: false",
		"KubeletConfig, image: 'kubelet:v1.37.0'", "KubeNodeConfig, taints: {a: NoSchedule}", "KubeAdmissionControlConfig, name: PodSecurity",
		"KubeAPIServerCAConfig, issuingCA: {cert: public, key: private}", "DiscoveryServiceConfig, name: a, endpoint: 'https://a.test/'"))
	if err != nil {
		t.Fatal(err)
	}
	cluster := c.Cluster()
	got := fmt.Sprintln(cluster.Name(), cluster.Endpoint(), cluster.Network().PodCIDRs(), cluster.Network().CNI().Name(), cluster.Proxy().Enabled(),
		c.Machine().Kubelet().Image(), c.Machine().NodeTaints(), cluster.APIServer().AdmissionControl()[0].Name(), string(cluster.IssuingCA().Key),
		cluster.Discovery().Enabled())
	if want := "a https://192.0.2.1:6443 [172.20.0.0/16] none false kubelet:v1.37.0 map[a:NoSchedule] PodSecurity private true\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	if c, err = load(t, "v1.14.0", documents("controlplane", "KubeFlannelCNIConfig", network)); err != nil || c.Cluster().Network().CNI().Name() != "flannel" {
		t.Errorf("Flannel does not run (%v)", err)
	}
}

type metal struct{}

func (metal) String() string        { return "metal" }
func (metal) RequiresInstall() bool { return true }
func (metal) InContainer() bool     { return false }

func TestWhatTalos114Refuses(t *testing.T) {
	for want, text := range map[string]string{
		"only allowed on control plane machines: [KubeProxyConfig]": documents("worker", "KubeProxyConfig, enabled: false"),
		"kubelet image cannot be empty":                             documents("worker", "KubeletConfig"),
		"volumeSelector.match is required":                          documents("worker", "UnattendedInstallConfig"),
		"etcd encryption config is required":                        documents("controlplane", "KubeAPIServerCAConfig"),
		"unknown keys":                                              documents("controlplane", "KubeFlannelCNIConfig, $patch: delete"),
		".machine.nodeLabels is already set": strings.Replace(documents("worker", "KubeNodeConfig"), "worker",
			"worker, nodeLabels: {}", 1),
	} {
		c, err := load(t, "v1.14.0", text)
		if err == nil {
			_, err = c.Validate(metal{})
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
