package cluster

import (
	"errors"
	"fmt"
)

// ErrNoKubeconfig means that a command needs a cluster, and nothing gives a kubeconfig for one.
var ErrNoKubeconfig = errors.New("there is no kubeconfig yet")

// NeedUnmetError says that --only leaves out a stage whose work the chosen ones need.
type NeedUnmetError struct{ Stage, Work string }

func (e *NeedUnmetError) Error() string {
	return fmt.Sprintf("--only leaves %s as it is, but it has work to do: %s", e.Stage, e.Work)
}

// FactoryError says that the Image Factory did not do what it was asked.
type FactoryError struct {
	URL string
	// Asked is the request, such as "register the extensions".
	Asked string
	// Refused means that the factory answered, and finds the request wrong.
	Refused bool
	Err     error
}

func (e *FactoryError) Error() string {
	return fmt.Sprintf("ask the Image Factory at %s to %s: %v", e.URL, e.Asked, e.Err)
}

func (e *FactoryError) Unwrap() error { return e.Err }
