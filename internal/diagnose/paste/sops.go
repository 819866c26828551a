package paste

import "bootui/internal/diagnose/phrase"

// sopsRules recognise files that sops cannot encrypt or decrypt, and those that reach a cluster still encrypted.
func sopsRules() []Rule {
	return []Rule{
		cause("sops-no-key",
			text(".sops: field not declared", "unknown field sops", "no matches for kind ENC[", "is SOPS encryted").
				Says("A SOPS file reached the cluster without being decrypted.",
					"Decrypt it first, and encrypt only data and stringData (encrypted_regex).\n"+
						"[flux] Every Kustomization whose path holds the file, flux-system included, needs:\n"+
						"  decryption: {provider: sops, secretRef: {name: sops-age}}"),
			text("data values must be of type string").With("Secret").Says("Flux cannot apply a Secret, and hides why so as not to show its values.",
				"- It is still encrypted. Give the Kustomization its decryption.\n- A value is a number or boolean. Quote it.\n"+
					"- The message says forbidden or internalerror. The service account lacks a role, or a webhook fails."),
			text("illegal base64 data at input byte {at}").Where(func(h *phrase.Hit) bool { return h.Facts["at"] == "3" }).Near("Secret").
				Unless("*core.Secret").
				Says("A Secret's data is not base64. At byte 3, that is usually SOPS's ENC[, not yet decrypted.",
					"- The file is encrypted. Decrypt it first; in Flux, give the Kustomization its decryption.\n- It is plain text. Put it under stringData."),
			text("failed to parse <and add to|SOPS_AGE_KEY> age identities", "malformed secret key").Says("The key is not an age private key.",
				"It must begin with AGE-SECRET-KEY-, with no quotes, CRLF or extra base64. SOPS_AGE_KEY takes the key itself, and SOPS_AGE_KEY_FILE a path."),
			text("could not decrypt data key with PGP key").UnlessNear("age1", "cannot get sops").Says("gpg cannot decrypt the file's data key.",
				"Try the key by itself:\n  echo test | gpg -e -r FINGERPRINT | gpg -d\n"+
					"- gpg cannot ask for the passphrase. Install a pinentry, restart gpg-agent, and:\n  export GPG_TTY=$(tty)\n"+
					"- The private key is not in this user's keyring, or gpg is not on the PATH. Import it, or set GNUPGHOME or SOPS_GPG_EXEC."),
			text("<arn:aws:kms|/cryptoKeys/|vault.azure.net|/v1/sops/keys/>... FAILED", "failed to <en|de>crypt sops data key with <AWS|GCP|Azure|Vault>").
				UnlessNear("age1", "cannot get sops").Says("sops cannot use the file's key in the KMS.",
				"- It has no credentials, or expired ones. Log in again, and name the profile (AWS_PROFILE) or use application default credentials.\n"+
					"- They are another identity's, or lack the right to use the key. The file's sops section may name a profile or role of its own.\n"+
					"- The key's name or region is wrong, or this sops is too old for that kind of login."),
			text("failed to get the data key", "error getting data key", "no identity matched any of the recipients", "failed to load age identities",
				"could not decrypt data key", "sops ... No secret key", "Recovery failed because no master key").
				Means("None of the keys at hand decrypts this SOPS file."),
		),
		cause("sops-file-damaged",
			text("does not match sops' data format").Says("A value is plain text where the file's sops section says that it is encrypted.",
				"- It was added by hand or by a patch. Restore the file, and change it with sops edit.\n"+
					"- encrypted_regex is missing or was changed. Encrypt the file anew with ^(data|stringData)$."),
			text("MAC mismatch. File has", "failed to verify sops data integrity", "Error walking tree: Could not decrypt value").Unless("invalid key size").
				Means("The SOPS file no longer matches its signature."),
			text("Error unmarshalling input json", "Could not unmarshal input data: invalid character").
				Says("sops takes a file of an unknown extension for JSON, and this is not.", "Name its format with --input-type and --output-type."),
			text("sops metadata not found").Says("sops finds no sops section in the file.",
				"- The file is plain text, or empty. To edit or decrypt it, encrypt it first:\n  sops encrypt --in-place FILE\n"+
					"- It was encrypted as another format than its extension says. Give --input-type and --output-type.\n"+
					"- A document without that section was added to it. Move that to a file of its own."),
			text("invalid dotenv input line", "YAML documents that are <sequences|values> are not supported",
				"only supports JSON files with a top-level object").Says("sops cannot take the file in the format that its extension names.",
				"YAML and JSON need a map at the top, and dotenv one KEY=VALUE a line. Otherwise give --input-type binary, or the format that it has."),
		),
		cause("command-misused",
			text("File has not changed, exiting").Says("The editor returned before the file was changed.", "Have it wait:\n  export SOPS_EDITOR='code --wait'"),
		),
		cause("sops-no-rule",
			text("malformed recipient", "unknown recipient type", "failed to parse input as Bech32").
				Says("A recipient is not an age public key that this sops knows.",
					"SSH and plugin keys need sops 3.10. Otherwise give what this prints, with no space or quote, and commas between keys:\n"+
						"  age-keygen -y KEYFILE"),
			text("Could not unmarshal config file: ... cannot unmarshal !!seq into string").
				Says("This sops takes several recipients as one string, not as a list.", "In .sops.yaml, join them with commas, or upgrade sops."),
			text("could not encrypt <sops |>data key with PGP key").Says("A recipient's PGP key is not in the keyring, has expired or is not trusted.",
				"Import or extend it with gpg, and name it by its whole fingerprint."),
			text("contains a top-level entry called sops", "used reserved word sops").
				Says("The file is encrypted already.", "Change it with sops edit. If it is plain text, remove or rename its key sops."),
			text("no matching creation rules found", "has no creation rules", "config file not found and no keys provided").
				Means("No creation rule in .sops.yaml covers this file."),
		),
	}
}
