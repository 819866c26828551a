package talos

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/resource/protobuf"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	configapi "github.com/siderolabs/talos/pkg/machinery/api/resource/config"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/proto"
	"github.com/siderolabs/talos/pkg/machinery/resources/block"
	configres "github.com/siderolabs/talos/pkg/machinery/resources/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	"github.com/siderolabs/talos/pkg/machinery/resources/v1alpha1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"bootui/internal/cluster"
)

// The stages of a machine that bootui tells apart.
const (
	StageMaintenance = "maintenance"
	StageBooting     = "booting"
	StageRunning     = "running"
)

// Status is where a machine is in its life cycle.
type Status struct {
	// Stage may also be "installing", "rebooting", "resetting" or the like.
	Stage string
	// Unmet are the conditions that it waits for, as "name: reason".
	Unmet []string
	// Booted means that it is past any install and has mounted its disks. Talos
	// answers before that, and for a while after it has begun to go down.
	Booted bool
	// InstallError is why an UnattendedInstallConfig has not been carried out so far.
	InstallError string
}

// Status reads the machine's stage.
func (c *Conn) Status(ctx context.Context) (Status, error) {
	s := Status{Stage: "starting"}
	r := &reader{conn: c}
	each(ctx, r, func(m *runtime.MachineStatus) {
		s.Stage = m.TypedSpec().Stage.String()
		for _, condition := range m.TypedSpec().Status.UnmetConditions {
			s.Unmet = append(s.Unmet, condition.Name+": "+condition.Reason)
		}
	})
	if s.Stage == StageBooting || s.Stage == StageRunning {
		each(ctx, r, func(service *v1alpha1.Service) {
			s.Booted = s.Booted || service.Metadata().ID() == "cri" && service.TypedSpec().Running
		})
	}
	if r.err == nil && s.Stage == StageBooting && !s.Booted {
		r.err = c.noteInstall(ctx, &s)
	}
	return s, r.err
}

// Config reads the config that the machine runs.
func (c *Conn) Config(ctx context.Context) (*Config, error) {
	// A typed read would fail on any kind or field newer than machinery.
	id := resource.NewMetadata(configres.NamespaceName, configres.MachineConfigType, configres.ActiveID, resource.VersionUndefined)
	found, err := c.resources.Get(ctx, id, state.WithGetUnmarshalOptions(state.WithSkipProtobufUnmarshal()))
	if err != nil {
		return nil, fmt.Errorf("read the machine config: %w", err)
	}
	raw, ok := found.(*protobuf.Resource)
	if !ok {
		return nil, fmt.Errorf("read the machine config: unexpected %T", found)
	}
	message, err := raw.Marshal()
	if err != nil {
		return nil, err
	}
	var spec configapi.MachineConfigSpec
	if err := proto.Unmarshal(message.GetSpec().GetProtoSpec(), &spec); err != nil {
		return nil, err
	}
	return ReadConfig(spec.GetYamlMarshalled())
}

// DryRun has the machine validate a config, and reports whether applying it
// to a configured machine would reboot it. It asks in "try" mode, because any
// other dry run cancels the rollback of a config that someone is trying.
func (c *Conn) DryRun(ctx context.Context, config *Config) (reboots bool, err error) {
	mode := machineapi.ApplyConfigurationRequest_TRY
	if c.State == cluster.Maintenance {
		mode = machineapi.ApplyConfigurationRequest_AUTO
	}
	_, err = c.apply(ctx, &machineapi.ApplyConfigurationRequest{Data: config.Data, Mode: mode, DryRun: true})
	if err != nil && strings.Contains(err.Error(), "can't be applied in immediate mode") {
		return true, nil
	}
	return false, err
}

// Apply sends a config, and reports whether a configured machine now reboots.
// Without mayReboot, a configured machine refuses a change that needs one.
func (c *Conn) Apply(ctx context.Context, config *Config, mayReboot bool) (reboots bool, err error) {
	mode := machineapi.ApplyConfigurationRequest_NO_REBOOT
	if mayReboot || c.State == cluster.Maintenance {
		mode = machineapi.ApplyConfigurationRequest_AUTO
	}
	return c.apply(ctx, &machineapi.ApplyConfigurationRequest{Data: config.Data, Mode: mode})
}

func (c *Conn) apply(ctx context.Context, request *machineapi.ApplyConfigurationRequest) (reboots bool, err error) {
	reply, err := c.machine.ApplyConfiguration(ctx, request)
	switch code := status.Code(err); code {
	case codes.OK:
		return c.State == cluster.Ours && first(reply.GetMessages()).GetMode() == machineapi.ApplyConfigurationRequest_REBOOT, nil
	case codes.InvalidArgument, codes.Unknown, codes.PermissionDenied, codes.Unimplemented:
		message, _, _ := strings.Cut(status.Convert(err).Message(), "\ndiff:") // which shows secrets
		return false, cluster.Permanent(fmt.Errorf("the node rejected its config: %w", status.Error(code, strings.TrimSpace(message))))
	default:
		return false, fmt.Errorf("send the config: %w", err)
	}
}

// BootID changes when the machine reboots.
func (c *Conn) BootID(ctx context.Context) (string, error) {
	var id bytes.Buffer
	stream, err := c.machine.Read(ctx, &machineapi.ReadRequest{Path: "/proc/sys/kernel/random/boot_id"})
	if err == nil {
		err = drain(stream, &id)
	}
	if err != nil {
		return "", fmt.Errorf("read the boot ID: %w", err)
	}
	// A container shares the kernel's ID, which outlasts its restarts.
	var started string
	r := &reader{conn: c}
	each(ctx, r, func(p *runtime.PlatformMetadata) {
		if p.TypedSpec().Platform == "container" {
			started = " " + p.Metadata().Created().UTC().Format(time.RFC3339Nano)
		}
	})
	return strings.TrimSpace(id.String()) + started, r.err
}

// Kubeconfig has a control plane issue an administrator's kubeconfig.
func (c *Conn) Kubeconfig(ctx context.Context) ([]byte, error) {
	stream, err := c.machine.Kubeconfig(ctx, &emptypb.Empty{})
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	if err := drain(stream, &packed); err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(&packed)
	if err != nil {
		return nil, err
	}
	archive := tar.NewReader(unzipped)
	if _, err := archive.Next(); err != nil {
		return nil, err
	}
	return io.ReadAll(archive)
}

// Reset wipes the machine's config and data and reboots it into maintenance
// mode. Talos stays installed, and other disks and user volumes are kept. A
// graceful reset first drains the node and leaves etcd.
func (c *Conn) Reset(ctx context.Context, graceful bool) error {
	return c.reset(ctx, graceful, constants.StatePartitionLabel, constants.EphemeralPartitionLabel)
}

func (c *Conn) reset(ctx context.Context, graceful bool, labels ...string) error {
	r := &reader{conn: c}
	each(ctx, r, func(v *block.VolumeStatus) {
		// From Talos 1.14, these parts of /var may have partitions of their own.
		if id := v.Metadata().ID(); slices.Contains([]string{"ETCD", "KUBELET", "CRI", "LOG"}, id) && v.TypedSpec().Location != "" {
			labels = append(labels, id)
		}
	})
	if r.err != nil {
		return r.err
	}
	request := &machineapi.ResetRequest{Graceful: graceful, Reboot: true, Mode: machineapi.ResetRequest_SYSTEM_DISK}
	for _, label := range labels {
		request.SystemPartitionsToWipe = append(request.SystemPartitionsToWipe, &machineapi.ResetPartitionSpec{Label: label, Wipe: true})
	}
	_, err := c.machine.Reset(ctx, request)
	return refusal(err)
}

// Reboot stops the machine's pods and services in order, and reboots it. It does not drain the node.
func (c *Conn) Reboot(ctx context.Context) error {
	_, err := c.machine.Reboot(ctx, &machineapi.RebootRequest{})
	return refusal(err)
}

// refusal marks the error of a call as permanent, unless the node may have accepted the call.
func refusal(err error) error {
	if code := status.Code(err); code == codes.Unavailable || code == codes.DeadlineExceeded || code == codes.Canceled {
		return err // only the reply may have been lost
	}
	return cluster.Permanent(err)
}

// drain copies a stream to its end. Unlike machinery's reader, it does not take
// a cancellation for the end.
func drain(stream grpc.ServerStreamingClient[common.Data], to io.Writer) error {
	for {
		data, err := stream.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case data.GetMetadata().GetError() != "":
			return errors.New(data.GetMetadata().GetError())
		}
		if _, err := to.Write(data.GetBytes()); err != nil {
			return err
		}
	}
}

// first is the only message of a reply from a node that was dialled directly, or nil.
func first[T any](messages []*T) *T {
	if len(messages) == 0 {
		return nil
	}
	return messages[0]
}
