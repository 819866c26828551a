package repos

// standIns have the names and versions of the charts that `bootui init` writes
// or once wrote, so that its --chart-mirror can point at the lab. Each is the
// demo's small chart, and ignores the values that are meant for the real one.
func standIns() []DemoApp {
	const plugin = "daemon: true\ninstallCNI: true"
	return []DemoApp{
		{Name: "cilium", Version: "1.19.1", defaults: plugin},
		{Name: "cilium", Version: "1.20.2", defaults: plugin},
		{Name: "tigera-operator", Version: "v3.31.7", defaults: plugin},
		{Name: "metallb", Version: "0.16.1", defaults: "daemon: true"},
		{Name: "cert-manager", Version: "v1.20.3"},
		{Name: "cert-manager", Version: "v1.21.1"},
		{Name: "traefik", Version: "41.3.0"},
	}
}
