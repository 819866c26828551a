package talos

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	cosiapi "github.com/cosi-project/runtime/api/v1alpha1"
	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	configres "github.com/siderolabs/talos/pkg/machinery/resources/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	"github.com/siderolabs/talos/pkg/machinery/resources/v1alpha1"
	"google.golang.org/protobuf/types/known/emptypb"

	"bootui/internal/cluster"
)

// A machine that loses power closes no connection, so a watch asks it something every heartbeat.
const heartbeat, heartbeatTimeout = 15 * time.Second, 10 * time.Second

// Watch calls changed once it is watching, and then whenever the machine's stage,
// conditions, services or config change. It returns when the machine has gone away.
func (c *Conn) Watch(ctx context.Context, changed func()) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	requests := []*cosiapi.WatchRequest{{Namespace: runtime.NamespaceName, Type: runtime.MachineStatusType}}
	if c.State == cluster.Ours {
		requests = append(requests,
			&cosiapi.WatchRequest{Namespace: v1alpha1.NamespaceName, Type: v1alpha1.ServiceType},
			&cosiapi.WatchRequest{Namespace: configres.NamespaceName, Type: configres.MachineConfigType})
	}
	for _, request := range requests {
		go func() { stop(c.watchType(ctx, request, changed)) }()
	}
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(heartbeat):
		}
		asking, cancel := context.WithTimeout(ctx, heartbeatTimeout)
		r := &reader{conn: c}
		each(asking, r, func(*runtime.MachineStatus) {})
		if cancel(); r.err != nil {
			return r.err
		}
	}
}

// watchType decodes nothing, since a config may have fields that are newer than
// machinery. The server's first message, which is empty, says that the watch has begun.
func (c *Conn) watchType(ctx context.Context, request *cosiapi.WatchRequest, changed func()) error {
	request.Options, request.ApiVersion = &cosiapi.WatchOptions{}, 1
	stream, err := cosiapi.NewStateClient(c.grpc).Watch(ctx, request)
	for err == nil {
		var reply *cosiapi.WatchResponse
		if reply, err = stream.Recv(); err != nil {
			break
		}
		for _, event := range reply.GetEvent() {
			if event.GetEventType() == cosiapi.EventType_ERRORED {
				err = errors.New(event.GetError())
			}
		}
		changed()
	}
	return fmt.Errorf("watch %s: %w", request.GetType(), err)
}

// Services lists Talos's own services.
func (c *Conn) Services(ctx context.Context) (services []Service, _ error) {
	reply, err := c.machine.ServiceList(ctx, &emptypb.Empty{})
	if err != nil {
		return nil, fmt.Errorf("list the services: %w", err)
	}
	for _, info := range first(reply.GetMessages()).GetServices() {
		services = append(services, serviceOf(info))
	}
	return services, nil
}

// Log returns the last lines of a service's log.
func (c *Conn) Log(ctx context.Context, service string, lines int32) (string, error) {
	var text strings.Builder
	stream, err := c.machine.Logs(ctx, &machineapi.LogsRequest{
		Namespace: constants.SystemContainerdNamespace, Driver: common.ContainerDriver_CONTAINERD, Id: service, TailLines: lines,
	})
	if err == nil {
		err = drain(stream, &text)
	}
	return text.String(), err
}
