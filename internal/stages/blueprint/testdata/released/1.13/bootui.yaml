version: 1
name: released
talos:
  version: v1.13.9
  kubernetesVersion: v1.36.3
  patches:
    - {apiVersion: v1alpha1, kind: EnvironmentConfig, variables: {A: a}}
    - cluster: {apiServer: {extraArgs: {service-account-issuer: [a, b]}}}
  nodes:
    - {name: cp, role: controlplane, address: 192.0.2.11, disk: /dev/sda}
