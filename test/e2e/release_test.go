package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"bootui/internal/cluster"
	"bootui/internal/cluster/kube"
	"bootui/internal/cluster/talos"
	"bootui/test/rig"
)

// TestStateOfRelease440f824 rebuilds a folder and a cluster from what that release
// wrote: its journal, its machine config, a Helm release and a manifest's object.
// The files are frozen. In them, @...@ stands for a key or an address of this lab.
func TestStateOfRelease440f824(t *testing.T) {
	t.Parallel()
	lab := startKeyedLab(t, "--vip")
	secrets, err := talos.ParseSecrets([]byte(lab.Read(t, "secrets.yaml")))
	rig.Must(t, err)
	address := lab.Nodes[0].Address
	machine, err := talos.Describe(t.Context(), address)
	rig.Must(t, err)

	var bundle map[string]any
	rig.Must(t, yaml.Unmarshal([]byte(lab.Read(t, "secrets.yaml")), &bundle))
	fill := strings.NewReplacer(append(placeholders("", bundle),
		"@net@", lab.Net, "@factory@", strings.TrimPrefix(lab.Factory, "http://"), "@secrets@", secrets.ID(), "@machine@", machine.Identity())...)
	frozen := os.DirFS("testdata/release-440f824")
	rig.Must(t, fs.WalkDir(frozen, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = fs.ReadFile(frozen, name)
			lab.Write(t, strings.Replace(name, "journal.json", ".bootui/journal.json", 1), fill.Replace(string(data)))
		}
		return err
	}))

	onNode := func(call func(*talos.Conn) error) {
		rig.Eventually(t, func() error {
			conn, err := talos.Dial(t.Context(), address, secrets.Credentials)
			if err != nil {
				return err
			}
			defer conn.Close()
			return call(conn)
		})
	}
	onNode(func(conn *talos.Conn) error {
		_, err := conn.Apply(t.Context(), &talos.Config{Data: []byte(lab.Read(t, "cp-1.yaml"))}, true)
		return err
	})
	onNode(func(conn *talos.Conn) error {
		if etcd, err := conn.Etcd(t.Context()); err != nil || !etcd.Empty {
			return cluster.ErrNotChecked
		}
		return conn.Bootstrap(t.Context())
	})
	awaitStatus(t, lab, "healthy, 1 member")
	calls, journal := len(lab.Calls(t, "")), lab.Read(t, ".bootui/journal.json")
	expectChanged(t, lab.Up(t, "--until", "nodes"), "kubeconfig", "survey") // which write the credentials
	restoreObjects(t, lab)

	expectChanged(t, lab.Up(t).Healthy(t))
	lab.Run(t, "status").Exits(t, 0)
	lab.Run(t, "diff").Exits(t, 0)
	if got := releases(t, lab.Project); !slices.Equal(got, []string{"web.v1 deployed"}) {
		t.Errorf("the releases are %v", got)
	}
	if later := lab.Calls(t, "")[calls:]; len(later) > 0 || lab.Read(t, ".bootui/journal.json") != journal {
		t.Errorf("the machine had the calls %v, and the journal is\n%s", later, lab.Read(t, ".bootui/journal.json"))
	}
}

// placeholders pairs @PATH@ with each text in a YAML tree.
func placeholders(path string, value any) (pairs []string) {
	switch value := value.(type) {
	case string:
		return []string{"@" + path[1:] + "@", value}
	case map[string]any:
		for key, child := range value {
			pairs = append(pairs, placeholders(path+"."+key, child)...)
		}
	}
	return pairs
}

// restoreObjects creates the frozen objects under the field manager, and with the kind of call, that made them.
func restoreObjects(t *testing.T, lab *rig.Lab) {
	client, err := kube.New([]byte(lab.Read(t, "kubeconfig")), kube.Options{})
	rig.Must(t, err)
	defer client.Close()
	var objects []*unstructured.Unstructured
	rig.Must(t, json.Unmarshal([]byte(lab.Read(t, "objects.json")), &objects))
	for _, obj := range objects {
		mapping, err := client.Mapper().RESTMapping(obj.GroupVersionKind().GroupKind())
		rig.Must(t, err)
		resource, made := client.Dynamic().Resource(mapping.Resource).Namespace(obj.GetNamespace()), obj.GetManagedFields()[0]
		obj.SetManagedFields(nil)
		if made.Operation == metav1.ManagedFieldsOperationApply {
			_, err = resource.Apply(t.Context(), obj.GetName(), obj, metav1.ApplyOptions{FieldManager: made.Manager})
		} else {
			_, err = resource.Create(t.Context(), obj, metav1.CreateOptions{FieldManager: made.Manager})
		}
		rig.Must(t, err)
	}
}
