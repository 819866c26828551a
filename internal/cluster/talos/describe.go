package talos

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/cosi-project/runtime/pkg/controller/generic"
	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/siderolabs/talos/pkg/machinery/nethelpers"
	"github.com/siderolabs/talos/pkg/machinery/resources/block"
	"github.com/siderolabs/talos/pkg/machinery/resources/hardware"
	"github.com/siderolabs/talos/pkg/machinery/resources/network"
	"github.com/siderolabs/talos/pkg/machinery/resources/perf"
	"github.com/siderolabs/talos/pkg/machinery/resources/runtime"

	"bootui/internal/cluster"
)

// Describe asks the machine at an address about itself, without credentials. A
// machine that is configured already comes back as cluster.Foreign.
func Describe(ctx context.Context, address string) (cluster.Machine, error) {
	c, err := Dial(ctx, address, nil)
	if err != nil {
		return cluster.Machine{}, err
	}
	defer c.Close()
	return c.Describe(ctx)
}

// Describe reads the machine's hardware and what is installed on it.
func (c *Conn) Describe(ctx context.Context) (cluster.Machine, error) {
	m := cluster.Machine{Address: c.Address, State: c.State, Fingerprint: c.Fingerprint()}
	if c.State == cluster.Foreign {
		m.Hostname = c.Name()
		return m, nil
	}
	needed, version, optional := &queries{conn: c}, &queries{conn: c}, &queries{conn: c}
	needed.system(ctx, &m)
	needed.links(ctx, &m.Links)
	needed.disks(ctx, &m.Disks)
	query(ctx, version, func(v *runtime.Version) { m.Version = v.TypedSpec().Version })
	optional.capacity(ctx, &m)
	optional.uplink(ctx, &m)

	_ = optional.wait() // these are only ever shown or suggested
	err := version.wait()
	if err != nil && strings.Contains(err.Error(), "is not supported") {
		err = nil // Talos before 1.10
	}
	return m, cmp.Or(needed.wait(), err)
}

// reader reads many resources and keeps the first error.
type reader struct {
	conn *Conn
	err  error
}

// each visits the resources of a type. Most types have one, or none yet.
func each[T generic.ResourceWithRD](ctx context.Context, r *reader, visit func(T)) {
	if r.err != nil {
		return
	}
	list, err := safe.StateListAll[T](ctx, r.conn.resources)
	if err != nil {
		var zero T
		r.err = fmt.Errorf("read %s: %w", zero.ResourceDefinition().Type, err)
		return
	}
	for item := range list.All() {
		visit(item)
	}
}

func (q *queries) system(ctx context.Context, m *cluster.Machine) {
	query(ctx, q, func(h *network.HostnameStatus) { m.Hostname = h.TypedSpec().Hostname })
	query(ctx, q, func(s *hardware.SystemInformation) {
		m.UUID = s.TypedSpec().UUID
		m.Product = strings.TrimSpace(s.TypedSpec().Manufacturer + " " + s.TypedSpec().ProductName)
	})
	query(ctx, q, func(p *runtime.PlatformMetadata) { m.Platform = p.TypedSpec().Platform })
	query(ctx, q, func(s *runtime.SecurityState) { m.SecureBoot = s.TypedSpec().SecureBoot })
	query(ctx, q, func(d *block.SystemDisk) { m.SystemDisk = d.TypedSpec().DevPath })
	query(ctx, q, func(e *runtime.ExtensionStatus) {
		if about := e.TypedSpec().Metadata; about.Name == "schematic" {
			m.Schematic, m.SchematicText = about.Version, about.ExtraInfo
		} else {
			m.Extensions = append(m.Extensions, about.Name)
		}
	})
}

func (q *queries) capacity(ctx context.Context, m *cluster.Machine) {
	query(ctx, q, func(p *hardware.Processor) {
		if spec := p.TypedSpec(); spec.CoreCount > 0 {
			m.CPU, m.Cores = strings.TrimSpace(spec.ProductName), m.Cores+int(spec.CoreCount)
		}
	})
	query(ctx, q, func(module *hardware.MemoryModule) { m.Memory += uint64(module.TypedSpec().Size) << 20 })
	query(ctx, q, func(stats *perf.Memory) { m.Memory = cmp.Or(m.Memory, stats.TypedSpec().MemTotal<<10) })
}

func (q *queries) uplink(ctx context.Context, m *cluster.Machine) {
	query(ctx, q, func(s *network.ResolverStatus) { m.Nameservers = s.TypedSpec().DNSServers })
	query(ctx, q, func(s *network.RouteStatus) {
		if route := s.TypedSpec(); route.Destination.Bits() <= 0 && route.Gateway.Is4() && !m.Gateway.IsValid() {
			m.Gateway = route.Gateway
		}
	})
}

// links returns the physical links, and any other that has an address.
func (r *reader) links(ctx context.Context) (links []cluster.Link) {
	q := &queries{conn: r.conn}
	q.links(ctx, &links)
	r.err = cmp.Or(r.err, q.wait())
	return links
}

func (q *queries) links(ctx context.Context, links *[]cluster.Link) {
	held := map[string]cluster.Link{}
	query(ctx, q, func(a *network.AddressStatus) {
		if spec := a.TypedSpec(); !spec.Address.Addr().IsLinkLocalUnicast() {
			held[spec.LinkName] = cluster.Link{Addresses: append(held[spec.LinkName].Addresses, spec.Address)}
		}
	})
	query(ctx, q, func(l *network.LinkStatus) {
		spec, link := l.TypedSpec(), held[l.Metadata().ID()]
		link.Name, link.Physical, link.Up = l.Metadata().ID(), spec.Physical(), spec.LinkState
		// A bond overwrites the hardware address of its members.
		if link.MAC = spec.PermanentAddr.String(); link.MAC == "" {
			link.MAC = spec.HardwareAddr.String()
		}
		if link.Physical || len(link.Addresses) > 0 && spec.Type != nethelpers.LinkLoopbck {
			*links = append(*links, link)
		}
	})
}

func (q *queries) disks(ctx context.Context, disks *[]cluster.Disk) {
	contents := map[string][]cluster.Volume{}
	query(ctx, q, func(v *block.DiscoveredVolume) {
		spec := v.TypedSpec()
		volume := cluster.Volume{Label: spec.PartitionLabel, Filesystem: spec.Name, Size: spec.Size}
		if volume.Label == "" {
			volume.Label = spec.Label
		}
		switch {
		case spec.Parent != "":
			contents[spec.Parent] = append(contents[spec.Parent], volume)
		case spec.Name != "" && spec.Name != "gpt":
			contents[v.Metadata().ID()] = append(contents[v.Metadata().ID()], volume)
		}
	})
	query(ctx, q, func(d *block.Disk) {
		spec := d.TypedSpec()
		if strings.HasPrefix(d.Metadata().ID(), "loop") {
			return
		}
		*disks = append(*disks, cluster.Disk{
			Path: spec.DevPath, Aliases: spec.Symlinks, Size: spec.Size,
			Model: spec.Model, Serial: spec.Serial, WWID: spec.WWID, UUID: spec.UUID, Modalias: spec.Modalias, BusPath: spec.BusPath,
			Transport: spec.Transport, Rotational: spec.Rotational, ReadOnly: spec.Readonly, CDROM: spec.CDROM,
			Contents: contents[d.Metadata().ID()],
		})
	})
}
