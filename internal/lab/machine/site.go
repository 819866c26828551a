// Package machine simulates Talos machines on loopback addresses. They speak
// Talos's real protocols and parse real configs; the operating system behind
// them is a state machine that one clock moves on, under one lock.
package machine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/netip"
	"sync"
	"time"

	"github.com/google/uuid"

	"bootui/internal/lab/factory"
	"bootui/internal/lab/fault"
	"bootui/internal/lab/history"
	"bootui/internal/lab/release"
)

// Spec describes a machine.
type Spec struct {
	Name string
	// Address is the machine's DHCP lease.
	Address netip.Addr
}

// Options describe a site.
type Options struct {
	// LAN holds the only addresses that machines may listen on.
	LAN      netip.Prefix
	Machines []Spec
	// ISO is the release that an empty machine boots.
	ISO    release.Release
	Faults *fault.Set
	// Pull says what an installer image holds.
	Pull func(image string) (factory.Schematic, error)
	// Snapshot writes the database of an etcd cluster, and then its SHA-256.
	// If it is nil, a cluster holds only what it was restored from.
	Snapshot func(ctx context.Context, cluster ClusterID, w io.Writer) error
	// Record is told of each call that would change a machine.
	Record func(Call)
	// Witness, if set, is told of each event of History as it happens.
	Witness func(history.Event)
	// PullTime is how long each image takes to reach each machine.
	PullTime time.Duration
	// DrainTime, if set, is how long Talos's own drain waits for pods.
	DrainTime time.Duration
	Log       *slog.Logger
}

// Site is a LAN of machines.
type Site struct {
	opts      Options
	foreign   *release.Config
	catalogue *catalogue
	// hostBootID is what containers have for a boot ID: their host's.
	hostBootID string
	ctx        context.Context // ends at Close
	stop       context.CancelFunc
	stopped    chan struct{}
	woken      signal
	changed    signal

	mu       sync.Mutex
	now      time.Time
	stirred  time.Time // when something last happened
	slots    []*slot
	vacant   vacancies
	clusters []*etcdCluster
	history  history.Events
}

// Start switches the machines on, and returns once they listen.
func Start(opts Options) (*Site, error) {
	foreign, err := foreignConfig(opts.ISO)
	if err != nil {
		return nil, fmt.Errorf("make another cluster's config: %w", err)
	}
	catalogue, err := newCatalogue()
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Site{
		opts: opts, foreign: foreign, catalogue: catalogue, hostBootID: uuid.NewString(), ctx: ctx,
		stop: stop, stopped: make(chan struct{}),
		woken: make(signal, 1), changed: make(signal, 1), vacant: vacancies{},
	}
	for i, spec := range opts.Machines {
		s.vacant.release(spec.Address)
		s.slots = append(s.slots, &slot{own: &node{Spec: spec, site: s, index: i, identity: rand.Text()}})
	}
	err = s.warmUp()
	go s.run(ctx)
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// warmUp runs through the seconds before now, so that the machines have booted.
func (s *Site) warmUp() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ago := 3 * time.Second; ago >= 0; ago -= firmwareTime {
		s.step(time.Now().Add(-ago))
	}
	var problems []error
	for _, slot := range s.slots {
		if n := slot.active(); n.ports.err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", n.Name, n.ports.err))
		}
	}
	return errors.Join(problems...)
}

// Close switches every machine off.
func (s *Site) Close() {
	s.stop()
	<-s.stopped
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opts.Witness = nil // the lab's end is not part of its history
	for _, slot := range s.slots {
		slot.active().unplug("")
	}
	for address := range s.vacant {
		s.vacant.release(address)
	}
	s.slots, s.vacant = nil, nil
}

func (s *Site) step(now time.Time) {
	s.now = now
	occupied := make(map[netip.Addr]bool, len(s.slots))
	for _, slot := range s.slots {
		slot.step()
		for _, address := range slot.active().occupies() {
			if s.opts.LAN.Contains(address) {
				occupied[address] = true
			}
		}
	}
	s.vacant.silence(occupied)
	s.stepClusters()
}

// systems yields the operating system of each machine that runs a config.
func (s *Site) systems(yield func(*system) bool) {
	for _, slot := range s.slots {
		if sys := slot.active().sys; sys != nil && sys.configured() && !yield(sys) {
			return
		}
	}
}

func locked[T any](s *Site, read func() T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return read()
}
