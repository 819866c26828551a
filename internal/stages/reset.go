package stages

import (
	"fmt"

	"bootui/internal/config"
	"bootui/internal/engine"
	"bootui/internal/stages/machines"
	"bootui/internal/stages/step"
)

// WipeConsent is the flags that confirm a command which wipes machines.
type WipeConsent struct {
	Yes bool
	// Confirm is the cluster's name, if the operator gave it on the command line.
	Confirm    string
	NoSnapshot bool
}

// given reports whether the flags answer the question, and puts --no-snapshot in the scope.
func (c WipeConsent) given(b *builder) (bool, error) {
	if c.Confirm != "" && c.Confirm != b.cfg.Name {
		return false, fmt.Errorf("--confirm says %q, but this config is for the cluster %q", c.Confirm, b.cfg.Name)
	}
	if c.NoSnapshot {
		b.env.Scope.Skip(step.Snapshot)
	}
	return c.Yes && c.Confirm != "", nil
}

// Reset is the graph that returns the named nodes, or all of them, to maintenance mode.
func (s *Session) Reset(cfg *config.Config, nodes []string, consent WipeConsent) ([]engine.Stage, error) {
	if err := needMachines(cfg, "reset; `bootui down` removes its apps"); err != nil {
		return nil, err
	}
	b := s.builder(cfg)
	given, err := consent.given(b)
	if err != nil {
		return nil, err
	}
	if nodes, err = machines.Choose(cfg, nodes); err != nil {
		return nil, err
	}
	return b.applying(
		[]step.Step{b.open(), s.machines.ConfirmReset(b.fleet, nodes, given), s.machines.SnapshotStep(b.fleet)},
		s.machines.ResetSteps(b.fleet, nodes),
	), nil
}
