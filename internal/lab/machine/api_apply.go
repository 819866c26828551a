package machine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hashicorp/go-multierror"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"github.com/siderolabs/talos/pkg/machinery/constants"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"bootui/internal/lab/release"
)

type (
	applyRequest = machineapi.ApplyConfigurationRequest
	applyMode    = machineapi.ApplyConfigurationRequest_Mode
)

const (
	modeReboot   = machineapi.ApplyConfigurationRequest_REBOOT
	modeAuto     = machineapi.ApplyConfigurationRequest_AUTO
	modeNoReboot = machineapi.ApplyConfigurationRequest_NO_REBOOT
	modeStaged   = machineapi.ApplyConfigurationRequest_STAGED
	modeTry      = machineapi.ApplyConfigurationRequest_TRY
)

var modeDetails = map[applyMode]string{
	modeReboot:   "Applied configuration with a reboot",
	modeNoReboot: "Applied configuration without a reboot",
	modeTry:      "Applied configuration without a reboot",
	modeStaged:   "Staged configuration to be applied after the next reboot",
}

func invalid(err error) error { return status.Error(codes.InvalidArgument, err.Error()) }

func (a machineAPI) ApplyConfiguration(_ context.Context, in *applyRequest) (*machineapi.ApplyConfigurationResponse, error) {
	if a.release.RefusesOverlappingApplies() {
		if !a.applying.TryLock() {
			return nil, status.Error(codes.FailedPrecondition, "another apply configuration is already in progress")
		}
		defer a.applying.Unlock()
	}
	current, err := a.beginApply(in)
	if err != nil {
		return nil, err
	}
	config, warnings, err := a.validate(in.GetData(), current)
	if err != nil {
		return nil, err
	}
	mode, reason, err := a.resolve(in.GetMode(), current, config)
	if err != nil {
		return nil, err
	}
	reply := &machineapi.ApplyConfiguration{Mode: mode}
	if in.GetDryRun() {
		diff, err := release.Diff(current, config)
		if err != nil {
			return nil, fmt.Errorf("failed to generate diff: %w", err)
		}
		reply.ModeDetails = fmt.Sprintf("Dry run summary:\n%s (skipped in dry-run).\nConfig diff:\n\n%s", modeDetails[mode], cmp.Or(diff, "No changes."))
	} else {
		reply.Warnings = warnings
		reply.ModeDetails = modeDetails[mode] + reason + locked(a.site, func() string { return a.apply(in, mode, config) })
	}
	return &machineapi.ApplyConfigurationResponse{Messages: one(reply)}, nil
}

// beginApply returns the active config, which is nil in maintenance mode.
func (s *system) beginApply(in *applyRequest) (*release.Config, error) {
	s.site.mu.Lock()
	defer s.site.mu.Unlock()
	if s.sequence.cause == "ApplyConfiguration" && s.release.RefusesApplyWhileRebooting() {
		return nil, status.Error(codes.FailedPrecondition,
			"configuration was already applied and node is rebooting, cannot apply more configuration changes until next reboot")
	}
	if in.GetMode() != modeTry {
		s.trial = nil
	}
	return s.config, nil
}

func (s *system) validate(data []byte, current *release.Config) (config *release.Config, warnings []string, err error) {
	if config, err = s.release.Load(data); err != nil {
		return nil, nil, invalid(err)
	}
	if current != nil && config.RawV1Alpha1() == nil {
		return nil, nil, status.Error(codes.InvalidArgument,
			"the applied machine configuration doesn't contain v1alpha1 config, did you mean to patch the machine config instead?")
	}
	if warnings, err = config.Validate(s.medium); err == nil {
		err = s.validateAtRuntime(config, s.medium)
	}
	if err != nil {
		return nil, nil, invalid(err)
	}
	return config, warnings, nil
}

// validateAtRuntime stands in for machinery's, which knows only its own release.
func (s *system) validateAtRuntime(config *release.Config, mode medium) error {
	var problems []error
	if config.RawV1Alpha1() != nil && mode.RequiresInstall() && !config.Unattended() {
		if _, err := selectDisk(config, s.disks()); err != nil {
			problems = append(problems, err)
		}
	}
	if problems = append(problems, s.release.CheckImages(config)...); len(problems) == 0 {
		return nil
	}
	return multierror.Append(nil, fmt.Errorf("v1alpha1.Config: %w", multierror.Append(nil, problems...)))
}

// resolve returns the mode that takes effect, and why if AUTO has to reboot.
func (s *system) resolve(mode applyMode, current, config *release.Config) (resolved applyMode, reason string, err error) {
	var obstacle error
	if current != nil && s.release.RebootsOnApply() {
		obstacle = release.CheckImmediate(current, config)
	}
	switch {
	case mode == modeReboot && current != nil && !s.release.RebootsOnApply():
		return 0, "", status.Error(codes.Unimplemented, "the REBOOT mode is not supported, please use AUTO or NO_REBOOT modes instead")
	case mode == modeAuto && obstacle != nil:
		return modeReboot, ": " + obstacle.Error(), nil
	case mode == modeAuto, mode == modeReboot && current == nil:
		return modeNoReboot, "", nil
	case (mode == modeNoReboot || mode == modeTry) && obstacle != nil:
		return 0, "", invalid(obstacle)
	case modeDetails[mode] == "":
		return 0, "", fmt.Errorf("incorrect mode '%s' specified for the apply config call", mode)
	}
	return mode, "", nil
}

// apply returns what to add to the reply's details.
func (s *system) apply(in *applyRequest, mode applyMode, config *release.Config) string {
	switch {
	case s.ctx.Err() != nil:
	case s.phase == maintenance:
		if mode != modeStaged && config.RawV1Alpha1() != nil {
			s.accept(config)
		}
	case s.phase == installing:
		s.activate(config)
	case mode == modeTry:
		timeout := cmp.Or(in.GetTryModeTimeout().AsDuration(), constants.ConfigTryTimeout)
		s.trial = &trial{previous: s.config, until: s.site.now.Add(timeout)}
		s.activate(config)
		return fmt.Sprintf("\nThe config is applied in 'try' mode and will be automatically reverted back in %s", timeout)
	default:
		s.save(config)
		switch mode {
		case modeNoReboot:
			s.activate(config)
		case modeReboot:
			s.begin(s.reboot("ApplyConfiguration"))
		}
	}
	return ""
}
