package machine

import (
	"errors"

	"github.com/siderolabs/talos/pkg/machinery/meta"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"

	"bootui/internal/lab/fault"
)

// bootSlots is what the system disk holds besides the system that the machine last booted.
type bootSlots struct {
	otherSlot *installation
	// bootsOther means that the next boot starts otherSlot.
	bootsOther bool
	// cold means that the next boot goes through the firmware, and not by kexec.
	cold bool
}

// installer is the task that writes a new system over the slot that is not running.
func (s *system) installer(image string) func() (bool, error) {
	return func() (bool, error) {
		if s.inTask() < upgradeTime {
			return false, nil
		}
		if err := s.installUpgrade(image); err != nil {
			s.logf("machined", "Error: %s", err)
			s.note("the installer failed", "error", err)
			return false, errors.New(`task "upgrade" failed: exit code 1`)
		}
		return true, nil
	}
}

func (s *system) installUpgrade(image string) error {
	next, err := s.readInstaller(image)
	if err != nil {
		return err
	}
	s.logf("machined", "running Talos installer %s", next.release.Tag)
	if err := next.release.CheckUpgrade(s.release, s.config); err != nil {
		return err
	}
	if s.has(fault.UpgradeFails) {
		return errors.New("failed to install bootloader: write /boot/EFI/EFI/Linux/Talos-" + next.release.Tag + ".efi: no space left on device")
	}
	next.disk = s.installed.disk
	s.otherSlot, s.bootsOther = next, true
	s.setMeta(meta.Upgrade, "Talos-"+s.release.Tag+".efi")
	return nil
}

// installStaged takes the place of a boot, if the last one staged an upgrade. It is tried once.
func (s *system) installStaged() bool {
	image, staged := s.meta[meta.StagedUpgradeImageRef]
	if staged {
		delete(s.meta, meta.StagedUpgradeImageRef)
		s.enter(stopping)
		s.begin(sequence{name: "install", stage: runtime.MachineStageInstalling, cause: "Upgrade", tasks: one(task{"install", s.installer(image)})})
	}
	return staged
}

// chooseSlot does the boot loader's part, and reports whether the chosen system comes up.
func (n *node) chooseSlot() bool {
	if n.bootsOther && (!n.onTrial() || !n.has(fault.UpgradeBootsOld)) {
		n.installed, n.otherSlot, n.bootsOther = n.otherSlot, n.installed, false
	}
	if n.onTrial() && n.has(fault.UpgradeHangs) || n.cold && n.otherSlot != nil && n.has(fault.ColdBootFails) {
		return false
	}
	n.cold = false
	return true
}

func (n *node) onTrial() bool {
	_, fallback := n.meta[meta.Upgrade]
	return fallback && n.otherSlot != nil
}

// stepTrial drops the way back once the node is running and ready. Only a fatal error before that takes it.
func (s *system) stepTrial() {
	switch label, fallback := s.meta[meta.Upgrade]; {
	case !fallback || s.sequence.active():
	case s.onTrial() && s.has(fault.UpgradeReverts):
		if s.elapsed() >= pullTime {
			s.logf("machined", "reverting failed upgrade, switching to %q", label)
			delete(s.meta, meta.Upgrade)
			s.bootsOther = true
			s.haltFor(string(fault.UpgradeReverts))
		}
	case s.booted && s.machineStatus()[0].TypedSpec().Status.Ready:
		s.logf("controller-runtime", "removing fallback entry")
		delete(s.meta, meta.Upgrade)
	}
}

func (s *system) neverReady() bool { return s.onTrial() && s.has(fault.UpgradeNotReady) }

func (s *system) unmount() (bool, error) { return !s.has(fault.UnmountHangs), nil }
