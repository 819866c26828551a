package machine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	goruntime "runtime"
	"strings"
	"testing"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/client"
	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
	"github.com/siderolabs/talos/pkg/machinery/resources/block"
	"github.com/siderolabs/talos/pkg/machinery/resources/hardware"
	"github.com/siderolabs/talos/pkg/machinery/resources/network"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"
	"google.golang.org/grpc/codes"

	"bootui/internal/lab/factory"
	"bootui/internal/lab/fault"
)

func TestFaultsInMaintenanceMode(t *testing.T) {
	s := start(t, "v1.12.6", single)
	c := s.insecure("cp-1")
	for _, test := range []struct {
		fault fault.Name
		read  func(*site, *client.Client) (string, error)
		want  string
	}{
		{fault.USBDisk, specs[*block.Disk], "Transport:usb"},
		{fault.MissingDisk, specs[*block.Disk], "/dev/vda"},
		{fault.AmbiguousDisks, specs[*block.Disk], "/dev/sdb"},
		{fault.SmallDisk, specs[*block.Disk], "4.0 GB"},
		{fault.UsedDisk, specs[*block.DiscoveredVolume], "PartitionLabel:home"},
		{fault.LowMemory, specs[*hardware.MemoryModule], "Size:1024"},
		{fault.VIPUnassigned, specs[*network.AddressStatus], "ens18"},
		{fault.TalosOnOtherDisk, specs[*block.SystemDisk], "/dev/sdb"},
		{fault.DiskImage, specs[*block.SystemDisk], "/dev/sda"},
		{fault.ContainerMode, specs[*runtime.PlatformMetadata], "container"},
		{fault.ContainerMode, specs[*network.LinkStatus], "Kind:veth"},
		{fault.ISOExtensions, specs[*runtime.ExtensionStatus], "Version:ce4c980550dd2ab1b17bbf2b08801c7eb59418eafe8f279833297925d67c7515"},
		{fault.OlderTalos, specs[*runtime.Version], "v1.10.9"},
		{fault.ForeignNode, specs[*runtime.Version], "tls: certificate required"},
	} {
		shows := func() (any, error) {
			text, err := test.read(s, c)
			found := strings.Contains(fmt.Sprint(text, err), test.want)
			return fmt.Sprintf("%s shows: %t, answers: %t", test.fault, found, err == nil), nil
		}
		s.await("shows: false, answers: true", shows)
		s.faults.Add(test.fault, "cp-1")
		s.await("shows: true", shows)
		s.faults.Clear(test.fault, "cp-1")
		s.await("shows: false, answers: true", shows)
	}
}

func TestFaultsOfAConfiguredNode(t *testing.T) {
	for name, want := range map[string]struct{ service, state, log string }{
		"time-not-synced":    {"etcd", "Waiting: Waiting for time sync", "time query error with server"},
		"dns-failure":        {"kubelet", "Waiting: Waiting for time sync", ":53: i/o timeout"},
		"no-default-route":   {"trustd", "Waiting: Waiting for time sync", "network is unreachable"},
		"address-overlap":    {"etcd", "Waiting: Waiting for etcd spec", "no suitable node IP found"},
		"kubelet-image-pull": {"kubelet", "Preparing", `failed to pull image "ghcr.io/siderolabs/kubelet:`},
		"etcd-image-pull":    {"etcd", "Preparing", `failed to pull image "registry.k8s.io/etcd:`},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, "v1.12.6", single, name, "disk-image")
			c := s.install("cp-1")[0]
			s.awaitService(c, want.service, want.state)
			s.await(want.log, func() (any, error) { return s.dmesg(c) })
			s.faults.Clear(fault.Name(name), "")
			s.is(s.bootstrap(c), codes.OK, "")
			s.awaitService(c, want.service, "Running")
		})
	}
}

func TestSwappedMachine(t *testing.T) {
	s := start(t, "v1.12.6", single)
	c := s.insecure("cp-1")
	own := must(specs[*hardware.SystemInformation](s, c))
	same := func() (any, error) {
		now, err := specs[*hardware.SystemInformation](s, c)
		return fmt.Sprint("same: ", now == own), err
	}
	s.faults.Add(fault.SwappedMachine, "")
	s.await("same: false", same)
	s.faults.Clear(fault.SwappedMachine, "")
	s.await("same: true", same)
}

func (s *site) isVacant(name string) {
	s.Helper()
	if _, err := net.DialTimeout("tcp", s.address(name)+":50000", 200*time.Millisecond); goruntime.GOOS == "linux" && !os.IsTimeout(err) {
		s.Errorf("%s: got %v, want a timeout", name, err)
	}
}

func TestADeadHostDoesNotRefuse(t *testing.T) {
	s := start(t, "v1.12.6", single)
	c := s.insecure("cp-1")
	s.awaitStage(c, "maintenance")
	s.faults.Add(fault.NodeDown, "")
	s.Settle()
	s.isVacant("cp-1")
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	s.is(errOf(c.Version(ctx)), codes.DeadlineExceeded, "")
	s.faults.Clear(fault.NodeDown, "")
	s.awaitStage(c, "maintenance")
}

func TestFailedInstallsReturnToMaintenance(t *testing.T) {
	for name, patch := range map[string]string{
		"install-fails":       newLabel,
		"no such disk":        "machine: {install: {disk: /dev/nvme9n1}}",
		"installer too old":   "machine: {install: {image: 'ghcr.io/siderolabs/installer:v1.11.6'}}",
		"installer withdrawn": "machine: {install: {image: 'ghcr.io/siderolabs/installer:v1.14.0'}}",
		"unknown schematic":   "machine: {install: {image: 'FACTORY/metal-installer/0123:v1.12.6'}}",
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, "v1.12.6", single, name)
			s.configure("cp-1", strings.Replace(patch, "FACTORY", strings.TrimPrefix(s.factory.URL(), "http://"), 1))
			s.awaitStage(s.insecure("cp-1"), "maintenance")
		})
	}
}

func TestTheInstallerDecidesVersionAndExtensions(t *testing.T) {
	s := start(t, "v1.12.6", single, "halted-iso")
	schematic := "customization: {systemExtensions: {officialExtensions: [siderolabs/iscsi-tools, siderolabs/util-linux-tools]}}"
	response, err := http.Post(s.factory.URL()+"/schematics", "application/yaml", strings.NewReader(schematic))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var registered struct{ ID string }
	s.is(json.NewDecoder(response.Body).Decode(&registered), codes.OK, "")
	s.contains(registered.ID, "613e1592b2da41ae5e265e8789429f22e121aab91cb4deb6bc3c0b6262961245")

	s.configure("cp-1", fmt.Sprintf("machine: {install: {image: 'factory.talos.dev/metal-installer/%s:v1.13.9'}}", registered.ID))
	c := s.admin("cp-1")
	time.Sleep(2 * time.Second) // longer than the install and the boot
	s.Settle()
	s.await("connection refused", func() (any, error) { return c.Version(t.Context()) })
	s.faults.Clear(fault.HaltedISO, "")
	awaitResource[*runtime.Version](s, c, "v1.13.9")
	s.contains(must(specs[*runtime.ExtensionStatus](s, c)), "Name:iscsi-tools", "Name:schematic Version:"+registered.ID)
	s.faults.Add(fault.MissingExtensions, "")
	awaitResource[*runtime.ExtensionStatus](s, c, "[]")
}

func TestAnInstallDropsTheExtensionsOfTheISOAndAnUpgradeBringsThem(t *testing.T) {
	s := start(t, "v1.12.6", single, "iso-extensions")
	c := s.install("cp-1")[0]
	awaitResource[*runtime.ExtensionStatus](s, c, "[]")
	schematic := factory.With("siderolabs/qemu-guest-agent").ID
	upgrade := func(force bool) error {
		return errOf(c.UpgradeWithOptions(t.Context(), client.WithUpgradeForce(force),
			client.WithUpgradeImage("factory.talos.dev/metal-installer/"+schematic+":v1.13.9")))
	}
	s.is(upgrade(false), codes.DeadlineExceeded, "failed to acquire upgrade mutex")
	s.rebooted(c, func() error { return upgrade(true) })
	awaitResource[*runtime.Version](s, c, "v1.13.9")
	awaitResource[*runtime.ExtensionStatus](s, c, schematic)
}

func TestAFileThatCannotBeWrittenPausesTheBoot(t *testing.T) {
	s := start(t, "v1.12.6", single, "disk-image")
	file := func(op, path string) string {
		return fmt.Sprintf("machine: {files: [{op: %s, path: %s, content: x, permissions: 0o644}]}", op, path)
	}
	s.configure("cp-1", file("create", "/etc/motd"))
	c := s.admin("cp-1")
	s.await(`create operation not allowed outside of /var: "/etc/motd"`, func() (any, error) { return s.dmesg(c) })
	s.is(s.bootstrap(c), codes.FailedPrecondition, "bootstrap is not available yet")
	s.rebooted(c, func() error { return errOf(s.apply(c, auto, false, s.config("cp-1", file("overwrite", "/var/motd")))) })
	s.await(`file must exist: "/var/motd"`, func() (any, error) { return s.dmesg(c) })

	s.faults.Add(fault.BootPaused, "")
	s.rebooted(c, func() error { return errOf(s.apply(c, auto, false, s.config("cp-1", file("create", "/var/motd")))) })
	s.await("writeUserFiles failed, rebooting in 35 minutes", func() (any, error) { return s.dmesg(c) })
	s.faults.Clear(fault.BootPaused, "")
	s.awaitService(c, "cri", "Running")
}

func TestLogsKeepOldErrorsAndDoNotRepeatAFailedPull(t *testing.T) {
	s := start(t, "v1.12.6", single, "disk-image", "kubelet-image-pull")
	c := s.install("cp-1")[0]
	var log string
	s.await("reminded: true", func() (_ any, err error) {
		log, err = s.dmesg(c)
		return fmt.Sprint("reminded: ", strings.Count(log, `service "kubelet" to be "up"`) > 1), err
	})
	s.contains(log, `failed looking up "time.cloudflare.com", ignored`, "adjusting time")
	if pulls := strings.Count(log, "failed to pull image"); pulls != 1 {
		t.Errorf("the pull was logged %d times:\n%s", pulls, log)
	}
}

func TestClocks(t *testing.T) {
	s := start(t, "v1.12.6", single, "disk-image")
	backdated := s.install("cp-1")[0]
	s.faults.Add(fault.ClockBehind, "")
	times := must(backdated.Time(t.Context())).GetMessages()[0]
	if lag := times.GetRemotetime().AsTime().Sub(times.GetLocaltime().AsTime()).Round(time.Minute); lag != 10*time.Minute {
		t.Errorf("the clock lags by %s", lag)
	}
	s.bundle.Clock = secrets.NewClock()
	fresh := s.admin("cp-1")
	s.await("remote error: tls: expired certificate", func() (any, error) { return fresh.Version(t.Context()) })
	s.faults.Clear(fault.ClockBehind, "")
	s.faults.Add(fault.ClockAhead, "")
	s.is(errOf(s.admin("cp-1").Version(t.Context())), codes.Unavailable, "x509: certificate has expired or is not yet valid")
}

func TestNodesMove(t *testing.T) {
	s := start(t, "v1.12.6", three, "address-changes=cp-3", "disk-image=cp-1") // with no route, cp-1 could not install
	s.configure("cp-1", fmt.Sprintf("machine: {network: {interfaces: [{deviceSelector: {physical: true}, addresses: [%s/24]}]}}", s.address("51")))
	s.configure("cp-2", fmt.Sprintf("{apiVersion: v1alpha1, kind: LinkConfig, name: eth0, addresses: [{address: %s/24}], routes: [{gateway: %s}]}",
		s.address("52"), s.address("1")))
	s.configure("cp-3")
	awaitResource[*runtime.MachineStatus](s, s.admin("51"), "waiting on: connectivity")
	s.awaitService(s.admin("52"), "kubelet", "Running")
	s.awaitService(s.admin("252"), "kubelet", "Running")
	for _, name := range three {
		s.isVacant(name)
	}
}
