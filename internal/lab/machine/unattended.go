package machine

import (
	"fmt"

	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/resource/meta"
	"github.com/cosi-project/runtime/pkg/resource/typed"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	"google.golang.org/protobuf/encoding/protowire"

	"bootui/internal/lab/fault"
)

// From Talos 1.14 an UnattendedInstallConfig is carried out by a controller, while the
// machine is in the stage booting. It waits for a disk, and tries a failed install again in place.

// installPhase is the phase of an UnattendedInstallStatus.
type installPhase int

const (
	installPending installPhase = iota
	installRunning
	installDone
	installAwaitsReboot
	installFailed
)

func (p installPhase) MarshalText() ([]byte, error) {
	return []byte([]string{"pending", "installing", "installed", "waiting-for-reboot", "failed"}[p]), nil
}

// installStatus is the spec of that resource, which the linked machinery lacks.
type installStatus struct {
	Image string       `yaml:"image,omitempty"`
	Phase installPhase `yaml:"phase,omitempty"`
	Error string       `yaml:"error,omitempty"`
}

func (s installStatus) DeepCopy() installStatus { return s }

func (s installStatus) MarshalProto() ([]byte, error) {
	wire := protowire.AppendString(protowire.AppendTag(nil, 1, protowire.BytesType), s.Image)
	wire = protowire.AppendVarint(protowire.AppendTag(wire, 2, protowire.VarintType), uint64(s.Phase))
	return protowire.AppendString(protowire.AppendTag(wire, 3, protowire.BytesType), s.Error), nil
}

const installStatusType = "UnattendedInstallStatuses.runtime.talos.dev"

type installStatusDefinition struct{}

func (installStatusDefinition) ResourceDefinition() meta.ResourceDefinitionSpec {
	return meta.ResourceDefinitionSpec{
		Type: installStatusType, DefaultNamespace: runtime.NamespaceName, PrintColumns: []meta.PrintColumn{{Name: "Phase", JSONPath: "{.phase}"}},
	}
}

func installSources() []source {
	return []source{onceConfigured(func(s *system) []*typed.Resource[installStatus, installStatusDefinition] {
		if !s.config.HasInstallDocument() || s.container {
			return nil
		}
		status := s.unattended
		if status.Image = s.config.Installer(); s.phase != installing {
			status.Phase, status.Error = installDone, ""
		}
		id := resource.NewMetadata(runtime.NamespaceName, installStatusType, "unattended-install", resource.VersionUndefined)
		return one(typed.NewResource[installStatus, installStatusDefinition](id, status))
	})}
}

func (s *system) stepUnattended() {
	s.service("cri").wait(`volume "EPHEMERAL" to be mounted, unattended install to complete`)
	if !s.config.HasInstallDocument() {
		return
	}
	if target, _ := selectDisk(s.config, s.disks()); target == nil {
		s.unattended = installStatus{Phase: installPending, Error: "no disk matched the selector"}
		return
	}
	if s.unattended.Phase == installPending {
		s.unattended = installStatus{Phase: installRunning}
		s.logf("controller-runtime", `installing Talos {"component": "controller-runtime", "controller": "runtime.UnattendedInstallController"}`)
	}
	if s.elapsed() < installTime || s.has(fault.SlowInstall) {
		return
	}
	if image := s.config.Installer(); !s.pull(image, "") {
		if s.elapsed() > pullTimeout {
			s.failInPlace(s.registryError(image))
		}
		return
	}
	installed, err := s.install()
	if err != nil {
		s.failInPlace(err)
		return
	}
	if s.config.Installer() == "" {
		installed.schematic = s.schematic() // the one that was booted
	}
	s.installed = installed
	if s.save(s.config); s.config.RebootsAfterInstall() {
		s.unattended = installStatus{Phase: installAwaitsReboot}
		s.halt()
	} else {
		s.onDisk = true
		s.enter(serving)
	}
}

func (s *system) failInPlace(err error) {
	if s.unattended.Phase != installFailed {
		s.note("the install failed", "error", err)
	}
	s.unattended = installStatus{Phase: installFailed, Error: err.Error()}
	if s.due("install") {
		s.logError("controller-runtime", "controller failed", "runtime.UnattendedInstallController", fmt.Errorf("failed to run installer: %w", err))
	}
}
