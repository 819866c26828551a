package talos

import (
	"cmp"
	"context"
	"strings"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/resource/protobuf"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	"go.yaml.in/yaml/v3"
)

// noteInstall corrects the status of a machine that carries out an UnattendedInstallConfig. Talos
// calls that stage booting, and takes configs meanwhile, though it has yet to choose and write a disk.
func (c *Conn) noteInstall(ctx context.Context, s *Status) error {
	id := resource.NewMetadata(runtime.NamespaceName, "UnattendedInstallStatuses.runtime.talos.dev", "unattended-install", resource.VersionUndefined)
	found, err := c.resources.Get(ctx, id, state.WithGetUnmarshalOptions(state.WithSkipProtobufUnmarshal()))
	if Interrupted(err) {
		return err
	}
	raw, ok := found.(*protobuf.Resource)
	if !ok {
		return nil // there is no such document, or Talos is too old to know the type
	}
	wire, err := raw.Marshal()
	if err != nil {
		return err
	}
	var install struct{ Phase, Error string }
	if err := yaml.Unmarshal([]byte(wire.GetSpec().GetYamlSpec()), &install); err != nil || install.Phase == "installed" {
		return err
	}
	s.Stage = runtime.MachineStageInstalling.String()
	if install.Error != "" {
		s.InstallError = strings.TrimSpace(cmp.Or(install.Phase, "pending") + ": " + install.Error)
	}
	return nil
}
