package release

import (
	"github.com/hashicorp/go-multierror"
	"github.com/siderolabs/talos/pkg/machinery/cel"
	"github.com/siderolabs/talos/pkg/machinery/cel/celenv"
	"github.com/siderolabs/talos/pkg/machinery/config/validation"
)

const installKind = "UnattendedInstallConfig"

// unattendedInstall is the document that takes the place of machine.install.
type unattendedInstall struct {
	Reboot       *bool
	Installer    struct{ Image string }
	Provisioning struct {
		DiskSelector struct{ Match string } `yaml:"diskSelector"`
	}
}

// Validate adds to machinery's checks what can be said of the newer documents.
func (c *Config) Validate(mode validation.RuntimeMode, options ...validation.Option) ([]string, error) {
	if len(c.refusals) > 0 {
		return nil, multierror.Append(nil, c.refusals...)
	}
	if c.unattended != nil || c.installOptional && c.RawV1Alpha1() != nil && !c.hasInstallSection() {
		mode = installedOtherwise{mode}
	}
	return c.Provider.Validate(mode, options...)
}

type installedOtherwise struct{ validation.RuntimeMode }

func (installedOtherwise) RequiresInstall() bool { return false }

func (c *Config) hasInstallSection() bool {
	machine := c.RawV1Alpha1().MachineConfig
	return machine != nil && machine.MachineInstall != nil
}

// Unattended reports whether the install is left to the controller of Talos 1.14, which runs
// beside the boot sequence. That is so too with no install in either form: the boot then waits for a disk.
func (c *Config) Unattended() bool {
	return c.unattended != nil || c.installOptional && !c.hasInstallSection()
}

// HasInstallDocument reports whether the config has an UnattendedInstallConfig.
func (c *Config) HasInstallDocument() bool { return c.unattended != nil }

// RebootsAfterInstall is false for an install document that says so, or that names no installer.
func (c *Config) RebootsAfterInstall() bool {
	if c.unattended != nil && c.unattended.Reboot != nil {
		return *c.unattended.Reboot
	}
	return c.unattended == nil || c.Installer() != ""
}

// Installer returns the image that installs Talos. It is empty for the default one.
func (c *Config) Installer() string {
	if c.unattended != nil {
		return c.unattended.Installer.Image
	}
	return c.Machine().Install().Image()
}

// DiskSelector returns nil if the install disk is chosen by its path.
func (c *Config) DiskSelector() (*cel.Expression, error) {
	if c.unattended == nil {
		return c.Machine().Install().DiskMatchExpression()
	}
	selector, err := cel.ParseBooleanExpression(c.unattended.Provisioning.DiskSelector.Match, celenv.DiskLocator())
	return &selector, err
}
