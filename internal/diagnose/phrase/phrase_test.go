package phrase

import "testing"

func TestAMessageKeepsItsQuotationMarks(t *testing.T) {
	for raw, want := range map[string]string{
		`failed: can't index item`:                      `can't index item`,
		`failed: must be one of '', 'split'`:            `must be one of '', 'split'`,
		`failed: "web" is not "shop".`:                  `"web" is not "shop"`,
		`err="failed: secret \"db\" not found"`:         `secret "db" not found`,
		`failed: é is &quot;ü&quot; or “not” so`:        `é is "ü" or “not” so`,
		`{"error": "failed: no room\n", "disk": "sda"}`: `no room`,
		`failed: "exit status 2" subsys=daemon`:         `exit status 2`,
		`failed: "one-word"`:                            `one-word`,
		"failed: \xff\"\xfe  and\n \"\" \xfd \"b\":":    "\xff\"\xfe and \"\" \xfd \"b\"",
	} {
		if h := Any("failed: {why...}").Find(Messages(raw)); h == nil || h.Facts["why"] != want {
			t.Errorf("%q: got %+v, want %q", raw, h, want)
		}
	}
}
