package diagnose

import (
	"fmt"

	"bootui/internal/cluster"
	"bootui/internal/safetext"
)

// disruptionPages explain why a node is not taken down.
func disruptionPages() []Page {
	return []Page{{
		Code:  "drain-blocked",
		Rules: []Rule{{Grace: briefly, Match: onError(explainBlockedDrain)}},
	}, {
		Code: "other-node-down", Title: "Another node is out of service",
		About:     "A node is taken down only while every other node is at least as healthy, so that a change which broke one never reaches the next.",
		Fix:       "Bring the other node back. If a config change broke it, correct the config and run `bootui up`, which repairs that node first.",
		Retryable: true,
		Rules:     []Rule{{Grace: briefly, Match: onError(explainOtherNodeDown)}},
	}, {
		Code: "storage-degraded", Title: "Replicated storage lacks a replica",
		About:     "Between nodes, bootui waits until Longhorn, Rook and CloudNativePG have all of their replicas: the next node may hold the last good one.",
		Fix:       "Wait for the rebuild. If the storage is always like this, pass --skip storage.",
		Retryable: true,
		Rules: []Rule{{Grace: aWhile, Match: onError(func(e *cluster.StorageDegradedError) *Problem {
			return &Problem{
				Cause: fmt.Sprintf("No further node is taken down, because %v.", e),
				Fix: fmt.Sprintf("See whether it is rebuilding. If it is always like this, pass --skip storage.\n  kubectl describe %s -n %s %s",
					e.Resource, safetext.ShellWord(e.Namespace), safetext.ShellWord(e.Name)),
			}
		})}},
	}}
}

func explainBlockedDrain(e *cluster.DrainBlockedError) *Problem {
	budget := e.Budgets[0]
	p := &Problem{
		Cause: fmt.Sprintf("The pod %s cannot be evicted from %s: the PodDisruptionBudget %s/%s forbids it.", e.Pod, e.Node, budget.Namespace, budget.Name),
		Fix: fmt.Sprintf("Give the workload another healthy replica on another node, or loosen the budget. The drain then carries on by itself.\n"+
			"  kubectl describe poddisruptionbudget -n %s %s", safetext.ShellWord(budget.Namespace), safetext.ShellWord(budget.Name)),
	}
	if len(e.Budgets) > 1 {
		p.Fix = "Kubernetes never evicts a pod that several budgets cover. Narrow their selectors, or delete all but one."
	}
	return p
}

func explainOtherNodeDown(e *cluster.OtherNodeDownError) *Problem {
	p := &Problem{Cause: fmt.Sprintf("%s is not taken down, because %s %s.", e.Node, e.Other, e.Reason)}
	other := safetext.ShellWord(e.Other)
	if e.Stray {
		p.Fix = fmt.Sprintf("%s is not in this config. Bring it back, or if it is gone for good, run `bootui remove %s --dead`.", e.Other, other)
		return p
	}
	p.Fix = fmt.Sprintf("Bring %s back. If a config change broke it, correct the config and run `bootui up`, which repairs it first.\n"+
		"To carry on without it, pass --skip node/%s.", e.Other, other)
	return p
}
