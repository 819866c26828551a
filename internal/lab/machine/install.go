package machine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	blockpb "github.com/siderolabs/talos/pkg/machinery/api/resource/definitions/block"
	"github.com/siderolabs/talos/pkg/machinery/cel/celenv"
	"github.com/siderolabs/talos/pkg/machinery/proto"
	"github.com/siderolabs/talos/pkg/machinery/resources/block"

	"bootui/internal/lab/factory"
	"bootui/internal/lab/fault"
	"bootui/internal/lab/release"
)

// installation is Talos on a disk, or in a container.
type installation struct {
	disk      diskID
	container bool
	release   release.Release
	// byInstaller is false for what was there from the start, which has no schematic of its own.
	byInstaller bool
	schematic   factory.Schematic
}

func (i *installation) isOn(d disk) bool { return i.disk == d.id }

// medium is what a machine boots from. It is also the mode in which configs are validated.
type medium struct {
	release   release.Release
	container bool
	onDisk    bool
}

func (m medium) String() string { return m.platform() }

func (m medium) platform() string {
	if m.container {
		return "container"
	}
	return "metal"
}

func (m medium) RequiresInstall() bool { return !m.container && !m.onDisk }

func (m medium) InContainer() bool { return m.container }

// installation returns the Talos that the machine holds, if any: one that was
// installed, or that a fault says was there from the start.
func (n *node) installation() *installation {
	switch {
	case n.installed != nil:
		return n.installed
	case n.has(fault.ContainerMode):
		return &installation{container: true, release: n.iso()}
	case n.has(fault.TalosOnOtherDisk):
		return &installation{disk: secondDisk, release: n.iso()}
	case n.has(fault.DiskImage), n.has(fault.RaspberryPi):
		return &installation{disk: internalDisk, release: n.iso()}
	}
	return nil
}

func (n *node) iso() release.Release {
	if n.has(fault.OlderTalos) {
		return release.Oldest()
	}
	return n.site.opts.ISO
}

func (n *node) medium() medium {
	if i := n.installation(); i != nil {
		return medium{release: i.release, container: i.container, onDisk: !i.container}
	}
	return medium{release: n.iso()}
}

// pullTimeout is how long Talos retries a pull.
const pullTimeout = 20 * time.Minute

// finishInstall reboots once the installer's pull has succeeded or timed out.
// After a failure nothing was saved, so the machine comes back in maintenance mode.
func (s *system) finishInstall() {
	if image := cmp.Or(s.config.Installer(), "ghcr.io/siderolabs/installer:"+s.release.Tag); !s.pull(image, "") {
		if s.elapsed() > pullTimeout {
			s.note("the install failed", "error", s.registryError(image))
			s.halt()
		}
		return
	}
	if installed, err := s.install(); err != nil {
		s.note("the install failed", "error", err)
	} else {
		s.installed, s.saved = installed, s.config
	}
	s.halt()
}

func (s *system) install() (*installation, error) {
	if s.has(fault.InstallFails) {
		return nil, errors.New("the installer exited with code 1")
	}
	target, err := installDisk(s.config, s.disks())
	if err != nil {
		return nil, err
	}
	installed := &installation{disk: target.id, release: s.release, byInstaller: true}
	if image := s.config.Installer(); image != "" {
		if err := s.pullInstaller(image, installed); err != nil {
			return nil, fmt.Errorf("failed to pull image %q: %w", image, err)
		}
	}
	if installed.release != s.release {
		raw, _ := s.config.Bytes()
		if _, err := installed.release.Load(raw); err != nil {
			return nil, fmt.Errorf("the installer of Talos %s rejects the config: %w", installed.release.Tag, err)
		}
	}
	return installed, nil
}

func (s *system) pullInstaller(image string, into *installation) (err error) {
	if tagged, err := release.Parse(release.ImageTag(image)); err == nil {
		into.release = tagged
	}
	if strings.HasPrefix(image, "ghcr.io/siderolabs/installer:") && !into.release.HasClassicInstaller() {
		return errors.New("not found")
	}
	into.schematic, err = s.site.opts.Pull(image)
	return err
}

// installDisk takes the selector's first match, or else the disk at the path.
func installDisk(c *release.Config, disks []disk) (disk, error) {
	if selected, err := selectDisk(c, disks); selected != nil {
		return *selected, nil
	} else if err != nil {
		return disk{}, err
	}
	path := c.Machine().Install().Disk()
	for _, d := range disks {
		if (d.spec.DevPath == path || slices.Contains(d.spec.Symlinks, path)) && !d.spec.Readonly && !d.spec.CDROM {
			return d, nil
		}
	}
	return disk{}, fmt.Errorf("lstat %s: no such file or directory", path)
}

// selectDisk returns nil if the config has no selector.
func selectDisk(c *release.Config, disks []disk) (*disk, error) {
	selector, err := c.DiskSelector()
	if selector == nil || err != nil {
		return nil, err
	}
	for _, d := range disks {
		res, spec := block.NewDisk(block.NamespaceName, d.name), &blockpb.DiskSpec{}
		*res.TypedSpec() = d.spec
		if err := proto.ResourceSpecToProto(res, spec); err != nil {
			return nil, err
		}
		if matches, err := selector.EvalBool(celenv.DiskLocator(), map[string]any{"disk": spec, "system_disk": false}); err != nil {
			return nil, err
		} else if matches {
			return &d, nil
		}
	}
	return nil, fmt.Errorf("no disks matched the expression: %s", selector)
}

// schematic returns what the running system was built with.
func (s *system) schematic() factory.Schematic {
	switch {
	case s.has(fault.MissingExtensions):
		return factory.Schematic{}
	case s.installed != nil && s.installed.byInstaller:
		return s.installed.schematic
	case s.has(fault.RaspberryPi):
		return factory.RaspberryPi()
	case s.has(fault.ISOExtensions) && !s.container:
		return factory.With(guestAgent)
	}
	return factory.Schematic{}
}
