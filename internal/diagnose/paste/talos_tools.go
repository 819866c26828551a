package paste

import "slices"

// talosToolRules recognise the trouble of the programs that drive Talos: Terraform's provider, talhelper and Omni.
func talosToolRules() []Rule {
	return slices.Concat(omniRules(), []Rule{
		generic("command-misused",
			text("Provider produced inconsistent <final plan|result after apply>").With("talos_").
				Says("Terraform's Talos provider planned one value and produced another, which is a fault of the provider.",
					"Apply again, which usually succeeds once every input is known, and update the provider."),
			text("target type cannot handle unknown values").Near("talos").
				Says("Terraform's Talos provider was given a list or map that is not known until the apply, and cannot plan with it.",
					"Update the provider. Or create what that value comes from first, with -target."),
			text("open : no such file or directory").Near("config_patches").
				Says("Terraform's Talos provider took an empty patch for a file's name. Release 0.10.0 does so with any patch that is not known yet.",
					"Update the provider, and leave empty strings out of config_patches."),
			text("ParseAddr({address}): ").Near("talos", "rpc error").Says("{address} stands where Talos or its provider needs a bare IP address.",
				"Give the address, with no name or prefix length, as in the health check's control_plane_nodes and worker_nodes."),
			text("empty retryable error").Near("talos_").Says("Terraform's Talos provider retried with no error to show, which is a fault of that release.",
				"Update the provider. If the call still fails, it then says why."),
			text("provider hashicorp/talos", "provider registry.terraform.io/hashicorp/talos").
				Says("A module uses the Talos provider without naming its source.",
					"Add siderolabs/talos to the required_providers of every module that uses it."),
			text("resource talos_{resource} doesn't support import", "Resource Import Not Implemented").Near("talos_").
				Says("This version of Terraform's Talos provider cannot import that resource.",
					"Update the provider, and import talos_machine_secrets and talos_machine_bootstrap. A config needs no import: it is applied again."),
		),
		generic("control-plane-starting",
			text("error waiting for cluster health").With("deadline exceeded").Says("The provider's health check did not pass in time.",
				"See which check it stops at:\n  {talosctl.cp} health\n"+
					"- It passes. Then control_plane_nodes does not list every member of etcd, by the address that it advertises.\n"+
					"- It waits for nodes or CoreDNS. No CNI runs yet.\n"+
					"- It waits for etcd or the API. They have not started, or cannot be reached from here."),
		),
		generic("upgrade-rolled-back",
			text("version mismatch: current={old} target={new}", "Job failed while node remained at {old}").
				Says("The node still runs Talos {old} after the job that was to upgrade it.",
					"Read the job's log, and the installer's:\n  {talosctl} logs machined\n"+
						"- The installer failed, over the config, the image or the disk.\n"+
						"- It succeeded, and the node has not rebooted: a disruption budget blocks the drain, or the job was evicted by it.\n"+
						"- The node rebooted into its old system, from an ISO or an older boot entry."),
		),
		symptom("talos-wrong-secrets",
			text("new secrets will be generated everytime", "generating new secret file because").
				Says("talhelper found no secrets file and made new secrets, which no existing node accepts.",
					"Name the cluster's file talsecret.sops.yaml, or give it with --secret-file, and generate the configs again."),
		),
		cause("talos-config-invalid",
			text("variable ${{name}} not set").Near("talhelper", "talconfig", "talenv", "parse config file").
				Says("talhelper has no value for the variable {name}.", "Set it in talenv.yaml or the environment. To keep a $ as it is, double it."),
			text("issues with your talhelper config file: {what...}", "please fix issues with your config file").UnlessNear("supported Talos").
				Says("talhelper refuses talconfig.yaml: {what|it lists the fields}.",
					"Correct the fields that it names. If they are right for your Talos, update talhelper. To check again:\n  talhelper validate talconfig"),
			text("{what} is not a supported Talos <version|extension|overlay>", "{what} might not be compatible with this Talhelper").
				Says("talhelper's built-in list does not have {what}.",
					"- It is newer than this talhelper. Update talhelper.\n- It is misspelt, or does not exist for the talosVersion in talconfig.yaml."),
			text("overriding {key} is not allowed in the config patch", "{key} document is not allowed in the config patch").
				Says("Omni manages {key} itself, and refuses a patch that sets it.", "Take it out of the patch."),
		),
	})
}

func omniRules() []Rule {
	return []Rule{
		cause("talos-not-authorized",
			text("Unauthenticated desc = <invalid signature|public key expired|missing valid signature>").
				Says("Omni does not accept the key that signed the call.",
					"- Your key has expired. Sign in again, and fetch a new talosconfig:\n  omnictl talosconfig\n"+
						"- OMNI_SERVICE_ACCOUNT_KEY is set, to a key that has expired or is another Omni's. Renew or unset it.\n"+
						"- This computer's clock is minutes away from Omni's."),
			text("PermissionDenied desc = not allowed").Near("break-glass", "breakGlass").Says("This Omni does not give out break-glass configs.",
				"Start it with --enable-break-glass-configs. For the hosted Omni, ask its support."),
			text("insufficient role: {role}").Near("omni", "PermissionDenied").Says("Your role in Omni, {role}, does not allow this call.",
				"Have an admin raise it. Changes to clusters need Operator, and those to users need Admin."),
			text("identity {who} is not authorized for this instance").Says("Omni has no user {who}.",
				"Sign in with the address of one of its initial users, or have an admin add this one."),
			text("SideroLink API: ... PermissionDenied", "the random token part doesn't match", "machine join token rejected", "is not allowed to join using").
				Says("Omni refuses the machine.", "Omni's log says which:\n"+
					"- Its join token is revoked, has expired or is another Omni's. Give it new media or a new join config.\n"+
					"- Omni knows its UUID by another token, as after a wipe or in a cloned VM. Give a clone its own UUID. Otherwise:\n"+
					"  omnictl configure machine UUID --reset-node-unique-token"),
		),
		cause("talos-wrong-target",
			text("node not found, cannot resolve its management address").Says("Omni knows no machine by that name or address in this cluster.",
				"Use the cluster's own talosconfig, and give --nodes the machine's UUID:\n  omnictl get machines"),
			text("unexpected HTTP status code received from server", "received unexpected content-type").Near("omni").Unless("hello failed").
				Says("A web server answered instead of Omni's gRPC API.",
					"- A reverse proxy or tunnel before Omni does not pass gRPC over HTTP/2, or asks for a login of its own.\n"+
						"- The URL or port is another service's, or Omni is down behind the proxy."),
		),
		cause("talosctl-version-skew",
			text("backend API version {omni}, client API version").Says("omnictl and Omni are of different versions.",
				"Download omnictl from this Omni's own page."),
		),
		symptom("connection-failed",
			text("dial tcp [fdae:41e4:649b:9303:... i/o timeout").Says("The machine's WireGuard tunnel to Omni does not carry traffic.",
				"- Omni advertises an address that the machine cannot reach. Check its --siderolink-wireguard-advertised-addr.\n"+
					"- A firewall or NAT drops that UDP port. Open it, or use media that tunnel SideroLink over gRPC.\n- The machine or Omni is down."),
		),
	}
}
