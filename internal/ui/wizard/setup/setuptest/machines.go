// Package setuptest makes the machines that tests of `bootui init` choose among.
package setuptest

import (
	"fmt"
	"net/netip"

	"bootui/internal/cluster"
	"bootui/internal/cluster/talos"
)

// Stick is a USB stick with the boot image on it.
func Stick() cluster.Disk {
	return cluster.Disk{
		Path: "/dev/sda", Size: 16e9, Model: "Cruzer Blade", Serial: "4C53", Transport: "usb",
		Contents: []cluster.Volume{{Label: "TALOS", Filesystem: "iso9660", Size: 3e8}},
	}
}

// SSD is an empty NVMe disk.
func SSD(n int) cluster.Disk {
	return cluster.Disk{Path: fmt.Sprintf("/dev/nvme%dn1", n), Size: 500e9, Model: "WD Blue SN580", Serial: fmt.Sprint("2341", n), Transport: "nvme"}
}

// Machines returns machines from 192.0.2.11 on, each with a stick, a CD drive and one SSD.
func Machines(count int) []cluster.Machine {
	machines := make([]cluster.Machine, count)
	for n := range machines {
		address := fmt.Sprintf("192.0.2.%d", 11+n)
		machines[n] = cluster.Machine{
			Address: address, State: cluster.Maintenance, Version: talos.Current, Platform: "metal",
			Product: "Lenovo M720q", CPU: "Intel Core i5-8500T", Cores: 6, Memory: 16 << 30,
			Gateway: netip.MustParseAddr("192.0.2.1"), Nameservers: []netip.Addr{netip.MustParseAddr("192.0.2.2")},
			Links: []cluster.Link{{
				Name: "eno1", MAC: fmt.Sprintf("52:54:00:12:34:%02d", 11+n), Physical: true, Up: true,
				Addresses: []netip.Prefix{netip.MustParsePrefix(address + "/24")},
			}},
			Disks: []cluster.Disk{Stick(), {Path: "/dev/sr0", Size: 1e9, Transport: "sata", CDROM: true}, SSD(0)},
		}
	}
	return machines
}
