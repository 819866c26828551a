package apps

import (
	"context"
	"slices"
	"strings"
	"time"

	"bootui/internal/cluster"
	"bootui/internal/config"
	"bootui/internal/stages/step"
)

// downloadGrace is how long Prepare waits for a source that has answered.
const downloadGrace = 2 * time.Second

// Prepare fetches and renders the apps that are not left out, and reports every
// failure. A download that is still going after a short while goes on in the
// background, and its app's stage waits for it.
func (s *Set) Prepare(ctx context.Context, t *step.Task, cfg *config.Config) error {
	b := s.batch(cfg)
	units := slices.DeleteFunc(slices.Clone(b.units), (*unit).leftOut)
	for _, u := range units {
		u.forgetFailure()
	}
	for _, u := range units {
		u.resolution()
	}
	slow, err := b.settle(ctx, t, units)
	if err != nil {
		return err
	}
	var errs []error
	for _, u := range units {
		if d := u.draft(); d.failed() {
			errs = append(errs, d.err)
		} else if r := u.resolution(); r.ended() {
			errs = append(errs, r.err)
			for _, warning := range r.value.warnings {
				t.Log("warning: app " + u.app.Name + ": " + warning)
			}
		}
	}
	if len(slow) > 0 {
		t.Log("still downloading, while the run goes on: " + strings.Join(slow, ", "))
	}
	if err := config.Join(errs); err != nil {
		return err
	}
	if len(slow) == 0 && len(units) == len(b.units) {
		b.forewarn(ctx, t)
	}
	return nil
}

// forewarn shows the plan's problems before any disk is written. They stop
// nothing, since the cluster may have been given by hand what they miss.
func (b *batch) forewarn(ctx context.Context, t *step.Task) {
	apps := make([]planned, len(b.units))
	for i, u := range b.units {
		apps[i] = planned{App: u.app, resolution: u.resolution().value}
	}
	for _, problem := range b.review(ctx, apps).problems {
		t.Announce("warning: "+problem.Message, []string{"fix: " + problem.Fix})
	}
}

// settle waits until the units are resolved, or until the grace is over and all
// that is left is downloads, which it names.
func (b *batch) settle(ctx context.Context, t *step.Task, units []*unit) (slow []string, err error) {
	grace := time.After(downloadGrace)
	for {
		var drafting, downloading, resolving []string
		for _, u := range units {
			switch {
			case u.resolution().ended():
			case u.draft().ended():
				resolving = append(resolving, u.app.Name)
			case u.downloads.Load() > 0:
				downloading = append(downloading, u.app.Name)
			default:
				drafting = append(drafting, u.app.Name)
			}
		}
		awaited := slices.Concat(drafting, downloading)
		if len(awaited) == 0 {
			awaited = resolving
		}
		if len(awaited) == 0 || grace == nil && len(drafting) == 0 && len(downloading) > 0 {
			return downloading, nil
		}
		what := "the sources of " + strings.Join(awaited[:min(len(awaited), 3)], ", ")
		t.Status("reading " + what)
		select {
		case <-b.changed:
		case <-grace:
			grace = nil
		case <-ctx.Done():
			return nil, cluster.GaveUp(ctx, what, nil)
		}
	}
}
