package release

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The simulation reads only machinery's types. So the documents of Talos 1.14 take
// effect by being written into the v1alpha1 document that it sees.

// effect writes what a document says into the v1alpha1 document.
type effect func(doc, main *yaml.Node)

var effects = map[string][]effect{
	"DiscoveryIdentityConfig": {copies("clusterID", "cluster.id"), copies("clusterSecret", "cluster.secret")},
	"DiscoveryServiceConfig":  {sets("cluster.discovery.enabled", "true"), copies("endpoint", "cluster.discovery.registries.service.endpoint")},
	"KubeAPIServerCAConfig": {
		encodes("acceptedCAs", "cluster.ca.crt"), encodes("issuingCA.cert", "cluster.ca.crt"), encodes("issuingCA.key", "cluster.ca.key"),
	},
	"KubeAPIServerConfig": {
		keeps("cluster.apiServer", "image", "extraArgs", "env", "resources"),
		copies("certExtraSANs", "cluster.apiServer.certSANs"), copies("apiPort", "cluster.controlPlane.localAPIServerPort"),
	},
	"KubeAdmissionControlConfig": {appends("cluster.apiServer.admissionControl", "name:name", "configuration:configuration")},
	"KubeAggregatorCAConfig":     {encodes("issuingCA.cert", "cluster.aggregatorCA.crt"), encodes("issuingCA.key", "cluster.aggregatorCA.key")},
	"KubeAuditPolicyConfig":      {copies("configuration", "cluster.apiServer.auditPolicy")},
	"KubeClusterConfig":          {keeps("cluster", "clusterName"), keeps("cluster.controlPlane", "endpoint")},
	"KubeControllerManagerConfig": {
		keeps("cluster.controllerManager", "image", "extraArgs", "env", "resources"), disables("machine.controlPlane.controllerManager"),
	},
	"KubeCoreDNSConfig":          {keeps("cluster.coreDNS", "image"), disables("cluster.coreDNS")},
	"KubeEtcdEncryptionConfig":   {copies("config.resources.providers.secretbox.keys.secret", "cluster.secretboxEncryptionSecret")},
	"KubeExternalManifestConfig": {func(doc, main *yaml.Node) { push(main, "cluster.extraManifests", scalar(text(doc, "url"))) }},
	"KubeFlannelCNIConfig":       {sets("cluster.network.cni.name", "flannel")},
	"KubeInlineManifestConfig":   {appends("cluster.inlineManifests", "name:name", "manifest:contents")},
	"KubeNetworkConfig": {
		keeps("cluster.network", "dnsDomain", "podSubnets", "serviceSubnets"),
		func(_, main *yaml.Node) {
			if at(main, "cluster.network.cni") == nil { // unless Flannel's document has come, or is to come
				store(main, "cluster.network.cni.name", scalar("none"))
			}
		},
	},
	"KubeNodeConfig": {
		keeps("machine.kubelet", "nodeIP", "registerWithFQDN", "skipNodeRegistration"),
		copies("labels", "machine.nodeLabels"), copies("annotations", "machine.nodeAnnotations"), copies("taints", "machine.nodeTaints"),
		sets("cluster.allowSchedulingOnControlPlanes", "true"), // no taint is implied: the document lists them all
	},
	"KubePrismConfig":          {sets("machine.features.kubePrism.enabled", "true"), keeps("machine.features.kubePrism", "port")},
	"KubeProxyConfig":          {keeps("cluster.proxy", "image", "mode", "extraArgs"), disables("cluster.proxy")},
	"KubeSchedulerConfig":      {keeps("cluster.scheduler", "image", "extraArgs", "env", "resources", "config"), disables("machine.controlPlane.scheduler")},
	"KubeServiceAccountConfig": {encodes("issuer.privateKey", "cluster.serviceAccount.key")},
	"KubeletConfig": {
		keeps("machine.kubelet", "image", "extraArgs", "clusterDNS", "defaultRuntimeSeccompProfileEnabled"), copies("config", "machine.kubelet.extraConfig"),
	},
	"ResolverConfig": {keeps("machine.features", "hostDNS")},
}

// takeEffect changes the v1alpha1 document among docs.
func takeEffect(docs []*yaml.Node) {
	main := mainOf(docs)
	for _, doc := range docs {
		for _, write := range effects[text(doc, "kind")] {
			if main != nil {
				write(doc, main)
			}
		}
	}
}

func mainOf(docs []*yaml.Node) *yaml.Node {
	if i := slices.IndexFunc(docs, func(doc *yaml.Node) bool { return doc.Kind == yaml.MappingNode && text(doc, "kind") == "" }); i >= 0 {
		return docs[i]
	}
	return nil
}

func copies(from, to string) effect {
	return func(doc, main *yaml.Node) {
		if value := at(doc, from); value != nil {
			store(main, to, duplicate(value))
		}
	}
}

// keeps copies fields whose names are the same in the old section.
func keeps(section string, keys ...string) effect {
	return func(doc, main *yaml.Node) {
		for _, key := range keys {
			copies(key, section+"."+key)(doc, main)
		}
	}
}

func sets(path, value string) effect {
	return func(_, main *yaml.Node) { store(main, path, &yaml.Node{Kind: yaml.ScalarNode, Value: value}) }
}

// encodes copies PEM, or the first of a list of them, into base64.
func encodes(from, to string) effect {
	return func(doc, main *yaml.Node) {
		if found := descend(doc, strings.Split(from, ".")); len(found) > 0 {
			store(main, to, scalar(base64.StdEncoding.EncodeToString([]byte(found[0].Value))))
		}
	}
}

func disables(section string) effect {
	return func(doc, main *yaml.Node) {
		store(main, section+".disabled", &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(text(doc, "enabled") == "false")})
	}
}

// appends adds the document to a list. Each field is "its key:the item's key".
func appends(list string, fields ...string) effect {
	return func(doc, main *yaml.Node) {
		item := &yaml.Node{Kind: yaml.MappingNode}
		for _, field := range fields {
			from, to, _ := strings.Cut(field, ":")
			copies(from, to)(doc, item)
		}
		push(main, list, item)
	}
}
