package fault

// Faults of the machines, their network and the Image Factory.
const (
	NodeDown          Name = "node-down"
	ForeignNode       Name = "foreign-node"
	SwappedMachine    Name = "swapped-machine"
	AddressChanges    Name = "address-changes"
	OlderTalos        Name = "older-talos"
	LowMemory         Name = "low-memory"
	USBDisk           Name = "usb-disk"
	MissingDisk       Name = "missing-disk"
	AmbiguousDisks    Name = "ambiguous-disks"
	VirtioDisks       Name = "virtio-disks"
	RaspberryPi       Name = "raspberry-pi"
	NoAgentDevice     Name = "no-agent-device"
	SmallDisk         Name = "small-disk"
	UsedDisk          Name = "used-disk"
	TalosOnOtherDisk  Name = "talos-on-other-disk"
	DiskImage         Name = "disk-image"
	ContainerMode     Name = "container-mode"
	SlowInstall       Name = "slow-install"
	InstallFails      Name = "install-fails"
	HaltedISO         Name = "halted-iso"
	MissingExtensions Name = "missing-extensions"
	ISOExtensions     Name = "iso-extensions"
	BootPaused        Name = "boot-paused"
	DiskWiped         Name = "disk-wiped"
	FactoryDown       Name = "factory-down"
	FactoryNew        Name = "factory-new"
	ClockUnset        Name = "clock-unset"
	ClockBehind       Name = "clock-behind"
	ClockAhead        Name = "clock-ahead"
	TimeNotSynced     Name = "time-not-synced"
	DNSFailure        Name = "dns-failure"
	NoDefaultRoute    Name = "no-default-route"
	NoDiscovery       Name = "no-discovery"
	AddressOverlap    Name = "address-overlap"
	VIPUnassigned     Name = "vip-unassigned"
	KubeletImagePull  Name = "kubelet-image-pull"
	KubeletCrashes    Name = "kubelet-crashes"

	LostBootstrapReply   Name = "lost-bootstrap-reply"
	LostBootstrapRequest Name = "lost-bootstrap-request"
	EtcdImagePull        Name = "etcd-image-pull"
	EtcdStopped          Name = "etcd-stopped"
	EtcdLearner          Name = "etcd-learner"
	EtcdSplit            Name = "etcd-split"
	EtcdDataLost         Name = "etcd-data-lost"
)

// Machine lists the faults of the machines, their network and the Image Factory.
func Machine() []Kind {
	const first = "cp-1"
	return []Kind{
		{NodeDown, "the machine is switched off; it boots when the fault is cleared", first},
		{ForeignNode, "a configured node of another cluster has the machine's address", first},
		{SwappedMachine, "another machine in maintenance mode, with its own UUID, MAC and disk, has the address", first},
		{AddressChanges, "DHCP gives the node another address once it has a config", first},
		{OlderTalos, "the machine boots Talos v1.10.9 from its ISO", first},
		{LowMemory, "the machine has 1 GiB of memory", first},
		{USBDisk, "/dev/sda is a USB stick, and the internal disk is a hard disk, /dev/sdb", first},
		{MissingDisk, "there is no /dev/sda and no SSD: the only disk is /dev/vda", first},
		{AmbiguousDisks, "there is a second disk of the same model and size", first},
		{VirtioDisks, "the disks are virtio-scsi, as on Proxmox: they have no serial number or WWID", first},
		{RaspberryPi, "the machine booted from an SD card, whose image has the overlay rpi_generic: no install and no reboot", first},
		{NoAgentDevice, "there is no device for the extension qemu-guest-agent, so a node that has it stays in the stage booting", first},
		{SmallDisk, "the disk holds only 4 GB", first},
		{UsedDisk, "the disk holds another system's partitions", first},
		{TalosOnOtherDisk, "Talos is already on a second disk, so nothing is installed", first},
		{DiskImage, "the machine booted from a disk image: no install and no reboot", ""},
		{ContainerMode, "Talos runs in a container: no disks, no hardware data and no reboot", ""},
		{SlowInstall, "the install lasts until the fault is cleared", first},
		{InstallFails, "the install fails, and the node comes back in maintenance mode", first},
		{HaltedISO, "once installed, the machine boots the ISO again and halts with its port closed", first},
		{MissingExtensions, "the node runs without the extensions of its installer image", first},
		{ISOExtensions, "the ISO or disk image has the extension qemu-guest-agent, which an install does not keep", first},
		{BootPaused, "a file of machine.files cannot be written, so the boot stops before any container runs", first},
		{DiskWiped, "adding the fault wipes the disk, as a reset that is not graceful does; etcd keeps the dead member", first},
		{FactoryDown, "the Image Factory answers 503", ""},
		{FactoryNew, "the Image Factory does not know the schematic with no extensions until it is registered", ""},
		{ClockUnset, "the clock is years behind and the time server does not answer, so no registry's certificate is valid", first},
		{ClockBehind, "the node's clock is 10 minutes behind", ""},
		{ClockAhead, "the node's clock is 2 hours ahead", first},
		{TimeNotSynced, "the time server does not answer, so etcd, kubelet and trustd wait", ""},
		{DNSFailure, "the resolvers time out, so no time server or registry is found by name", ""},
		{NoDefaultRoute, "the node has no gateway, so no time server or registry is reached", first},
		{NoDiscovery, "the discovery service is out of reach, so nodes find each other only through the endpoint", ""},
		{AddressOverlap, "the node discards its address as lying in the pod or service subnet", first},
		{VIPUnassigned, "no node takes the VIP; the NIC is named ens18, not eth0", ""},
		{KubeletImagePull, "the kubelet's image cannot be pulled", first},
		{KubeletCrashes, "the kubelet exits soon after each start, and MachineStatus names it only in between", first},
		{LostBootstrapReply, "Bootstrap takes effect, but the connection drops before the reply", ""},
		{LostBootstrapRequest, "the connection drops before the first Bootstrap arrives", ""},
		{EtcdImagePull, "etcd's image cannot be pulled, so etcd stays in Preparing", ""},
		{EtcdStopped, "etcd stops as soon as it has data, as after a repeated Bootstrap; a reboot starts it", first},
		{EtcdLearner, "the node joins etcd as a learner and is never promoted", "cp-2"},
		{EtcdSplit, "the node forms an etcd cluster of its own, as after a second Bootstrap", "cp-2"},
		{EtcdDataLost, "adding the fault wipes /var and reboots the node, which keeps its config", ""},
	}
}
