package index

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/BurntSushi/toml"

	"dowsefs/index/internal/extract"
	"dowsefs/walker"
)

// Settings are what an index remembers of how it is to be made. They live in a
// plain file, which outlasts a rebuild.
type Settings struct {
	Mode Mode `toml:"mode"`
	// Encodings are PATTERN=LABEL, for text that is not Unicode. The last match holds.
	Encodings []string     `toml:"encodings"`
	Rules     walker.Rules `toml:"rules"`
	Engine    Engine       `toml:"engine,omitempty"`
	// Deepened has the folders whose mode is above Mode.
	Deepened []Deepened `toml:"deepened"`
}

// Deepened is a folder with a mode of its own.
type Deepened struct {
	Path storedPath `toml:"path"`
	Mode Mode       `toml:"mode"`
}

// storedPath is written with Go's escapes, as TOML cannot hold bytes that are not UTF-8.
type storedPath string

func (p storedPath) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(p))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (p *storedPath) UnmarshalText(text []byte) error {
	path, err := strconv.Unquote(`"` + string(text) + `"`)
	*p = storedPath(path)
	return err
}

func (s Settings) deepened(path string, mode Mode) Settings {
	s.Deepened = slices.DeleteFunc(slices.Clone(s.Deepened), func(d Deepened) bool {
		_, inside := walker.Below(path, string(d.Path))
		return inside && mode.Includes(d.Mode)
	})
	if path == "" {
		s.Mode = mode
	} else {
		s.Deepened = append(s.Deepened, Deepened{storedPath(path), mode})
	}
	return s
}

// Check returns the first fault, and names the flag that sets it.
func (s Settings) Check() error {
	for _, d := range append(slices.Clone(s.Deepened), Deepened{Mode: s.Mode}) {
		if err := d.Mode.Check(); err != nil {
			return err
		}
	}
	if _, err := s.Engine.address(); err != nil && s.Engine != (Engine{}) {
		return err
	}
	if s.Rules.Depth < 0 {
		return errors.New("--depth takes a number of levels from 1 up, or 0 for all")
	}
	if _, err := extract.ParseEncodings(s.Encodings); err != nil {
		return fmt.Errorf("--encoding: %w", err)
	}
	if err := s.Rules.Check(); err != nil {
		return fmt.Errorf("--exclude: %w", err)
	}
	return nil
}

// DefaultSettings returns those of a new index.
func DefaultSettings() Settings {
	return Settings{Mode: Content, Rules: walker.Rules{Hidden: true, Dev: true, System: true, Gitignore: true}}
}

// LoadSettings returns the settings of the index in dir. What the file does not
// say has its default, and so has all but the engine if there is an error.
func LoadSettings(dir string) (Settings, error) {
	settings, path := DefaultSettings(), filepath.Join(dir, settingsFile)
	_, err := toml.DecodeFile(path, &settings)
	if err == nil {
		err = settings.Check()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		settings = DefaultSettings()
		settings.Engine = lastEngine(dir)
		return settings, fmt.Errorf("%s cannot be read, so the default settings apply (%w); mend it, or give your flags again", settingsFile, err)
	}
	return settings, nil
}

// Save stores the settings in a folder that [Claim] has locked.
func (s Settings) Save(dir string) error {
	text, err := toml.Marshal(s)
	if err != nil {
		return err
	}
	return replaceFile(dir, settingsFile, text)
}
