package stages

import (
	"bootui/internal/config"
	"bootui/internal/engine"
	"bootui/internal/stages/apps"
	"bootui/internal/stages/step"
)

// Down is the graph that removes apps. It leaves the machines and the credentials as they are.
func (s *Session) Down(cfg *config.Config, opts apps.DownOptions) []engine.Stage {
	b := s.builder(cfg)
	return b.applying(
		[]step.Step{b.open(), b.kubeconfig.ReadStep(), b.gates.RunningAPI()},
		s.apps.DownSteps(cfg, opts),
	)
}
