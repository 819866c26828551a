package flux

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5"
	gitconfig "github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"

	"bootui/internal/cluster"
	"bootui/internal/parallel"
)

// Azure DevOps and CodeCommit refuse a client without multi_ack. go-git cannot
// use it to update a clone, and so never offers it, but every fetch here is a first one.
func init() { transport.UnsupportedCapabilities = []capability.Capability{capability.ThinPack} }

func (r *Remote) into(store *memory.Storage) *git.Remote {
	return git.NewRemote(store, &gitconfig.RemoteConfig{Name: git.DefaultRemoteName, URLs: []string{r.url}})
}

// head returns a branch's commit, which is zero in a repository with no branches.
func (r *Remote) head(ctx context.Context, branch string) (plumbing.Hash, error) {
	refs, err := parallel.Abandonable(ctx, func() ([]*plumbing.Reference, error) {
		return r.into(memory.NewStorage()).ListContext(ctx, &git.ListOptions{Auth: r.auth, CABundle: r.ca})
	})
	if err != nil && !errors.Is(err, transport.ErrEmptyRemoteRepository) {
		return plumbing.ZeroHash, fmt.Errorf("git clone %s: %w", r.url, err)
	}
	var others []string
	for _, ref := range refs {
		if ref.Name() == plumbing.NewBranchReferenceName(branch) {
			return ref.Hash(), nil
		}
		if ref.Name().IsBranch() {
			others = append(others, ref.Name().Short())
		}
	}
	if slices.Sort(others); len(others) > 0 {
		return plumbing.ZeroHash, &cluster.GitBranchError{URL: r.url, Branch: branch, Others: others}
	}
	return plumbing.ZeroHash, nil
}

// CheckLogin returns an error only if the server answers and refuses the
// credentials. One that is not there may be started by an earlier app.
func (r *Remote) CheckLogin(ctx context.Context, branch string) error {
	_, err := r.head(ctx, branch)
	refusedKey := err != nil && strings.Contains(err.Error(), "ssh: unable to authenticate") // the library has no type for it
	if refusedKey || errors.Is(err, transport.ErrAuthenticationRequired) || errors.Is(err, transport.ErrAuthorizationFailed) {
		return err
	}
	return nil
}

// clone fetches a branch's last commit into memory.
func (r *Remote) clone(ctx context.Context, branch string) (*checkout, error) {
	c := &checkout{store: memory.NewStorage(), branch: plumbing.NewBranchReferenceName(branch), tree: &object.Tree{}}
	if head, err := r.head(ctx, branch); err != nil || head.IsZero() {
		return c, err
	}
	ref, err := parallel.Abandonable(ctx, func() (*plumbing.Reference, error) {
		options := &git.FetchOptions{Auth: r.auth, CABundle: r.ca, RefSpecs: c.refSpecs(), Depth: 1, Tags: git.NoTags}
		if err := r.into(c.store).FetchContext(ctx, options); err != nil {
			return nil, err
		}
		return c.store.Reference(c.branch)
	})
	if err != nil {
		return nil, fmt.Errorf("git clone %s: %w", r.url, err)
	}
	return c, c.moveTo(ref.Hash())
}

// push never forces.
func (r *Remote) push(ctx context.Context, c *checkout) error {
	_, err := parallel.Abandonable(ctx, func() (struct{}, error) {
		return struct{}{}, r.into(c.store).PushContext(ctx, &git.PushOptions{Auth: r.auth, CABundle: r.ca, RefSpecs: c.refSpecs()})
	})
	if err != nil {
		return fmt.Errorf("git push %s: %w", r.url, err)
	}
	return nil
}
