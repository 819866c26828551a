package talos

import (
	"context"
	"path"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/resources/block"
)

// HasUpload reports whether the node holds a snapshot that it has not restored.
func (c *Conn) HasUpload(ctx context.Context) (bool, error) {
	return c.exists(ctx, constants.EtcdRecoverySnapshotPath)
}

// LocalData lists the folders that a wipe of /var destroys and that Talos did not
// make, such as Longhorn's. What is written to /opt is kept in /var too.
func (c *Conn) LocalData(ctx context.Context) (folders []string, _ error) {
	var elsewhere []string
	r := &reader{conn: c}
	each(ctx, r, func(v *block.VolumeStatus) {
		if spec := v.TypedSpec(); spec.Location != "" {
			elsewhere = append(elsewhere, path.Join(spec.MountSpec.ParentID, spec.MountSpec.TargetPath))
		}
	})
	for parent, own := range map[string][]string{
		"/var":     {"lib", "mnt", "log", "run", "lock", "system", "empty", "lost+found"},
		"/var/lib": {"etcd", "etcd.snapshot", "containerd", "kubelet", "cni"},
		"/var/mnt": nil,
		"/opt":     {"cni", "containerd"},
	} {
		names, err := c.list(ctx, parent)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if folder := path.Join(parent, name); !slices.Contains(own, name) && !slices.Contains(elsewhere, folder) {
				folders = append(folders, folder)
			}
		}
	}
	slices.Sort(folders)
	return folders, r.err
}

// WipeVar wipes the machine's data, etcd's included, and reboots it with its config. It neither drains the node nor leaves etcd.
func (c *Conn) WipeVar(ctx context.Context) error {
	return c.reset(ctx, false, constants.EphemeralPartitionLabel)
}
