package layout

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// addition is something that a release added to kinds that machinery knows.
type addition struct {
	since int
	// kinds are separated by spaces. The main document has none.
	kinds string
	// at are the new fields. A path goes through every item of a list.
	at paths
	// values, if set, matches what is new at an older field.
	values *regexp.Regexp
}

var additions = []addition{
	{since: 13, at: "cluster.network.cni.flannel.kubeNetworkPoliciesEnabled"},
	{since: 13, kinds: "OOMConfig", at: "strictCgroupClassOrdering"},
	{since: 14, kinds: "VolumeConfig", at: "mount.disableAccessTime filesystem"}, // before mount itself is taken out
	{since: 13, kinds: "VolumeConfig UserVolumeConfig", at: "mount"},
	{since: 13, kinds: "ExistingVolumeConfig", at: "mount.disableAccessTime mount.secure"},
	{since: 14, kinds: "VolumeConfig UserVolumeConfig ExistingVolumeConfig", at: "trim scrub"},
	{since: 14, kinds: "VolumeConfig UserVolumeConfig RawVolumeConfig SwapVolumeConfig", at: "encryption.allowDiscards"},
	{since: 14, kinds: "VolumeConfig", at: "name", values: regexp.MustCompile(`^(CRI|ETCD|KUBELET|LOG)$`)},
	{since: 14, kinds: "UserVolumeConfig", at: "filesystem.xfs"},
	{since: 14, kinds: "UserVolumeConfig", at: "filesystem.type", values: regexp.MustCompile(`^btrfs$`)},
	{since: 13, kinds: "VolumeConfig UserVolumeConfig RawVolumeConfig SwapVolumeConfig", at: "provisioning.maxSize", values: regexp.MustCompile(`^-`)},
	{since: 14, kinds: "DHCPv4Config", at: "ignoreRoutes"},
	{since: 14, kinds: "ResolverConfig", at: "hostDNS nameservers.protocol nameservers.tlsServerName"},
	{since: 14, kinds: "TimeSyncConfig", at: "ntp.useNTS"},
	{since: 15, at: "machine.features.trustdCheckExtKeyUsage"},
}

// argumentOwners are the sections whose extraArgs may have several values each from Talos 1.13.
const argumentOwners paths = "machine.kubelet cluster.apiServer cluster.controllerManager cluster.etcd cluster.proxy cluster.scheduler"

// Since returns the first release that reads a document's kind and its fields. It is zero if every supported release does, or none.
func (d Document) Since() int {
	since := kindSince(d.Kind())
	for _, a := range additions {
		if a.kinds == d.Kind() || paths(a.kinds).has(d.Kind()) {
			for _, path := range a.at.all() {
				found := descend(d.Node, strings.Split(path, "."))
				if len(found) > 0 && (a.values == nil || a.values.MatchString(found[0].Value)) {
					since = max(since, a.since)
				}
			}
		}
	}
	return since
}

// Older returns a document as machinery can read it: a copy without what Talos added
// up to a release. It is absent if nothing of use would be left. changed is false if there was nothing to take out.
func (d Document) Older(release int) (older Document, changed bool) {
	if kindSince(d.Kind()) > Native {
		return Document{}, true
	}
	older = d.Clone()
	if d.Kind() == "" {
		return older, older.TakeNewer(release, Document{}).Node != nil
	}
	for _, a := range additions {
		if a.since > release || !paths(a.kinds).has(d.Kind()) {
			continue
		}
		for _, path := range a.at.all() {
			if a.values != nil {
				if a.values.MatchString(d.Text(path)) {
					return Document{}, true
				}
				continue
			}
			keys := strings.Split(path, ".")
			for _, parent := range descend(older.Node, keys[:len(keys)-1]) {
				changed = RemoveKey(parent, keys[len(keys)-1]) || changed
			}
		}
	}
	return older, changed
}

// TakeNewer moves out of a main document the few settings that machinery cannot
// read, and the arguments that were taken before. It returns them as a main document, or an absent one.
func (d Document) TakeNewer(release int, before Document) Document {
	taken := Document{mapping()}
	take := func(section, key string) {
		if value := Child(d.At(section), key); value != nil {
			if taken.At(section) == nil {
				taken.Set(section, mapping())
			}
			put(taken.At(section), key, value)
			RemoveKey(d.At(section), key)
		}
	}
	for _, a := range additions {
		if last := strings.LastIndex(string(a.at), "."); a.kinds == "" && a.since <= release {
			take(string(a.at[:last]), string(a.at[last+1:]))
		}
	}
	for _, owner := range argumentOwners.all() {
		section := owner + ".extraArgs"
		for key, value := range Pairs(d.At(section)) {
			if release > Native && (value.Kind == yaml.SequenceNode || Child(before.At(section), key) != nil) {
				take(section, key)
			}
		}
	}
	if len(taken.Content) == 0 {
		return Document{}
	}
	return taken
}
