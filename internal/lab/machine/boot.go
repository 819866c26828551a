package machine

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/constants"

	"bootui/internal/lab/fault"
)

// failurePause is how long a failed boot waits before it reboots, although it announces more.
const failurePause = 5 * time.Minute

// stepBoot runs the boot sequence, and then keeps the services going.
func (s *system) stepBoot() {
	s.stepAPID()
	if s.elapsed() < criTime || !s.running("cri") && s.pausesAtFiles() {
		return
	}
	s.stepServices()
	if s.booted {
		return
	}
	switch awaited := s.awaitedServices(); {
	case len(awaited) == 0:
		s.booted = true
		s.logf("machined", "boot sequence: done: %s", s.elapsed())
	case s.elapsed() > constants.BootTimeout:
		s.halt()
	case s.due("boot"):
		s.logf("machined", "task startAllServices (1/1): %s", strings.Join(awaited, ", "))
	}
}

// awaitedServices takes an accepted Bootstrap for etcd being up, as Talos does.
func (s *system) awaitedServices() (awaited []string) {
	for _, id := range []string{"apid", "etcd", "kubelet"} {
		if !s.healthy(id) && (id != "etcd" || s.controlPlane() && s.bootstraps == 0) {
			awaited = append(awaited, fmt.Sprintf(`service %q to be "up"`, id))
		}
	}
	return append(awaited, s.awaitedExtensions()...)
}

// pausesAtFiles reports whether machine.files holds up the boot. apid answers meanwhile.
func (s *system) pausesAtFiles() bool {
	err := s.writeUserFiles()
	if err != nil && s.first("files") {
		s.logf("machined", "task writeUserFiles (1/1): writeUserFiles failed, rebooting in %.0f minutes. "+
			"You can use talosctl apply-config or talosctl edit mc to fix the issues, error:\n%s", constants.FailurePauseTimeout.Minutes(), err)
	}
	if err != nil && s.elapsed() > failurePause {
		s.halt()
	}
	return err != nil
}

// writeUserFiles takes /var to be empty, and every file outside it to exist.
func (s *system) writeUserFiles() error {
	const outsideVar = "create operation not allowed outside of /var: %q"
	if s.has(fault.BootPaused) {
		return fmt.Errorf(outsideVar, "/etc/nfsmount.conf")
	}
	files, err := s.config.Machine().Files()
	var created []string
	for _, file := range files {
		name, inVar := file.Path(), strings.HasPrefix(file.Path(), "/var/")
		special := path.Dir(name) == constants.ManifestsDirectory || name == path.Join("/etc", constants.CRICustomizationConfigPart)
		switch create := file.Op() == "create"; {
		case create && !inVar && !special:
			return fmt.Errorf(outsideVar, name)
		case !create && inVar && !slices.Contains(created, name):
			return fmt.Errorf("1 error occurred:\n\t* file must exist: %q", name)
		}
		created = append(created, name)
	}
	return err
}
