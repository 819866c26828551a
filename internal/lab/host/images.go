package host

import (
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

// Images is one of a machine's stores of images. It is safe for concurrent use.
type Images struct {
	// PullTime is how long each image takes to arrive.
	PullTime time.Duration

	mu      sync.Mutex
	arrival map[string]time.Time
}

// Pull begins to pull an image unless that was done before, and returns how long it still takes.
func (i *Images) Pull(image string) time.Duration {
	if i == nil {
		return 0
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.arrival == nil {
		i.arrival = map[string]time.Time{}
	}
	name := FullName(image)
	if i.arrival[name].IsZero() {
		i.arrival[name] = time.Now().Add(i.PullTime)
	}
	return max(time.Until(i.arrival[name]), 0)
}

// List returns the full names of the images that have arrived.
func (i *Images) List() (names []string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	for name, at := range i.arrival {
		if !at.After(time.Now()) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// FullName fills in containerd's defaults: the registry docker.io and the tag latest.
func FullName(image string) string {
	switch registry, _, nested := strings.Cut(image, "/"); {
	case !nested:
		image = "docker.io/library/" + image
	case !strings.ContainsAny(registry, ".:") && registry != "localhost":
		image = "docker.io/" + image
	}
	if !strings.Contains(path.Base(image), ":") {
		image += ":latest"
	}
	return image
}
