// Package release knows how the Talos releases that the lab simulates differ in
// the machine configs that they accept.
package release

import (
	"fmt"

	"github.com/Masterminds/semver/v3"
)

// Release is a version of Talos.
type Release struct {
	// Tag is the full version, such as v1.12.6.
	Tag   string
	Minor int
	Patch int
}

// Oldest returns the oldest release that the lab simulates.
func Oldest() Release { return Release{Tag: "v1.10.9", Minor: 10, Patch: 9} }

// defaultKubernetes is, by Talos minor version, a Kubernetes version that fits.
var defaultKubernetes = map[int]string{10: "v1.33.6", 11: "v1.34.1", 12: "v1.35.2", 13: "v1.35.2", 14: "v1.35.2"}

// Parse reads a version from v1.10 to v1.14.
func Parse(tag string) (Release, error) {
	v, err := semver.NewVersion(tag)
	if err != nil || v.Major() != 1 || defaultKubernetes[int(v.Minor())] == "" {
		return Release{}, fmt.Errorf("the lab simulates Talos v1.10 to v1.14, not %q", tag)
	}
	return Release{Tag: "v" + v.String(), Minor: int(v.Minor()), Patch: int(v.Patch())}, nil
}

// Kubernetes returns a Kubernetes version that the release supports.
func (r Release) Kubernetes() string { return defaultKubernetes[r.Minor] }

// MaintenanceByAPID reports whether apid serves maintenance mode, in place of a
// separate server with few calls.
func (r Release) MaintenanceByAPID() bool { return r.Minor >= 13 }

// RebootsOnApply reports whether applying a config can reboot a configured node.
func (r Release) RebootsOnApply() bool { return r.Minor < 14 }

// RefusesOverlappingApplies reports whether an apply fails while another is served.
func (r Release) RefusesOverlappingApplies() bool {
	return r.Minor > 12 || r.Minor == 12 && r.Patch >= 9
}

// RefusesApplyWhileRebooting reports whether an apply that reboots shuts out later ones.
func (r Release) RefusesApplyWhileRebooting() bool {
	return r.RefusesOverlappingApplies() && r.RebootsOnApply()
}

// HasClassicInstaller reports whether ghcr.io/siderolabs/installer exists for the release.
func (r Release) HasClassicInstaller() bool { return r.Minor < 14 }

// checkKubernetes tests a version against the six minor versions that each release supports.
func (r Release) checkKubernetes(v *semver.Version) error {
	const oldestOffset, newestOffset = 18, 23
	switch minor := int(v.Minor()); {
	case minor < r.Minor+oldestOffset:
		return fmt.Errorf("version of Kubernetes %s is too old to be used with Talos %s", v, r.Tag[1:])
	case minor > r.Minor+newestOffset:
		return fmt.Errorf("version of Kubernetes %s is too new to be used with Talos %s", v, r.Tag[1:])
	}
	return nil
}
