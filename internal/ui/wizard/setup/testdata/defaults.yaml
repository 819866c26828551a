# yaml-language-server: $schema=./bootui.schema.json
# No secrets here: commit it. `bootui plan` checks it; `bootui up` runs it.
version: 1
name: homelab

talos:
  # renovate: datasource=github-releases depName=siderolabs/talos
  version: v1.14.2
  # renovate: datasource=docker depName=ghcr.io/siderolabs/kubelet
  kubernetesVersion: v1.37.0
  secrets: secrets.yaml # made on the first run: back it up
  nodes:
    - name: cp-1
      role: controlplane
      address: 192.0.2.11
      mac: "52:54:00:12:34:11" # no other machine is accepted at this address
      disk: {serial: "23410"} # to be wiped: 500 GB WD Blue SN580
    - name: cp-2
      role: controlplane
      address: 192.0.2.12
      mac: "52:54:00:12:34:12"
      disk: {serial: "23410"} # to be wiped: 500 GB WD Blue SN580
    - name: cp-3
      role: controlplane
      address: 192.0.2.13
      mac: "52:54:00:12:34:13"
      disk: {serial: "23410"} # to be wiped: 500 GB WD Blue SN580

# Charts go here. For example:
# apps:
#   - name: podinfo
#     namespace: podinfo
#     chart: oci://ghcr.io/stefanprodan/charts/podinfo
#     version: 6.9.2
