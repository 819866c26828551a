package talos

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
	"go.yaml.in/yaml/v3"
)

// networkSettings is the part of a machine config that concerns links and time.
// It is read from YAML, since machinery cannot load a config with newer documents.
type networkSettings struct {
	devices            []*v1alpha1.Device
	aliases, documents []linkDocument
	// ownTime is true if the config chooses its own time servers, or none.
	ownTime bool
}

// linkDocument has the fields that the network documents of Talos 1.12 share.
type linkDocument struct {
	Kind, Name, Parent, Link string
	Links                    []string
	Selector                 struct{ Match string }
	Addresses                []struct{ Address string }
	Routes                   []struct{ Destination, Gateway string }
}

func readNetworkSettings(data []byte) (settings networkSettings, _ error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var node yaml.Node
		var main struct {
			Kind    string
			Machine struct {
				Network struct{ Interfaces []*v1alpha1.Device }
				Time    struct {
					Servers  []string
					Disabled bool
				}
			}
		}
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return settings, nil
		} else if err := cmp.Or(err, node.Decode(&main)); err != nil {
			return settings, err
		}
		var list *[]linkDocument
		switch main.Kind {
		case "":
			settings.devices = append(settings.devices, main.Machine.Network.Interfaces...)
			settings.ownTime = settings.ownTime || len(main.Machine.Time.Servers) > 0 || main.Machine.Time.Disabled
		case "TimeSyncConfig":
			settings.ownTime = true
		case "LinkAliasConfig":
			list = &settings.aliases
		case "LinkConfig", "BondConfig", "BridgeConfig", "VLANConfig", "DummyLinkConfig", "WireguardConfig", "VRFConfig",
			"DHCPv4Config", "DHCPv6Config", "Layer2VIPConfig", "HCloudVIPConfig":
			list = &settings.documents
		}
		if list != nil {
			*list = append(*list, linkDocument{})
			if err := node.Decode(&(*list)[len(*list)-1]); err != nil {
				return settings, err
			}
		}
	}
}
