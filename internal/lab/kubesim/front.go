package kubesim

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"bootui/internal/lab/fault"
)

// slowFor is how long slow-api refuses connections that could have been served.
const slowFor = 10 * time.Second

// front decides which addresses answer for the API, and as which node.
type front struct {
	cluster  *Cluster
	faults   *fault.Set
	upstream *http.Transport
	noQuorum atomic.Bool
	full     atomic.Bool

	mu        sync.Mutex
	state     apiState
	closed    bool
	vip       netip.Addr
	vipHolder string
	// heldVIP lists the nodes whose certificates have gained the VIP.
	heldVIP   map[string]netip.Addr
	slowUntil map[string]time.Time
	// restartArmed is whether api-restart has been seen and has not yet struck.
	restartArmed bool
	serving      []string
	doors        map[netip.AddrPort]*door
	balancers    []*door
}

func newFront(c *Cluster) *front {
	return &front{
		cluster: c,
		faults:  c.opts.Faults,
		upstream: &http.Transport{
			TLSClientConfig:    clientTLS(c.keys.kubernetes, c.keys.frontProxy),
			ForceAttemptHTTP2:  true,
			DisableCompression: true,
		},
		heldVIP:   map[string]netip.Addr{},
		slowUntil: map[string]time.Time{},
		doors:     map[netip.AddrPort]*door{},
	}
}

func (f *front) followFaults(ctx context.Context) {
	for {
		changed := f.faults.Changed()
		f.change(f.armRestart)
		select {
		case <-ctx.Done():
			return
		case <-changed:
		}
	}
}

// armRestart strikes at once if api-restart is new and the API is ready.
// Otherwise the fault waits for an app's first write.
func (f *front) armRestart() {
	wanted := f.faults.Has(fault.APIRestart, "")
	if wanted && !f.restartArmed && f.state == apiReady {
		f.restartAPI()
		return
	}
	f.restartArmed = wanted
}

func (f *front) restartAPI() {
	f.restartArmed, f.state = false, apiStopped
	f.faults.Clear(fault.APIRestart, "")
	select {
	case f.cluster.restart <- struct{}{}:
	default:
	}
}

func (f *front) setState(state apiState) { f.change(func() { f.state = state }) }

func (f *front) setVIP(vip netip.Addr, holder string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.vip, f.vipHolder = vip, holder
	if holder != "" {
		f.heldVIP[holder] = vip
	}
	return f.arrange()
}

func (f *front) sync() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.arrange()
}

// change makes an edit under the lock, and opens and closes doors to match.
func (f *front) change(edit func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit()
	if err := f.arrange(); err != nil {
		f.cluster.log.Print(err)
	}
}

func (f *front) close() {
	f.change(func() {
		f.closed = true
		for _, balancer := range f.balancers {
			balancer.close()
		}
	})
	f.upstream.CloseIdleConnections()
}

func (f *front) arrange() error {
	wanted := f.wantedDoors()
	for address, d := range f.doors {
		if wanted[address] != d.node {
			d.close()
			delete(f.doors, address)
		}
	}
	var errs []error
	for address, node := range wanted {
		if f.doors[address] != nil {
			continue
		}
		if d, err := f.open(address, node); err != nil {
			errs = append(errs, err)
		} else {
			f.doors[address] = d
		}
	}
	f.serving = slices.Compact(slices.Sorted(maps.Values(wanted)))
	return errors.Join(errs...)
}

// wantedDoors maps each address that should answer to its node.
func (f *front) wantedDoors() map[netip.AddrPort]string {
	wanted := map[netip.AddrPort]string{}
	for _, node := range f.cluster.fleet.ControlPlanes() {
		if f.slow(node.Name) || f.closed || f.state == apiStopped || !node.ServesAPI() || f.faults.Has(fault.APIDown, node.Name) {
			continue
		}
		port := uint16(node.Config.Cluster().LocalAPIServerPort())
		wanted[netip.AddrPortFrom(node.Address, port)] = node.Name
		if node.Name == f.vipHolder {
			wanted[netip.AddrPortFrom(f.vip, port)] = node.Name
		}
	}
	return wanted
}

// slow reports whether slow-api still holds a node back. Its clock starts when
// the node could first have served.
func (f *front) slow(node string) bool {
	if !f.faults.Has(fault.SlowAPI, node) {
		delete(f.slowUntil, node)
		return false
	}
	until, started := f.slowUntil[node]
	if !started && f.state == apiReady {
		f.slowUntil[node] = time.Now().Add(slowFor)
		time.AfterFunc(slowFor, func() { f.change(func() {}) })
	}
	return !started || time.Now().Before(until)
}

func (f *front) balance(address netip.AddrPort) (netip.AddrPort, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	d, err := f.open(address, "")
	if err != nil {
		return address, err
	}
	f.balancers = append(f.balancers, d)
	return netip.ParseAddrPort(d.Addr().String())
}

// nthServing picks among the nodes that serve now, or returns "" if none does.
func (f *front) nthServing(n int) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.serving) == 0 {
		return ""
	}
	return f.serving[n%len(f.serving)]
}
