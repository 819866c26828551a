package machine

import (
	"context"
	"fmt"
	"slices"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/resources/block"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"bootui/internal/lab/history"
)

var errInContainer = status.Error(codes.FailedPrecondition, "method is not supported in container mode")

// Reboot does not drain. It takes over from a reset, but not from an upgrade.
func (a machineAPI) Reboot(_ context.Context, in *machineapi.RebootRequest) (*machineapi.RebootResponse, error) {
	if a.container {
		return nil, errInContainer
	}
	a.site.mu.Lock()
	defer a.site.mu.Unlock()
	q := a.reboot("Reboot")
	a.cold = in.GetMode() == machineapi.RebootRequest_POWERCYCLE
	if in.GetMode() == machineapi.RebootRequest_FORCE {
		q.tasks = one(task{"reboot", a.stopServices})
	}
	return &machineapi.RebootResponse{Messages: one(&machineapi.Reboot{ActorId: a.begin(q)})}, nil
}

func (s *system) reboot(cause string) sequence {
	return sequence{name: rebootSequence, stage: runtime.MachineStageRebooting, cause: cause, tasks: []task{
		{name: "cleanup"}, {name: "dbus"}, {"stopServices", s.stopServices}, {"unmount", s.unmount}, {name: "reboot"},
	}}
}

// Shutdown without a Kubernetes API fails its drain, and powers off without stopping pods in order.
func (a machineAPI) Shutdown(_ context.Context, in *machineapi.ShutdownRequest) (*machineapi.ShutdownResponse, error) {
	if a.container {
		return nil, errInContainer
	}
	a.site.mu.Lock()
	defer a.site.mu.Unlock()
	q := sequence{name: shutdownSequence, stage: runtime.MachineStageShuttingDown, cause: "Shutdown", takesOver: true, tasks: one(task{name: "storeShutdown"})}
	if !in.GetForce() {
		q.tasks = append(q.tasks, task{"drain", a.drain})
	}
	q.tasks = append(q.tasks, task{name: "cleanup"}, task{name: "dbus"}, task{"stopServices", a.stopServices}, task{name: "shutdown"})
	return &machineapi.ShutdownResponse{Messages: one(&machineapi.Shutdown{ActorId: a.begin(q)})}, nil
}

// Reset succeeds even when its sequence cannot run, or fails later.
func (a machineAPI) Reset(_ context.Context, in *machineapi.ResetRequest) (*machineapi.ResetResponse, error) {
	a.site.mu.Lock()
	defer a.site.mu.Unlock()
	var labels []string
	for _, spec := range in.GetSystemPartitionsToWipe() {
		volumes := a.volumeStatuses()
		switch at := slices.IndexFunc(volumes, func(v *block.VolumeStatus) bool { return v.Metadata().ID() == spec.GetLabel() }); {
		case at < 0:
			return nil, fmt.Errorf("failed to get volume status with label %q: resource %s(runtime/%[1]s@undefined) doesn't exist",
				spec.GetLabel(), block.VolumeStatusType)
		case volumes[at].TypedSpec().Location == "":
			return nil, fmt.Errorf("failed to reset: volume %q is not located", spec.GetLabel())
		case spec.GetWipe():
			labels = append(labels, spec.GetLabel())
		}
	}
	if len(in.GetSystemPartitionsToWipe()) == 0 && in.GetMode() != machineapi.ResetRequest_USER_DISKS {
		labels = one(history.WholeDisk)
	}
	q := sequence{name: resetSequence, stage: runtime.MachineStageResetting, cause: "Reset", tasks: a.resetTasks(in, labels)}
	return &machineapi.ResetResponse{Messages: one(&machineapi.Reset{ActorId: a.begin(q)})}, nil
}

func (s *system) resetTasks(in *machineapi.ResetRequest, labels []string) []task {
	stop, off := task{"stopServices", s.stopServices}, now("shutdown", s.powerOff)
	if s.container {
		return []task{stop, off}
	}
	tasks := []task{{name: "cleanup"}, {name: "dbus"}}
	if in.GetGraceful() {
		tasks = slices.Insert(tasks, 0, task{"drain", func() (bool, error) {
			done, err := s.drain()
			return done || err != nil, nil // a reset goes on without its drain
		}})
	}
	if in.GetGraceful() && s.controlPlane() {
		tasks = append(tasks, task{"leave", s.leaveForReset})
	}
	if tasks = append(tasks, stop); len(labels) > 0 {
		tasks = append(tasks, now("reset", func() { s.wipe("Reset", labels...) }))
	}
	if !in.GetReboot() {
		return append(tasks, off)
	}
	return append(tasks, task{name: "reboot"})
}

func (s *system) leaveForReset() (bool, error) {
	if s.etcdData == nil || !s.etcdData.running() {
		return true, nil
	}
	return s.leaveEtcd("Reset", s.inTask() < leaveTime)
}

func (n *node) powerOff() {
	n.off, n.cold = true, true
	n.note("switched off; add and clear node-down to switch it on")
}
