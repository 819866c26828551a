package release

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// successors lists, by kind, the keys of the v1alpha1 document that a newer
// document replaces. Talos refuses a config that has both.
var successors = map[string][]string{
	"CRIBaseRuntimeSpecConfig":     {"machine.baseRuntimeSpecOverrides"},
	"DiscoveryIdentityConfig":      {"cluster.id", "cluster.secret"},
	"DiscoveryServiceConfig":       {"cluster.discovery"},
	"ImageCacheConfig":             {"machine.features.imageCache"},
	"KubeAPIServerCAConfig":        {"cluster.ca"},
	"KubeAPIServerConfig":          {"cluster.apiServer", "cluster.controlPlane.localAPIServerPort"},
	"KubeAdmissionControlConfig":   {"cluster.apiServer.admissionControl.name"},
	"KubeAggregatorCAConfig":       {"cluster.aggregatorCA"},
	"KubeAuditPolicyConfig":        {"cluster.apiServer.auditPolicy"},
	"KubeAuthorizerConfig":         {"cluster.apiServer.admissionControl.name"},
	"KubeClusterConfig":            {"cluster.clusterName", "cluster.controlPlane.endpoint"},
	"KubeControllerManagerConfig":  {"cluster.controllerManager", "machine.controlPlane.controllerManager"},
	"KubeCoreDNSConfig":            {"cluster.coreDNS"},
	"KubeCredentialProviderConfig": {"machine.kubelet"},
	"KubeEtcdEncryptionConfig":     {"cluster.secretboxEncryptionSecret", "cluster.aescbcEncryptionSecret"},
	"KubeFlannelCNIConfig":         {"cluster.network"},
	"KubeNetworkConfig":            {"cluster.network"},
	"KubeNodeConfig": {
		"cluster.allowSchedulingOnControlPlanes", "cluster.allowSchedulingOnMasters", "machine.kubelet.skipNodeRegistration",
		"machine.kubelet.registerWithFQDN", "machine.kubelet.nodeIP", "machine.nodeLabels", "machine.nodeAnnotations", "machine.nodeTaints",
	},
	"KubePrismConfig":          {"machine.features.kubePrism"},
	"KubeProxyConfig":          {"cluster.proxy"},
	"KubeSchedulerConfig":      {"cluster.scheduler", "machine.controlPlane.scheduler"},
	"KubeServiceAccountConfig": {"cluster.serviceAccount"},
	"KubeSpanConfig":           {"machine.network.kubespan"},
	"KubeTalosAPIAccessConfig": {"machine.features.kubernetesTalosAPIAccess"},
	"KubeletConfig":            {"machine.kubelet"},
	installKind:                {"machine.install"},
}

var controlPlaneKinds = []string{
	"KubeAPIServerConfig", "KubeAdmissionControlConfig", "KubeAggregatorCAConfig", "KubeAuditPolicyConfig", "KubeAuthenticationConfig",
	"KubeAuthorizerConfig", "KubeControllerManagerConfig", "KubeCoreDNSConfig", "KubeEtcdEncryptionConfig", "KubeFlannelCNIConfig",
	"KubeProxyConfig", "KubeSchedulerConfig", "KubeServiceAccountConfig", "KubeTalosAPIAccessConfig",
}

// imageOwners name the component whose image each kind must have.
var imageOwners = map[string]string{
	"KubeAPIServerConfig": "kube-apiserver", "KubeControllerManagerConfig": "kube-controller-manager",
	"KubeSchedulerConfig": "scheduler", "KubeProxyConfig": "proxy", "KubeletConfig": "kubelet",
}

// refusals lists what Talos's validation finds in the newer documents.
func refusals(docs []*yaml.Node) (found []error) {
	main := mainOf(docs)
	role := at(main, "machine.type")
	controlPlane := role != nil && (role.Value == "controlplane" || role.Value == "init")
	var misplaced, kinds []string
	for _, doc := range docs {
		kind := text(doc, "kind")
		for _, err := range documentRefusals(doc, main) {
			found = append(found, fmt.Errorf("%s: %w", kind, err))
		}
		if kinds = append(kinds, kind); !controlPlane && slices.Contains(controlPlaneKinds, kind) {
			misplaced = append(misplaced, kind)
		}
	}
	if slices.Sort(misplaced); len(misplaced) > 0 {
		found = append(found, fmt.Errorf("the following document kinds are only allowed on control plane machines: %v", slices.Compact(misplaced)))
	}
	encrypts := slices.Contains(kinds, "KubeEtcdEncryptionConfig") ||
		slices.ContainsFunc(successors["KubeEtcdEncryptionConfig"], func(path string) bool { return at(main, path) != nil })
	if controlPlane && slices.Contains(kinds, "KubeAPIServerCAConfig") && !encrypts {
		found = append(found, errors.New("etcd encryption config is required for control plane machines running kube-apiserver"))
	}
	return found
}

func documentRefusals(doc, main *yaml.Node) (found []error) {
	kind := text(doc, "kind")
	replaced := successors[kind]
	if kind == "ResolverConfig" && child(doc, "hostDNS") != nil {
		replaced = []string{"machine.features.hostDNS"}
	}
	if i := slices.IndexFunc(replaced, func(path string) bool { return at(main, path) != nil }); i >= 0 {
		found = append(found, fmt.Errorf(".%s is already set in v1alpha1 config", strings.TrimSuffix(replaced[i], ".name")))
	}
	if owner := imageOwners[kind]; owner != "" && text(doc, "image") == "" && text(doc, "enabled") != "false" {
		found = append(found, fmt.Errorf("%s image cannot be empty", owner))
	}
	if kind == installKind && at(doc, "provisioning.diskSelector.match") == nil {
		found = append(found, errors.New("provisioning.volumeSelector.match is required"))
	}
	return found
}

// directive finds a `$patch`, which only a patch may have.
func directive(node *yaml.Node) bool {
	return child(node, "$patch") != nil || slices.ContainsFunc(node.Content, directive)
}
