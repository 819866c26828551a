package release

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/pmezard/go-difflib/difflib"
	"github.com/siderolabs/talos/pkg/machinery/config/container"
	"github.com/siderolabs/talos/pkg/machinery/config/encoder"
	"github.com/siderolabs/talos/pkg/machinery/config/types/v1alpha1"
)

// Diff compares two configs as a dry run does, secrets and all. from may be nil.
func Diff(from, to *Config) (string, error) {
	var before string
	after, err := to.Canonical()
	if err == nil && from != nil {
		before, err = from.Canonical()
	}
	if err != nil {
		return "", err
	}
	return unified(before, after)
}

// unified stands in for machinery's textdiff, which panics on some ordinary changes.
func unified(before, after string) (string, error) {
	return difflib.GetUnifiedDiffString(difflib.UnifiedDiff{
		A: slices.Collect(strings.Lines(before)), B: slices.Collect(strings.Lines(after)), FromFile: "a", ToFile: "b", Context: 3,
	})
}

// CheckImmediate returns Talos's error if a change needs a reboot.
func CheckImmediate(from, to *Config) error {
	current := from.RawV1Alpha1()
	rest := withLiveSettings(to.RawV1Alpha1().DeepCopy(), current)
	before, beforeErr := container.NewV1Alpha1(current).EncodeString(encoder.WithComments(encoder.CommentsDisabled))
	after, afterErr := container.NewV1Alpha1(rest).EncodeString(encoder.WithComments(encoder.CommentsDisabled))
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return err
	}
	diff, err := unified(before, after)
	if err != nil || diff == "" {
		return err
	}
	return fmt.Errorf("this config change can't be applied in immediate mode\ndiff:\n%s", diff)
}

// withLiveSettings overwrites in c all that can change without a reboot.
//
//nolint:staticcheck // deprecated settings can still change
func withLiveSettings(c, from *v1alpha1.Config) *v1alpha1.Config {
	c.ConfigDebug, c.ClusterConfig = from.ConfigDebug, from.ClusterConfig
	m, old := c.MachineConfig, from.MachineConfig
	m.MachineCA, m.MachineAcceptedCAs, m.MachineCertSANs = old.MachineCA, old.MachineAcceptedCAs, old.MachineCertSANs
	m.MachineTime, m.MachineInstall, m.MachineNetwork = old.MachineTime, old.MachineInstall, old.MachineNetwork
	m.MachineSysfs, m.MachineSysctls, m.MachineKernel = old.MachineSysfs, old.MachineSysctls, old.MachineKernel
	m.MachineLogging, m.MachineControlPlane = old.MachineLogging, old.MachineControlPlane
	m.MachineKubelet, m.MachineRegistries, m.MachinePods = old.MachineKubelet, old.MachineRegistries, old.MachinePods
	m.MachineSeccompProfiles, m.MachineNodeAnnotations = old.MachineSeccompProfiles, old.MachineNodeAnnotations
	m.MachineNodeLabels, m.MachineNodeTaints = old.MachineNodeLabels, old.MachineNodeTaints
	if f, old := m.MachineFeatures, old.MachineFeatures; f != nil && old != nil {
		f.KubernetesTalosAPIAccessConfig = old.KubernetesTalosAPIAccessConfig
		f.KubePrismSupport, f.HostDNSSupport = old.KubePrismSupport, old.HostDNSSupport
		f.ImageCacheSupport, f.FeatureNodeAddressSortAlgorithm = old.ImageCacheSupport, old.FeatureNodeAddressSortAlgorithm
	}
	return c
}

// CheckImages lists the Kubernetes images of c that the release cannot run.
// Releases before 1.11 do not check.
func (r Release) CheckImages(c *Config) (problems []error) {
	if r.Minor < 11 || c.RawV1Alpha1() == nil {
		return nil
	}
	check := func(name, image string) {
		if err := r.checkImage(image); err != nil {
			problems = append(problems, fmt.Errorf("%s image is not valid: %w", name, err))
		}
	}
	check("kubelet", c.Machine().Kubelet().Image())
	if c.Machine().Type().IsControlPlane() {
		check("kube-apiserver", c.Cluster().APIServer().Image())
		check("kube-controller-manager", c.Cluster().ControllerManager().Image())
		check("kube-scheduler", c.Cluster().Scheduler().Image())
	}
	return problems
}

func (r Release) checkImage(image string) error {
	version, err := semver.NewVersion(ImageTag(image))
	if err != nil {
		return fmt.Errorf("failed to parse Kubernetes version from image reference %q: %w", image, err)
	}
	return r.checkKubernetes(version)
}

// ImageTag returns the tag of an image reference, which may be empty.
func ImageTag(image string) string {
	image, _, _ = strings.Cut(image, "@")
	_, tag, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	return tag
}
