package machine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/config/config"

	"bootui/internal/lab/fault"
)

const guestAgent = "siderolabs/qemu-guest-agent"

// stepExtensions starts the services of the system extensions, each once what it depends on is there.
func (s *system) stepExtensions() {
	for _, extension := range s.schematic().Extensions {
		var name, lacks string
		switch extension {
		case "siderolabs/iscsi-tools":
			name = "iscsid"
		case guestAgent:
			if name = "qemu-guest-agent"; s.has(fault.NoAgentDevice) {
				lacks = `file "/dev/virtio-ports/org.qemu.guest_agent.0" to exist`
			}
		case "siderolabs/tailscale", "siderolabs/nut-client", "siderolabs/cloudflared":
			name = strings.TrimPrefix(extension, "siderolabs/")
			if !slices.ContainsFunc(s.config.ExtensionServiceConfigs(), func(c config.ExtensionServiceConfig) bool { return c.Name() == name }) {
				lacks = "extension service config"
			}
		default:
			continue
		}
		switch svc := s.service("ext-" + name); {
		case svc.state == stateRunning:
		case lacks != "":
			svc.wait(lacks)
		default:
			svc.start()
		}
	}
}

// awaitedExtensions hold up the boot sequence, although no condition of MachineStatus names them.
func (s *system) awaitedExtensions() (awaited []string) {
	for _, svc := range s.services {
		if strings.HasPrefix(svc.id, "ext-") && svc.state != stateRunning {
			awaited = append(awaited, fmt.Sprintf(`service %q to be "up"`, svc.id))
		}
	}
	return awaited
}
