package paste

import (
	"strings"

	"bootui/internal/diagnose/phrase"
)

const foreignBraces = "The braces are meant for another program, such as Prometheus or Grafana. Escape them, as in {{ \"{{\" }}, or use .Files.Get."

const schemaFix = "Compare your values with:\n  helm show values {chart.args}\n" +
	"- The key is misspelt, wrongly indented, or from another version of the chart, as --reuse-values keeps them. Move or remove it.\n" +
	"- The value is missing or of the wrong type. Set it in a values file, with quotes only round a string: --set makes a string of 0.1.\n" +
	"- The schema is too strict, as when it refuses a parent chart's global or enabled. Use a newer chart, or --skip-schema-validation."

// namedTemplate is how Go names a template that is no file, as those of Alertmanager, External Secrets and kubectl are.
var namedTemplate = phrase.Lazy(`template: [\w.-]*:\d`)

// inChart keeps signs from the Go templates of other programs.
func inChart(signs ...phrase.Sign) []phrase.Sign {
	for i, sign := range signs {
		signs[i] = sign.Where(func(h *phrase.Hit) bool {
			said := h.Record.Text
			return !namedTemplate().MatchString(said) || strings.Contains(said, "templates/") || strings.Contains(said, "gotpl")
		})
	}
	return signs
}

// renderRules recognise charts that yield no manifests.
func renderRules() []Rule {
	return []Rule{
		cause("chart-kube-version",
			text("requires kubeVersion: {want...} which is incompatible with Kubernetes v1.20.0").
				Says("The chart needs Kubernetes {want}. v1.20.0 is what Helm assumes when it renders without asking a cluster.",
					"Pass the real version:\n  helm template --kube-version VERSION {chart.args}"),
			text("requires <kubeVersion|kubernetesVersion>: {want...} which is incompatible with Kubernetes {have}").
				Means("The chart needs Kubernetes {want}, and this is {have}."),
		),
		cause("chart-values-invalid",
			text("chart(s): {chart}: Get http", "<failing loading|failed to compile schema> ... http", "is not valid against metaschema").With("schema").
				Says("Helm cannot use the chart's schema: it is malformed, or refers to a URL that Helm cannot load.",
					"Helm is stricter from 3.18.5 on, and that release loads no URL at all. Later ones must reach it. "+
						"Use a newer chart and Helm, or pass --skip-schema-validation."),
			text("Original containers have been substituted").Unless("SECURITY WARNING").
				Says("A Bitnami chart refuses images from another registry or repository.",
					"If that is intended, in its values:\n  global: {security: {allowInsecureImages: true}}"),
			text("values don't meet the specifications of the schema(s)< in the following chart(s)|>: {what...}", " at /{what...}", "Invalid type. {what...}").
				With("schema(s)", ": got ... , want ", "Expected: ... , given: ").Says("The values break the chart's schema: {what}.", schemaFix),
			text("execution error ... <monitoring.coreos.com/v1|CRDs must be installed|Required CRDs are missing>").
				Says("The chart checks for a CRD, and Helm does not see it.",
					"- The CRD is not installed, or is too old. Install or upgrade it first, or turn off what uses it.\n"+
						"- The chart is rendered without a cluster. Name the API, as in helm template --api-versions monitoring.coreos.com/v1."),
			text("PASSWORDS ERROR: {what...}").Says("The chart lacks a password, and makes no new ones in an upgrade: {what}.",
				"Give it the current ones, from the release's Secret. If it names a key, add that to the Secret: a newer chart may expect another.\n"+
					"If only helm diff or template fails, it cannot look the Secret up: give it --dry-run=server."),
			text("execution error <at|in> ({file}): {what...}", "error calling <fail|required>: {what...}").Says("A check in the chart stops it: {what}.",
				"- Set, change or upgrade what the message names. A chart's upgrade notes list the keys that have moved:\n  helm show values {chart.args}\n"+
					"- You did set it. Check that the file is passed, and that a subchart's values are under its name.\n"+
					"- It misses an object that exists. lookup finds nothing in helm template, helm diff or Argo CD: use --dry-run=server, or turn that off."),
			text("Additional property {key} is not allowed", "additional properties {key} not allowed").Unless("compose", "services.").
				Says("The chart's schema does not allow the key {key}.", schemaFix),
			text("type mismatch on {key}: ").Near("helm", "<INSTALLATION|UPGRADE> FAILED", "coalesce").
				Means("The values for the subchart {key} are not a map."),
			text("failed parsing --set<-string|-json|-file|> data: {what...}", "failed parsing key {what...}").
				Says("A --set argument cannot be parsed: {what}.", "Put the value in a values file, where commas and dots need no escaping."),
			text("cannot unmarshal ... <chartutil.Values|map[string]interface {}>").With("values", "failed to parse").Unless("YAML parse error on").
				Means("A values file is not a YAML map."),
		),
		cause("chart-template-failed", inChart(
			text("<{value}>: nil pointer evaluating").Unless(".Values", ".Release", ".Chart", ".Capabilities", "<$").
				Says("A template reads {value}, which Helm does not provide.",
					"- "+foreignBraces+"\n- It is a value. Begin with .Values.\n"+
						"- It is read inside range, with or a helper, from an entry or argument that lacks it. Set it there."),
			text("<{value}>: nil pointer evaluating").Says("A template reads {value}, but what should hold it is not set.",
				"- Your values lack that section, leave it empty, or misplace it: a subchart's go under its name. "+
					"Compare them with:\n  helm show values {chart.args}\n"+
					"- The upgrade used --reuse-values, which leaves out a newer chart's defaults. Use --reset-then-reuse-values.\n"+
					"- The defaults fail too. Then the template reads a key that values.yaml lacks, or reads it inside range or with, where it needs "+
					"$.Values, or two subcharts bring different versions of a helper. Correct it, or use another version of the chart."),
			text("<invalid value; expected|of untyped nil|of nil pointer|nil pointer dereference|on zero Value|type nil>").
				With("at <{value}>: ", "error calling {value}: ").Says("A template works on a value that is not set, at {value}.",
				"- The chart needs a value that you have not given, or that --reuse-values has left out of a newer chart's defaults:\n"+
					"  helm show values {chart.args}\n- It comes from lookup, which finds nothing in a first install, a dry run or helm template."),
			text("<{value}>: wrong type for value; expected chartutil.Values").
				Says("A template passes the wrong context as {value}, which is a bug in the chart.",
					"It is usually . in place of $, inside a range or a with. Use another version of the chart, or do without the value that leads there."),
			text("wrong type for value; expected {want...}; got {have}").With("executing ... at <{value}>: ").
				Says("At {value}, a template needs the type {want}, and gets {have}.",
					"- Your value has another type than the chart's own, or is not set (interface {}). Compare them, and quote a number.\n"+
						"- Your value is as documented. Then the template lacks a toYaml, toString or default, or has its arguments in the wrong order."),
			text("can't evaluate field HelmVersion").Says("The chart asks for Helm's version, and this Helm is too old to tell it.", "Upgrade Helm."),
			text("<{value}>: can't evaluate field ... in type <interface|string|bool|float>", "<{value}>: range can't iterate over").
				Unless("field <Values|Release|Chart|Files|Capabilities> in").Near("templates/").
				Says("A template reads {value} as a map or list, and finds something else there, or nothing.",
					"- Your values lack that key, or have another shape than the chart's own, as an older chart's may:\n  helm show values {chart.args}\n"+
						"- They have the same. Then the template has the wrong dot, inside range, with or an include, or a subchart is of another version."),
			text("incompatible types for comparison", "invalid type for comparison").Says("A template compares values of different types.",
				"- A value is a string, or is not set, where the chart has a number or boolean, or the reverse. Write it as the chart's own values do.\n"+
					"- The template lacks an int or toString: a number is a float64 from a file, and an int64 from --set.\n"+
					"- Helm is 3.18.0, which read numbers as another type. Upgrade it."),
			text("rendering template has a nested reference name: {template}").Says("The template {template} includes itself without end.",
				"Look for a value that tpl renders and that refers to itself, or for two defines of that name."),
			text("parse error ... undefined variable {variable}").Says("A template uses {variable}, which is not declared there.",
				"- "+foreignBraces+"\n- It is declared inside an if, range or with, and ends with that. Declare it before."),
			text("error calling semverCompare").Says("A template compares versions, and one is not a version.",
				"Usually it is an image tag such as latest: use a numbered one. If it is a cluster's version with a suffix, use a newer chart."),
			text("bad character U+002D").Near("parse error").
				Says("A template names a key with a hyphen, which dots cannot reach.", "Write it as:\n  index .Values \"KEY-NAME\""),
			text("can't evaluate field <Values|Release|Chart|Files|Capabilities> in type", "cannot retrieve Template.").Unless("*state.").
				Says("A template reads the chart's root where the dot is something else.",
					"Inside range or with, begin with $. Pass $ to include and tpl. In a published chart it is a bug: use another version."),
			text("function {function} not defined").With("parse error", "template:", "function <lookup|dig|Values|Release> ").
				Says("A template calls {function}, which this version of Helm does not have.",
					"- The chart needs a newer Helm than you, or the tool that embeds it, have. Upgrade that, or use an older chart.\n"+
						"- The template is yours. Check the spelling, and that a value begins with .Values.\n- "+foreignBraces),
			text("parse error <at|in> ({file}): {what...}").Says("The template {file} is not a valid Go template: {what}.",
				"- An if, range, with or define lacks its end or has one too many, braces are split or nested, or {{- lacks its space. # comments count.\n"+
					"- It is a published chart. Upgrade Helm: an old one takes no action over several lines.\n- "+foreignBraces),
			text("no template {template} associated with template", ">: template {template} not defined").
				Says("A template includes {template}, which neither the chart nor its dependencies define.",
					"- The name differs from the one in templates/_helpers.tpl, as after a rename or a copy, or that file is missing or elsewhere.\n"+
						"- It is a subchart's, which is missing or turned off, or two subcharts bring different versions of it. Align them, and run:\n"+
						"  helm dependency update {chart}"),
			text("error while running post render on <files|manifests>: {why...}").Unless("already defined", "already set in map", "operation does not apply").
				Says("The post-renderer failed: {why}.", "See what it is given:\n  helm template {chart.args}\n"+
					"- The chart renders broken YAML, an object twice, or one with no name or kind, which Flux refuses even with no postRenderers. "+
					"Change the values or the chart.\n- A patch names a path or object that this version of the chart does not render. Correct the patch."),
			text("invalid Yaml document separator: ").Says("A line goes on after its ---, as when a template's {{- or -}} has joined it to the next.",
				"Put the --- on a line of its own. In a template, drop that dash."),
			text("YAML parse error on {file}: ", "[ERROR] templates/{file}: unable to parse YAML").
				Says("The template {file} renders to broken YAML with these values.",
					"Read what it renders. The line number is one of that output:\n  helm template {chart.args} --debug\n"+
						"- A value of yours is a list where the chart expects a map or string, or the reverse, or needs quotes.\n"+
						"- The template indents wrongly, lacks a toYaml, nindent or quote, or joins lines with a -}}. Correct it, or use another version.\n"+
						"- The file is no manifest. Take it out of templates/."),
			text("template: {file} executing ... >: {what...}", "templates/{file} executing ... >: {what...}").Unless("error calling lookup").
				Near("templates/", "<INSTALLATION|UPGRADE> FAILED", "helm", "chart", ".Values").Means("The template {file} fails: {what}."),
			text("<wrong type for value; expected|can't evaluate field|range can't iterate over|nil pointer evaluating|incompatible types for comparison>").
				Unless("error calling lookup").Near("templates/", "<INSTALLATION|UPGRADE> FAILED", "helm", "chart", ".Values", "interface {}").
				Says("A template got a value of the wrong type, or none.",
					"- Your values lack a section, or give it another shape than the chart's own. --reuse-values leaves out a newer chart's defaults:\n"+
						"  helm show values {chart.args}\n- The template reads a key that has no default, or needs $.Values inside range or with."),
		)...),
		cause("chart-dependency-missing",
			text("missing in charts/ directory: {names...}").Means("The chart's folder lacks these dependencies: {names}."),
			text("Error: directory {folder} not found").Near("helm", "chart", "directory ../").
				Means("The folder {folder}, which a dependency comes from, does not exist."),
			text(".lock<)|> is out of sync with").Means("Chart.lock no longer matches Chart.yaml."),
			text("no repository definition for {repo}").Says("Helm does not know the repository {repo}, which a dependency comes from.",
				"Add it first:\n  helm repo add NAME {repo}\n  helm dependency build {chart}"),
		),
		cause("chart-invalid",
			text("cannot load {file}: {why...}").With("cannot load <Chart|values>.yaml").
				Says("The chart's {file} is broken: {why}.", "Correct that file. It is plain YAML, and takes no templates."),
			text("validation: chart.metadata<.| >{why...}", "Error: Invalid Semantic Version").Near("helm", "chart").Unless("skipping loading").
				Says("Chart.yaml is not valid: {why|its version is not one}.", "It needs an apiVersion, a name, and a version such as 1.2.3."),
			text("error unpacking <subchart |>{name} in {parent}: ").Near("chart").Says("{name}, in the charts folder of {parent}, is not a usable chart.",
				"Helm takes all in that folder for subcharts. Remove what is stray or damaged, and fetch them again:\n  helm dependency update {chart}"),
			text("Chart.yaml file is missing", "unable to detect chart", "no Chart.yaml exists in directory").
				Says("Helm finds no Chart.yaml in what it was given.", "- The path is not the chart's own folder, or the file is not spelt Chart.yaml.\n"+
					"- A folder in the working directory has the chart's name, and is taken before the repository's chart. Run Helm elsewhere.\n"+
					"- .helmignore excludes it, or an archive was not made by helm package."),
			text("does not appear to be a <gzipped archive|valid chart file>", "but expected a gzipped archive").Says("What Helm got is not a packaged chart.",
				"- It is a YAML file. Name the chart's folder, and pass values with -f. An archive in the working directory may be damaged.\n"+
					"- It is a web page. The URL is a repository's or GitHub's page and not the .tgz, or a login or proxy answers in its place."),
			text("chart file {file} is larger than the maximum file size", "decompressed chart is larger than the maximum size").
				Says("Since 3.17.3, Helm takes at most 5 MiB for a chart's file, and 100 MiB in all.",
					"List {file|large files} in .helmignore, and .git too. For a published chart, use a version that is smaller."),
			text("manifest does not contain <a layer with mediatype|minimum number of descriptors>", "could not load config with mediatype").
				Says("The artifact in the registry is not a chart as this Helm knows them.",
					"- The reference is that of the app's image. Use the chart's, which often has charts/ in its path.\n"+
						"- It was pushed by another tool, or one of the two Helms is older than 3.7. Upgrade, and push it again with helm push."),
			text("library charts are not installable").Says("This is a library chart, which only lends templates to others.",
				"List it under another chart's dependencies, or set type: application."),
			text("apiVersion ... is not valid. The value must be").Says("This Helm does not know the chart's apiVersion.",
				"Chart.yaml takes v2, which needs Helm 3 or later."),
			text("validation: <dependenc|more than one dependency>").Says("A dependency in Chart.yaml is empty, listed twice or has a bad alias.",
				"Give each a name or alias of its own, of letters, digits, - and _."),
			text("no files in chart archive", "cannot load irregular file", "not valid. Valid extensions are").Means("This is not an installable Helm chart."),
		),
	}
}
