package machine

import (
	"crypto/sha256"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/siderolabs/talos/pkg/machinery/resources/block"

	"bootui/internal/lab/fault"
)

const (
	mebibyte = 1 << 20
	gigabyte = 1_000_000_000
)

// Disk models.
const (
	solidState  = "Lab SSD"
	hardDisk    = "Lab HDD"
	virtualDisk = "QEMU HARDDISK"
)

// diskID tells disks apart, whatever name the kernel gives them.
type diskID string

const (
	internalDisk diskID = "internal"
	twinDisk     diskID = "twin"
	secondDisk   diskID = "second"
	usbStick     diskID = "usb"
	opticalDrive diskID = "optical"
	rootImage    diskID = "rootfs"
)

type disk struct {
	id   diskID
	name string
	spec block.DiskSpec
}

// partition is a part of a disk. A size of zero takes the rest.
type partition struct {
	label, filesystem string
	size              uint64
}

// seed returns bytes that are always the same for one part of one machine.
func (n *node) seed(part string) []byte {
	sum := sha256.Sum256([]byte(n.identity + "/" + part))
	return sum[:]
}

func (n *node) uuid(part string) string { return uuid.NewSHA1(uuid.Nil, n.seed(part)).String() }

func (n *node) serial(part string) string { return fmt.Sprintf("%X", n.seed(part)[:5]) }

func (n *node) mac() net.HardwareAddr {
	return append(net.HardwareAddr{0x52, 0x54, 0}, n.seed("mac")[:3]...)
}

func (n *node) memory() uint64 {
	if n.has(fault.LowMemory) {
		return 1024 * mebibyte
	}
	return 8192 * mebibyte
}

func (n *node) disks() []disk {
	var disks []disk
	next := 'a'
	add := func(id diskID, name, model, transport string, size uint64) {
		if name == "" {
			name = "sd" + string(next)
			next++
		}
		disks = append(disks, n.newDisk(id, name, model, transport, size))
	}
	size := uint64(256 * gigabyte)
	if n.has(fault.SmallDisk) {
		size = 4 * gigabyte
	}
	add(rootImage, "loop0", "", "", 74*mebibyte)
	if n.has(fault.USBDisk) {
		add(usbStick, "", "Lab Flash Drive", "usb", 32*gigabyte)
	}
	switch {
	case n.has(fault.RaspberryPi):
		add(internalDisk, "mmcblk0", "", "mmc", size)
	case n.has(fault.MissingDisk):
		add(internalDisk, "vda", "", "virtio", size)
	case n.has(fault.USBDisk):
		add(internalDisk, "", hardDisk, "sata", size)
	default:
		add(internalDisk, "", solidState, "sata", size)
	}
	if n.has(fault.AmbiguousDisks) {
		add(twinDisk, "", solidState, "sata", size)
	}
	if n.has(fault.TalosOnOtherDisk) {
		add(secondDisk, "", hardDisk, "sata", 2000*gigabyte)
	}
	add(opticalDrive, "sr0", "Lab DVD-ROM", "ata", 300*mebibyte)
	return disks
}

func (n *node) newDisk(id diskID, name, model, transport string, size uint64) disk {
	if transport == "sata" && n.has(fault.VirtioDisks) {
		model, transport = virtualDisk, "virtio"
	}
	spec := block.DiskSpec{
		DevPath: "/dev/" + name, IOSize: 512, SectorSize: 512, Model: model, Transport: transport,
		Rotational: model == hardDisk || name == "vda", // virtio-blk disks claim to spin
		Readonly:   id == rootImage, CDROM: id == opticalDrive, SubSystem: "/sys/class/block", BusPath: "/virtual",
	}
	spec.SetSize(size)
	if transport != "" {
		n.attach(id, &spec)
	}
	return disk{id: id, name: name, spec: spec}
}

// attach gives a disk the names that the kernel and udev find for its kind of
// bus. Talos reads no serial number from a SCSI-class disk, although udev does.
func (n *node) attach(id diskID, spec *block.DiskSpec) {
	port := slices.Index([]diskID{internalDisk, twinDisk, secondDisk, usbStick, opticalDrive}, id)
	// SCSI hosts are numbered as their drivers load, which differs from boot to boot.
	host := port
	if n.installed != nil {
		host++
	}
	spec.BusPath = fmt.Sprintf("/pci0000:00/0000:00:1f.2/host%d/target%[1]d:0:0/%[1]d:0:0:0", host)

	var ids []string
	model, serial := strings.ReplaceAll(spec.Model, " ", "_"), n.serial(string(id))
	switch {
	case spec.Transport == "sata":
		wwn := fmt.Sprintf("5%x", n.seed(string(id))[8:16])[:16]
		spec.WWID, ids = "naa."+wwn, []string{"ata-" + model + "_" + serial, "wwn-0x" + wwn}
	case spec.Transport == "usb":
		ids = []string{"usb-" + model + "_" + serial + "-0:0"}
	case spec.Transport == "mmc":
		spec.Serial = "0x" + strings.ToLower(serial[:8])
		ids = []string{"mmc-SD256_" + spec.Serial}
	case spec.Model == virtualDisk:
		ids = []string{fmt.Sprintf("scsi-0QEMU_%s_drive-scsi%d", model, port)}
	}
	spec.Symlinks = []string{fmt.Sprintf("/dev/disk/by-diskseq/%d", 9+host)}
	for _, name := range ids {
		spec.Symlinks = append(spec.Symlinks, "/dev/disk/by-id/"+name)
	}
	spec.Symlinks = append(spec.Symlinks, fmt.Sprintf("/dev/disk/by-path/pci-0000:00:1f.2-%s-%d", spec.Transport, port))
}

// partitions lists what is on a disk. The installer leaves EPHEMERAL to the
// first boot with a config.
func (n *node) partitions(d disk) []partition {
	switch installed := n.installation(); {
	case installed != nil && installed.isOn(d):
		parts := []partition{{"EFI", "vfat", 2101 * mebibyte}, {"META", "talosmeta", mebibyte}, {"STATE", "", 100 * mebibyte}}
		for _, label := range n.dedicated {
			parts = append(parts, partition{label, "xfs", 2 * gigabyte})
		}
		if n.saved == nil {
			return parts
		}
		parts[2].filesystem = "xfs"
		return append(parts, partition{"EPHEMERAL", "xfs", 0})
	case d.id == internalDisk && n.has(fault.UsedDisk):
		return []partition{{"EFI System Partition", "vfat", 512 * mebibyte}, {"home", "extfs", 0}}
	case d.id == usbStick:
		return []partition{{"Data", "vfat", 0}}
	}
	return nil
}

// systemDisk returns the disk that holds Talos, if one does.
func (n *node) systemDisk() (disk, bool) {
	if installed := n.installation(); installed != nil {
		for _, d := range n.disks() {
			if installed.isOn(d) {
				return d, true
			}
		}
	}
	return disk{}, false
}
