package gates

import (
	"cmp"
	"context"

	"bootui/internal/cluster"
	"bootui/internal/cluster/kube"
	"bootui/internal/stages/step"
)

// Endpoint is the part that checks the real endpoint, also where the apps went
// through a control plane node, unless the app that provides it is out of scope.
func (g *Gates) Endpoint() Part {
	var watch endpointWatch
	return Part{
		Name:    "the API",
		Inspect: func(context.Context) []cluster.Finding { return watch.findings() },
		Probe: func(ctx context.Context) error {
			ctx, cancel := cluster.WithStallTimeout(ctx, replyTimeout)
			defer cancel()
			if g.Machines == nil || g.Config.Talos.EndpointProvidedBy == "" || !g.Scope.Has(step.AppID(g.Config.Talos.EndpointProvidedBy)) {
				client, err := g.Cluster.Client(ctx)
				if err != nil {
					return err
				}
				return watch.note(ctx, client.RecheckEndpoint(ctx, g.ignoredHosts()))
			}
			route, err := g.Kubeconfig.Endpoint(ctx)
			if err != nil {
				return err
			}
			if err := watch.note(ctx, route.Client.CheckEndpoint(ctx, g.ignoredHosts())); err != nil {
				return &cluster.EndpointNotProvidedError{App: g.Config.Talos.EndpointProvidedBy, Endpoint: route.Client.Server(), Err: err}
			}
			return nil
		},
	}
}

// SystemPods is the part that checks the control plane's pods and the cluster's DNS.
func (g *Gates) SystemPods() Part {
	objects := func(ctx context.Context) (*kube.Client, []kube.Object, error) {
		client, err := g.Cluster.Client(ctx)
		if err != nil {
			return nil, nil, err
		}
		dns := g.Scope.Has(step.Nodes) // it cannot run until nodes are Ready
		objects, err := client.SystemObjects(ctx, refs(g.inScope(g.Config.Talos.ControlPlanes())), dns)
		return client, objects, err
	}
	return Part{
		Name: "system pods",
		Probe: func(ctx context.Context) error {
			client, objects, err := objects(ctx)
			if err != nil || len(objects) == 0 {
				return cmp.Or(err, cluster.ErrNotChecked)
			}
			readiness, err := client.Ready(ctx, objects)
			return cmp.Or(err, readiness.Err())
		},
		Inspect: func(ctx context.Context) []cluster.Finding {
			client, objects, err := objects(kube.Impatient(ctx))
			if err != nil {
				return nil
			}
			return client.Inspect(ctx, objects)
		},
	}
}
