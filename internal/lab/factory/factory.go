// Package factory simulates the part of the Talos Image Factory that registers
// schematics, lists extensions and says what an installer image holds.
package factory

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"bootui/internal/lab/fault"
)

// Schematic is a registered set of customisations.
type Schematic struct {
	ID         string
	Text       string
	Extensions []string
}

// document has the factory's own field order, on which a schematic's ID depends.
type document struct {
	Overlay struct {
		Image   string         `yaml:"image"`
		Name    string         `yaml:"name"`
		Options map[string]any `yaml:"options,omitempty"`
	} `yaml:"overlay,omitempty"`
	Customization struct {
		Embedded        string   `yaml:"embeddedMachineConfiguration,omitempty"`
		ExtraKernelArgs []string `yaml:"extraKernelArgs,omitempty"`
		Meta            []struct {
			Key   uint8  `yaml:"key"`
			Value string `yaml:"value"`
		} `yaml:"meta,omitempty"`
		SystemExtensions struct {
			Official []string `yaml:"officialExtensions,omitempty"`
		} `yaml:"systemExtensions,omitempty"`
		Bootloader string `yaml:"bootloader,omitempty"`
		SecureBoot struct {
			EnrollKeys                   string `yaml:"enrollKeys,omitempty"`
			IncludeWellKnownCertificates bool   `yaml:"includeWellKnownCertificates,omitempty"`
		} `yaml:"secureboot,omitempty"`
		DiskImage struct {
			SectorSize uint `yaml:"sectorSize,omitempty"`
		} `yaml:"diskImage,omitempty"`
	} `yaml:"customization"`
}

// Factory is an Image Factory on a free loopback port.
type Factory struct {
	host       string
	faults     *fault.Set
	server     *http.Server
	schematics sync.Map // of Schematic, by ID
}

// Start starts a factory that, like the public one, knows the schematic with no extensions.
func Start(faults *fault.Set) (*Factory, error) {
	f := &Factory{faults: faults}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the Image Factory: %w", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /schematics", f.create)
	routes.HandleFunc("GET /schematics/{id}", f.show)
	routes.HandleFunc("GET /version/{version}/extensions/official", listExtensions)
	f.host = listener.Addr().String()
	f.server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if faults.Has(fault.FactoryDown, "") {
			http.Error(w, http.StatusText(http.StatusServiceUnavailable), http.StatusServiceUnavailable)
			return
		}
		routes.ServeHTTP(w, r)
	})}
	go f.server.Serve(listener) //nolint:errcheck // it ends at Close
	return f, nil
}

// URL returns the factory's address.
func (f *Factory) URL() string { return "http://" + f.host }

// Close stops the factory.
func (f *Factory) Close() error { return f.server.Close() }

// Pull says what an installer image holds. Another registry's image is taken
// to exist, and to hold no extensions unless its schematic is registered here.
func (f *Factory) Pull(image string) (Schematic, error) {
	id, version, _ := strings.Cut(path.Base(image), ":")
	schematic, ok := f.lookup(id)
	if strings.HasPrefix(image, f.host+"/") && (!ok || !released(version)) {
		return Schematic{}, errors.New("not found")
	}
	if !ok {
		if len(id) != hex.EncodedLen(sha256.Size) {
			id = ""
		}
		return Schematic{ID: id}, nil
	}
	for _, name := range schematic.Extensions {
		if !slices.Contains(officialExtensions(), name) {
			return Schematic{}, fmt.Errorf("official extension %q is not available", name)
		}
	}
	return schematic, nil
}

func (f *Factory) lookup(id string) (Schematic, bool) {
	if stored, ok := f.schematics.Load(id); ok {
		return stored.(Schematic), true
	}
	plain := With()
	return plain, id == plain.ID && !f.faults.Has(fault.FactoryNew, "")
}

func (f *Factory) create(w http.ResponseWriter, r *http.Request) {
	id, err := f.register(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusCreated)
	_ = json.NewEncoder(w).Encode(map[string]string{"id": id})
}

func (f *Factory) show(w http.ResponseWriter, r *http.Request) {
	schematic, ok := f.lookup(r.PathValue("id"))
	if !ok {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = io.WriteString(w, schematic.Text)
}

func (f *Factory) register(body io.Reader) (id string, err error) {
	var doc document
	decoder := yaml.NewDecoder(body)
	decoder.KnownFields(true)
	if err := decoder.Decode(&doc); err != nil {
		return "", err
	}
	schematic, err := doc.schematic()
	if err == nil {
		f.schematics.Store(schematic.ID, schematic)
	}
	return schematic.ID, err
}

func (doc document) schematic() (Schematic, error) {
	text, err := yaml.Marshal(doc)
	return Schematic{ID: fmt.Sprintf("%x", sha256.Sum256(text)), Text: string(text), Extensions: doc.Customization.SystemExtensions.Official}, err
}

// With returns the schematic that adds official extensions and nothing else.
func With(extensions ...string) Schematic {
	var doc document
	doc.Customization.SystemExtensions.Official = extensions
	schematic, _ := doc.schematic() // a list of strings always encodes
	return schematic
}

// RaspberryPi returns the schematic of the stock image for a Raspberry Pi 4.
func RaspberryPi() Schematic {
	var doc document
	doc.Overlay.Image, doc.Overlay.Name = "siderolabs/sbc-raspberrypi", "rpi_generic"
	schematic, _ := doc.schematic() // strings always encode
	return schematic
}
