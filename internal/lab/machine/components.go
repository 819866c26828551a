package machine

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"

	"bootui/internal/lab/fault"
	"bootui/internal/lab/host"
	"bootui/internal/lab/release"
)

// components are the parts of Kubernetes on one node, which follow its config after a while.
type components struct {
	// wanted are the static pods that the config asks for, and running what the kubelet has made of them.
	wanted  []host.Component
	running *[]host.Component
	// none stands for running while that is nil.
	none []host.Component
	// changed is when each pod's config changed, or when the pod was replaced.
	changed map[string]time.Time
	// bootImage is that of the API server with which the node booted.
	bootImage string

	kubelet kubeletRun
}

// kubeletRun is one run of the kubelet service.
type kubeletRun struct {
	since      time.Time
	image      string
	args       []string
	registered bool
	// restarting is set until the next run. The node's pods go on meanwhile.
	restarting bool
}

// renderComponents gives a static pod the next config version whenever its settings change.
func (s *system) renderComponents() {
	c := &s.components
	if c.changed == nil {
		c.changed = map[string]time.Time{}
	}
	wanted := host.Components(s.config)
	for i, next := range wanted {
		last, found := named(c.wanted, next.Name)
		switch {
		case !found && next.Name == host.APIServer:
			c.bootImage = next.Image
		case !found:
		case last.Image == next.Image && slices.Equal(last.Args, next.Args):
			wanted[i] = last
		default:
			version, _ := strconv.Atoi(last.ConfigVersion)
			wanted[i].ConfigVersion, c.changed[next.Name] = strconv.Itoa(version+1), s.site.now
		}
	}
	c.wanted = wanted
}

func named(all []host.Component, name string) (host.Component, bool) {
	if at := slices.IndexFunc(all, func(c host.Component) bool { return c.Name == name }); at >= 0 {
		return all[at], true
	}
	return host.Component{}, false
}

// stepStaticPods renders the pods once etcd is healthy, and takes them away when it stops.
func (s *system) stepStaticPods() {
	c := &s.components
	if c.running == nil && !s.healthy("etcd") {
		return
	}
	var before, next []host.Component
	if c.running != nil {
		before = *c.running
	}
	if s.healthy("etcd") || s.running("etcd") && len(before) > 0 {
		for _, wanted := range c.wanted {
			next = append(next, s.roll(before, wanted))
		}
	}
	if c.running == nil || !reflect.DeepEqual(before, next) {
		c.running = &next
		s.site.stir()
	}
}

// roll leaves an outdated pod Ready for a moment, and then replaces it by one that takes a while to start.
func (s *system) roll(running []host.Component, wanted host.Component) host.Component {
	c := &s.components
	pod, found := named(running, wanted.Name)
	lasted := s.site.now.Sub(c.changed[wanted.Name])
	switch {
	case !found:
		pod = wanted
		pod.Starting = !s.fetch(s.podImages(), pod.Image)
	case pod.ConfigVersion != wanted.ConfigVersion && lasted >= rollTime && !s.has(fault.SlowStaticPods):
		pod, c.changed[wanted.Name] = wanted, s.site.now
		pod.Starting = true
	case pod.Starting:
		pod.Starting = !s.fetch(s.podImages(), pod.Image) || lasted < rollTime
	}
	pod.UnknownFlag = removedFlag(pod)
	if pod.Name == host.APIServer && pod.Image != c.bootImage && s.has(fault.NewAPIServerCrashes) {
		pod.UnknownFlag = "--insecure-port"
	}
	return pod
}

// removedFlag returns a flag that the component's version no longer has. It knows only a few.
func removedFlag(c host.Component) string {
	for _, arg := range c.Args {
		flag, _, _ := strings.Cut(arg, "=")
		removedIn, known := map[string]uint64{
			host.APIServer + " --insecure-port":                     24,
			host.APIServer + " --cloud-config":                      33,
			host.APIServer + " --cloud-provider":                    33,
			host.ControllerManager + " --pod-eviction-timeout":      27,
			host.ControllerManager + " --volume-host-cidr-denylist": 31,
		}[c.Name+" "+flag]
		if version, err := semver.NewVersion(release.ImageTag(c.Image)); known && err == nil && version.Minor() >= removedIn {
			return flag
		}
	}
	return ""
}

// followKubelet notes each new run of the kubelet, and restarts one that the config has outdated.
func (s *system) followKubelet() {
	if !s.running("kubelet") {
		return
	}
	run, svc, wanted := &s.components.kubelet, s.findService("kubelet"), s.config.Machine().Kubelet()
	switch {
	case !run.since.Equal(svc.since):
		*run = kubeletRun{since: svc.since, image: wanted.Image(), args: host.Flags(wanted.ExtraArgs())}
	case run.image != wanted.Image() || !slices.Equal(run.args, host.Flags(wanted.ExtraArgs())):
		s.restartKubelet()
	}
}

func (s *system) fetchKubelet() bool {
	return s.fetch(s.systemImages(), s.config.Machine().Kubelet().Image())
}

func (s *system) restartKubelet() {
	svc := s.service("kubelet")
	svc.set("Stopping", "Sending SIGTERM to task kubelet")
	svc.finish()
	svc.set(stateStarting, "Starting service")
	svc.wait(`service "cri" to be "up", time sync, network`)
	s.components.kubelet.restarting = true
}

// ServiceRestart serves the kubelet alone.
func (a machineAPI) ServiceRestart(_ context.Context, in *machineapi.ServiceRestartRequest) (*machineapi.ServiceRestartResponse, error) {
	a.site.mu.Lock()
	defer a.site.mu.Unlock()
	switch id := in.GetId(); {
	case a.findService(id) == nil:
		return nil, fmt.Errorf("service %q not defined", id)
	case id != "kubelet":
		return nil, fmt.Errorf("service %q doesn't support restart operation via API", id)
	case a.running(id):
		a.restartKubelet()
	}
	return &machineapi.ServiceRestartResponse{Messages: one(&machineapi.ServiceRestart{Resp: `Service "kubelet" restarted`})}, nil
}
