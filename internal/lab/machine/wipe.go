package machine

import (
	"crypto/rand"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/constants"

	"bootui/internal/lab/history"
)

// From Talos 1.14, these parts of /var can have partitions of their own, as etcd's can.
const kubeletVolume, criVolume = "KUBELET", "CRI"

// dataPartitions are those that hold /var.
func (n *node) dataPartitions() []string {
	return append([]string{constants.EphemeralPartitionLabel}, n.dedicated...)
}

// wipe drops partitions, or with history.WholeDisk the installation too.
func (n *node) wipe(cause string, labels ...string) {
	n.recordLoss(history.Event{Kind: history.Wipe, Cause: cause, Partitions: slices.Clone(labels)}, func() {
		if slices.Contains(labels, history.WholeDisk) {
			labels = append(n.dataPartitions(), constants.StatePartitionLabel, constants.MetaPartitionLabel)
			n.installed, n.bootSlots = nil, bootSlots{}
		}
		for _, label := range labels {
			n.wipePartition(label)
		}
	})
}

// wipePartition drops a partition, and with it the volumes that it holds.
func (n *node) wipePartition(label string) {
	holds := func(volume string) bool {
		return label == volume || label == constants.EphemeralPartitionLabel && !slices.Contains(n.dedicated, volume)
	}
	switch label {
	case constants.StatePartitionLabel:
		n.saved, n.stateSeed = nil, rand.Text()
	case constants.MetaPartitionLabel:
		n.meta = nil
	case constants.EphemeralPartitionLabel:
		n.upload = nil
	}
	if holds(constants.EtcdDataVolumeID) {
		n.etcdData, n.halfRestored = nil, nil
	}
	if holds(criVolume) {
		n.imageStores = nil
	}
	if holds(kubeletVolume) {
		n.joined = false
	}
	n.dedicated = slices.DeleteFunc(n.dedicated, func(volume string) bool { return volume == label })
}
