package machine

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/api/common"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"bootui/internal/lab/fault"
	"bootui/internal/lab/host"
	"bootui/internal/lab/release"
)

var errImageNotFound = errors.New("not found")

// images returns one of containerd's namespaces, on the CRI volume.
func (n *node) images(namespace common.ContainerdNamespace) *host.Images {
	if n.imageStores == nil {
		n.imageStores = map[common.ContainerdNamespace]*host.Images{}
	}
	if n.imageStores[namespace] == nil {
		n.imageStores[namespace] = &host.Images{PullTime: n.site.opts.PullTime}
	}
	return n.imageStores[namespace]
}

func (n *node) systemImages() *host.Images { return n.images(common.ContainerdNamespace_NS_SYSTEM) }

func (n *node) podImages() *host.Images { return n.images(common.ContainerdNamespace_NS_CRI) }

// fetch reports whether an image has arrived, and keeps the clock ticking until it has.
func (s *system) fetch(store *host.Images, image string) bool {
	left := store.Pull(image)
	if left > 0 {
		s.site.stirred = s.site.now
	}
	return left == 0
}

func (s *system) imageStore(namespace common.ContainerdNamespace) (*host.Images, error) {
	s.site.mu.Lock()
	defer s.site.mu.Unlock()
	switch {
	case !s.running("cri"):
		return nil, status.Error(codes.Unavailable,
			`error connecting to containerd: failed to dial "/run/containerd/containerd.sock": context deadline exceeded`)
	case namespace == common.ContainerdNamespace_NS_UNKNOWN:
		return nil, status.Errorf(codes.InvalidArgument, "invalid namespace %s", namespace)
	}
	return s.images(namespace), nil
}

func (a machineAPI) ImageList(in *machineapi.ImageListRequest, stream grpc.ServerStreamingServer[machineapi.ImageListResponse]) error {
	store, err := a.imageStore(in.GetNamespace())
	if err != nil {
		return err
	}
	for _, name := range store.List() {
		image := &machineapi.ImageListResponse{Name: name, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(name))), Size: 30 * mebibyte}
		if err := stream.Send(image); err != nil {
			return err
		}
	}
	return nil
}

func (a machineAPI) ImagePull(ctx context.Context, in *machineapi.ImagePullRequest) (*machineapi.ImagePullResponse, error) {
	store, err := a.imageStore(in.GetNamespace())
	if err == nil {
		err = a.pullInCall(ctx, store, in.GetReference())
	}
	if errors.Is(err, errImageNotFound) {
		return nil, status.Errorf(codes.NotFound, "error pulling image: %s", err)
	}
	return &machineapi.ImagePullResponse{Messages: one(&machineapi.ImagePull{})}, err
}

// pullInCall skips an image that is there. Like Talos, it goes on trying a registry that is out of reach.
func (s *system) pullInCall(ctx context.Context, store *host.Images, image string) (err error) {
	name := host.FullName(image)
	if slices.Contains(store.List(), name) {
		return nil
	}
	if ended := s.site.await(ctx, func() bool {
		if !s.pull(name, "") || s.has(fault.PullStalls) {
			return false
		}
		err = s.findImage(name)
		return err != nil || store.Pull(name) == 0
	}); ended != nil {
		return status.FromContextError(ended).Err()
	}
	if err != nil {
		return fmt.Errorf("failed to pull image %[1]q: failed to resolve reference %[1]q: %[1]s: %w", name, err)
	}
	return nil
}

// findImage is the registry's answer. The faults of the apps' images spare Talos's and Kubernetes's own.
func (s *system) findImage(image string) error {
	installer := strings.Contains(image, "installer")
	own := installer || strings.HasPrefix(image, "registry.k8s.io/") || strings.HasPrefix(image, "ghcr.io/siderolabs/")
	struck := func(name fault.Name) bool { return !own && s.has(name) || release.ImageTag(image) == string(name) }
	switch {
	case s.has(fault.PullFails), struck(fault.ImagePull), s.has(fault.KubeletImagePull) && strings.Contains(image, "/kubelet:"):
		return errImageNotFound
	case struck(fault.ImageDenied):
		return errors.New("pull access denied, repository does not exist or may require authorization")
	case installer:
		if _, err := s.readInstaller(image); err != nil {
			return errImageNotFound
		}
	}
	return nil
}
