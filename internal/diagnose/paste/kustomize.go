package paste

// kustomizeRules recognise kustomizations that do not build. kustomize tries each resource as a file and then as a folder, and reports both
// failures, so the signs of a file that is missing or out of reach come last.
func kustomizeRules() []Rule {
	return []Rule{
		cause("kustomize-failed",
			text("accumulating resources from {url}: Get http").Unless("x509: ").
				Says("kustomize cannot download {url}. The error about a missing file only follows from that.",
					"Check the DNS, proxy and way out of the machine or pod that builds. Or commit a copy of the file."),
			text("gotk-sync.yaml: no such file").Says("flux-system/kustomization.yaml lists gotk-sync.yaml, which is not in the repository.",
				"Commit empty gotk-components.yaml and gotk-sync.yaml beside it, or remove that folder from git, and bootstrap again."),
			text("could not parse values file into rnode", "lstat .../charts/.../values.yaml: no such file").UnlessNear("kustomize build failed").
				Says("kustomize needs a chart's values.yaml, which is missing or empty.", "Give the entry in helmCharts a valuesFile with at least one key."),
			text("fs-security-constraint abs /tmp/kustomize-").
				Says("Flux is set not to fetch remote bases.", "Give that repository a GitRepository of its own."),
			text("no matches for Id {id}", "no resource matches strategic merge patch {id}", "failed to find unique target for patch {id}",
				"failed to find an object with {id...} to apply the patch").Says("A patch is aimed at {id}, which is not among the resources.",
				"- Its namespace, name or apiVersion differs from the object's in the base. Make them the same, or give the patch a target.\n"+
					"- The object is not listed under resources. A chart's objects never are: patch those in the HelmRelease's postRenderers."),
			text("apiVersion for <Kustomization|Component> should be", "kind should be Kustomization or Component").
				Says("A kustomization.yaml has another apiVersion or kind than kustomize's.",
					"Use kustomize.config.k8s.io/v1beta1, or v1alpha1 for a Component. Flux's own Kustomization belongs in a file of another name."),
			text("kustomize build panic", "kustomize/kyaml/yaml.(*RNode)").Near("nil pointer").Says("kustomize crashed on one of its inputs.",
				"Look for a patch file with several $patch: delete documents, and split it; or for an empty list item or a null in a patch."),
			text("may not add resource with an already registered id: {id}").Unless("post render").Says("The kustomization includes {id} twice.",
				"- Two files or bases hold it, or one is listed twice. Keep one. To change an object of a base, list the change under patches.\n"+
					"[flux] - The path has no kustomization.yaml, so Flux takes every file below it, copies and overlays included. Add one."),
			text("timeout running ... git fetch", "<git cmd =|failed to run> ... git fetch", "no 'git' program on path").
				Says("A remote base of the kustomization cannot be fetched. kustomize tries it as a file first, so the errors about files mean nothing.",
					"Check the URL and its ref, and that git is installed and has a login. On a slow link add &timeout=120 to the URL.\n"+
						"If the URL is a single file's, that file was not found: check its version."),
			text("does not exist; cannot merge or replace", "cannot find resource with id ... to replace", "behavior must be merge or replace").
				Says("A generator's behavior does not fit: merge and replace need an object of that name and namespace in a base, and create needs none.",
					"Give the generator the base's name and namespace, or change its behavior. Components run after a kustomization's own generators."),
			text("external plugins disabled", "unable to find plugin root", "unable to load exec plugin").
				Says("The kustomization uses a plugin, which is turned off or not installed.",
					"Build it with kustomize itself:\n  kustomize build --enable-alpha-plugins --enable-exec {folder}"),
			text("failure in plugin configured via").Says("A plugin of the kustomization failed.",
				"Run it by itself to read why. If it is KSOPS, it usually lacks the key that decrypts a file, or the file's path is wrong."),
			text("in replacement target", "nothing selected by", "is missing for replacement source", "multiple matches for <Id|selector>").
				Says("A patch or replacement of the kustomization finds no single object or field to work on.",
					"Compare its selector with the kinds, names and namespaces that are built. A missing target field needs options.create: true."),
			text("cycle detected: candidate root").
				Says("The kustomization includes itself, or a folder above it.", "Put the base in a folder beside the overlay."),
			text("namespace transformation produces ID conflict").Says("The kustomization's namespace gives two objects the same name.",
				"It renames every Namespace too, as Flux's targetNamespace does. Drop it, or build those objects apart."),
			text("Found multiple kustomization files").Means("A folder has more than one of kustomization.yaml, kustomization.yml and Kustomization."),
			text("must specify --enable-helm", "unknown flag: --enable-helm").Says("The kustomization uses helmCharts, which needs the helm program.",
				"[bootui] Make the chart an app of its own, with `chart` and `repo`.\n"+
					"[!bootui] kubectl apply -k and Flux cannot build it. In Flux, use a HelmRelease. Otherwise:\n"+
					"  kubectl kustomize --enable-helm {folder} | kubectl apply -f -"),
			text("unable to find one of kustomization.yaml, ... in directory {folder}", "no kustomization file found").
				Says("The folder {folder|that is listed} has no kustomization.yaml.",
					"Correct the path or the file's name, or add and commit one that lists the manifests."),
			text("<add|replace|remove> operation does not apply: {what...}").Unless("talos", "admission", "Internal error occurred").
				Says("A JSON patch does not apply: {what}.",
					"- The path's parent is not in the object, or replace names a key that is not there. Add the whole map or list.\n"+
						"- A key holds a slash, which is written ~1.\n- The target also selects objects that lack the path. Narrow it."),
			text("failed to decode Kubernetes YAML from {file}: missing Resource metadata").
				Says("{file} is not a Kubernetes object. With no kustomization.yaml, Flux applies every YAML file below its path.",
					"List the manifests in a kustomization.yaml, or name the file in .sourceignore."),
			text("kustomization.yaml is empty").Says("A kustomization.yaml lists nothing, which kustomize 5 refuses.", "Give it at least:\n  resources: []"),
			text("Kustomization.patches of type").Says("kustomize 5 takes no bare file name under patches.", "Write each as:\n  - path: FILE"),
			text("json: unknown field spec").Near("kustomize build", "invalid Kustomization").
				Says("A file named kustomization.yaml holds a Kubernetes object, such as Flux's own Kustomization.", "Rename it: that name is kustomize's."),
			text("json: unknown field {field}").Near("Kustomization", "kustomize", "apply -k").Unless("dry-run", "Error from server").
				Says("This kustomize does not know the field {field}.", "- It is misspelt or wrongly indented.\n"+
					"- It is newer than this kustomize, as the one in kubectl often is:\n  kubectl version --client"),
			text("expected kind <!= |>Component for path {folder}").
				Says("{folder} is listed under the wrong key.", "List a Component under components, and a Kustomization under resources."),
			text("invalid patches from <nil>", "patch appears to be empty").Says("A patch, or the list of patches, is empty.", "Remove it, or its key."),
			text("must specify a target for <JSON |>patch").Says("A JSON patch does not say which object it is for.", "Give it a target with a kind and name."),
			text("cannot be mapped to a field", "found multiple possible referrals", "var ... already encountered").
				Means("A var or a reference by name fits no object of the kustomization, or more than one."),
			text("json: unsupported type: map[interface {}]interface {}").Near("kustomiz").
				Says("A manifest has a key that is not a string, such as a port's number, or an unquoted {{ template }}.", "Put it in quotes."),
			text("wrong node kind").Means("A manifest or patch has a list, a map or nothing where another of those belongs. Check its dashes and indentation."),
			text("new root ... cannot be absolute").Says("kustomize takes no absolute path to a base.", "Write it relative to the kustomization."),
			text("rawResources failed to read Resources").
				Says("This is kustomize 2, as in kubectl before 1.21, which takes only files as resources.", "Use a newer kubectl or kustomize."),
			text("unable to run: helm version").Says("kustomize cannot run helm, or is too old for this Helm.", "Install helm, and update kustomize."),
			text("into Go struct field <Kustomization|ConfigMapArgs|SecretArgs|Patch>.{field} of type").
				Says("The kustomization's {field} has a shape that this kustomize does not take.",
					"- A list stands where a single value belongs, or the reverse. Check its dashes, and envs against env.\n"+
						"- It is written for another version of kustomize:\n  kubectl version --client"),
			text("invalid Kustomization: {what...}", "trouble configuring builtin {what...}", "unable to parse SM or JSON patch").
				Means("The kustomization or one of its files is malformed: {what|a patch cannot be parsed}."),
			text("accumulating <resources|components> from <https://|http://|github.com/|ssh://|git@>").Unless("x509: ").
				Says("kustomize cannot use a remote resource. It tries a file and then a git repository, so the error of one attempt means nothing.",
					"- The URL's version, ref or path does not exist. Open it to see.\n"+
						"- It is a page of GitHub. Name the raw file, or a folder as https://github.com/OWNER/REPOSITORY//PATH?ref=TAG.\n"+
						"- git is missing, has no login or is slow (add &timeout=120), or the server limits the rate of requests."),
			text("MalformedYAMLError: {what...}", "missing <metadata.name|Resource metadata|kind in object>").Unless("post render").
				Says("A file of the kustomization is malformed: {what|a document lacks its kind or name}.",
					"- The file is broken at that line, or holds a {{ template }} that nothing has rendered.\n"+
						"- It is no manifest, as values, JSON patches and .sops.yaml are not. Take it out of resources.\n"+
						"To try again:\n  kubectl kustomize {folder}"),
			text("security; file {file} is not in or below").Says("The kustomization reads {file}, outside its own folder.",
				"Move the file into the folder, or give its own folder a kustomization.yaml and list that folder."),
			text("<lstat|open|stat> {file}: no such file or directory", "cached source>/{file}: no such file").
				With("accumulat", "kustomize build failed", "evalsymlink", "loading KV pairs").Says("The kustomization lists {file}, which does not exist.",
				"- The path is misspelt, if only in its case, or the file has moved. It is relative to the kustomization.yaml that lists it:\n"+
					"  kubectl kustomize {folder}\n"+
					"[flux] - It is not pushed, or the source leaves it out: by .sourceignore, or as an image, an archive or a submodule."),
		),
		generic("kustomize-failed", text("accumulating <resources|components>", "must build at directory").
			Says("kustomize cannot gather the kustomization's resources.",
				"The last part of the message matters. Build it by itself:\n  kubectl kustomize {folder}\n"+
					"- A path under resources is misspelt or not committed, or is a folder with no kustomization.yaml.\n"+
					"- A file that it lists is not valid YAML, or not a manifest.\n- A remote base cannot be fetched.")),
	}
}
