version: 1
name: released
talos:
  version: v1.11.6
  kubernetesVersion: v1.34.1
  patches:
    - machine: {install: {extraKernelArgs: [quiet]}, nodeLabels: {rack: a}}
  nodes:
    - {name: cp, role: controlplane, address: 192.0.2.11, disk: /dev/sda}
