package factory

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// released reports whether the factory builds images of a Talos version. No
// release has reached patch 50, which leaves room for a version that does not exist.
func released(version string) bool {
	v, err := semver.NewVersion(version)
	return err == nil && v.Major() == 1 && v.Patch() < 50
}

// officialExtensions are the commoner ones of the real catalogue.
func officialExtensions() []string {
	names := strings.Fields(`amd-ucode amdgpu binfmt-misc bnx2-bnx2x btrfs cloudflared crun drbd fuse3 gasket-driver gvisor i915
		intel-ice-firmware intel-ucode iscsi-tools kata-containers mdadm mei multipath-tools nfs-utils nfsd nfsrahead
		nonfree-kmod-nvidia-lts nonfree-kmod-nvidia-production nut-client nvidia-container-toolkit-lts
		nvidia-container-toolkit-production nvme-cli qemu-guest-agent realtek-firmware spin tailscale thunderbolt uinput
		usb-modem-drivers util-linux-tools v4l-uvc-drivers vc4 vmtoolsd-guest-agent wasmedge xe xen-guest-agent zfs`)
	for i, name := range names {
		names[i] = "siderolabs/" + name
	}
	return names
}

func listExtensions(w http.ResponseWriter, r *http.Request) {
	version := strings.TrimPrefix(r.PathValue("version"), "v")
	if !released(version) {
		http.Error(w, fmt.Sprintf("version %s is not available", version), http.StatusNotFound)
		return
	}
	var list []map[string]string
	for _, name := range officialExtensions() {
		list = append(list, map[string]string{"name": name, "ref": "ghcr.io/" + name + ":v1.0.0"})
	}
	_ = json.NewEncoder(w).Encode(list)
}
