package step

import "github.com/dustin/go-humanize/english"

// Plural counts a noun: "1 node", "3 nodes".
func Plural(n int, noun string) string { return english.Plural(n, noun, "") }
