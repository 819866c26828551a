package machine

import (
	"net/netip"
	"slices"
	"time"

	"github.com/siderolabs/talos/pkg/machinery/api/common"

	"bootui/internal/lab/fault"
	"bootui/internal/lab/history"
	"bootui/internal/lab/host"
	"bootui/internal/lab/release"
)

// node is a machine: its hardware, and what outlives a reboot.
type node struct {
	Spec
	site     *Site
	index    int
	identity string // seeds its UUID, MAC and serial numbers

	installed    *installation
	meta         map[uint8]string // on the META partition
	saved        *release.Config  // on the STATE partition
	stateSeed    string           // of the node ID, on the STATE partition
	dedicated    []string         // the volumes that have a partition, and so are not on EPHEMERAL
	etcdData     *etcdMember      // on the ETCD volume
	joined       bool             // the kubelet's certificate, on the KUBELET volume
	upload       []byte           // a snapshot to restore, on EPHEMERAL
	halfRestored []byte           // what a failed restore left on the ETCD volume
	imageStores  map[common.ContainerdNamespace]*host.Images
	bootSlots

	sys       *system   // nil while no operating system runs
	bootAt    time.Time // when the firmware is done; zero if it has not started
	off       bool      // it shut itself down
	down      bool      // in its history
	renamed   bool      // its NIC has the name that vip-unassigned gives it
	lingering *lingering
	endOutage func()
	ports     ports
	struck    map[fault.Name]bool
}

func (n *node) has(name fault.Name) bool { return n.site.opts.Faults.Has(name, n.Name) }

// strikes reports true once for each time that a fault is added.
func (n *node) strikes(name fault.Name) bool {
	if !n.has(name) || n.struck[name] {
		return false
	}
	if n.struck == nil {
		n.struck = map[fault.Name]bool{}
	}
	n.struck[name] = true
	return true
}

func (n *node) note(message string, attrs ...any) {
	n.site.opts.Log.Info(n.Name+": "+message, attrs...)
}

// clock is the time as the machine has it.
func (n *node) clock() time.Time { return time.Now().Add(n.clockError()) }

func (n *node) clockError() time.Duration {
	switch {
	case n.has(fault.ClockUnset):
		return -5 * 365 * 24 * time.Hour
	case n.has(fault.ClockBehind):
		return -10 * time.Minute
	case n.has(fault.ClockAhead):
		return 2 * time.Hour
	}
	return 0
}

func (n *node) step() {
	n.recover()
	// A config names the NIC as it found it, so clearing the fault does not name it back.
	n.renamed = n.has(fault.VIPUnassigned) || n.renamed && (n.saved != nil || n.sys != nil && n.sys.configured())
	if n.has(fault.NodeDown) {
		n.cutPower()
		n.off = false
	}
	if n.off || n.has(fault.NodeDown) {
		n.ports.open(nil)
		return
	}
	n.restorePower()
	n.suffer()
	now := n.site.now
	switch {
	case n.sys != nil:
		n.sys.step()
	case n.bootAt.IsZero():
		n.bootAt = now.Add(firmwareTime)
	case !now.Before(n.bootAt) && !n.haltsAtISO() && n.chooseSlot():
		n.boot()
	}
	n.ports.open(n.sys)
}

// occupies lists the addresses at which the machine's network is up.
func (n *node) occupies() []netip.Addr {
	switch {
	case n.sys != nil:
		return n.sys.addresses()
	case n.haltsAtISO() && !n.bootAt.IsZero() && !n.site.now.Before(n.bootAt):
		return one(n.Address)
	}
	return nil
}

// suffer acts on the faults that are events, not conditions.
func (n *node) suffer() {
	if n.saved != nil && n.strikes(fault.EtcdDataLost) {
		n.haltAndWipe(string(fault.EtcdDataLost), n.dataPartitions()...)
	}
	if n.saved != nil && n.strikes(fault.DiskWiped) {
		n.haltAndWipe(string(fault.DiskWiped), history.WholeDisk)
	}
	if n.installed != nil && !n.installed.container && n.installed.disk != internalDisk && !slices.ContainsFunc(n.disks(), n.installed.isOn) {
		n.note("its system disk was pulled")
		n.haltAndWipe("disk-pulled", history.WholeDisk)
	}
	if n.sys != nil && n.sys.phase == maintenance && n.sys.medium != n.medium() {
		n.halt()
	}
}

// recover undoes the events of faults that have been cleared.
func (n *node) recover() {
	for name := range n.struck {
		if n.has(name) {
			continue
		}
		delete(n.struck, name)
		switch {
		case name == fault.EtcdSplit:
			n.haltAndWipe(string(name), n.dataPartitions()...)
		case name == fault.EtcdStopped && n.sys != nil:
			n.sys.etcdStopped = false
		}
	}
}

func (n *node) haltsAtISO() bool {
	return n.installed != nil && !n.installed.container && n.has(fault.HaltedISO)
}

func (n *node) boot() {
	n.sys, n.lingering = newSystem(n), nil
	if n.saved == nil {
		n.sys.enter(maintenance)
		return
	}
	n.sys.activate(n.saved)
	if !n.sys.installStaged() {
		n.sys.enter(serving)
	}
}

// halt ends the operating system. The machine then boots again, unless it is off.
func (n *node) halt() { n.haltFor(causeCrash) }

func (n *node) haltFor(cause string) {
	if n.sys != nil {
		n.sys.recordDown(cause)
		n.site.stir()
		n.sys.end()
	}
	n.sys, n.bootAt = nil, time.Time{}
}

func (n *node) haltAndWipe(cause string, labels ...string) {
	n.haltFor(cause)
	n.wipe(cause, labels...)
}

// unplug halts the machine and frees its addresses.
func (n *node) unplug(cause string) {
	n.restorePower()
	n.haltFor(cause)
	n.ports.open(nil)
}
