package diagnose

// subject is the pages of one file, and the heading that they are listed under.
type subject struct {
	heading string
	pages   []Page
}

// subjects registers every file of pages. Their order means nothing.
func subjects() []subject {
	return []subject{
		{running, leasePages()},
		{machines, linkPages()},
	}
}
