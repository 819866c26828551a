package machines

import (
	"context"
	"errors"
	"fmt"
	"time"

	"bootui/internal/cluster"
	"bootui/internal/cluster/talos"
	"bootui/internal/config"
	"bootui/internal/stages/step"
)

// lingering is how long a machine may stay in the maintenance mode in which it accepted a config.
const lingering = time.Minute

var errLingering = errors.New("is leaving maintenance mode")

// install gives a machine its first config. A worker may stay silent until the
// cluster is up, so only a control plane is followed from here.
func (f *Fleet) install(ctx context.Context, t *step.Task, b *blueprint, c *change) (step.Outcome, error) {
	n := c.node
	if err := f.register(ctx, t, n); err != nil {
		return step.Outcome{}, err
	}
	if _, err := f.send(ctx, t, b, c); err != nil {
		return step.Outcome{}, err
	}
	t.Log(n.Name + " accepted its config")
	if !n.controlPlane() {
		return step.Changed("accepted its config; joins when the cluster is up")
	}
	if err := f.awaitInstall(ctx, t, b, n); err != nil {
		return step.Outcome{}, err
	}
	if c.disk == nil {
		return step.Changed("configured")
	}
	return step.Changed("installed on %s", c.disk.Path)
}

// recordInstall comes before the config is sent, so that no kill can hide an install from the next run.
func (f *Fleet) recordInstall(c *change) error {
	record := install{Machine: c.machine.Identity(), Fingerprint: c.machine.Fingerprint, At: time.Now(), Pending: true}
	if c.disk != nil {
		record.Disk = c.disk.Selector(c.machine.Disks)
	}
	return f.journal.update(func(e *entries) { e.Installs[c.node.Name] = record })
}

func (f *Fleet) forgetInstall(n *node) error {
	return f.note(func(e *entries) { delete(e.Installs, n.Name) })
}

// resumeInstall picks up an install that an earlier attempt began.
func (f *Fleet) resumeInstall(ctx context.Context, t *step.Task, b *blueprint, n *node) error {
	if !f.journal.read().Installs[n.Name].Pending || f.assumedEmpty(n) {
		return nil
	}
	looking, cancel := within(ctx, lookTimeout)
	defer cancel()
	switch err := f.follow(looking, b, n); {
	case errors.Is(err, errLingering): // the run was killed before it sent the config
		return f.forgetInstall(n)
	case errors.Is(err, errBooting): // it is installed, and may need a corrected config
		return nil
	case err == nil || cluster.IsPermanent(err):
		return err
	case n.controlPlane():
		return f.awaitInstall(ctx, t, b, n)
	}
	return errJoining
}

func (f *Fleet) awaitInstall(ctx context.Context, t *step.Task, b *blueprint, n *node) error {
	ctx, cancel := within(ctx, b.cfg.Talos.Timeout)
	defer cancel()
	return cluster.Wait{For: "the install"}.Until(ctx, t, func(ctx context.Context) error { return f.follow(ctx, b, n) })
}

// Joined probes a node once. It returns nil if the node runs our config from the
// right disk with the right extensions, and a permanent error if it never will.
func (f *Fleet) Joined(ctx context.Context, cfg *config.Config, name string) error {
	b, err := f.blueprint(ctx, cfg)
	if err != nil {
		return cluster.Permanent(err)
	}
	n := b.byName[name]
	var verified, unseen bool
	f.locked(func() { verified, unseen = f.verified[n], f.reached[name] == "" })
	if verified {
		return nil
	}
	if err = f.follow(ctx, b, n); silent(err) && f.assumedEmpty(n) {
		return nil
	}
	if unseen && (err == nil || errors.Is(err, errBooting)) { // its own stage could not compare its config
		if c, err := f.look(ctx, b, n); err == nil && len(c.diff) > 0 {
			f.locked(func() { f.verified[n] = false })
			return cluster.Permanent(&cluster.StaleConfigError{Node: n.ref(), Settings: c.settings()})
		}
	}
	return err
}

// follow is one look at a node that was given its config.
func (f *Fleet) follow(ctx context.Context, b *blueprint, n *node) error {
	record := f.journal.read().Installs[n.Name]
	conn, err := b.connect(ctx, n)
	if record.Pending && talos.Interrupted(err) {
		return fmt.Errorf("%s is silent while it installs and boots", n.Name)
	} else if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := steady(ctx, conn, n); err != nil {
		return err
	}
	if conn.State == cluster.Maintenance {
		return f.backInMaintenance(ctx, conn, n, record)
	}
	m, err := conn.Describe(ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", n.Name, err)
	}
	running, err := conn.Config(ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", n.Name, err)
	}
	return f.verify(n, m, running)
}

// backInMaintenance reports a failed install, once: the next attempt starts afresh, and asks again.
func (f *Fleet) backInMaintenance(ctx context.Context, conn *talos.Conn, n *node, record install) error {
	if !record.Pending {
		return cluster.Permanent(fmt.Errorf("%s %w; run `bootui up` again to configure it", n.Name, errMaintenance))
	}
	if conn.Fingerprint() == record.Fingerprint {
		err := fmt.Errorf("%s %w", n.Name, errLingering)
		if time.Since(record.At) > lingering {
			return cluster.Permanent(fmt.Errorf("%w, and has been for too long", err))
		}
		return err
	}
	m, err := conn.Describe(ctx)
	if err != nil {
		return err
	}
	if m.Identity() != record.Machine && m.Address != n.Address {
		return fmt.Errorf("%s is silent while it installs and boots", n.Name) // its old lease went to another machine
	}
	if err := f.forgetInstall(n); err != nil {
		return cluster.Permanent(err)
	}
	if m.Identity() != record.Machine {
		return cluster.Permanent(&cluster.WrongMachineError{Node: n.ref(), What: "identity", Want: record.Machine + " as confirmed", Got: m.Identity()})
	}
	return cluster.Permanent(&cluster.InstallFailedError{Node: n.ref(), Installer: n.draft.Installer, Disk: n.draft.Disk})
}

// verify checks where and with what a configured node landed.
func (f *Fleet) verify(n *node, m cluster.Machine, applied *talos.Config) error {
	disk := applied.Disk
	if record := f.journal.read().Installs[n.Name]; record.Pending {
		disk, record.Pending = record.Disk, false
		if err := f.note(func(e *entries) { e.Installs[n.Name] = record }); err != nil {
			return cluster.Permanent(err)
		}
	}
	err := checkLanding(n, m, disk, applied.Installer)
	f.locked(func() { f.verified[n] = err == nil })
	return cluster.Permanent(err)
}

// note updates the journal, unless the run only checks.
func (f *Fleet) note(change func(*entries)) error {
	var writing bool
	f.locked(func() { writing = f.writing })
	if !writing {
		return nil
	}
	return f.journal.update(change)
}
