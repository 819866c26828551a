# Creates Talos VMs that wait in maintenance mode, and lists them for bootui.
# The provider reads PROXMOX_VE_ENDPOINT and PROXMOX_VE_API_TOKEN.
terraform {
  required_providers {
    proxmox = {
      source  = "bpg/proxmox"
      version = "~> 0.85"
    }
  }
}

locals {
  host      = "pve"
  datastore = "local-lvm"
  gateway   = "192.0.2.1"
  vip       = "192.0.2.10"

  machines = {
    cp-1     = { role = "controlplane", address = "192.0.2.11/24", memory = 4096 }
    cp-2     = { role = "controlplane", address = "192.0.2.12/24", memory = 4096 }
    cp-3     = { role = "controlplane", address = "192.0.2.13/24", memory = 4096 }
    worker-1 = { role = "worker", address = "192.0.2.21/24", memory = 8192 }
  }

  talos_version = "v1.14.2"
  # The Image Factory's ID for the extensions in bootui.yaml. `bootui plan` prints it.
  schematic = "ce4c980550dd2ab1b17bbf2b08801c7eb59418eafe8f279833297925d67c7515"
}

# The nocloud image takes its address from the cloud-init drive, so no DHCP is needed.
resource "proxmox_virtual_environment_download_file" "talos" {
  node_name    = local.host
  datastore_id = "local"
  content_type = "iso"
  file_name    = "talos-${local.talos_version}-nocloud.iso"
  url          = "https://factory.talos.dev/image/${local.schematic}/${local.talos_version}/nocloud-amd64.iso"
}

resource "proxmox_virtual_environment_vm" "node" {
  for_each = local.machines

  name            = each.key
  node_name       = local.host
  stop_on_destroy = true
  # The disk is empty at first, so the ISO boots until Talos is installed.
  boot_order = ["scsi0", "ide3"]

  # Without this device, a node with the qemu-guest-agent extension never finishes booting.
  agent {
    enabled = true
  }

  cpu {
    cores = 2
    type  = "x86-64-v2-AES" # Talos needs x86-64-v2
  }

  memory {
    dedicated = each.value.memory
  }

  disk {
    datastore_id = local.datastore
    interface    = "scsi0"
    size         = 40
  }

  cdrom {
    file_id   = proxmox_virtual_environment_download_file.talos.id
    interface = "ide3"
  }

  network_device {
    bridge = "vmbr0"
  }

  initialization {
    datastore_id = local.datastore
    ip_config {
      ipv4 {
        address = each.value.address
        gateway = local.gateway
      }
    }
  }
}

# Each value has the keys of a node in bootui.yaml.
output "nodes" {
  value = {
    for name, machine in local.machines : name => {
      role    = machine.role
      address = machine.address
      mac     = proxmox_virtual_environment_vm.node[name].network_device[0].mac_address
      disk    = "/dev/sda"
    }
  }
}

output "vip" {
  value = local.vip
}

output "talos_version" {
  value = local.talos_version
}
