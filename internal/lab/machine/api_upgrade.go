package machine

import (
	"context"
	"fmt"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
)

// Upgrade pulls the installer within the call, and installs after the reply.
func (a machineAPI) Upgrade(_ context.Context, in *machineapi.UpgradeRequest) (*machineapi.UpgradeResponse, error) {
	if a.container {
		return nil, errInContainer
	}
	a.site.mu.Lock()
	defer a.site.mu.Unlock()
	upgraded := &installation{release: a.release, byInstaller: true}
	if err := a.pullInstaller(in.GetImage(), upgraded); err != nil {
		return nil, fmt.Errorf("error validating installer image %q: %w", in.GetImage(), err)
	}
	if a.controlPlane() && !in.GetForce() {
		if err := a.checkEtcdForUpgrade(); err != nil {
			return nil, fmt.Errorf("error validating etcd for upgrade: %w", err)
		}
	}
	actor := a.begin(sequence{name: upgradeSequence, stage: runtime.MachineStageUpgrading, cause: "Upgrade", tasks: []task{
		{"drain", a.drain}, {"stopServices", a.stopServices},
		now("upgrade", func() { upgraded.disk, a.installed = a.installed.disk, upgraded }),
	}})
	return &machineapi.UpgradeResponse{Messages: one(&machineapi.Upgrade{Ack: "Upgrade request received", ActorId: actor})}, nil
}

func (s *system) checkEtcdForUpgrade() error {
	asked := s.findMember(false)
	if asked == nil || asked.cluster.leader == nil {
		return errNoLeader
	}
	members := asked.cluster.members
	if len(members) == 2 {
		return fmt.Errorf("etcd member count(%d) is insufficient to maintain quorum if upgrade commences", len(members))
	}
	for _, m := range members {
		if !m.votes() {
			return fmt.Errorf("etcd member %016x is not healthy; all members must be healthy to perform an upgrade: %w", m.id, context.DeadlineExceeded)
		}
	}
	return nil
}
