package release

import "slices"

// machineryMinor is the release whose documents the linked machinery can decode.
const machineryMinor = 12

// newKinds lists the document kinds that each minor version introduced.
var newKinds = map[int][]string{
	11: {"ExistingVolumeConfig", "RawVolumeConfig", "SwapVolumeConfig", "ZswapConfig"},
	12: {
		"BondConfig", "BridgeConfig", "DHCPv4Config", "DHCPv6Config", "DummyLinkConfig", "HCloudVIPConfig",
		"HostnameConfig", "Layer2VIPConfig", "LinkAliasConfig", "LinkConfig", "OOMConfig", "RegistryAuthConfig",
		"RegistryMirrorConfig", "RegistryTLSConfig", "ResolverConfig", "StaticHostConfig", "TimeSyncConfig",
		"VLANConfig", "WireguardConfig",
	},
	13: {
		"BlackholeRouteConfig", "EnvironmentConfig", "ExternalVolumeConfig", "ImageVerificationConfig",
		"KubeSpanConfig", "RoutingRuleConfig", "TCPProbeConfig", "VRFConfig",
	},
	14: {
		"BGPInstanceConfig", "CRIBaseRuntimeSpecConfig", "CRICustomizationConfig", "ContainerConfig",
		"DiscoveryIdentityConfig", "DiscoveryServiceConfig", "EtcFileConfig", "FilesystemScrubConfig",
		"FilesystemTrimConfig", "HTTPProbeConfig", "ImageCacheConfig", "KernelModuleConfig", "KubeAPIServerCAConfig",
		"KubeAPIServerConfig", "KubeAdmissionControlConfig", "KubeAggregatorCAConfig", "KubeAuditPolicyConfig",
		"KubeAuthenticationConfig", "KubeAuthorizerConfig", "KubeClusterConfig", "KubeControllerManagerConfig",
		"KubeCoreDNSConfig", "KubeCredentialProviderConfig", "KubeEtcdEncryptionConfig", "KubeExternalManifestConfig",
		"KubeFlannelCNIConfig", "KubeInlineManifestConfig", "KubeNetworkConfig", "KubeNodeConfig", "KubePrismConfig",
		"KubeProxyConfig", "KubeSchedulerConfig", "KubeServiceAccountConfig", "KubeStaticPodConfig",
		"KubeTalosAPIAccessConfig", "KubeletConfig", "LVMLogicalVolumeConfig", "LVMVolumeGroupConfig",
		"RAIDArrayConfig", "SecurityProfileConfig", "SysctlConfig", "SysfsConfig", "UdevRulesConfig",
		"UnattendedInstallConfig", "VethConfig",
	},
}

// newField is a key that a minor version added to an older kind. The v1alpha1
// document has no kind, and a path goes through every item of a list.
type newField struct {
	since      int
	kind, path string
}

var newFields = []newField{
	{11, "UserVolumeConfig", "encryption.keys.lockToState"},
	{11, "UserVolumeConfig", "filesystem.projectQuotaSupport"},
	{11, "VolumeConfig", "encryption"},
	{12, "", "machine.install.grubUseUKICmdline"},
	{12, "", "machine.network.kubespan.filters.excludeAdvertisedNetworks"},
	{12, "EthernetConfig", "wakeOnLan"},
	{12, "RawVolumeConfig", "encryption.keys.tpm.options"},
	{12, "SwapVolumeConfig", "encryption.keys.tpm.options"},
	{12, "UserVolumeConfig", "encryption.keys.tpm.options"},
	{12, "UserVolumeConfig", "volumeType"},
	{12, "VolumeConfig", "encryption.keys.tpm.options"},
	{13, "", "cluster.network.cni.flannel.kubeNetworkPoliciesEnabled"},
	{13, "ExistingVolumeConfig", "mount.disableAccessTime"},
	{13, "ExistingVolumeConfig", "mount.secure"},
	{13, "OOMConfig", "strictCgroupClassOrdering"},
	{13, "UserVolumeConfig", "mount"},
	{14, "VolumeConfig", "mount.disableAccessTime"}, // before its parent is taken out
	{13, "VolumeConfig", "mount"},
	{14, "DHCPv4Config", "ignoreRoutes"},
	{14, "ExistingVolumeConfig", "scrub"},
	{14, "ExistingVolumeConfig", "trim"},
	{14, "RawVolumeConfig", "encryption.allowDiscards"},
	{14, "ResolverConfig", "hostDNS"},
	{14, "ResolverConfig", "nameservers.protocol"},
	{14, "ResolverConfig", "nameservers.tlsServerName"},
	{14, "SwapVolumeConfig", "encryption.allowDiscards"},
	{14, "TimeSyncConfig", "ntp.useNTS"},
	{14, "UserVolumeConfig", "encryption.allowDiscards"},
	{14, "UserVolumeConfig", "filesystem.xfs"},
	{14, "UserVolumeConfig", "scrub"},
	{14, "UserVolumeConfig", "trim"},
	{14, "VolumeConfig", "encryption.allowDiscards"},
	{14, "VolumeConfig", "filesystem"},
	{14, "VolumeConfig", "scrub"},
	{14, "VolumeConfig", "trim"},
}

// dedicatedVolumes are the folders of /var that Talos 1.14 can give a partition of their own.
var dedicatedVolumes = []string{"CRI", "ETCD", "KUBELET", "LOG"}

// kindSince returns the minor version that introduced a kind: zero for one
// that every simulated release knows, or that none does.
func kindSince(kind string) int {
	for minor, kinds := range newKinds {
		if slices.Contains(kinds, kind) {
			return minor
		}
	}
	return 0
}
