package adopt

import (
	"bytes"
	"cmp"
	"fmt"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"bootui/internal/cluster/talos"
	"bootui/internal/cluster/talos/layout"
	"bootui/internal/config"
	"bootui/internal/safetext"
)

// File is a file to write, at a path from the config's folder.
type File struct {
	Path string
	Data []byte
	// Secrets are the values in it that must not reach git. Other files have none.
	Secrets []string
}

// Draft is a config and its patches.
type Draft struct {
	Config  []byte
	Patches []File
	// Notes are for the operator to read.
	Notes []string
}

type drafter struct {
	*Cluster
	Draft
	doc      document
	patchDir string
}

func (d *drafter) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(d.Notes, note) {
		d.Notes = append(d.Notes, note)
	}
}

// Draft makes the config, which names these paths for its secrets and for the folder of its patches.
func (c *Cluster) Draft(secretsPath, patchDir string) (*Draft, error) {
	d := &drafter{Cluster: c, patchDir: patchDir}
	if err := d.describe(); err != nil {
		return nil, err
	}
	if secretsPath != config.DefaultSecrets {
		d.doc.Talos.Secrets = secretsPath
	}
	if err := d.derivePatches(); err != nil {
		return nil, err
	}
	body, err := encode(d.doc)
	if err != nil {
		return nil, err
	}
	d.Config = slices.Concat([]byte(config.SchemaComment+"\n# Written by `bootui adopt` from the running cluster.\n"), body, []byte(d.footer()))
	return &d.Draft, nil
}

func (d *drafter) footer() string {
	var lines []string
	if len(d.Releases) > 0 {
		lines = append(lines, "", "# The cluster has these Helm releases. To manage one, add it to apps with the same name and namespace.")
	}
	for _, r := range d.Releases {
		release := safetext.Sanitize(fmt.Sprintf("%s/%s: chart %s %s", r.Namespace, r.Name, r.Chart, r.Version))
		lines = append(lines, "#   "+strings.Join(strings.Fields(release), " "))
	}
	return strings.Join(append(lines, ""), "\n")
}

// derivePatches puts each change in the widest patch whose nodes all need it.
func (d *drafter) derivePatches() error {
	t := &d.doc.Talos
	pending := make([][]talos.Change, len(d.Nodes))
	var all, controlPlanes, workers []int
	for i, n := range d.Nodes {
		var err error
		if pending[i], err = talos.Changes(d.spec(n, t.Nodes[i]), d.Secrets); err != nil {
			return fmt.Errorf("generate a config for %s: %w", n.Name(), err)
		}
		if n.Config.ControlPlane {
			controlPlanes = append(controlPlanes, i)
		} else {
			workers = append(workers, i)
		}
		d.notePins(n, pending[i])
	}
	if len(workers) > 0 { // or else a worker that is added would get what only a control plane node may have
		all = slices.Concat(controlPlanes, workers)
	}
	var errs [3]error
	t.Patches, errs[0] = d.write("all", d.takeShared(pending, all))
	t.ControlPlanePatches, errs[1] = d.write("controlplane", d.takeShared(pending, controlPlanes))
	t.WorkerPatches, errs[2] = d.write("worker", d.takeShared(pending, workers))
	err := cmp.Or(errs[:]...)
	for i := 0; err == nil && i < len(d.Nodes); i++ {
		t.Nodes[i].Patches, err = d.write("nodes/"+notInName.ReplaceAllString(t.Nodes[i].Name, "-"), pending[i])
	}
	return err
}

// spec is what bootui makes of the config's own keys for a running node.
func (d *drafter) spec(n Node, e entry) talos.Spec {
	t := d.doc.Talos
	release, _ := talos.MinorOf(n.Machine.Version) // describe has parsed it
	return talos.Spec{
		Cluster: d.doc.Name, Endpoint: t.Endpoint, Kubernetes: t.KubernetesVersion, Release: max(release, n.Config.Needs), Legacy: n.Config.Legacy,
		Running: n.Config, Machine: n.Machine, Hostname: e.Name, Address: e.Address, ControlPlane: n.Config.ControlPlane,
		Installer: cmp.Or(n.Config.Installer, "none"), Disk: e.Disk.DiskSelector, DefaultDisk: n.Config.Disk.Path,
		NoCNI: t.CNI == config.CNINone, NoKubeProxy: t.KubeProxy != nil, Schedulable: d.Nodes[0].Config.Schedulable,
	}
}

func (d *drafter) notePins(n Node, changes []talos.Change) {
	for _, name := range talos.KubeComponents() {
		image := n.Config.Images[name]
		if image != "" && slices.ContainsFunc(changes, func(c talos.Change) bool { return strings.Contains(c.Result(), image) }) {
			d.note("a patch names the image %s: change its tag whenever you change talos.kubernetesVersion", image)
		}
	}
}

// takeShared removes and returns the changes that all of some nodes have. What names one
// of the machines is never shared, so that the only node of a role does not pass it to the next.
func (d *drafter) takeShared(pending [][]talos.Change, nodes []int) (shared []talos.Change) {
	if len(nodes) == 0 {
		return nil
	}
	index := func(node int, result string) int {
		return slices.IndexFunc(pending[node], func(c talos.Change) bool { return c.Result() == result })
	}
	for _, c := range slices.Clone(pending[nodes[0]]) {
		result := c.Result()
		if len(nodes) == 1 && d.Nodes[nodes[0]].isNamedIn(c.Text()) || slices.ContainsFunc(nodes, func(node int) bool { return index(node, result) < 0 }) {
			continue
		}
		for _, node := range nodes {
			i := index(node, result)
			c, pending[node] = c.Shared(pending[node][i]), slices.Delete(pending[node], i, i+1)
		}
		shared = append(shared, c)
	}
	return shared
}

// isNamedIn reports whether a text has the node's name, or one of its addresses or disks.
func (n Node) isNamedIn(text string) bool {
	names := append(n.Machine.MACs(), n.Name(), "/dev/", "diskSelector")
	for _, link := range n.Machine.Links {
		for _, address := range link.Addresses {
			if text := address.Addr().String(); !slices.Contains(n.Config.VIPs(), text) && address.Addr() != netip.AddrFrom4([4]byte{127, 0, 0, 1}) {
				names = append(names, text)
			}
		}
	}
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(text, name) })
}

// variable is what bootui would take for one of the config's own.
var variable = regexp.MustCompile(`\$\{[A-Za-z_]\w*}`)

// write adds the files for some changes, and returns their paths.
func (d *drafter) write(name string, changes []talos.Change) (paths []string, _ error) {
	clearing, public, private := talos.Patches(changes)
	var secrets []string
	for _, c := range changes {
		secrets = append(secrets, c.Secrets()...)
	}
	for _, part := range []struct {
		suffix  string
		docs    layout.Documents
		secrets []string
	}{{".clear.yaml", clearing, nil}, {".yaml", public, nil}, {".secret.yaml", private, secrets}} {
		if len(part.docs) == 0 {
			continue
		}
		var nodes []any
		for _, doc := range part.docs {
			nodes = append(nodes, doc.Node)
		}
		data, err := encode(nodes...)
		if err != nil {
			return nil, err
		}
		file := File{Path: path.Join(d.patchDir, name+part.suffix), Data: variable.ReplaceAll(data, []byte("$$$0")), Secrets: part.secrets}
		d.Patches, paths = append(d.Patches, file), append(paths, file.Path)
	}
	return paths, nil
}

func encode(docs ...any) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, doc := range docs {
		if err := encoder.Encode(doc); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return out.Bytes(), err
}
