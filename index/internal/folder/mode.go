package folder

import (
	"errors"
	"slices"

	"dowsefs/walker"
)

// Mode says how much is indexed of each file.
type Mode string

// The modes, each with all of the one before.
const (
	Shallow Mode = "shallow"
	Content Mode = "content"
	Deep    Mode = "deep"
)

var modes = []Mode{Shallow, Content, Deep}

// Check refuses what is no mode.
func (m Mode) Check() error {
	if !slices.Contains(modes, m) {
		return errors.New("--mode takes shallow, content or deep")
	}
	return nil
}

// Includes reports whether m indexes all that another mode does.
func (m Mode) Includes(other Mode) bool { return slices.Index(modes, m) >= slices.Index(modes, other) }

// ModeAt returns the mode of a path in the source.
func (s Settings) ModeAt(path string) Mode {
	mode := s.Mode
	for _, d := range s.Deepened {
		_, inside := walker.Below(string(d.Path), path)
		if inside && d.Mode.Includes(mode) {
			mode = d.Mode
		}
	}
	return mode
}

// Reaches reports whether any part of the source has at least this mode.
func (s Settings) Reaches(mode Mode) bool {
	reaches := func(d Deepened) bool { return d.Mode.Includes(mode) }
	return s.Mode.Includes(mode) || slices.ContainsFunc(s.Deepened, reaches)
}

// Deepen returns the settings with a higher mode for a folder, or for the whole source.
func (s Settings) Deepen(path string, mode Mode) Settings {
	s.Deepened = slices.DeleteFunc(slices.Clone(s.Deepened), func(d Deepened) bool {
		_, inside := walker.Below(path, string(d.Path))
		return inside && mode.Includes(d.Mode)
	})
	if path == "" {
		s.Mode = mode
	} else {
		s.Deepened = append(s.Deepened, Deepened{StoredPath(path), mode})
	}
	return s
}

// Moved returns the settings after the move of a folder, so that those in it keep their modes.
func (s Settings) Moved(from, to string) Settings {
	s.Deepened = slices.Clone(s.Deepened)
	for i, d := range s.Deepened {
		rest, inside := walker.Below(from, string(d.Path))
		if inside && from != "" {
			s.Deepened[i].Path = StoredPath(walker.Join(to, rest))
		}
	}
	return s
}
