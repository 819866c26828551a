package layout

import (
	"slices"
	"strings"
)

// The minor versions of Talos that matter here.
const (
	// Native is the release of the linked machinery.
	Native = 12
	// Split is the release that split the main document, and the newest that the tables describe.
	Split = 14
)

// The kinds that other packages treat specially.
const (
	InstallKind    = "UnattendedInstallConfig"
	NodeKind       = "KubeNodeConfig"
	EncryptionKind = "KubeEtcdEncryptionConfig"
	flannelKind    = "KubeFlannelCNIConfig"
	networkKind    = "KubeNetworkConfig"
	admissionKind  = "KubeAdmissionControlConfig"
	apiServerKind  = "KubeAPIServerConfig"
	authorizerKind = "KubeAuthorizerConfig"
	caKind         = "KubeAPIServerCAConfig"
	identityKind   = "DiscoveryIdentityConfig"
)

// paths is a list of dotted paths, separated by spaces.
type paths string

func (p paths) all() []string        { return strings.Fields(string(p)) }
func (p paths) has(path string) bool { return slices.Contains(p.all(), path) }

// below reports whether one of the paths leads through parent.
func (p paths) below(parent string) bool {
	return slices.ContainsFunc(p.all(), func(path string) bool { return strings.HasPrefix(path, parent+".") })
}

// kind describes a kind of document.
type kind struct {
	since int
	// controlPlane is true of what Talos refuses on a worker.
	controlPlane bool
	// keys are the fields. What lies below one of them is left to the node to check.
	keys paths
	// required must be set, unless the document has `enabled: false`.
	required paths
	// texts are the maps whose values are text, even where they look like numbers.
	texts paths
	// free are the fields with no schema, where a patch must keep a value's type.
	free paths
	// whole are the fields that a patch replaces, and does not merge.
	whole paths
	// selectors are the expressions that a patch erases by leaving them out.
	selectors paths
	// replaces are the keys of the main document that cannot stand beside it.
	replaces paths
}

const (
	component = "image extraArgs resources.requests resources.limits"
	link      = "name up mtu addresses routes multicast"
	volume    = "provisioning.diskSelector.match"
)

// kinds describes every kind that is newer than machinery, and the older ones that have gained fields.
var kinds = map[string]kind{
	"VolumeConfig":         {selectors: volume},
	"UserVolumeConfig":     {selectors: volume},
	"RawVolumeConfig":      {since: 11, selectors: volume},
	"SwapVolumeConfig":     {since: 11, selectors: volume},
	"ExistingVolumeConfig": {since: 11, selectors: "discovery.volumeSelector.match"},
	"ResolverConfig": {
		since: 12, replaces: "machine.features.hostDNS machine.network.nameservers machine.network.searchDomains machine.network.disableSearchDomain",
	},

	"BlackholeRouteConfig":    {since: 13, keys: "name metric"},
	"EnvironmentConfig":       {since: 13, keys: "variables", texts: "variables"},
	"ExternalVolumeConfig":    {since: 13, keys: "name filesystemType mount"},
	"ImageVerificationConfig": {since: 13, keys: "rules"},
	"KubeSpanConfig": {
		since:    13,
		keys:     "enabled advertiseKubernetesNetworks allowDownPeerBypass harvestExtraEndpoints mtu filters.endpoints filters.excludeAdvertisedNetworks",
		replaces: "machine.network.kubespan",
	},
	"RoutingRuleConfig": {since: 13, keys: "name src dst table action iifName oifName fwMark fwMask"},
	"TCPProbeConfig":    {since: 13, keys: "name interval failureThreshold endpoint timeout"},
	"VRFConfig":         {since: 13, keys: link + " hardwareAddr links table"},

	"BGPInstanceConfig": {
		since: 14, keys: "name vrf localASN routerID routeSource advertise multipath maxPaths installRoutes importRoutes neighbors",
		whole: "advertise importRoutes neighbors",
	},
	"ContainerConfig":          {since: 14, keys: "name image entrypoint args workingDir runAs environment mounts security network resources dependsOn"},
	"CRIBaseRuntimeSpecConfig": {since: 14, keys: "overrides", whole: "overrides", replaces: "machine.baseRuntimeSpecOverrides"},
	"CRICustomizationConfig":   {since: 14, keys: "name content", required: "name"},
	identityKind:               {since: 14, keys: "clusterID clusterSecret", replaces: "cluster.id cluster.secret"},
	"DiscoveryServiceConfig":   {since: 14, keys: "name endpoint", required: "name endpoint", replaces: "cluster.discovery"},
	"EtcFileConfig":            {since: 14, keys: "name mode contents", required: "name"},
	"FilesystemScrubConfig":    {since: 14, keys: "interval"},
	"FilesystemTrimConfig":     {since: 14, keys: "interval"},
	"HTTPProbeConfig":          {since: 14, keys: "name interval failureThreshold url timeout"},
	"ImageCacheConfig":         {since: 14, keys: "local.enabled", replaces: "machine.features.imageCache"},
	"KernelModuleConfig":       {since: 14, keys: "name parameters", required: "name"},
	"LVMLogicalVolumeConfig":   {since: 14, keys: "name type mirrors stripes provisioning"},
	"LVMVolumeGroupConfig":     {since: 14, keys: "name provisioning.volumeSelector.match", selectors: "provisioning.volumeSelector.match"},
	"RAIDArrayConfig":          {since: 14, keys: "name level metadata provisioning.volumeSelector.match", selectors: "provisioning.volumeSelector.match"},
	"SecurityProfileConfig":    {since: 14, keys: "workloadIsolation"},
	"SysctlConfig":             {since: 14, keys: "params", texts: "params"},
	"SysfsConfig":              {since: 14, keys: "params", texts: "params"},
	"UdevRulesConfig":          {since: 14, keys: "rules"},
	"VethConfig":               {since: 14, keys: link + " peer"},
	InstallKind: {
		since: 14, keys: "reboot installer.image provisioning.wipe " + volume, required: volume, selectors: volume, replaces: "machine.install",
	},

	caKind: {since: 14, keys: "issuingCA.cert issuingCA.key acceptedCAs", replaces: "cluster.ca"},
	"KubeClusterConfig": {
		since: 14, keys: "clusterName endpoint", required: "clusterName endpoint", replaces: "cluster.clusterName cluster.controlPlane.endpoint",
	},
	"KubeCredentialProviderConfig": {since: 14, keys: "configuration", whole: "configuration", replaces: "machine.kubelet"},
	"KubeExternalManifestConfig":   {since: 14, keys: "name headers url", required: "name url"},
	"KubeInlineManifestConfig":     {since: 14, keys: "name manifest", required: "name"},
	"KubePrismConfig":              {since: 14, keys: "port tlsServerName", required: "port", replaces: "machine.features.kubePrism"},
	"KubeStaticPodConfig":          {since: 14, keys: "name pod", required: "name pod", whole: "pod"},
	"KubeletConfig": {
		since: 14, keys: "image config extraArgs clusterDNS defaultRuntimeSeccompProfileEnabled", required: "image", free: "config",
		replaces: "machine.kubelet",
	},
	networkKind: {
		since: 14, keys: "dnsDomain podSubnets serviceSubnets nodeCIDRMaskSizeIPv4 nodeCIDRMaskSizeIPv6", whole: "podSubnets serviceSubnets",
		replaces: "cluster.network",
	},
	NodeKind: {
		since: 14, keys: "skipNodeRegistration registerWithFQDN nodeIP.validSubnets labels annotations taints", texts: "labels annotations",
		replaces: "cluster.allowSchedulingOnControlPlanes cluster.allowSchedulingOnMasters machine.nodeLabels machine.nodeAnnotations machine.nodeTaints " +
			"machine.kubelet.skipNodeRegistration machine.kubelet.registerWithFQDN machine.kubelet.nodeIP",
	},

	admissionKind: {
		since: 14, controlPlane: true, keys: "name configuration", required: "name", free: "configuration", replaces: "cluster.apiServer.admissionControl",
	},
	"KubeAggregatorCAConfig": {
		since: 14, controlPlane: true, keys: "issuingCA.cert issuingCA.key acceptedCAs", required: "issuingCA", replaces: "cluster.aggregatorCA",
	},
	apiServerKind: {
		since: 14, controlPlane: true, keys: component + " env apiPort certExtraSANs startupProbes", required: "image",
		replaces: "cluster.apiServer cluster.controlPlane.localAPIServerPort",
	},
	"KubeAuditPolicyConfig":    {since: 14, controlPlane: true, keys: "configuration", whole: "configuration", replaces: "cluster.apiServer.auditPolicy"},
	"KubeAuthenticationConfig": {since: 14, controlPlane: true, keys: "configuration", whole: "configuration"},
	authorizerKind: {
		since: 14, controlPlane: true, keys: "name type webhook", required: "name type", free: "webhook", replaces: "cluster.apiServer.admissionControl",
	},
	"KubeControllerManagerConfig": {
		since: 14, controlPlane: true, keys: component + " enabled env", required: "image",
		replaces: "cluster.controllerManager machine.controlPlane.controllerManager",
	},
	"KubeCoreDNSConfig": {since: 14, controlPlane: true, keys: "enabled image", replaces: "cluster.coreDNS"},
	EncryptionKind: {
		since: 14, controlPlane: true, keys: "config", required: "config", free: "config",
		replaces: "cluster.secretboxEncryptionSecret cluster.aescbcEncryptionSecret",
	},
	flannelKind: {
		since: 14, controlPlane: true, keys: "backendType backendPort backendMTU backendExtraConfig resources extraArgs kubeNetworkPoliciesEnabled",
		required: "backendType", free: "backendExtraConfig", replaces: "cluster.network",
	},
	"KubeProxyConfig": {since: 14, controlPlane: true, keys: component + " enabled mode config", required: "image", free: "config", replaces: "cluster.proxy"},
	"KubeSchedulerConfig": {
		since: 14, controlPlane: true, keys: component + " enabled env config", required: "image", free: "config",
		replaces: "cluster.scheduler machine.controlPlane.scheduler",
	},
	"KubeServiceAccountConfig": {
		since: 14, controlPlane: true, keys: "issuer.privateKey issuer.issuerURL accepted.publicKeys accepted.issuers accepted.audiences",
		required: "issuer.privateKey issuer.issuerURL", replaces: "cluster.serviceAccount",
	},
	"KubeTalosAPIAccessConfig": {
		since: 14, controlPlane: true, keys: "allowedRoles allowedKubernetesNamespaces", replaces: "machine.features.kubernetesTalosAPIAccess",
	},
}

// kindSince returns the first release that reads a kind. It is zero for one that every
// release reads which bootui supports, and for an unknown one.
func kindSince(name string) int {
	switch name {
	case "ZswapConfig":
		return 11
	case "BondConfig", "BridgeConfig", "DHCPv4Config", "DHCPv6Config", "DummyLinkConfig", "HCloudVIPConfig", "HostnameConfig",
		"Layer2VIPConfig", "LinkAliasConfig", "LinkConfig", "OOMConfig", "RegistryAuthConfig", "RegistryMirrorConfig",
		"RegistryTLSConfig", "StaticHostConfig", "TimeSyncConfig", "VLANConfig", "WireguardConfig":
		return 12
	}
	return kinds[name].since
}
