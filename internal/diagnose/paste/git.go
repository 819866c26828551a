package paste

// gitRules recognise the answers of git hosts' APIs, and of git itself.
func gitRules() []Rule {
	return []Rule{
		cause("git-token-scope",
			text("deploy keys are disabled").Says("The organisation has turned deploy keys off.",
				"Allow them in the organisation's settings, or bootstrap over HTTPS with a token (in flux, --token-auth)."),
			text("key is already in use", "fingerprint ... has already been taken").
				Says("The git host already has this deploy key, for another repository or user.", "Remove it there, or use a new key."),
			text("doesn't match the identity associated with the given token").
				Says("The token belongs to another user than the owner that was named.", "Correct --owner, or drop --personal if it is an organisation."),
			text("name already exists on this account", "/api/v4/projects: 400 ... has already been taken").
				Says("The repository exists, but flux does not find it with this token and owner.",
					"Give the token access to that repository, and check --owner (a group's whole path) and --personal. flux bootstrap git needs no API."),
			text("protected by organization SAML enforcement").
				Says("The organisation requires single sign-on.", "Authorize the token or key for it on GitHub."),
			text("API rate limit exceeded").Near("github").
				Says("The git host limits the rate of requests.", "Wait, or use a token: anonymous requests have a far lower limit."),
			text("/<keys|deploy_keys>: 40<3|4>", "Resource not accessible by <personal access token|integration>",
				"failed to create new Git repository ... 40<3|4>", "<api.github.com|/api/v4>/ ... : 403").Unless("/orgs/ ... /repos: 404", "/actions/").
				Means("The token may not manage this repository or its deploy keys."),
		),
		cause("git-auth",
			text("UNPROTECTED PRIVATE KEY FILE").Says("ssh ignores a private key that others can read.", "Make it yours alone:\n  chmod 600 KEYFILE"),
			text("<GITHUB|GITLAB|GITEA|BITBUCKET>_TOKEN environment variable not found", "<✗ |PAT): >could not read token").
				Says("flux was given no token.", "Set the variable of your git host:\n  export GITHUB_TOKEN=TOKEN"),
			text("ssh: no common algorithm for <key exchange|client to server|server to client>", "using ssh-rsa that is about to be deprecated").
				Says("The SSH client and server do not agree on an algorithm.",
					"Upgrade the older of the two, or use HTTPS.\n[flux] Flux's controllers take --ssh-kex-algos, and for Azure DevOps "+
						"--ssh-hostkey-algos=rsa-sha2-512,rsa-sha2-256."),
			text("required fields identity and known_hosts", "invalid <http|ssh> auth option: ... <requires|is required>").Unless("known_hosts is required").
				Says("The source's Secret does not fit its URL.",
					"ssh:// needs identity and known_hosts; https:// needs username and password (--token-auth)."),
			text("401 Bad credentials", "api.github.com/ ... : 401", "/api/v<1|4>/<groups|projects|user|orgs|repos> ... 401",
				"password authentication <was removed|is not supported>").Says("The git host refuses the token.",
				"It has expired, was revoked, is mistyped or is for another host (--hostname). Make a new one: an account's password does not work."),
		),
		cause("git-not-found",
			text("failed to get Git organization", "api.github.com/orgs/ ... /repos: 404").
				Says("The git host has no such organisation, or the token cannot see it.", "Correct --owner, or add --personal if it is a user."),
			text("failed to get Git repository ... <was not found|404>", "api.github.com/<repos|orgs>/ ... : 404").Unless("/releases", "/actions/").
				Means("The git repository does not exist, or the credentials cannot see it."),
			text("unable to resolve {ref} to a commit SHA").Says("The repository has no branch or tag {ref}.",
				"Correct targetRevision. For a chart in a Helm repository, the source needs chart, not path."),
			text("cached source>/{file}: no such file", "sparse checkout dir {file} does not exist").Unless("kustomize build").
				Says("The repository has no {file} at that revision.", "Correct the path, or push the file. Argo CD's valueFiles start at the chart's folder."),
			text("✗ scheme ... is not supported").Says("The repository's URL needs a scheme.", "Begin it with ssh:// or https://."),
			text("scheme http is insecure", "basic auth cannot be sent over HTTP").
				Says("Flux does not send credentials over plain HTTP.", "Use an https:// or ssh:// URL."),
			text("first path segment in URL cannot contain colon", "spec.url in body should match").Near("git@").
				Says("The repository's URL is in scp form, which Flux does not take.", "Write it as:\n  ssh://git@HOST/OWNER/REPOSITORY.git"),
		),
		cause("connection-failed", text("code = <Unavailable|DeadlineExceeded>").With("failed to generate manifest", "ComparisonError").Unless("lookup ").
			Says("Argo CD gets no answer from its repo server.", "See that pod:\n  kubectl -n argocd get pods -o wide\n"+
				"- It restarts, most often for lack of memory, or is not ready.\n- It is slow to clone or render. Give it more CPU, or raise the timeouts.\n"+
				"- It is idle. The CNI or a network policy drops the traffic to its port 8081.")),
		symptom("git-failed",
			text("push to remote: object not found", "ImageUpdateAutomation ... <error:|failed: >object not found").
				Says("Flux's shallow clone lacks commits that the push needs.",
					"Delete the stale push branch, or start image-automation-controller with --feature-gates=GitShallowClone=false."),
			text("unknown error: remote:").With("push", "image-automation", "ImageUpdateAutomation").Unless("read only").
				Says("The git server refuses the push, and Flux drops its reason. On GitLab, that is usually a key that may not write.",
					"Give the deploy key write access (--read-write-key), and let it push to the protected branch."),
			text("clone ... : <object not found|entry not found|feature not supported|exec: git: >", "worktree contains unstaged changes").
				Says("Flux's git library cannot check the repository out.",
					"- A submodule's entry is stale, lacks .gitmodules, has a relative URL or names a commit that is gone. To see:\n"+
						"  git clone --recurse-submodules {giturl|URL}\n"+
						"- git clones it. The library trips over the branch's history: upgrade Flux, or use a new branch."),
			text("empty git-upload-pack given").Says("The git client and the server do not understand each other, as with an old Flux and Azure DevOps.",
				"Upgrade Flux. If the repository has no commit yet, push one."),
			text("invalid pkt-len found", "pkt-line {n}: ", "git-upload-pack status code: <404|405|422>").Says("The server's answer is not git's protocol.",
				"- The URL is redirected. Use the one that the host offers for cloning, with its .git.\n"+
					"- A login page or a proxy answers. Give the source credentials, or exempt git's paths from it."),
		),
		generic("git-failed",
			text("failed to <clone repository|push manifests|push to remote|checkout and determine revision>: {why...}",
				"unable to clone {url}<:| error:> {why...}", "Could not read from remote repository").
				Means("git failed: {why|it cannot read from the server}."),
		),
	}
}
