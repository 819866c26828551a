package diagnose

import (
	"fmt"

	"bootui/internal/cluster"
)

// leasePages explain two runs that meet in one cluster.
func leasePages() []Page {
	return []Page{{
		Code: "lease-held", Title: "Another run is changing this cluster",
		About:     "One bootui at a time changes a cluster. It holds the Lease kube-system/bootui, which lapses ten seconds after its holder dies.",
		Fix:       "Wait for the other run to end, or stop it. This one then carries on by itself.",
		Retryable: true,
		Rules: []Rule{{
			Grace: 5 * briefly, // a dead run's lease has lapsed by then
			Match: onError(func(e *cluster.LeaseHeldError) *Problem {
				return &Problem{Cause: fmt.Sprintf("Another bootui run, on %s, is changing this cluster.", e.Holder)}
			}),
		}},
	}, {
		Code: "lease-lost", Title: "Another run has taken over this cluster",
		About: "This run did not renew its lease for ten seconds, as when a laptop sleeps, and another run took it. " +
			"This one stopped, so that the two cannot undo each other's work.",
		Fix:       "Let the other run finish, then retry.",
		Retryable: true,
		Rules:     []Rule{{Match: onSentinel(cluster.ErrLeaseLost, "This run lost the cluster's lease to another, and stopped its work.")}},
	}}
}
