package paste

// ownSettings show that a program is reading its own configuration, and no object of the cluster.
var ownSettings = []string{"proto: ", "expected one of", "<parsing|parse|loading|load|unmarshaling> <config|kubelet config>"}

// toolRules recognise the trouble of any command line: its arguments, its files and its deadline.
func toolRules() []Rule {
	const unknownKey = "The program does not know the key {key} at that place in its configuration."
	const unknownKeyFix = "- The key is from another version, as after an upgrade or with an image tag that is not the chart's. See its upgrade notes.\n" +
		"- It is misspelt or wrongly indented."
	return []Rule{
		generic("yaml-invalid",
			text("mapping key {key} already defined").With("post render").Says("The chart renders {key} twice in one map, which Flux's post-renderer refuses.",
				"If your values add a label or key that the chart sets too, remove it. Otherwise the chart is at fault: use another version of it."),
			text("mapping key {key} already defined at line {line}", "line {line}: key {key} already set in map").
				Says("The YAML sets {key} twice in one map (see line {line}).",
					"Remove one, or correct its indentation. If they belong to two documents, put a line of --- between those.\n"+
						"[flux] The line may be that of any file in the path. yamllint finds it."),
			text("error converting YAML to JSON").Near("github.com/ ... /<blob|tree>/").
				Says("The URL is a page of GitHub, not the file that it shows.", "Use the link behind the page's Raw button."),
			text("line {line}: field {key} not found in type").Says(unknownKey, unknownKeyFix),
			text("unknown field {key}").With(ownSettings...).Says(unknownKey, unknownKeyFix),
			text("line {line}: cannot unmarshal !!{what...}").Says("The value at line {line} has another type than the program expects: {what}.",
				"A list needs dashes and a map has none. Compare the value with the documentation of the version that runs."),
			text("yaml: <unmarshal errors: |>line {line}: {what...}").Says("The YAML is broken at line {line}: {what}.",
				"- The mistake is on line {line} of that document, or just above. Indent with spaces only, and quote values that hold special characters.\n"+
					"- The file is not plain YAML: it is a template, or a web page, as a GitHub link without raw gives."),
			text("cannot unmarshal {what} into Go value of type unstructured.detector").
				Says("The file holds {what} data where a Kubernetes object should be.", "Check that it is a manifest, and not values, a patch or a web page."),
			text("yaml: invalid map key: map[").Says("The YAML holds a {{ template }} that nothing has rendered.", "Render it first, or quote it."),
			text("error converting YAML to JSON: {what...}", "yaml: {what...} <are not allowed|referenced>").Means("The YAML is broken: {what}."),
		),
		symptom("program-missing",
			text("exec: {program}: executable file not found", "fork/exec {program}: no such file", "sh: {program}: command not found",
				": line {n}: {program}: command not found", "command not found: {program}",
				"{program} is not recognized as", "{program} not found in PATH, please install").Unless("OCI runtime", "container process", "unable to clone").
				Means("The program {program} was not found."),
			text("{program}: cannot execute binary file", "zsh: exec format error: {program}", "bad CPU type in executable: {program}").
				Says("{program} is built for another system or processor.", "Download the build that fits:\n  uname -sm"),
		),
		symptom("command-misused",
			text("lookup {address}/<8|16|20|22|23|24|32>: no such host", "lookup <https|http>:<//| no such host>", "lookup tcp///",
				"lookup {address},{other}: no such host").With("rpc error").
				Says("An address was given with a scheme, a prefix length or a comma, and was taken for a name.",
					"Give --nodes and --endpoints a bare address, such as 192.0.2.11. Keep the endpoints of a talosconfig apart."),
			text("splatting operator @ cannot be used").Says("PowerShell takes the @ before a file's name for its own.", "Put that argument in single quotes."),
			text("forceConflicts enabled when serverSideApply disabled").
				Says("--force-conflicts needs server-side apply, which a release made by Helm 3 does not use.", "Add --server-side=true."),
			text("unknown wait strategy", "wait strategy not set").Says("Helm 4 was not told how to wait.", "Add --wait, or upgrade Helm."),
			text("cannot use <server-side apply|force conflicts> and force replace together").
				Says("Helm 4 cannot replace objects while it applies them on the server.",
					"Drop --force, or add --server-side=false. In a HelmRelease, drop upgrade.force or set upgrade.serverSideApply: disabled."),
			text("failed to untar: a file or directory with the name {path} already exists").
				Says("Helm will not unpack over {path}.", "Move it away, or give another --untardir."),
			text("could not find <a ready |>tiller", "no available release name found", "cannot connect to Tiller", "incompatible versions client[").
				Says("This is Helm 2, which needs a Tiller of its own version in the cluster, with a role that lets it work.",
					"Install Helm 3 or 4, which need none."),
			text("no matches found: ... [").With("zsh").Says("zsh took the brackets in an argument for a file pattern.", "Put the argument in single quotes."),
			text("unable to parse requirement: ").
				Says("The label selector is malformed.", "Write it as KEY=VALUE, with a label's value rather than an object's name."),
			text("unknown command {plugin} for helm").
				Says("Helm has no command {plugin}: it is misspelt, belongs to another major version, or is a plugin that is not installed.",
					"See which plugins there are:\n  helm plugin list"),
			text("repository name ({repo}) already exists").UnlessLater("<INSTALLATION|UPGRADE> FAILED").
				Says("Helm already knows another repository as {repo}.", "To replace it:\n  helm repo add {repo} URL --force-update"),
			text("already exists, use --force", "talosconfig file already exists").Says("The tool will not replace a file that exists.",
				"Keep the old file if a cluster was made from it: new secrets will not open that cluster. Otherwise add --force."),
		),
		generic("command-misused",
			text("unknown <shorthand |>flag: {flag}", "flag provided but not defined: {flag}").Says("The program has no flag {flag}.",
				"- The flag is from another version. See the program's help. In a pod, the image's tag does not fit the chart or the args.\n"+
					"- It is misspelt, belongs to another subcommand, or is part of a value that needs quotes."),
			text("unknown command {command} for {tool}").Means("{tool} has no command {command}."),
			text("unknown command for talosctl").Means("talosctl was given an empty argument, as from a variable that is not set."),
			text("too many colons in address", "missing port in address").
				Says("An address is malformed.", "Most programs want HOST:PORT with no scheme, and an IPv6 address in brackets. "+
					"The --nodes and --endpoints of talosctl take a bare address."),
			text("cannot use --wait and --insecure together").Says("talosctl waits by default, and cannot with --insecure.",
				"Add --wait=false. A node that has a config needs no --insecure."),
			text("invalid argument {value} for ... flag: ").Means("The tool cannot take {value} as that flag's value."),
			text("required flag(s) {flag} not set", "accepts <at most |>{n} arg(s), received", "requires <at least |>{n} arg", "accepts no arguments",
				"no filename supplied for configuration", "either --patch or --patch-file should be defined", "can't use multiple output types with stdout",
				"must specify one of -f and -k", "resource(s) were provided, but no name was specified", "must specify the type of resource",
				"no need to specify a resource type as a separate argument", "flag needs an argument",
				"error: Unexpected args", "exactly one NAME is required", "cannot be retrieved by name across all namespaces",
				"flags cannot be placed before plugin name", "recognized file extensions are").
				Means("The command lacks an argument, or has one that does not fit."),
		),
		generic("file-unusable",
			text("<open|stat|mkdir> {path}: permission denied").Unless("rpc error", "[talos]", "controller-runtime").Says("The program may not use {path}.",
				"- It belongs to another user, as after a run with sudo. See its owner and those of the folders above:\n  ls -ld {path}\n"+
					"- It is in a pod, which does not run as the owner of its volume. Set fsGroup or runAsUser, or change the owner.\n"+
					"- The program is a snap, or SELinux confines it. Install it another way, or move the file."),
			text("the path {path} does not exist", "cannot operate on non-existent file",
				"<open|stat|mkdir|write|read> {path}: <no such file|permission denied|is a directory|read-only|no space left|The system cannot find>").
				Unless("rpc error", "[talos]", "controller-runtime", " /sys/").Means("The file {path|that was named} cannot be used."),
		),
		symptom("download-failed",
			text("download {url}: the server answered {status}", "unable to read URL {url} server reported {status}",
				"failed to download {file} from {url} status: {status}",
				"failed to download config, <received|status code> {status}").Unless("source-controller").Means("{url|The server} answers {status}."),
		),
		vague("timeout",
			text("timed out after {limit} while waiting for {what...}: ", "timed out after {limit} while waiting for {what...}").
				Means("Gave up after {limit} waiting for {what}. The text does not say why."),
			text("context deadline exceeded", "timed out waiting for the condition", "code = DeadlineExceeded", "would exceed context deadline").
				Means("A wait ran out of time. The text does not say why."),
		),
	}
}
