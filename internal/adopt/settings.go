package adopt

import (
	"cmp"
	"fmt"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"

	"bootui/internal/cluster"
	"bootui/internal/cluster/talos"
	"bootui/internal/config"
)

// document is a config as adopt writes it: only what differs from the defaults.
type document struct {
	Version int     `yaml:"version"`
	Name    string  `yaml:"name"`
	Talos   section `yaml:"talos"`
	Apps    []app   `yaml:"apps,omitempty"`
}

type section struct {
	Version             string     `yaml:"version"`
	KubernetesVersion   string     `yaml:"kubernetesVersion"`
	Endpoint            string     `yaml:"endpoint"`
	Secrets             string     `yaml:"secrets,omitempty"`
	CNI                 config.CNI `yaml:"cni,omitempty"`
	KubeProxy           *bool      `yaml:"kubeProxy,omitempty"`
	Schedulable         bool       `yaml:"allowSchedulingOnControlPlanes,omitempty"`
	Image               image      `yaml:",inline"`
	Patches             []string   `yaml:"patches,omitempty"`
	ControlPlanePatches []string   `yaml:"controlPlanePatches,omitempty"`
	WorkerPatches       []string   `yaml:"workerPatches,omitempty"`
	Nodes               []entry    `yaml:"nodes"`
}

type image struct {
	Extensions []string  `yaml:"extensions,omitempty"`
	Schematic  yaml.Node `yaml:"schematic,omitempty"`
	Installer  string    `yaml:"installer,omitempty"`
	SecureBoot bool      `yaml:"secureBoot,omitempty"`
}

type entry struct {
	Name    string      `yaml:"name"`
	Role    config.Role `yaml:"role"`
	Address string      `yaml:"address"`
	Disk    disk        `yaml:"disk,omitempty"`
	Image   image       `yaml:",inline"`
	Patches []string    `yaml:"patches,omitempty"`
}

// disk is written as a path or as a selector.
type disk struct{ cluster.DiskSelector }

func (d disk) MarshalYAML() (any, error) {
	if d.Path != "" {
		return d.Path, nil
	}
	var node yaml.Node
	err := node.Encode(d.DiskSelector)
	node.Style = yaml.FlowStyle
	return &node, err
}

type app struct {
	Name string            `yaml:"name"`
	CNI  bool              `yaml:"cni"`
	Wait map[string]string `yaml:"wait,flow"`
}

func (n Node) role() config.Role {
	if n.Config.ControlPlane {
		return config.ControlPlane
	}
	return config.Worker
}

var notInName = regexp.MustCompile(`^[^\pL\pN]+|[^\pL\pM\pN._@-]+`)

// describe fills in all that has a key of its own in a config.
func (d *drafter) describe() error {
	first := d.Nodes[0].Config
	version, err := d.talosVersion()
	if err != nil {
		return err
	}
	shipped, err := talos.DefaultKubernetes(version)
	if err != nil {
		return err
	}
	d.doc = document{Version: 1, Name: cmp.Or(strings.Trim(notInName.ReplaceAllString(first.Cluster, "-"), "-"), "cluster")}
	t := &d.doc.Talos
	*t = section{Version: version, KubernetesVersion: cmp.Or(first.Versions[talos.APIServer], first.Kubernetes, shipped), Endpoint: first.Endpoint}
	if endpoint, err := url.Parse(first.Endpoint); err == nil {
		t.Endpoint = "https://" + endpoint.Host
		if endpoint.Port() == "" {
			t.Endpoint += ":443"
		}
	}
	if first.Disabled[talos.Proxy] {
		t.KubeProxy = new(false)
	}
	if first.NoCNI {
		t.CNI = config.CNINone
	}
	if first.NoCNI && !first.OwnManifests {
		d.doc.Apps = []app{{Name: "cni", CNI: true, Wait: map[string]string{"resource": "node/" + shortName(d.Nodes[0].Name()), "condition": "Ready"}}}
		d.note("the cluster has its own CNI, and the app called cni only waits for it: replace that with your CNI's chart")
	}
	hasWorker := d.Nodes[len(d.Nodes)-1].role() == config.Worker
	if t.Schedulable = first.Schedulable && hasWorker; !first.Schedulable && !hasWorker {
		d.note("no node can run workloads, so `bootui up` would untaint the control plane nodes; add a worker to prevent that")
	}

	for _, n := range d.Nodes {
		t.Nodes = append(t.Nodes, entry{Name: n.Name(), Role: n.role(), Address: n.Machine.Address, Disk: d.diskOf(n), Image: d.imageOf(n)})
	}
	if shared := t.Nodes[0].Image; !slices.ContainsFunc(t.Nodes, func(e entry) bool { return !reflect.DeepEqual(e.Image, shared) }) {
		t.Image = shared
		for i := range t.Nodes {
			t.Nodes[i].Image = image{}
		}
	}
	return nil
}

// talosVersion is the newest that a node runs: an older one would ask for a downgrade.
func (d *drafter) talosVersion() (string, error) {
	var versions []*semver.Version
	for _, n := range d.Nodes {
		v, err := semver.NewVersion(n.Machine.Version)
		if err != nil {
			return "", fmt.Errorf("%s does not tell its Talos version, so it is older than bootui supports: upgrade it to v1.10 first", n.Name())
		}
		versions = append(versions, v)
	}
	newest := slices.MaxFunc(versions, (*semver.Version).Compare)
	if !slices.MinFunc(versions, (*semver.Version).Compare).Equal(newest) {
		d.note("the nodes run different Talos versions, and the config has the newest; `bootui upgrade` brings the rest to it")
	}
	return newest.Original(), nil
}

// diskOf is zero if the choice is one that only a patch can make.
func (d *drafter) diskOf(n Node) disk {
	chosen := n.Config.Disk
	matches, err := talos.SelectDisks(chosen, n.Machine.Disks)
	if system := n.Machine.SystemDisk; err == nil && system != "" && !chosen.IsZero() &&
		!slices.ContainsFunc(matches, func(d cluster.Disk) bool { return d.Path == system }) {
		d.note("%s runs from %s, but its machine config names the disk %s: correct that before it is installed again", n.Name(), system, chosen)
	}
	if !n.Config.DiskIsPlain() {
		return disk{}
	}
	return disk{chosen}
}

// imageOf describes the Talos that a node runs, where it can in a way that follows talos.version.
func (d *drafter) imageOf(n Node) image {
	m, installer, version := n.Machine, n.Config.Installer, d.doc.Talos.Version
	plain := talos.Schematic{}
	repository, _, _ := strings.Cut(installer, ":v")
	public := installer == "" || talos.SameInstaller(repository+":", plain.Installer("", "metal", false)) ||
		strings.HasPrefix(installer, strings.TrimPrefix(talos.DefaultFactory, "https://")+"/")
	id := cmp.Or(m.Schematic, plain.ID())
	if m.InContainer() {
		id = cmp.Or(talos.SchematicOf(installer), id)
	}
	secureBoot := m.SecureBoot || strings.Contains(installer, "-secureboot/")

	whole, _ := talos.ParseSchematic("", []byte(m.SchematicText)) // one that cannot be read has another ID
	byName := talos.Schematic{Extensions: whole.Extensions}
	if m.SchematicText == "" {
		for _, name := range m.Extensions {
			byName.Extensions = append(byName.Extensions, "siderolabs/"+name)
		}
	}
	var root yaml.Node
	switch {
	case !public:
	case id == plain.ID():
		return image{SecureBoot: secureBoot}
	case id == byName.ID():
		return image{Extensions: slices.Sorted(slices.Values(byName.Extensions)), SecureBoot: secureBoot}
	case id == whole.Public().ID() && yaml.Unmarshal(whole.YAML(), &root) == nil:
		return image{Schematic: *root.Content[0], SecureBoot: secureBoot}
	case talos.SchematicOf(installer) == id:
		installer = repository + ":" + version
	default:
		installer = strings.Replace(plain.Installer(version, cmp.Or(m.Platform, "metal"), secureBoot), plain.ID(), id, 1)
	}
	d.note("the config names the installer %s as a whole: change its tag whenever you change talos.version", installer)
	return image{Installer: installer}
}
