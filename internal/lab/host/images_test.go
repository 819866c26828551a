package host_test

import (
	"testing"
	"time"

	"bootui/internal/lab/host"
)

func TestAnImageIsPulledOnceUnderAnyOfItsNames(t *testing.T) {
	images := &host.Images{PullTime: time.Hour}
	if left := images.Pull("nginx"); left < time.Minute || len(images.List()) > 0 {
		t.Errorf("%s are left, and the store lists %q", left, images.List())
	}
	images.PullTime = 0
	if images.Pull("docker.io/library/nginx:latest") == 0 || images.Pull("ghcr.io/a/b:1") != 0 || len(images.List()) != 1 {
		t.Errorf("the store lists %q", images.List())
	}
}
