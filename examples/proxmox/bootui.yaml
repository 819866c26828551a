# yaml-language-server: $schema=../../bootui.schema.json
#
# The machines are those of main.tf. With OpenTofu, write tofu for terraform.
version: 1
name: proxmox

vars:
  TALOS: {command: [terraform, output, -json], key: talos_version}
  VIP: {command: [terraform, output, -json], key: vip}

talos:
  version: ${TALOS}
  kubernetesVersion: v1.37.0
  vip: ${VIP}
  extensions: [siderolabs/qemu-guest-agent]
  nodes: {command: [terraform, output, -json], key: nodes}
