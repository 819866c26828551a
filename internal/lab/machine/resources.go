package machine

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	cosiapi "github.com/cosi-project/runtime/api/v1alpha1"
	"github.com/cosi-project/runtime/pkg/resource"
	"github.com/cosi-project/runtime/pkg/resource/meta"
	"github.com/cosi-project/runtime/pkg/safe"
	"github.com/cosi-project/runtime/pkg/state"
	"github.com/cosi-project/runtime/pkg/state/impl/inmem"
	"github.com/cosi-project/runtime/pkg/state/impl/namespaced"
	cosiserver "github.com/cosi-project/runtime/pkg/state/protobuf/server"
	"github.com/cosi-project/runtime/pkg/state/registry"
	"github.com/siderolabs/talos/pkg/machinery/role"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

var namespaces = []resource.Namespace{
	"cluster", "cluster-raw", "config", "controlplane", "cri", "etcd", "files", "hardware", "k8s", "kubespan",
	"network", "network-config", "perf", "runtime", "secrets",
}

// source derives the resources of one type from the state of a system.
type source struct {
	kind   meta.ResourceWithRD
	derive func(*system) []resource.Resource
}

func derived[R meta.ResourceWithRD](derive func(*system) []R) source {
	kind := reflect.New(reflect.TypeFor[R]().Elem()).Interface().(R)
	return source{kind, func(s *system) (all []resource.Resource) {
		for _, r := range derive(s) {
			all = append(all, r)
		}
		return all
	}}
}

// onceConfigured is a type that a node in maintenance mode has none of.
func onceConfigured[R meta.ResourceWithRD](derive func(*system) []R) source {
	return derived(func(s *system) []R {
		if !s.configured() {
			return nil
		}
		return derive(s)
	})
}

// empty is a type that exists on a node, and that the lab has none of.
func empty[R meta.ResourceWithRD]() source { return derived(func(*system) []R { return nil }) }

// with fills in a resource.
func with[S any, R interface{ TypedSpec() *S }](r R, spec S) R {
	*r.TypedSpec() = spec
	return r
}

// catalogue is the resource types, and the meta namespace that describes them.
type catalogue struct {
	sources map[resource.Type]source
	meta    state.State
}

func newCatalogue() (*catalogue, error) {
	ctx := context.Background()
	c := &catalogue{sources: map[resource.Type]source{}, meta: state.WrapCore(inmem.NewState(meta.NamespaceName))}
	spaces, types := registry.NewNamespaceRegistry(c.meta), registry.NewResourceRegistry(c.meta)
	err := errors.Join(spaces.RegisterDefault(ctx), types.RegisterDefault(ctx))
	for _, name := range namespaces {
		err = errors.Join(err, spaces.Register(ctx, name, ""))
	}
	for _, src := range slices.Concat(runtimeSources(), installSources(), hardwareSources(), networkSources(), clusterSources(), kubernetesSources()) {
		c.sources[src.kind.ResourceDefinition().Type] = src
		err = errors.Join(err, types.Register(ctx, src.kind))
	}
	return c, err
}

// resources is a boot's COSI state. A type is brought up to date only when it
// is read, and while it is watched.
type resources struct {
	mu    sync.Mutex
	state state.CoreState
}

func (s *system) newState() state.CoreState {
	return namespaced.NewState(func(name resource.Namespace) state.CoreState {
		if name == meta.NamespaceName {
			return s.site.catalogue.meta
		}
		return inmem.Build(name)
	})
}

func (s *system) stateServer(roles role.Set) cosiapi.StateServer {
	return cosiserver.NewState(state.Filter(s.resources.state, func(ctx context.Context, access state.Access) error {
		if err := s.site.catalogue.authorize(ctx, access, roles); err != nil {
			return err
		}
		if access.Verb == state.Watch {
			go poll(ctx, func() bool { return s.refresh(ctx, access) != nil }) //nolint:errcheck // it ends with the watch
		}
		return s.refresh(ctx, access)
	}))
}

func (c *catalogue) authorize(ctx context.Context, access state.Access, roles role.Set) error {
	if !access.Verb.Readonly() {
		return status.Error(codes.PermissionDenied, "write access is not allowed")
	}
	definition, err := safe.StateGetByID[*meta.ResourceDefinition](ctx, c.meta, strings.ToLower(access.ResourceType))
	switch {
	case err != nil:
		return status.Errorf(codes.PermissionDenied, "resource type %q is not supported", access.ResourceType)
	case definition.TypedSpec().Sensitivity == meta.Sensitive && !roles.Includes(role.Admin):
		return errNotAuthorized
	case access.ResourceNamespace != meta.NamespaceName && !slices.Contains(namespaces, access.ResourceNamespace):
		return status.Errorf(codes.PermissionDenied, "namespace %q is not supported", access.ResourceNamespace)
	}
	return nil
}

func (s *system) refresh(ctx context.Context, access state.Access) error {
	src, ok := s.site.catalogue.sources[access.ResourceType]
	if !ok {
		return nil
	}
	s.resources.mu.Lock()
	defer s.resources.mu.Unlock()
	store := s.resources.state
	stored, err := store.List(ctx, resource.NewMetadata(access.ResourceNamespace, access.ResourceType, "", resource.VersionUndefined))
	stale := map[resource.ID]resource.Resource{}
	for _, r := range stored.Items {
		stale[r.Metadata().ID()] = r
	}
	for _, r := range locked(s.site, func() []resource.Resource { return src.derive(s) }) {
		if r.Metadata().Namespace() != access.ResourceNamespace {
			continue
		}
		err = errors.Join(err, put(ctx, store, stale[r.Metadata().ID()], r))
		delete(stale, r.Metadata().ID())
	}
	for _, r := range stale {
		err = errors.Join(err, store.Destroy(ctx, r.Metadata()))
	}
	if err != nil {
		return fmt.Errorf("refresh %s: %w", access.ResourceType, err)
	}
	return nil
}

// put stores r in place of old, which may be nil. If r has a version, it is stored until it has reached that.
func put(ctx context.Context, store state.CoreState, old, r resource.Resource) (err error) {
	wanted := r.Metadata().Version().Value()
	if old == nil {
		err = store.Create(ctx, r)
	} else if r.Metadata().SetVersion(old.Metadata().Version()); !reflect.DeepEqual(old.Spec(), r.Spec()) {
		err = store.Update(ctx, r)
	}
	for err == nil && r.Metadata().Version().Value() < wanted {
		err = store.Update(ctx, r)
	}
	return err
}
