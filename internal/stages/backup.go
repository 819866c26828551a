package stages

import (
	"bootui/internal/config"
	"bootui/internal/engine"
	"bootui/internal/stages/etcd"
	"bootui/internal/stages/step"
)

// Backup is the graph that saves a snapshot of etcd.
func (s *Session) Backup(cfg *config.Config, opts etcd.BackupOptions) ([]engine.Stage, error) {
	if err := needMachines(cfg, "back up"); err != nil {
		return nil, err
	}
	b := s.builder(cfg)
	return b.applying([]step.Step{b.open(), etcd.BackupStep(b.fleet, opts)}), nil
}
