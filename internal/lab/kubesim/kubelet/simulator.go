// Package kubelet simulates everything in a cluster that needs containers:
// kubelets, a load balancer, a volume provisioner, and what pods would serve.
//
// Besides a lab's faults, which strike everywhere, one object can be told how
// to behave by these annotations:
//
//	bootlab/fault  on a pod, Service or claim: the name of a fault that strikes
//	               it, or "none". An image's tag may name a pod's fault too.
//	bootlab/delay  on a pod: how long it takes to start, in place of "1s"
//	bootlab/log    on a pod: what its containers write
//	bootlab/plays  on a pod: the controller of Flux whose part the lab plays for it
//	bootlab/deny   on any object: the reason for which webhooks deny it
package kubelet

import (
	"context"
	"log"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"bootui/internal/lab/authority"
	"bootui/internal/lab/fault"
)

const (
	faultAnnotation = "bootlab/fault"
	delayAnnotation = "bootlab/delay"
	logAnnotation   = "bootlab/log"
	playsAnnotation = "bootlab/plays"
	denyAnnotation  = "bootlab/deny"

	workers = 8
)

// Options connects a simulator to its cluster.
type Options struct {
	API    *rest.Config
	Fleet  *Fleet
	Faults *fault.Set
	Log    *log.Logger
	// Net is the lab's address prefix.
	Net string
	// Services is the range of the Services' addresses. Nothing dials them.
	Services netip.Prefix
	// Egress is the address that the API server sends its connections through.
	Egress string
	// Trusted is an authority that the API server trusts, and Foreign one that it does not.
	Trusted, Foreign *authority.Authority
}

// Simulator serves one run of an API server.
type Simulator struct {
	Options
	client  kubernetes.Interface
	dynamic dynamic.Interface
	cache   informers.SharedInformerFactory
	queue   workqueue.TypedRateLimitingInterface[task]
	egress  *egress

	// progress maps a pod's UID to its *podProgress.
	progress sync.Map
	// lostAt maps a stopped node's name to the time that it was missed.
	lostAt sync.Map
	// rebootedAt maps a node's name to the time that its kubelet came back from a reboot.
	rebootedAt sync.Map

	podAddresses, balancerAddresses atomic.Uint32
	// applied is the control plane whose manifests are in the cluster.
	applied deployer
	// admitting is when the controller manager was first seen to work.
	admitting atomic.Pointer[time.Time]
}

type kind string

const (
	kindNode       kind = "node"
	kindPod        kind = "pod"
	kindService    kind = "service"
	kindClaim      kind = "claim"
	kindRequest    kind = "certificate request"
	kindValidating kind = "validating webhooks"
	kindMutating   kind = "mutating webhooks"
	kindManifests  kind = "manifests"
	kindAPIService kind = "APIService"
	kindFlux       kind = "Flux controller"
)

// task names something to bring up to date.
type task struct {
	kind kind
	cache.ObjectName
}

func named(k kind, name string) task { return task{k, cache.ObjectName{Name: name}} }

// New starts to listen for the API server's connections. Call Close to stop.
func New(opts Options) (*Simulator, error) {
	typed := rest.CopyConfig(opts.API)
	typed.ContentType = runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(typed)
	if err != nil {
		return nil, err
	}
	s := &Simulator{
		Options: opts,
		client:  client,
		cache:   informers.NewSharedInformerFactory(client, 0),
	}
	if s.dynamic, err = dynamic.NewForConfig(opts.API); err != nil {
		return nil, err
	}
	if err := s.cache.Core().V1().Pods().Informer().AddIndexers(podIndexes()); err != nil {
		return nil, err
	}
	if s.egress, err = s.listenForEgress(); err != nil {
		return nil, err
	}
	s.queue = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[task](20*time.Millisecond, time.Second))
	return s, nil
}

// Close frees what New took.
func (s *Simulator) Close() {
	s.queue.ShutDown()
	s.egress.close()
}

// Run simulates until ctx ends.
func (s *Simulator) Run(ctx context.Context) {
	// client-go would report a dying API server on the lab's standard error.
	ctx = logr.NewContext(ctx, logr.Discard())
	var running sync.WaitGroup
	defer running.Wait()
	defer s.queue.ShutDown()

	watched := s.watch()
	for _, informer := range watched {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	for _, informer := range watched {
		if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			return
		}
	}
	s.Fleet.follow(func(node string) {
		s.queue.Add(named(kindNode, node))
		s.queue.Add(named(kindManifests, ""))
		s.queuePodsOn(node)
	})
	for range workers {
		running.Go(func() { s.work(ctx) })
	}
	for ctx.Err() == nil {
		changed := s.Faults.Changed()
		s.queueEverything(watched)
		select {
		case <-ctx.Done():
		case <-changed:
		}
	}
}

func (s *Simulator) work(ctx context.Context) {
	for {
		t, stopped := s.queue.Get()
		if stopped {
			return
		}
		if err := s.sync(ctx, t); err == nil || ctx.Err() != nil {
			s.queue.Forget(t)
		} else {
			if s.queue.NumRequeues(t) == 5 && !apierrors.IsConflict(err) {
				s.Log.Printf("%s %s: %v", t.kind, t.ObjectName, err)
			}
			s.queue.AddRateLimited(t)
		}
		s.queue.Done(t)
	}
}

func (s *Simulator) sync(ctx context.Context, t task) error {
	switch t.kind {
	case kindNode:
		return s.syncNode(ctx, t.Name)
	case kindPod:
		return s.syncPod(ctx, t)
	case kindService:
		return s.syncService(ctx, t)
	case kindClaim:
		return s.syncClaim(ctx, t)
	case kindRequest:
		return s.syncServingRequest(ctx, t.Name)
	case kindValidating:
		return s.trustValidating(ctx, t.Name)
	case kindMutating:
		return s.trustMutating(ctx, t.Name)
	case kindAPIService:
		return s.syncBrokenAPIService(ctx)
	case kindFlux:
		return s.playFlux(ctx, t)
	default:
		return s.applyManifests(ctx)
	}
}

// struck reports whether a fault strikes an object, by the lab's faults or its
// own annotation.
func (s *Simulator) struck(name fault.Name, annotations map[string]string, node string) bool {
	told := annotations[faultAnnotation]
	return told == string(name) || told != "none" && s.Faults.Has(name, node)
}

// settled treats a write whose aim is already met as a success.
func settled(err error) error {
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// gone treats a missing object as one that needs no more work.
func gone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
