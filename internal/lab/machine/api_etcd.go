package machine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"bootui/internal/lab/fault"
)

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
	if a.hasEtcdFiles() {
		return nil, status.Error(codes.AlreadyExists, "etcd data directory is not empty")
	}
	return &machineapi.BootstrapResponse{Messages: one(&machineapi.Bootstrap{})}, a.bootstrap(in)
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
			return errLearner
		}
		if !asked.led() {
			return errNoLeader
		}
		for _, m := range asked.cluster.members {
			listed := &machineapi.EtcdMember{Id: m.id, IsLearner: m.learner, PeerUrls: one(fmt.Sprintf("https://%s:2380", m.address))}
			if m.started {
				listed.Hostname, listed.ClientUrls = m.hostname, one(fmt.Sprintf("https://%s:2379", m.address))
			}
			list.Members, list.LegacyMembers = append(list.Members, listed), append(list.LegacyMembers, listed.GetHostname())
		}
		return nil
	})
	return &machineapi.EtcdMemberListResponse{Messages: one(list)}, err
}

func (a machineAPI) EtcdStatus(ctx context.Context, _ *emptypb.Empty) (*machineapi.EtcdStatusResponse, error) {
	member := &machineapi.EtcdMemberStatus{DbSize: 2 * mebibyte, DbSizeInUse: mebibyte}
	err := a.withEtcd(ctx, "etcd status", true, func(m *etcdMember) error {
		member.MemberId, member.IsLearner = m.id, m.learner
		member.ProtocolVersion, member.StorageVersion = a.etcdVersion().String(), fmt.Sprintf("3.%d.0", m.cluster.minor)
		member.RaftTerm, member.RaftIndex, member.RaftAppliedIndex = m.cluster.term, m.applied, m.applied
		if m.led() {
			member.Leader = m.cluster.leader.id
		} else {
			member.Errors = one(errNoLeader.Error())
		}
		for _, alarm := range m.cluster.alarms() {
			member.Errors = append(member.Errors, fmt.Sprintf("memberID:%d alarm:%s ", alarm.GetMemberId(), alarm.GetAlarm()))
		}
		return nil
	})
	return &machineapi.EtcdStatusResponse{Messages: one(&machineapi.EtcdStatus{MemberStatus: member})}, err
}

func (c *etcdCluster) alarms() (all []*machineapi.EtcdMemberAlarm) {
	for _, m := range c.members {
		if m.node.has(fault.EtcdNoSpace) {
			all = append(all, &machineapi.EtcdMemberAlarm{MemberId: m.id, Alarm: machineapi.EtcdMemberAlarm_NOSPACE})
		}
		if m.node.has(fault.EtcdCorrupt) {
			all = append(all, &machineapi.EtcdMemberAlarm{MemberId: m.id, Alarm: machineapi.EtcdMemberAlarm_CORRUPT})
		}
	}
	return all
}

// EtcdAlarmList goes through the log, and so needs a leader.
func (a machineAPI) EtcdAlarmList(ctx context.Context, _ *emptypb.Empty) (*machineapi.EtcdAlarmListResponse, error) {
	reply := &machineapi.EtcdAlarm{}
	err := a.withEtcd(ctx, "etcd alarm list", true, func(m *etcdMember) error {
		if !m.led() {
			return errors.New("failed to list etcd alarms: etcdserver: request timed out")
		}
		reply.MemberAlarms = m.cluster.alarms()
		return nil
	})
	return &machineapi.EtcdAlarmListResponse{Messages: one(reply)}, err
}

// EtcdAlarmDisarm clears every alarm of every member.
func (a machineAPI) EtcdAlarmDisarm(ctx context.Context, in *emptypb.Empty) (*machineapi.EtcdAlarmDisarmResponse, error) {
	raised, err := a.EtcdAlarmList(ctx, in)
	if err != nil {
		return nil, err
	}
	a.site.opts.Faults.Clear(fault.EtcdNoSpace, "")
	a.site.opts.Faults.Clear(fault.EtcdCorrupt, "")
	return &machineapi.EtcdAlarmDisarmResponse{Messages: one(&machineapi.EtcdAlarmDisarm{MemberAlarms: raised.GetMessages()[0].GetMemberAlarms()})}, nil
}

func (a machineAPI) EtcdRemoveMemberByID(ctx context.Context, in *machineapi.EtcdRemoveMemberByIDRequest) (*machineapi.EtcdRemoveMemberByIDResponse, error) {
	err := a.withEtcd(ctx, "etcd remove member", false, func(asked *etcdMember) error {
		switch err := asked.removeByID(in.GetMemberId()); {
		case errors.Is(err, errMemberNotFound):
			return status.Error(codes.NotFound, err.Error())
		case err != nil:
			return fmt.Errorf("failed to remove member: %w", err)
		}
		return nil
	})
	return &machineapi.EtcdRemoveMemberByIDResponse{Messages: one(&machineapi.EtcdRemoveMemberByID{})}, err
}

func (a machineAPI) EtcdLeaveCluster(ctx context.Context, _ *machineapi.EtcdLeaveClusterRequest) (_ *machineapi.EtcdLeaveClusterResponse, err error) {
	if err := a.requireControlPlane("etcd leave"); err != nil {
		return nil, err
	}
	asked := time.Now()
	if ended := a.site.await(ctx, func() (done bool) {
		if a.findMember(true) != nil {
			done, err = a.leaveEtcd("EtcdLeaveCluster", time.Since(asked) < leaveTime)
		}
		return done
	}); ended != nil {
		return nil, status.FromContextError(ended).Err()
	}
	return &machineapi.EtcdLeaveClusterResponse{Messages: one(&machineapi.EtcdLeaveCluster{})}, err
}

// EtcdForfeitLeadership offers the lead to the first other member, whatever its state.
func (a machineAPI) EtcdForfeitLeadership(
	ctx context.Context, _ *machineapi.EtcdForfeitLeadershipRequest,
) (*machineapi.EtcdForfeitLeadershipResponse, error) {
	reply := &machineapi.EtcdForfeitLeadership{}
	err := a.withEtcd(ctx, "etcd forfeit leadership", true, func(m *etcdMember) error {
		const failed = "failed to forfeit leadership: "
		c := m.cluster
		switch at := slices.IndexFunc(c.members, func(other *etcdMember) bool { return other != m }); {
		case !m.led():
			return fmt.Errorf(failed+"failed to list etcd members: %w", errNoLeader)
		case at < 0:
			return errors.New(failed + "cannot forfeit leadership, only one member")
		case c.leader != m:
		case c.members[at].learner:
			return errors.New(failed + "etcdserver: bad leader transferee")
		case !c.members[at].votes():
			return errors.New(failed + "etcdserver: request timed out, leader transfer took too long")
		default:
			c.lead(c.members[at])
			reply.Member = c.leader.hostname
		}
		return nil
	})
	return &machineapi.EtcdForfeitLeadershipResponse{Messages: one(reply)}, err
}
