version: v1alpha1
debug: false
persist: true
machine:
    type: worker
    token: nokey0.throwaway0000000
    ca:
        crt: VEhST1dBV0FZLW5vdC1hLXJlYWwta2V5
        key: ""
    certSANs:
        - 192.0.2.21
    kubelet:
        image: ghcr.io/siderolabs/kubelet:v1.37.0
        extraArgs:
            v: "2"
        defaultRuntimeSeccompProfileEnabled: true
        disableManifestsDirectory: true
    network: {}
    features:
        diskQuotaSupport: true
        kubePrism:
            enabled: true
            port: 7445
        hostDNS:
            enabled: true
            forwardKubeDNSToHost: true
cluster:
    id: THROWAWAY-not-a-real-key
    secret: THROWAWAY-not-a-real-key
    controlPlane:
        endpoint: https://192.0.2.11:6443
    clusterName: released
    network:
        cni:
            name: none
        dnsDomain: cluster.local
        podSubnets:
            - 10.244.0.0/16
        serviceSubnets:
            - 10.96.0.0/12
    token: nokey0.throwaway0000000
    ca:
        crt: VEhST1dBV0FZLW5vdC1hLXJlYWwta2V5
        key: ""
    discovery:
        enabled: true
        registries:
            kubernetes:
                disabled: true
            service: {}
---
apiVersion: v1alpha1
kind: HostnameConfig
auto: "off"
hostname: worker
---
apiVersion: v1alpha1
kind: UnattendedInstallConfig
provisioning:
    diskSelector:
        match: disk.rotational
---
apiVersion: v1alpha1
kind: SecurityProfileConfig
workloadIsolation: true
---
apiVersion: v1alpha1
kind: VolumeConfig
name: EPHEMERAL
mount:
    secure: true
---
apiVersion: v1alpha1
kind: KubeNodeConfig
labels:
    rack: a
