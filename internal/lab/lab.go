// Package lab is bootlab: simulated Talos machines, a real Kubernetes control
// plane and the servers that apps come from, all on loopback.
package lab

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"bootui/internal/lab/factory"
	"bootui/internal/lab/fault"
	"bootui/internal/lab/kubesim"
	"bootui/internal/lab/machine"
	"bootui/internal/lab/repos"
)

// lab is a running lab.
type lab struct {
	layout
	log     *slog.Logger
	folder  *folder
	active  fault.Set
	factory *factory.Factory
	repos   *repos.Server
	git     repos.Repository
	site    *machine.Site
	stops   []func()
}

// up runs a lab until ctx ends.
func up(ctx context.Context, opts options, out io.Writer) error {
	layout, err := opts.layout()
	if err != nil {
		return usageError{err}
	}
	l := &lab{layout: layout, log: slog.New(slog.DiscardHandler)}
	for _, text := range opts.faults {
		if _, err := l.addFault(text); err != nil {
			return usageError{err}
		}
	}
	defer l.stop()
	for _, start := range []func() error{kubesim.CheckPrograms, l.openFolder, l.startServers, l.startMachines, l.startControl, l.publish} {
		if err := start(); err != nil {
			return err
		}
	}
	fmt.Fprint(out, l.greeting())
	<-ctx.Done()
	return nil
}

func (l *lab) onStop(stop func()) { l.stops = append(l.stops, stop) }

func (l *lab) stop() {
	for _, stop := range slices.Backward(l.stops) {
		stop()
	}
}

func (l *lab) openFolder() (err error) {
	if l.folder, err = openFolder(l.dir); err != nil {
		return err
	}
	l.onStop(l.folder.close)
	l.log = slog.New(slog.NewTextHandler(l.folder.log, nil))
	return nil
}

func (l *lab) startServers() (err error) {
	if l.factory, err = factory.Start(&l.active); err != nil {
		return err
	}
	l.onStop(func() { _ = l.factory.Close() })
	if l.repos, err = repos.Start(repos.Options{Host: l.host(1).String(), Dir: l.folder.private("git"), Faults: &l.active}); err != nil {
		return l.explainListen(err)
	}
	l.onStop(l.repos.Stop)
	l.git, err = l.repos.Git.Create("fleet")
	return err
}

func (l *lab) startMachines() (err error) {
	kubernetes := &bridge{lab: l}
	opts := machine.Options{
		LAN: l.lan, ISO: l.release, Faults: &l.active, Log: l.log, PullTime: l.pullTime, DrainTime: l.drainTime,
		Pull: l.factory.Pull, Snapshot: kubernetes.snapshot, Record: l.folder.record, Witness: l.folder.witness,
	}
	for _, n := range l.nodes {
		opts.Machines = append(opts.Machines, machine.Spec{Name: n.Name, Address: n.Address})
	}
	if l.site, err = machine.Start(opts); err != nil {
		return l.explainListen(err)
	}
	l.onStop(kubernetes.start())
	l.onStop(l.site.Close)
	return nil
}
