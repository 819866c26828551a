package kubelet

import (
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"bootui/internal/lab/fault"
	"bootui/internal/lab/host"
)

// imageName is the grammar of an image reference.
var imageName = regexp.MustCompile(`^([a-zA-Z0-9.-]+(:\d+)?/)?[a-z0-9]+([._/-]+[a-z0-9]+)*(:\w[\w.-]{0,127})?(@[a-z0-9]+:[0-9a-f]{32,})?$`)

func (s *Simulator) imageTrouble(pod *corev1.Pod) *trouble {
	containers := containersOf(pod)
	for _, c := range containers {
		if !imageName.MatchString(c.Image) || s.podStruck(pod, fault.InvalidImage) {
			return invalidImage(c)
		}
	}
	first := containers[0]
	ref := parseImage(first.Image)
	switch {
	case s.podStruck(pod, fault.ImagePull):
		return failedPull(first, "rpc error: code = NotFound desc = "+ref.unresolved(ref.String()+": not found"))
	case s.podStruck(pod, fault.ImageDenied):
		return failedPull(first, ref.unresolved("pull access denied, repository does not exist or may require authorization: "+
			"server message: insufficient_scope: authorization failed"))
	case s.podStruck(pod, fault.ImageDNS):
		return failedPull(first, ref.unresolved(fmt.Sprintf("failed to do request: Head %q: dial tcp: lookup %s on 127.0.0.53:53: server misbehaving",
			ref.manifestURL(), ref.host())))
	case s.podStruck(pod, fault.ImageRateLimit):
		return failedPull(first, fmt.Sprintf("failed to pull and unpack image %q: failed to copy: httpReadSeeker: failed open: "+
			"unexpected status code %s: 429 Too Many Requests - Server message: toomanyrequests: "+
			"You have reached your unauthenticated pull rate limit. https://www.docker.com/increase-rate-limit", ref, ref.manifestURL()))
	}
	return nil
}

func invalidImage(c corev1.Container) *trouble {
	message := fmt.Sprintf("Failed to apply default image tag %[1]q: couldn't parse image name %[1]q: invalid reference format", c.Image)
	return &trouble{
		container: c.Name, waiting: "InvalidImageName", message: message,
		warnings: []warning{{"InspectFailed", message}, {"Failed", "Error: InvalidImageName"}},
	}
}

func failedPull(c corev1.Container, message string) *trouble {
	return &trouble{
		container: c.Name, waiting: "ErrImagePull", message: message,
		warnings: []warning{{"Failed", fmt.Sprintf("Failed to pull image %q: %s", c.Image, message)}, {"Failed", "Error: ErrImagePull"}},
	}
}

// imageRef is an image's name with containerd's defaults filled in.
type imageRef struct{ registry, repository, tag string }

func parseImage(image string) imageRef {
	image, _, _ = strings.Cut(image, "@")
	image = host.FullName(image)
	tag := imageTag(image)
	registry, repository, _ := strings.Cut(strings.TrimSuffix(image, ":"+tag), "/")
	return imageRef{registry, repository, tag}
}

func (r imageRef) String() string { return r.registry + "/" + r.repository + ":" + r.tag }

func (r imageRef) host() string {
	if r.registry == "docker.io" {
		return "registry-1.docker.io"
	}
	return r.registry
}

func (r imageRef) manifestURL() string {
	return "https://" + r.host() + "/v2/" + r.repository + "/manifests/" + r.tag
}

func (r imageRef) unresolved(why string) string {
	return fmt.Sprintf("failed to pull and unpack image %[1]q: failed to resolve reference %[1]q: %s", r, why)
}
