package talos

import (
	"context"

	"google.golang.org/grpc/stats"

	"bootui/internal/cluster"
)

// replies is a gRPC stats handler that reports each message from the node, so
// that a stall timeout bounds one call and not a chain of them.
type replies struct{}

func (replies) HandleRPC(ctx context.Context, s stats.RPCStats) {
	switch s.(type) {
	case *stats.InPayload, *stats.InTrailer:
		cluster.Replied(ctx)
	}
}

func (replies) TagRPC(ctx context.Context, _ *stats.RPCTagInfo) context.Context   { return ctx }
func (replies) TagConn(ctx context.Context, _ *stats.ConnTagInfo) context.Context { return ctx }
func (replies) HandleConn(context.Context, stats.ConnStats)                       {}
