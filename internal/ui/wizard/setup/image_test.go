package setup

import (
	"strings"
	"testing"

	"bootui/internal/cluster"
	"bootui/internal/cluster/talos"
	"bootui/internal/ui/wizard/setup/setuptest"
)

func schematic(t *testing.T, text string) talos.Schematic {
	s, err := talos.ParseSchematic("", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// booting returns answers for one machine that booted an image of the schematic.
func booting(t *testing.T, text string, change func(*cluster.Machine)) *Answers {
	found, booted := setuptest.Machines(1), schematic(t, text)
	found[0].Schematic, found[0].SchematicText = booted.ID(), string(booted.YAML())
	change(&found[0])
	return answers(t, found, Presets{})
}

func TestTheBootedSchematicIsKeptAndAddedTo(t *testing.T) {
	const (
		overlay = "overlay: {image: siderolabs/sbc-raspberrypi, name: rpi_generic, options: {configTxtAppend: \"a=1\\nb=${GIT_TOKEN}\\n\"}}\n"
		zfs     = "customization: {systemExtensions: {officialExtensions: [siderolabs/zfs]}}"
		both    = "customization: {systemExtensions: {officialExtensions: [siderolabs/i915, siderolabs/zfs]}}"
		secret  = "customization: {extraKernelArgs: ['siderolink.api=https://omni.example.test?jointoken=hunter2']}"
	)
	for _, c := range []struct{ booted, ticked, want string }{
		{overlay, "", overlay},
		{overlay, "siderolabs/zfs", overlay + zfs},
		{zfs, "", zfs},
		{zfs, "siderolabs/i915", both},
		{overlay + secret, "", overlay + secret},
		{overlay + secret, "siderolabs/zfs", overlay + zfs},
	} {
		a := booting(t, c.booted, func(*cluster.Machine) {})
		a.Extensions = strings.Fields(c.ticked)
		files, _ := a.Render() // load checks it
		rendered := string(machineConfigs(t, load(t, a))["machines/cp-1.yaml"])
		if !strings.Contains(rendered, schematic(t, c.want).ID()+":"+DefaultTalos) || strings.Contains(string(files.Config), "hunter2") {
			t.Errorf("%+v gives:\n%s", c, files.Config)
		}
	}
}

func TestABoardKeepsItsCard(t *testing.T) {
	card := cluster.Disk{Path: "/dev/mmcblk0", Size: 32e9, Transport: "mmc", Serial: "0x1234"}
	a := booting(t, "overlay: {image: siderolabs/sbc-raspberrypi, name: rpi_5}", func(m *cluster.Machine) {
		m.Disks, m.SystemDisk = append(m.Disks, card), card.Path
	})
	a.Extensions = []string{"siderolabs/zfs"}
	said := a.DescribeNode(&a.Nodes[0]) + strings.Join(a.Cautions(), "\n")
	if !strings.Contains(said, "keeping Talos on /dev/mmcblk0") || !strings.Contains(said, "only an upgrade") ||
		load(t, a).Talos.Nodes[0].Disk.Serial != "0x1234" {
		t.Error(said)
	}
	if a.Nodes[0].Disk = "/dev/nvme0n1"; a.Check() == nil {
		t.Error("another disk is accepted, which Talos would ignore")
	}
}

func TestCautions(t *testing.T) {
	found := setuptest.Machines(3)
	found[0].Product = "QEMU Standard PC (Q35 + ICH9, 2009)"
	a := answers(t, found, Presets{})
	if said := strings.Join(a.Cautions(), "\n"); strings.Contains(said, "QEMU") || strings.Contains(said, "supported") {
		t.Error(said)
	}
	a.Extensions, a.TalosVersion = []string{cluster.GuestAgent}, "v1.12.6"
	said := strings.Join(a.Cautions(), "\n")
	for _, want := range []string{"Each VM (cp-1) must", "recognised in cp-2, cp-3.", "v1.12.6 is no longer supported"} {
		if !strings.Contains(said, want) {
			t.Errorf("%q is not in:\n%s", want, said)
		}
	}
}

// Talos 1.14 has no writable folder under /usr, where Calico would put its FlexVolume driver.
func TestCalicoWritesNothingUnderUsr(t *testing.T) {
	a := answers(t, setuptest.Machines(1), Presets{})
	a.CNI = Calico
	cfg := load(t, a)
	values, err := cfg.ReadEntry(t.Context(), cfg.Apps[0].Values[0])
	if err != nil || !strings.Contains(string(values.Data), "flexVolumePath: None") {
		t.Errorf("%v in:\n%s", err, values.Data)
	}
}

func TestADiskWithNoSerialIsNamedByItsID(t *testing.T) {
	const id = "/dev/disk/by-id/usb-Samsung_T7_S5R1-0:0"
	found := setuptest.Machines(1)
	found[0].Disks = []cluster.Disk{setuptest.Stick(), {Path: "/dev/sdb", Size: 1e12, Transport: "usb", Aliases: []string{id}}}
	if got := load(t, answers(t, found, Presets{Disks: []string{"/dev/sdb"}})).Talos.Nodes[0].Disk.Path; got != id {
		t.Errorf("the disk is %s", got)
	}
}
