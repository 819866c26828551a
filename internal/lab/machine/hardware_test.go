package machine_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/siderolabs/talos/pkg/machinery/client"
	"github.com/siderolabs/talos/pkg/machinery/resources/block"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	"google.golang.org/grpc/codes"

	"bootui/internal/lab/factory"
	"bootui/internal/lab/fault"
)

func TestAnInstallNeedsDNSARouteAndAClock(t *testing.T) {
	for name, logged := range map[fault.Name]string{
		fault.DNSFailure:     "lookup ghcr.io on 127.0.0.53:53",
		fault.NoDefaultRoute: "network is unreachable",
		fault.ClockUnset:     "certificate has expired or is not yet valid",
	} {
		t.Run(string(name), func(t *testing.T) {
			s := start(t, "v1.13.9", single, string(name))
			s.configure("cp-1")
			if name == fault.ClockUnset { // the node refuses every client meanwhile
				s.await(logged, func() (any, error) { return s.admin("cp-1").Version(t.Context()) })
			} else {
				c := s.admin("cp-1")
				s.await("failed to pull image", func() (any, error) { return s.dmesg(c) })
				s.contains(must(s.dmesg(c)), logged)
				s.awaitStage(c, "installing")
			}
			s.faults.Clear(name, "")
			s.awaitStage(s.admin("cp-1"), "booting")
		})
	}
}

func TestDisksLackSerialsAndMoveOnTheirBus(t *testing.T) {
	s := start(t, "v1.12.6", single, "virtio-disks")
	read := func(c *client.Client) *block.DiskSpec {
		return must(safe.StateGetByID[*block.Disk](t.Context(), c.COSI, "sda")).TypedSpec()
	}
	s.awaitStage(s.insecure("cp-1"), "maintenance")
	before := read(s.insecure("cp-1"))
	after := read(s.install("cp-1")[0])
	if before.Serial+before.WWID+before.UUID != "" || before.BusPath == after.BusPath {
		t.Errorf("before the install: %+v\nafter it: %+v", before, after)
	}
	s.contains(fmt.Sprint(after.Symlinks), "/dev/disk/by-id/scsi-0QEMU_QEMU_HARDDISK_drive-scsi0")
}

func TestAnExtensionThatWaitsHoldsUpTheBoot(t *testing.T) {
	s := start(t, "v1.12.6", single, "disk-image", "iso-extensions", "no-agent-device")
	c := s.install("cp-1")[0]
	s.is(s.bootstrap(c), codes.OK, "")
	s.awaitService(c, "kubelet", "Health check successful")
	s.awaitService(c, "etcd", "Health check successful")
	s.awaitService(c, "ext-qemu-guest-agent", `Waiting for file "/dev/virtio-ports/org.qemu.guest_agent.0" to exist`)
	s.Settle()
	s.contains(must(specs[*runtime.MachineStatus](s, c)), "Stage:booting")
	s.faults.Clear(fault.NoAgentDevice, "")
	s.awaitStage(c, "running")
}

func TestANewFactoryDoesNotKnowThePlainSchematic(t *testing.T) {
	s := start(t, "v1.12.6", single, "factory-new")
	image := strings.TrimPrefix(s.factory.URL(), "http://") + "/metal-installer/" + factory.With().ID + ":v1.12.6"
	s.is(errOf(s.factory.Pull(image)), codes.Unknown, "not found")
	response, err := http.Post(s.factory.URL()+"/schematics", "application/yaml", strings.NewReader("{}"))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	s.is(errOf(s.factory.Pull(image)), codes.OK, "")
}
