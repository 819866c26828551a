package machine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	machineapi "github.com/siderolabs/talos/pkg/machinery/api/machine"
	"google.golang.org/protobuf/types/known/timestamppb"

	"bootui/internal/lab/fault"
)

// Service states, as Talos spells them.
const (
	stateStarting  = "Starting"
	stateWaiting   = "Waiting"
	statePreparing = "Preparing"
	stateRunning   = "Running"
	stateFinished  = "Finished"
	stateFailed    = "Failed"
)

const maxServiceEvents = 64

type health int

const (
	healthUnknown health = iota
	healthy
	unhealthy
)

type service struct {
	sys       *system
	id        string
	state     string
	since     time.Time // of the state
	health    health
	checked   time.Time
	complaint string // the failing health check's message
	events    []*machineapi.ServiceEvent
}

func (s *system) earlyServices() []string {
	if s.container {
		return []string{"machined", "containerd"}
	}
	return []string{"machined", "containerd", "udevd", "syslogd", "auditd"}
}

func (s *system) findService(id string) *service {
	for _, svc := range s.services {
		if svc.id == id {
			return svc
		}
	}
	return nil
}

// service returns a service, and starts it if it is not loaded yet.
func (s *system) service(id string) *service {
	svc := s.findService(id)
	if svc == nil {
		svc = &service{sys: s, id: id}
		svc.set(stateStarting, "Starting service")
		s.services = append(s.services, svc)
	}
	return svc
}

func (s *system) unload(id string) {
	s.services = slices.DeleteFunc(s.services, func(svc *service) bool { return svc.id == id })
}

func (s *system) running(id string) bool {
	svc := s.findService(id)
	return svc != nil && svc.state == stateRunning
}

func (s *system) healthy(id string) bool { return s.running(id) && s.findService(id).health == healthy }

func (svc *service) set(state, message string) {
	if last := len(svc.events) - 1; last >= 0 && svc.state == state && svc.events[last].GetMsg() == message {
		return
	}
	if state != svc.state {
		svc.state, svc.since = state, svc.sys.site.now
	}
	svc.sys.site.stir()
	svc.events = append(svc.events[max(len(svc.events)+1-maxServiceEvents, 0):],
		&machineapi.ServiceEvent{State: state, Msg: message, Ts: timestamppb.New(svc.sys.clock())})
	svc.sys.publish(&machineapi.ServiceStateEvent{
		Service: svc.id, Message: message,
		Action: machineapi.ServiceStateEvent_Action(machineapi.ServiceStateEvent_Action_value[strings.ToUpper(state)]),
	})
	svc.sys.logf("machined", "service[%s](%s): %s", svc.id, state, message)
}

func (svc *service) elapsed() time.Duration { return svc.sys.site.now.Sub(svc.since) }

func (svc *service) wait(what string) { svc.set(stateWaiting, "Waiting for "+what) }

// prepare reports whether the pre state has lasted long enough.
func (svc *service) prepare() bool {
	svc.set(statePreparing, "Running pre state")
	return svc.elapsed() >= pullTime
}

func (svc *service) start() {
	svc.health = healthUnknown
	svc.set(stateRunning, fmt.Sprintf("Started task %s (PID %d) for container %[1]s", svc.id, 2000+len(svc.sys.journal.items)))
}

// check records a health check. An empty complaint passes it.
func (svc *service) check(complaint string) {
	svc.complaint, svc.checked = complaint, svc.sys.site.now
	if complaint == "" {
		svc.health = healthy
		svc.set(stateRunning, "Health check successful")
		return
	}
	svc.health = unhealthy
	svc.set(stateRunning, "Health check failed: "+complaint)
}

// run starts a service that is healthy at once.
func (svc *service) run() {
	if svc.state != stateRunning {
		svc.start()
		svc.check("")
	}
}

// restarting reports whether the service has exited, and Talos is about to start it again.
func (svc *service) restarting() bool {
	return svc.state == stateWaiting && strings.Contains(svc.events[len(svc.events)-1].GetMsg(), "going to restart")
}

func (svc *service) finish() {
	svc.health = unhealthy
	svc.set(stateFinished, "Service finished successfully")
}

func (s *system) stepServices() {
	s.service("cri").run()
	s.stepExtensions()
	if s.controlPlane() {
		s.stepTrustd()
		s.stepEtcd()
	}
	s.stepKubelet()
}

// stepAPID starts apid once it has a certificate. A worker's comes from trustd.
func (s *system) stepAPID() {
	if s.controlPlane() {
		s.keys.issuer = s.config.Machine().Security().IssuingCA()
	} else if s.keys.issuer == nil {
		for peer := range s.peers {
			if peer.running("trustd") && peer.config.Machine().Security().Token() == s.config.Machine().Security().Token() {
				s.keys.issuer = peer.keys.issuer
				break
			}
		}
	}
	if s.keys.issuer == nil {
		s.service("apid").wait("api certificates")
		if s.elapsed() >= criTime && s.first("CSR") {
			s.logError("controller-runtime", "controller failed", "secrets.APIController", fmt.Errorf("failed to sign API server CSR: %w",
				unreachable("Error while dialing: dial tcp "+s.config.Cluster().Endpoint().Hostname()+":50001: connect: connection refused")))
		}
		return
	}
	s.service("apid").run()
}

func (s *system) stepTrustd() {
	if svc := s.service("trustd"); s.timeSynced {
		svc.run()
	} else if svc.state != stateRunning {
		svc.wait("time sync")
	}
}

func (s *system) stepKubelet() {
	if s.overlaps() {
		if s.due("node IP") {
			s.logError("controller-runtime", "no suitable node IP found, please make sure .machine.kubelet.nodeIP filters "+
				"and pod/service subnets are set up correctly", "k8s.NodeIPController", nil)
		}
		if !s.running("kubelet") {
			return
		}
	}
	switch svc := s.service("kubelet"); {
	case svc.restarting():
		if svc.elapsed() >= kubeletCrashTime {
			svc.start()
			svc.health = unhealthy // it is not checked again before its next exit
		}
	case svc.state == stateRunning && s.has(fault.KubeletCrashes):
		if svc.elapsed() >= kubeletCrashTime {
			s.exitKubelet(svc)
		}
	case svc.state == stateRunning:
		if svc.elapsed() >= healthTime {
			svc.check("")
		}
		was := s.kubernetes
		if s.joinKubernetes(); s.kubernetes != was {
			s.site.stir()
		}
	case !s.timeSynced:
		svc.wait("time sync")
	default:
		if ready := svc.prepare(); s.pull(s.config.Machine().Kubelet().Image(), fault.KubeletImagePull) && s.fetchKubelet() && ready {
			svc.start()
			s.logf("kubelet", `{"caller":"app/server.go:1262","msg":"Started kubelet","v":0}`)
		}
	}
}

func (s *system) exitKubelet(svc *service) {
	const last = `{"caller":"kubelet/kubelet.go:1703","msg":"Failed to start ContainerManager","err":"root container [kubepods] doesn't exist"}`
	s.logf("kubelet", last)
	svc.health, svc.complaint = unhealthy, ""
	svc.set(stateWaiting, fmt.Sprintf(`Error running Containerd(kubelet), going to restart forever: task "kubelet" failed: exit code 1 (last log %q)`, last))
}
