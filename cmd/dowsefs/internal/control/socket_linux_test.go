package control

import (
	"errors"
	"strings"
	"testing"
)

type idleBackend struct{ Backend }

func (idleBackend) Wait(bool) error { return nil }

func TestTheNameOfASocketAloneAdmitsNobody(t *testing.T) {
	listener, err := Listen()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	go listener.Serve(idleBackend{}, true)
	name, _, _ := strings.Cut(listener.Address, "/")
	for address, want := range map[string]error{listener.Address: nil, name: ErrGone} {
		client, err := Dial(address, -1)
		if err != nil {
			t.Fatal(err)
		}
		if err := client.Wait(false); !errors.Is(err, want) {
			t.Errorf("calling %s: %v, want %v", address, err, want)
		}
		_ = client.Close()
	}
}
