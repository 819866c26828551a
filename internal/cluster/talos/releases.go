package talos

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// LatestPatch is the newest version of a Talos release that bootui knows to exist, or else the release's first.
func LatestPatch(release Minor) string {
	if version, known := map[Minor]string{10: "v1.10.9", 11: "v1.11.6", 12: "v1.12.11", 13: "v1.13.9", 14: Current}[release]; known {
		return version
	}
	return fmt.Sprintf("v1.%d.0", release)
}

// NewerEtcd reports whether a release comes with a newer minor version of etcd than the release before it.
// That is assumed of a release that bootui does not know.
func NewerEtcd(release Minor) bool { return release == 11 || release >= 14 }

// VersionOf returns the version in an image's tag, without a variant such as -fat. It is empty if the tag is no version.
func VersionOf(image string) string {
	tag := imageTag(image)
	if _, err := MinorOf(tag); err != nil {
		return ""
	}
	return withV(tag)
}

// SameVersion reports whether a kubelet that reports one version can come from an image
// that is tagged with the other. A tag may have a suffix that the program does not know of.
func SameVersion(a, b string) bool {
	x, errX := semver.NewVersion(a)
	y, errY := semver.NewVersion(b)
	return errX == nil && errY == nil && x.Major() == y.Major() && x.Minor() == y.Minor() && x.Patch() == y.Patch()
}

// WithImage returns the config with another image for one component of Kubernetes, and all else as it is.
func (c *Config) WithImage(name, image string) (*Config, error) {
	if _, has := c.Images[name]; !has {
		return nil, fmt.Errorf("a worker's machine config has no %s", name)
	}
	return c.with(components[slices.IndexFunc(components, func(part component) bool { return part.name == name })].image(), image)
}

// PlainInstaller reports whether an image is known to have no extension, overlay or kernel argument.
func PlainInstaller(image string) bool {
	return strings.HasPrefix(image, "ghcr.io/siderolabs/installer:") || strings.Contains(image, "/"+Schematic{}.ID())
}

// FromFactory reports whether an image's name says which schematic a node will report once it runs it.
func FromFactory(image string) bool { return PlainInstaller(image) || SchematicOf(image) != "" }

// Parts names what the schematic adds to Talos: extensions, the overlay and kernel
// arguments. An argument comes without its value, which can be a secret.
func (s Schematic) Parts() (parts []string) {
	doc := s.content()
	for _, name := range doc.Customization.SystemExtensions.Official {
		parts = append(parts, path.Base(renamedExtension(name)))
	}
	if doc.Overlay.Name != "" {
		parts = append(parts, doc.Overlay.Name)
	}
	for _, argument := range doc.Customization.ExtraKernelArgs {
		name, _, _ := strings.Cut(argument, "=")
		parts = append(parts, name)
	}
	return slices.Compact(slices.Sorted(slices.Values(parts)))
}

// Own reports whether Talos itself wrote the manifest. The others are the config's inline
// and extra manifests, and a CNI's or a cloud provider's, which are named by their URLs.
func (m Manifest) Own() bool { return !strings.HasPrefix(m.ID, "99-") && !strings.Contains(m.ID, "/") }
