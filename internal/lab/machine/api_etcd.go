package machine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
)

var errNoLeader = errors.New("etcdserver: no leader")

// Bootstrap checks this node alone, and replies before etcd starts.
func (a machineAPI) Bootstrap(ctx context.Context, in *machineapi.BootstrapRequest) (*machineapi.BootstrapResponse, error) {
	if !a.within(ctx, time.Second, func() bool { return a.running("cri") }) {
		return nil, status.Error(codes.FailedPrecondition, "bootstrap is not available yet")
	}
	if err := a.requireControlPlane("bootstrap"); err != nil {
		if a.release.MaintenanceByAPID() {
			return nil, err
		}
		return nil, status.Error(codes.FailedPrecondition, "bootstrap can only be performed on a control plane node")
	}
	if !a.within(ctx, 5*time.Second, func() bool { return a.timeSynced }) {
		return nil, status.Error(codes.FailedPrecondition, "time is not in sync yet")
	}
	a.site.mu.Lock()
	defer a.site.mu.Unlock()
	a.logf("machined", "bootstrap request received")
	switch {
	case a.etcdData != nil:
		return nil, status.Error(codes.AlreadyExists, "etcd data directory is not empty")
	case in.GetRecoverEtcd():
		return nil, status.Error(codes.Unimplemented, "the lab does not restore snapshots")
	}
	return &machineapi.BootstrapResponse{Messages: one(&machineapi.Bootstrap{})}, a.bootstrap()
}

func (s *system) within(ctx context.Context, limit time.Duration, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return s.site.await(ctx, done) == nil
}

// withEtcd hangs until an etcd member runs, as an etcd client does, and then
// calls use under the lock. Unless local is set, another node's member will do.
func (s *system) withEtcd(ctx context.Context, api string, local bool, use func(*etcdMember) error) (err error) {
	if err := s.requireControlPlane(api); err != nil {
		return err
	}
	ended := s.site.await(ctx, func() bool {
		member := s.findMember(local)
		if member != nil {
			err = use(member)
		}
		return member != nil
	})
	if ended != nil {
		return status.FromContextError(ended).Err()
	}
	return err
}

func (s *system) findMember(local bool) *etcdMember {
	if s.etcdData != nil && s.etcdData.running() && (local || !s.etcdData.learner) {
		return s.etcdData
	}
	for peer := range s.peers {
		if !local && peer.etcdData != nil && peer.etcdData.votes() {
			return peer.etcdData
		}
	}
	return nil
}

func (a machineAPI) EtcdMemberList(ctx context.Context, in *machineapi.EtcdMemberListRequest) (*machineapi.EtcdMemberListResponse, error) {
	list := &machineapi.EtcdMembers{}
	err := a.withEtcd(ctx, "member list", in.GetQueryLocal(), func(asked *etcdMember) error {
		if asked.learner {
			return errors.New("etcdserver: rpc not supported for learner")
		}
		if asked.cluster.leader == nil {
			return errNoLeader
		}
		for _, m := range asked.cluster.members {
			listed := &machineapi.EtcdMember{Id: m.id, IsLearner: m.learner, PeerUrls: one(fmt.Sprintf("https://%s:2380", m.address))}
			if m.started() {
				listed.Hostname, listed.ClientUrls = m.hostname, one(fmt.Sprintf("https://%s:2379", m.address))
			}
			list.Members, list.LegacyMembers = append(list.Members, listed), append(list.LegacyMembers, listed.GetHostname())
		}
		return nil
	})
	return &machineapi.EtcdMemberListResponse{Messages: one(list)}, err
}

func (a machineAPI) EtcdStatus(ctx context.Context, _ *emptypb.Empty) (*machineapi.EtcdStatusResponse, error) {
	member := &machineapi.EtcdMemberStatus{ProtocolVersion: "3.6.8", StorageVersion: "3.6.0", DbSize: 2 * mebibyte, DbSizeInUse: mebibyte, RaftTerm: 2}
	err := a.withEtcd(ctx, "etcd status", true, func(m *etcdMember) error {
		member.MemberId, member.IsLearner = m.id, m.learner
		member.RaftIndex = uint64(len(m.cluster.members)) + 4
		member.RaftAppliedIndex = member.RaftIndex
		if m.cluster.leader == nil {
			member.Errors = one(errNoLeader.Error())
		} else {
			member.Leader = m.cluster.leader.id
		}
		return nil
	})
	return &machineapi.EtcdStatusResponse{Messages: one(&machineapi.EtcdStatus{MemberStatus: member})}, err
}

func (a machineAPI) EtcdAlarmList(ctx context.Context, _ *emptypb.Empty) (*machineapi.EtcdAlarmListResponse, error) {
	err := a.withEtcd(ctx, "etcd alarm list", true, func(*etcdMember) error { return nil })
	return &machineapi.EtcdAlarmListResponse{Messages: one(&machineapi.EtcdAlarm{})}, err
}

func (a machineAPI) EtcdRemoveMemberByID(ctx context.Context, in *machineapi.EtcdRemoveMemberByIDRequest) (*machineapi.EtcdRemoveMemberByIDResponse, error) {
	err := a.withEtcd(ctx, "etcd remove member", false, func(asked *etcdMember) error {
		at := slices.IndexFunc(asked.cluster.members, func(m *etcdMember) bool { return m.id == in.GetMemberId() })
		if at < 0 {
			return status.Error(codes.NotFound, "etcdserver: member not found")
		}
		return asked.cluster.remove(asked.cluster.members[at])
	})
	return &machineapi.EtcdRemoveMemberByIDResponse{Messages: one(&machineapi.EtcdRemoveMemberByID{})}, err
}

func (a machineAPI) EtcdLeaveCluster(ctx context.Context, _ *machineapi.EtcdLeaveClusterRequest) (*machineapi.EtcdLeaveClusterResponse, error) {
	err := a.withEtcd(ctx, "etcd leave", true, func(*etcdMember) error { return a.leaveEtcd("EtcdLeaveCluster") })
	return &machineapi.EtcdLeaveClusterResponse{Messages: one(&machineapi.EtcdLeaveCluster{})}, err
}

func (a machineAPI) EtcdForfeitLeadership(ctx context.Context, _ *machineapi.EtcdForfeitLeadershipRequest) (*machineapi.EtcdForfeitLeadershipResponse, error) {
	reply := &machineapi.EtcdForfeitLeadership{}
	err := a.withEtcd(ctx, "etcd forfeit leadership", true, func(m *etcdMember) error {
		for _, other := range m.cluster.members {
			if m.cluster.leader == m && other != m && other.votes() {
				m.cluster.leader, reply.Member = other, other.hostname
			}
		}
		return nil
	})
	return &machineapi.EtcdForfeitLeadershipResponse{Messages: one(reply)}, err
}

func (a machineAPI) EtcdSnapshot(_ *machineapi.EtcdSnapshotRequest, stream grpc.ServerStreamingServer[common.Data]) error {
	var id ClusterID
	if err := a.withEtcd(stream.Context(), "etcd snapshot", true, func(m *etcdMember) error {
		id = m.cluster.id
		return nil
	}); err != nil {
		return err
	}
	file, err := a.site.snapshot(stream.Context(), id)
	if err != nil {
		return fmt.Errorf("failed reading etcd snapshot: %w", err)
	}
	return a.sendDatabase(stream, id, "EtcdSnapshot", file)
}

func (s *Site) snapshot(ctx context.Context, id ClusterID) ([]byte, error) {
	var file bytes.Buffer
	err := s.opts.Snapshot(ctx, id, &file)
	return file.Bytes(), err
}

func (s *system) sendDatabase(stream grpc.ServerStreamingServer[common.Data], of ClusterID, method string, file []byte) error {
	if _, err := (dataWriter{stream}).Write(file); err != nil {
		return err
	}
	s.recordSnapshot(of, method, file)
	return nil
}

// dataWriter sends what is written to it in messages of a size that any client takes.
type dataWriter struct {
	stream grpc.ServerStreamingServer[common.Data]
}

func (w dataWriter) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, 32*1024) {
		if err := w.stream.Send(&common.Data{Bytes: slices.Clone(chunk)}); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}
