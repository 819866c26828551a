package machine

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	cosiapi "github.com/cosi-project/runtime/api/v1alpha1"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	storageapi "github.com/siderolabs/talos/pkg/machinery/api/storage"
	timeapi "github.com/siderolabs/talos/pkg/machinery/api/time"
	"github.com/siderolabs/talos/pkg/machinery/role"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"bootui/internal/lab/fault"
)

// Call records a request that would change a machine.
type Call struct {
	Time   time.Time `json:"time"`
	Node   string    `json:"node"`
	Method string    `json:"method"`
	DryRun bool      `json:"dryRun"`
	Code   string    `json:"code"`
}

// errDropped stands for a reply that the caller never gets.
var errDropped = errors.New("connection dropped")

// call is one request, on its way to one or more machines.
type call struct {
	method  protoreflect.MethodDescriptor
	request proto.Message // nil if the client streams
	roles   role.Set
	mode    portMode
}

func (c *call) name() string { return string(c.method.Name()) }

func (c *call) service() string { return string(c.method.Parent().FullName()) }

// handle serves every method, since apid treats them alike until they reach their machine.
func (srv *server) handle(_ any, stream grpc.ServerStream) error {
	from, _ := peer.FromContext(stream.Context())
	c, err := readCall(stream)
	if err != nil {
		return err
	}
	c.mode, c.roles = srv.mode, role.MakeSet(role.Reader)
	if srv.mode == maintenancePort {
		err = c.deliver(srv.sys, stream)
	} else {
		c.roles, _ = role.Parse(from.AuthInfo.(credentials.TLSInfo).State.PeerCertificates[0].Subject.Organization)
		err = c.route(srv.sys, stream)
	}
	if errors.Is(err, errDropped) {
		_ = from.Addr.(caller).conn.Close()
	}
	return err
}

func readCall(stream grpc.ServerStream) (*call, error) {
	full, _ := grpc.MethodFromServerStream(stream)
	service, name := path.Split(strings.TrimPrefix(full, "/"))
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(path.Clean(service) + "." + name))
	method, ok := found.(protoreflect.MethodDescriptor)
	if !ok {
		return nil, status.Errorf(codes.Unimplemented, "unknown service %s", path.Clean(service))
	}
	if method.IsStreamingClient() {
		return &call{method: method}, nil
	}
	c := &call{method: method, request: newMessage(method.Input())}
	return c, stream.RecvMsg(c.request)
}

func newMessage(descriptor protoreflect.MessageDescriptor) proto.Message {
	messageType, _ := protoregistry.GlobalTypes.FindMessageByName(descriptor.FullName())
	return messageType.New().Interface()
}

// deliver runs the call on one machine.
func (c *call) deliver(sys *system, stream grpc.ServerStream) error {
	bootstrap := c.name() == "Bootstrap" && c.mode == apidPort
	if bootstrap && locked(sys.site, func() bool { return sys.strikes(fault.LostBootstrapRequest) }) {
		return errDropped
	}
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	defer context.AfterFunc(sys.ctx, cancel)()
	changing := slices.Contains(changingMethods, c.name())
	if changing {
		sys.site.wake()
	}
	reply, err := c.invoke(sys, delivery{ServerStream: stream, ctx: ctx, request: c.request})
	if changing {
		apply, _ := c.request.(*machineapi.ApplyConfigurationRequest)
		sys.site.opts.Record(Call{
			Time: time.Now().UTC(), Node: sys.Name, Method: c.name(), DryRun: apply.GetDryRun(), Code: status.Code(err).String(),
		})
	}
	switch {
	case sys.ctx.Err() != nil:
		return status.Error(codes.Unavailable, "error reading from server: EOF")
	case err != nil || reply == nil:
		return err
	case bootstrap && sys.has(fault.LostBootstrapReply), (c.name() == "Upgrade" || c.name() == "Rollback") && sys.has(fault.LostUpgradeReply):
		return errDropped
	}
	return stream.SendMsg(reply)
}

// invoke returns a unary call's reply. A streaming call sends its own.
func (c *call) invoke(sys *system, stream delivery) (any, error) {
	description, handler := c.handler(sys)
	if handler == nil {
		return nil, status.Errorf(codes.Unimplemented, "unknown service %s", c.service())
	}
	if err := c.authorize(sys); err != nil {
		return nil, err
	}
	for _, method := range description.Methods {
		if method.MethodName == c.name() {
			return method.Handler(handler, stream.ctx, stream.RecvMsg, nil)
		}
	}
	at := slices.IndexFunc(description.Streams, func(s grpc.StreamDesc) bool { return s.StreamName == c.name() })
	return nil, description.Streams[at].Handler(handler, stream)
}

// separateServer reports whether the call came to the maintenance server of Talos 1.12 and earlier.
func (c *call) separateServer(sys *system) bool {
	return c.mode == maintenancePort && !sys.release.MaintenanceByAPID()
}

func (c *call) handler(sys *system) (*grpc.ServiceDesc, any) {
	switch service := c.service(); {
	case service == cosiapi.State_ServiceDesc.ServiceName:
		return &cosiapi.State_ServiceDesc, sys.stateServer(c.roles)
	case service == storageapi.StorageService_ServiceDesc.ServiceName:
		return &storageapi.StorageService_ServiceDesc, storageAPI{system: sys}
	case service == machineapi.MachineService_ServiceDesc.ServiceName && c.separateServer(sys):
		return &machineapi.MachineService_ServiceDesc, maintenanceAPI{system: sys}
	case service == machineapi.MachineService_ServiceDesc.ServiceName:
		return &machineapi.MachineService_ServiceDesc, machineAPI{system: sys}
	case service == timeapi.TimeService_ServiceDesc.ServiceName && !c.separateServer(sys):
		return &timeapi.TimeService_ServiceDesc, timeAPI{system: sys}
	}
	return nil, nil
}

// delivery is a stream whose request has been read already, unless it is nil.
type delivery struct {
	grpc.ServerStream
	ctx     context.Context
	request proto.Message
}

func (d delivery) Context() context.Context { return d.ctx }

func (d delivery) RecvMsg(into any) error {
	if d.request == nil {
		return d.ServerStream.RecvMsg(into)
	}
	proto.Merge(into.(proto.Message), d.request)
	return nil
}
