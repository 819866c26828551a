package paste

import "bootui/internal/diagnose/phrase"

// certManagerRules recognise certificates that cert-manager does not issue.
func certManagerRules() []Rule {
	pending := func(anyOf ...string) phrase.Sign {
		return text(anyOf...).UnlessLater("has been successfully issued", "Certificate is up to date")
	}
	return []Rule{
		cause("certificate-not-issued",
			pending("acme:error:rateLimited", "too many <certificates|failed authorizations|new orders> ... <issued|recently|in the last>").
				Says("The ACME server limits the rate of certificates for this name.",
					"Wait until the time that it gives. While you rebuild clusters, use its staging server."),
			pending("failed to <register|verify|update> ACME account:< |>{why...}", "ErrRegisterACMEAccount").Unless("certificate is valid for").
				Says("The issuer has no ACME account: {why|it could not register one}.",
					"Check the issuer's email and server, and that pods can resolve and reach that server:\n  kubectl describe clusterissuers"),
			pending("wrong status code {status}, expected 200", "did not get expected response when querying endpoint").
				Says("Something other than cert-manager's solver answers its HTTP-01 challenge.", "See the solver's Ingress and pod:\n"+
					"  kubectl get ingress,pods -A -l acme.cert-manager.io/http01-solver=true\n"+
					"- The controller ignores that Ingress. Correct the solver's ingressClassName, or annotate yours with "+
					"acme.cert-manager.io/http01-edit-in-place.\n"+
					"- The name leads to another server, such as the router, or a redirect or login catches the path.\n"+
					"- With 502 or 503, the solver's pod does not run, or a network policy blocks it."),
			pending("Waiting for HTTP-01 challenge propagation: {why...}", "failed to perform self check GET request",
				"could not reach ... /.well-known/acme-challenge/").
				Says("cert-manager cannot fetch its own HTTP-01 challenge: {why|the request fails}.",
					"- The name does not resolve for pods, or not to the ingress, or port 80 is not forwarded. On a private network, use a DNS-01 solver.\n"+
						"- It works from outside. Pods cannot reach the public address, for lack of hairpin NAT or with the PROXY protocol: have the "+
						"cluster's DNS answer with the ingress's own address."),
			pending("Waiting for DNS-01 challenge propagation", "DNS record for ... not yet propagated", "could not find the start of authority",
				"Could not determine authoritative nameservers",
				"returned <REFUSED|SERVFAIL|NXDOMAIN> for _acme-challenge", "propagation check failed ... :53: ").
				Says("The ACME client does not see its DNS-01 record, which is normal for a few minutes.",
					"Ask a public resolver for the TXT record _acme-challenge of the name.\n"+
						"- It is there. A LAN resolver answers for the zone, or port 53 to the internet is blocked or redirected. In cert-manager's "+
						"values:\n  dns01RecursiveNameservers: 1.1.1.1:53\n  dns01RecursiveNameserversOnly: true\n"+
						"- It is not. It went into a zone that the domain's NS records do not lead to, or a CNAME needs cnameStrategy: Follow."),
			pending("/zones//dns_records").
				Says("cert-manager is too old for Cloudflare's API, and cannot remove its record.", "Upgrade it to 1.17.1 or later."),
			pending("6003: Invalid request headers", "Found no Zones for domain").Says("Cloudflare refuses the token, or shows it no such zone.",
				"- A token is given as apiKeySecretRef, or a key as apiTokenSecretRef, or its Secret ends in a line break.\n"+
					"- The token lacks Zone:Read and DNS:Edit for that zone.\n"+
					"- A LAN resolver hides the zone. Set dns01RecursiveNameservers and dns01RecursiveNameserversOnly."),
			pending("Error presenting challenge: ... is forbidden: User ... cannot create resource").Says("cert-manager may not call the solver's webhook.",
				"- The solver's groupName is not the one that the webhook was installed with.\n"+
					"- The webhook's chart binds its role to another service account or namespace than cert-manager's."),
			pending("gateway api is not enabled").Says("cert-manager's Gateway API support is off.",
				"Install the Gateway API's CRDs, set config.enableGatewayAPI in its values, and restart it."),
			pending("Error presenting challenge: {why...}", "while <querying the Cloudflare API|attempting to find Zones for domain>",
				"error getting <cloudflare|route53|digitalocean> {why...}").
				Says("cert-manager cannot publish its challenge: {why|the DNS provider refuses}.",
					"Check the solver's credentials, and that DNS finds the right zone. A ClusterIssuer reads its Secrets from cert-manager's namespace. "+
						"\"Could not find the requested resource\" means that no webhook serves the solver's groupName and solverName."),
			pending("error creating new order: ... <deadline exceeded|i/o timeout|no such host>").
				Says("cert-manager cannot reach the ACME server.",
					"Check that pods can resolve it and reach the internet: CoreDNS, network policies and the MTU."),
			pending("no configured challenge solvers can be used", "no configured and supported challenge type").
				Says("None of the issuer's solvers covers the name.", "Check the solvers' selectors. A wildcard needs a DNS-01 solver."),
			pending("acme:error:<connection|unauthorized|dns>").With("acme-challenge/", "looking up A for", "Timeout during connect").
				Says("The ACME server cannot fetch the HTTP-01 challenge from the internet.",
					"Point the name's public A and AAAA records at your router, and forward port 80 to the ingress. Otherwise use a DNS-01 solver."),
			pending("<Incorrect|No> TXT record").With("acme").Says("The ACME server does not find the DNS-01 record that the client saw or wrote.",
				"- It went into a private zone, or one that the domain's NS records do not lead to. Ask a public resolver for it.\n"+
					"- It had not reached every name server yet, or an old record or a CNAME is in its place."),
			pending("acme:error:{why...}", "acme: authorization error for {why...}").Means("The ACME server refuses the order: {why}."),
			pending("Referenced <Cluster|>Issuer not found", "issuer.cert-manager.io ... not found").
				Says("The certificate names an issuer that does not exist.",
					"Check the name and kind in issuerRef. An Issuer serves only its own namespace:\n  kubectl get clusterissuers,issuers -A"),
			pending("Referenced issuer does not have a Ready status", "Error initializing issuer", "Error getting keypair for CA issuer",
				"ACME client for issuer not initialised").Says("The certificate's issuer is not ready, which is normal just after cert-manager starts.",
				"Read its status:\n  kubectl describe clusterissuers,issuers -A\n- It cannot reach its server, or that refuses its email or account.\n"+
					"- Its Secret is missing. A ClusterIssuer reads it from cert-manager's namespace."),
		),
		generic("certificate-not-issued",
			pending("Issuing certificate as Secret does not exist", "Waiting on certificate issuance from order",
				"certificate request has failed to complete", "Backing off from issuance", "applying acme order back-off",
				"the condition on certificates/",
				"Order resource is not in a ready state", "NAME READY SECRET ... False", "kind: Certificate, status: ").
				Unless("APPROVED DENIED ... True False True").
				Says("A certificate has not been issued yet.", "See how far it got:\n  kubectl get clusterissuers,issuers,orders,challenges -A -o wide\n"+
					"- A challenge is pending. Its name does not lead to the ingress on port 80, or its DNS record is not seen.\n"+
					"- There is no order. The issuer is missing or not ready, or issuerRef has the wrong kind.\n"+
					"- The order has no state or has failed. Its events name a rate limit, a missing solver, or a name that is not public."),
		),
		cause("container-cannot-write", text("acme.json are too open").
			Says("Traefik ignores acme.json, which fsGroup has opened to its group.", "Have an init container run chmod 600 on it.")),
		symptom("webhook-untrusted", text("webhook CA bundle is not injected yet").
			Means("cert-manager's webhook has not been given its certificate authority.")),
		symptom("webhook-unreachable",
			text("cert-manager webhook <deployment is not ready|service is not created> yet", "webhook did not <validate|mutate> the dry-run").
				Means("Nothing is serving cert-manager's webhook yet."),
		),
	}
}
