package lab

import (
	"errors"
	"fmt"
	"net/netip"
	"time"

	"bootui/internal/lab/release"
)

// The last number of each address. 1 and 200 to 250 belong to the Kubernetes
// side, and a node that DHCP moves counts down from 254.
const (
	vipHost           = 10
	firstControlPlane = 11
	firstWorker       = 21
	maxControlPlanes  = firstWorker - firstControlPlane
	maxWorkers        = 100
)

const (
	roleControlPlane = "controlplane"
	roleWorker       = "worker"
)

// options are the flags of `bootlab up`.
type options struct {
	dir                 string
	net                 string
	controlPlanes       int
	workers             int
	talos               string
	cni                 string
	vip                 bool
	faults              []string
	pullTime, drainTime time.Duration
}

// layout is a checked set of options, and the machines that follow from it.
type layout struct {
	options
	lan     netip.Prefix
	release release.Release
	nodes   []node
}

type node struct {
	Name    string     `json:"name"`
	Role    string     `json:"role"`
	Address netip.Addr `json:"address"`
}

func (o options) layout() (layout, error) {
	l := layout{options: o}
	var problems []error
	complain := func(format string, args ...any) { problems = append(problems, fmt.Errorf(format, args...)) }
	var err error
	if l.lan, err = netip.ParsePrefix(o.net + ".0/24"); err != nil || !l.lan.Addr().Is4() || !l.lan.Addr().IsLoopback() {
		complain("--net must be three numbers that start with 127, such as 127.0.1, not %q", o.net)
	}
	if l.release, err = release.Parse(o.talos); err != nil {
		complain("--talos: %w", err)
	}
	if o.controlPlanes < 1 || o.controlPlanes > maxControlPlanes {
		complain("--controlplanes must be from 1 to %d, not %d", maxControlPlanes, o.controlPlanes)
	}
	if o.workers < 0 || o.workers > maxWorkers {
		complain("--workers must be from 0 to %d, not %d", maxWorkers, o.workers)
	}
	if o.cni != "flannel" && o.cni != "none" {
		complain("--cni must be flannel or none, not %q", o.cni)
	}
	if o.pullTime < 0 || o.drainTime < 0 {
		complain("--pull-time and --drain-time must not be negative")
	}
	if len(problems) > 0 {
		return layout{}, errors.Join(problems...)
	}
	for i := range o.controlPlanes {
		l.nodes = append(l.nodes, node{fmt.Sprintf("cp-%d", i+1), roleControlPlane, l.host(firstControlPlane + i)})
	}
	for i := range o.workers {
		l.nodes = append(l.nodes, node{fmt.Sprintf("worker-%d", i+1), roleWorker, l.host(firstWorker + i)})
	}
	return l, nil
}

func (l layout) host(number int) netip.Addr {
	octets := l.lan.Addr().As4()
	octets[3] = byte(number)
	return netip.AddrFrom4(octets)
}
