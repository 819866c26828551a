package talos

import (
	"strings"
	"testing"
)

func TestHazards(t *testing.T) {
	const certain, possible, none = "certain", "possible", ""
	exempt := "name: PodSecurity, configuration: {exemptions: {namespaces: [kube-system, storage]}}"
	for _, c := range []struct{ patch, want string }{
		{"cluster: {apiServer: {admissionControl: [{" + exempt + "}]}}", certain},
		{doc("KubeAdmissionControlConfig, " + exempt), certain},
		{"cluster: {apiServer: {extraVolumes: [{hostPath: /var/a, mountPath: /a}, {hostPath: /var/b, mountPath: /a}]}}", certain},
		{doc("KubeEtcdEncryptionConfig, config: {resources: [{resources: [secrets], providers: [{identity: {}}]}]}"), possible},
		{doc("KubeAPIServerConfig, certExtraSANs: [192.0.2.11, 10.96.0.1]"), none},

		{"machine: {network: {interfaces: [{interface: eth1, addresses: [10.100.0.5/24]}]}}", certain},
		{doc("LinkConfig, name: eth1.5, addresses: [{address: 10.244.3.1/8}]"), certain},
		{doc("LinkConfig, name: eth1, routes: [{gateway: 10.96.0.254}]"), certain},
		{doc("Layer2VIPConfig, name: 10.100.0.10, link: eth0"), certain},
		{doc("KubeNodeConfig, nodeIP: {validSubnets: [10.100.0.0/24]}"), certain},
		{"cluster: {etcd: {advertisedSubnets: [10.100.0.0/24]}}", certain},
		{doc("ResolverConfig, nameservers: [{address: 10.100.0.53}]"), possible},
		{doc("KubeNodeConfig, nodeIP: {validSubnets: [10.0.0.0/8, 10.96.0.0/11, '!10.96.0.0/12']}"), none},
		{doc("KubeletConfig, clusterDNS: [10.96.0.10]"), none},
		{doc("NetworkRuleConfig, name: a, portSelector: {ports: [10250], protocol: tcp}, ingress: [{subnet: 10.244.0.0/16}]"), none},
		{doc("KubeNetworkConfig, serviceSubnets: [172.21.0.0/16]") + "\n---\ncluster: {etcd: {advertisedSubnets: [10.100.0.0/24]}}", none},
	} {
		spec := specFor(Split, c.patch)
		var got []string
		for _, h := range render(t, spec).Hazards() {
			got = append(got, map[bool]string{true: certain, false: possible}[h.Certain])
			if !h.IsIn(spec.Patches[0]) || h.IsIn([]byte("machine: {}")) {
				t.Errorf("%q is not put at its patch", h.Message)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %q", c.patch, got, c.want)
		}
	}
}
