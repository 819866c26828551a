package blueprint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"bootui/internal/cluster/talos"
)

// readSecrets takes them from their source, else from a finished control plane
// config. If there is neither, throwaway ones stand in.
func (d *drafter) readSecrets(ctx context.Context) {
	d.Secrets = talos.ThrowawaySecrets()
	source := d.Config.Talos.Secrets
	finished := slices.DeleteFunc(slices.Clone(d.Nodes), func(n *Node) bool { return n.Draft == nil })

	var secrets *talos.Secrets
	origin := source.String()
	data, err := d.Config.Read(ctx, source)
	switch missing := source.Path != "" && errors.Is(err, fs.ErrNotExist); {
	case missing && len(finished) == 0:
		return
	case missing:
		from := finished[max(slices.IndexFunc(finished, (*Node).ControlPlane), 0)]
		origin = from.MachineConfig.String()
		if secrets, err = talos.SecretsOf(from.Draft.Data); err != nil {
			d.fault(from.MachineConfig.Pos, fmt.Errorf("%s does not exist, and %s does not hold all of the cluster's secrets", source, origin),
				"point talos.secrets at the bundle that the machine configs were made from")
			return
		}
	case err != nil:
		d.fault(source.Pos, err, "")
		return
	default:
		if secrets, err = talos.ParseSecrets(data); err != nil {
			d.fault(cmp.Or(source.Pos, d.Config.Talos.Pos), fmt.Errorf("%s is not a usable secrets bundle: %w", source, err),
				"restore it from your backup; bootui never replaces it, so move it away only if no node was configured from it")
			return
		}
	}
	d.Secrets = secrets
	d.hide(secrets.Values()...)
	for _, n := range finished {
		if !n.Draft.MadeFrom(secrets) {
			d.fault(n.MachineConfig.Pos, fmt.Errorf("%s was made from other secrets than %s", n.MachineConfig, origin),
				"generate every machine config from one bundle, and point talos.secrets at it")
		}
	}
}
