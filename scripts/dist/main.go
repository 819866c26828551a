// Command dist builds the release archives. Run it through `make dist`.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const mainPackage = "./cmd/bootui"

// file is a member of an archive.
type file struct {
	name string
	mode os.FileMode
	data []byte
}

type release struct {
	version, ldflags, out string
	scratch               string
}

func main() {
	log.SetFlags(0)
	var r release
	flag.StringVar(&r.version, "version", "devel", "the version in the archives' names")
	flag.StringVar(&r.ldflags, "ldflags", "", "flags for the linker")
	flag.StringVar(&r.out, "out", "dist", "the folder to write")
	flag.Parse()

	platforms := flag.Args()
	if len(platforms) == 0 {
		platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64"}
	}
	if err := r.make(platforms); err != nil {
		log.Fatal(err)
	}
}

func (r release) make(platforms []string) (err error) {
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	if r.scratch, err = os.MkdirTemp("", "bootui-dist"); err != nil {
		return err
	}
	defer os.RemoveAll(r.scratch)

	common, err := r.commonFiles()
	if err != nil {
		return err
	}
	var sums strings.Builder
	for _, platform := range platforms {
		name, data, err := r.archive(platform, common)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(r.out, name), data, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(data), name)
		log.Println(filepath.Join(r.out, name))
	}
	return os.WriteFile(filepath.Join(r.out, "checksums.txt"), []byte(sums.String()), 0o644)
}

// commonFiles is what every archive holds beside the program.
func (r release) commonFiles() ([]file, error) {
	var files []file
	for _, name := range []string{"README.md", "config.example.yaml"} {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files = append(files, file{name, 0o644, data})
	}
	native, err := r.build("", "")
	if err != nil {
		return nil, err
	}
	for _, c := range []struct{ shell, name string }{
		{"bash", "bootui.bash"}, {"zsh", "_bootui"}, {"fish", "bootui.fish"}, {"powershell", "bootui.ps1"},
	} {
		data, err := exec.Command(native, "completion", c.shell).Output()
		if err != nil {
			return nil, fmt.Errorf("completion for %s: %w", c.shell, err)
		}
		files = append(files, file{"completions/" + c.name, 0o644, data})
	}
	return files, nil
}

func (r release) archive(platform string, common []file) (name string, data []byte, err error) {
	goos, goarch, _ := strings.Cut(platform, "/")
	path, err := r.build(goos, goarch)
	if err != nil {
		return "", nil, err
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return "", nil, err
	}
	terms, err := notices(mainPackage, goos, goarch)
	if err != nil {
		return "", nil, err
	}
	common = append([]file{{noticesFile, 0o644, terms}}, common...)
	name = fmt.Sprintf("bootui_%s_%s_%s", r.version, goos, goarch)
	if goos == "windows" {
		data, err = zipped(append([]file{{"bootui.exe", 0o755, program}}, common...))
		return name + ".zip", data, err
	}
	data, err = tarred(append([]file{{"bootui", 0o755, program}}, common...))
	return name + ".tar.gz", data, err
}

// build links a static bootui, for this machine if goos and goarch are empty.
// The path is good until the next call.
func (r release) build(goos, goarch string) (string, error) {
	path := filepath.Join(r.scratch, "bootui.exe")
	return path, goCommand(goos, goarch, "build", "-trimpath", "-ldflags", r.ldflags, "-o", path, mainPackage).Run()
}
