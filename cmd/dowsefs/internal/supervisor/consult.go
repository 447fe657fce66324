package supervisor

import (
	"cmp"

	"dowsefs/cmd/dowsefs/internal/control"
)

// Consult opens an index as it was left, for the length of some questions. Even
// that takes a process of its own, since damaged files can crash the stores.
func Consult(config Config, ask func(control.Backend) error) error {
	config.Options.Passive = true
	c, err := startChild(config)
	if err != nil {
		return err
	}
	err = ask(c.client)
	return cmp.Or(c.stop(), err)
}
