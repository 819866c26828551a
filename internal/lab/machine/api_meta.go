package machine

import (
	"context"
	"math"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// META has this much room for tags, each of which has a header.
const (
	metaCapacity   = 256*1024 - 40
	metaHeaderSize = 8
)

func (s *system) metaTag(key uint32) (uint8, error) {
	switch {
	case s.container:
		return 0, errInContainer
	case key > math.MaxUint8:
		return 0, status.Error(codes.InvalidArgument, "key must be a uint8")
	}
	return uint8(key), nil
}

func (n *node) setMeta(tag uint8, value string) {
	if n.meta == nil {
		n.meta = map[uint8]string{}
	}
	n.meta[tag] = value
}

// MetaWrite takes any tag, even one that Talos uses itself.
func (a machineAPI) MetaWrite(_ context.Context, in *machineapi.MetaWriteRequest) (*machineapi.MetaWriteResponse, error) {
	tag, err := a.metaTag(in.GetKey())
	if err != nil {
		return nil, err
	}
	a.site.mu.Lock()
	defer a.site.mu.Unlock()
	size := len(in.GetValue()) + metaHeaderSize
	for other, value := range a.meta {
		if other != tag {
			size += len(value) + metaHeaderSize
		}
	}
	if size > metaCapacity {
		return nil, status.Error(codes.ResourceExhausted, "meta write failed")
	}
	a.setMeta(tag, string(in.GetValue()))
	return &machineapi.MetaWriteResponse{Messages: one(&machineapi.MetaWrite{})}, nil
}

func (a machineAPI) MetaDelete(_ context.Context, in *machineapi.MetaDeleteRequest) (*machineapi.MetaDeleteResponse, error) {
	tag, err := a.metaTag(in.GetKey())
	if err != nil {
		return nil, err
	}
	a.site.mu.Lock()
	defer a.site.mu.Unlock()
	if _, found := a.meta[tag]; !found {
		return nil, status.Error(codes.NotFound, "meta key not found")
	}
	delete(a.meta, tag)
	return &machineapi.MetaDeleteResponse{Messages: one(&machineapi.MetaDelete{})}, nil
}

// metaKeys can be read in maintenance mode too.
func (s *system) metaKeys() (all []*runtime.MetaKey) {
	for tag, value := range s.meta {
		all = append(all, with(runtime.NewMetaKey(runtime.NamespaceName, runtime.MetaKeyTagToID(tag)), runtime.MetaKeySpec{Value: value}))
	}
	return all
}
