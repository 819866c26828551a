package talos

import (
	"cmp"
	"context"

	"github.com/cosi-project/runtime/pkg/controller/generic"

	"bootui/internal/parallel"
)

// queries lists resources of several types at once, so that a slow link costs
// one round trip and not one for each type.
type queries struct {
	conn    *Conn
	pending []func() error
}

// query starts to list the resources of a type. They are visited in wait.
func query[T generic.ResourceWithRD](ctx context.Context, q *queries, visit func(T)) {
	var items []T
	r := &reader{conn: q.conn}
	listed := parallel.Start(func() { each(ctx, r, func(item T) { items = append(items, item) }) })
	q.pending = append(q.pending, func() error {
		listed()
		for _, item := range items {
			visit(item)
		}
		return r.err
	})
}

// wait runs the visits in the order that they were asked for, and returns the first error.
func (q *queries) wait() (err error) {
	for _, finish := range q.pending {
		err = cmp.Or(err, finish())
	}
	return err
}
