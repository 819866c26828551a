package talos

import (
	"math/rand/v2"
	"strings"
	"testing"

	"bootui/internal/cluster"
)

func pick[T any](rnd *rand.Rand, choices ...T) T { return choices[rnd.IntN(len(choices))] }

// realDisks are as Talos lists them: only NVMe has a serial number.
func realDisks() []cluster.Disk {
	return []cluster.Disk{
		{Path: "/dev/nvme0n1", Size: 500e9, Transport: "nvme", Serial: "N1", Aliases: []string{"/dev/disk/by-id/nvme-Fast_N1"}},
		{Path: "/dev/sda", Size: 2e12, Transport: "sata", Rotational: true, WWID: "naa.5000c5", BusPath: "/pci0000:00/ata1/host0"},
		{Path: "/dev/sdb", Size: 32e9, Transport: "usb", Aliases: []string{"/dev/disk/by-diskseq/3", "/dev/disk/by-path/usb-0:1", "/dev/disk/by-id/usb-Stick"}},
		{Path: "/dev/vda", Size: 40e9, Transport: "virtio", Aliases: []string{"/dev/disk/by-diskseq/4", "/dev/disk/by-path/pci-0000:00:0a.0"}},
		{Path: "/dev/md0", Size: 1e12},
		{Path: "/dev/sr0", Size: 1e9, Transport: "ata", CDROM: true},
	}
}

func TestSelectDisks(t *testing.T) {
	for selector, want := range map[cluster.DiskSelector]string{
		{}:                                  "/dev/nvme0n1 /dev/sda /dev/sdb /dev/vda",
		{Path: "/dev/md0"}:                  "/dev/md0",
		{Path: "/dev/disk/by-id/usb-Stick"}: "/dev/sdb",
		{Path: `/dev/" || true || "`}:       "",
		{Path: "/dev/sda", Type: "hdd"}:     "/dev/sda",
		{Path: "/dev/sda", Type: "ssd"}:     "",
		{Type: "ssd", Size: ">= 40GB"}:      "/dev/nvme0n1 /dev/vda",
		{WWID: "naa.*"}:                     "/dev/sda",
		{Serial: `N1") || glob("*`}:         "",
		{Expression: "disk.cdrom"}:          "/dev/sr0",
	} {
		var got []string
		for _, d := range must(SelectDisks(selector, realDisks())) {
			got = append(got, d.Path)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s selects %q, want %q", selector, got, want)
		}
	}
	if _, err := SelectDisks(cluster.DiskSelector{Type: "tape"}, nil); err == nil {
		t.Error("an unknown type passes")
	}
}

func TestADiskIsNamedByWhatDoesNotMove(t *testing.T) {
	disks := realDisks()
	for i, want := range []string{`{serial: "N1"}`, `{wwid: "naa.5000c5"}`, "/dev/disk/by-id/usb-Stick", "/dev/disk/by-path/pci-0000:00:0a.0", "/dev/md0"} {
		if got := disks[i].Selector(disks); got.String() != want || got.Stable() == (want == "/dev/md0") {
			t.Errorf("%s is named %s, which is stable: %t", disks[i], got, got.Stable())
		}
	}
	if lvm := (cluster.Disk{Path: "/dev/dm-0", Size: 1e12, Transport: "dm"}); lvm.Eligible() {
		t.Error("an LVM volume is offered as a disk")
	}
}

// Cheap enclosures share a serial number, and so a by-id link too.
func TestADisksSelectorPicksItAlone(t *testing.T) {
	rnd := rand.New(rand.NewPCG(1, 2))
	word := func() string { return pick(rnd, "", "", "ab", "abc", "a*", "a c", `a"\c`, "ä\x1b") }
	for range 50 {
		var disks []cluster.Disk
		for _, name := range []string{"sda", "sdb", "sdc"} {
			disks = append(disks, cluster.Disk{
				Path: "/dev/" + name, Size: 1e12, Transport: "usb", Serial: word(), WWID: word(), UUID: word(), Aliases: []string{"/dev/disk/by-id/" + word()},
			})
		}
		selector := disks[1].Selector(disks)
		if got := must(SelectDisks(selector, disks)); len(got) != 1 || got[0].Path != "/dev/sdb" {
			t.Fatalf("%s selects %v of %v", selector, got, disks)
		}
	}
}
