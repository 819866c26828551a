package machine

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	machinetype "github.com/siderolabs/talos/pkg/machinery/config/machine"
	"github.com/siderolabs/talos/pkg/machinery/extensions"
	"github.com/siderolabs/talos/pkg/machinery/resources/config"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	"github.com/siderolabs/talos/pkg/machinery/resources/secrets"
	timeres "github.com/siderolabs/talos/pkg/machinery/resources/time"
	"github.com/siderolabs/talos/pkg/machinery/resources/v1alpha1"
)

func runtimeSources() []source {
	return []source{
		derived((*system).machineStatus),
		derived((*system).serviceResources),
		derived((*system).diagnostics),
		derived((*system).extensions),
		derived((*system).machineConfigs),
		derived(func(s *system) []*config.MachineType {
			r := config.NewMachineType()
			r.SetMachineType(machinetype.TypeUnknown)
			if s.configured() {
				r.SetMachineType(s.config.Machine().Type())
			}
			return one(r)
		}),
		derived(func(s *system) []*runtime.Version {
			return one(with(runtime.NewVersion(), runtime.VersionSpec{Version: s.release.Tag}))
		}),
		derived(func(s *system) []*runtime.PlatformMetadata {
			return one(with(runtime.NewPlatformMetadataSpec(runtime.NamespaceName, runtime.PlatformMetadataID),
				runtime.PlatformMetadataSpec{Platform: s.platform()}))
		}),
		derived(func(s *system) []*runtime.SecurityState {
			return one(with(runtime.NewSecurityStateSpec(runtime.NamespaceName), runtime.SecurityStateSpec{BootedWithUKI: !s.container}))
		}),
		derived(func(s *system) []*timeres.Status {
			return one(with(timeres.NewStatus(), timeres.StatusSpec{Synced: s.timeSynced, SyncDisabled: s.timeSyncDisabled()}))
		}),
		empty[*secrets.OSRoot](),
	}
}

// machineStatus is ready in every stage but booting and running, where alone conditions are checked.
func (s *system) machineStatus() []*runtime.MachineStatus {
	var unmet []runtime.UnmetCondition
	need := func(name string, reasons ...string) {
		if reason := strings.Join(reasons, ", "); reason != "" {
			unmet = append(unmet, runtime.UnmetCondition{Name: name, Reason: reason})
		}
	}
	if s.phase == serving {
		if !s.timeSynced {
			need("time", "time is not synced")
		}
		if !s.gateway().IsValid() {
			need("network", "waiting on: connectivity")
		}
		need("services", s.unmetServices()...)
		need("staticPods", s.unreadyPods()...)
		if !s.report.Registered {
			need("nodeReady", fmt.Sprintf("node %q status is not available yet", s.nodeName()))
		} else if !s.report.Ready {
			need("nodeReady", fmt.Sprintf("node %q is not ready", s.nodeName()))
		}
	}
	return one(with(runtime.NewMachineStatus(), runtime.MachineStatusSpec{
		Stage: s.stage(), Status: runtime.MachineStatusStatus{Ready: len(unmet) == 0, UnmetConditions: unmet},
	}))
}

func (s *system) unmetServices() (reasons []string) {
	required := []string{"apid", "machined", "kubelet"}
	if s.controlPlane() {
		required = append(required, "etcd", "trustd")
	}
	for _, id := range required {
		if !s.running(id) {
			reasons = append(reasons, id+" not running")
		} else if svc := s.findService(id); svc.health == unhealthy && svc.complaint != "" { // not one that has just been restarted
			reasons = append(reasons, id+" not healthy")
		}
	}
	return reasons
}

func (s *system) unreadyPods() (reasons []string) {
	for _, pod := range s.podStatuses {
		if !pod.ready() {
			reasons = append(reasons, pod.Namespace+"/"+pod.Name+" not ready")
		}
	}
	return reasons
}

func (s *system) serviceResources() (all []*v1alpha1.Service) {
	for _, svc := range s.services {
		if svc.state == stateRunning {
			all = append(all, with(v1alpha1.NewService(svc.id),
				v1alpha1.ServiceSpec{Running: true, Healthy: svc.health == healthy, Unknown: svc.health == healthUnknown}))
		}
	}
	return all
}

func (s *system) diagnostics() (all []*runtime.Diagnostic) {
	add := func(id, message string, details ...string) {
		all = append(all, with(runtime.NewDiagnostic(runtime.NamespaceName, id), runtime.DiagnosticSpec{Message: message, Details: details}))
	}
	if s.phase != serving || s.elapsed() < diagnosticTime {
		return nil
	}
	if s.overlaps() {
		network := s.config.Cluster().Network()
		add("address-overlap", "host and Kubernetes pod/service CIDR addresses overlap",
			fmt.Sprintf("host routed addresses: %q", s.wiring.addresses),
			fmt.Sprintf("Kubernetes pod CIDRs: %q", network.PodCIDRs()),
			fmt.Sprintf("Kubernetes service CIDRs: %q", network.ServiceCIDRs()))
	}
	if s.report.PendingCSR != "" {
		add("kubelet-csr", "kubelet server certificate rotation is enabled, but CSR is not approved",
			"kubelet API error: remote error: tls: internal error", "pending CSRs: "+s.report.PendingCSR)
	}
	return all
}

// extensions ends with the schematic, which the Image Factory adds as an extension.
func (s *system) extensions() (all []*runtime.ExtensionStatus) {
	add := func(metadata extensions.Metadata) {
		id := strconv.Itoa(len(all))
		all = append(all, with(runtime.NewExtensionStatus(runtime.NamespaceName, id), extensions.Layer{Image: id + ".sqsh", Metadata: metadata}))
	}
	schematic := s.schematic()
	for _, name := range schematic.Extensions {
		add(extensions.Metadata{Name: path.Base(name), Version: "v1.0.0", Author: "Sidero Labs"})
	}
	if schematic.ID != "" {
		add(extensions.Metadata{Name: "schematic", Version: schematic.ID, Author: "Image Factory", ExtraInfo: schematic.Text})
	}
	return all
}

func (s *system) machineConfigs() (all []*config.MachineConfig) {
	if s.config != nil {
		all = append(all, config.NewMachineConfig(s.config))
	}
	if s.persistent != nil {
		all = append(all, config.NewMachineConfigWithID(s.persistent, config.PersistentID))
	}
	return all
}
