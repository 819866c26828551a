package stages

import (
	"bootui/internal/config"
	"bootui/internal/stages/apps"
	"bootui/internal/stages/step"
)

// IDs lists the stages that `up` has for a config with these names.
func IDs(names config.Names) []string {
	ids := []string{step.Prepare, step.Kubeconfig, step.API, step.Nodes, apps.Prune, step.Health}
	if names.Talos {
		ids = append(ids, step.Survey, step.Etcd)
	}
	for _, node := range names.Nodes {
		ids = append(ids, step.NodeID(node))
	}
	for _, app := range names.Apps {
		ids = append(ids, step.AppID(app))
	}
	return ids
}
