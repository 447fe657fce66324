package folder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/BurntSushi/toml"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/extract/tesseract"
	"dowsefs/query"
	"dowsefs/walker"
)

// Settings are those of package index, as they are stored.
type Settings struct {
	Mode      Mode         `toml:"mode"`
	Encodings []string     `toml:"encodings"`
	Rules     walker.Rules `toml:"rules"`
	Engine    Engine       `toml:"engine,omitempty"`
	Deepened  []Deepened   `toml:"deepened"`
	OCR       OCR          `toml:"ocr,omitempty"`
	Languages []string     `toml:"languages,omitempty"`
}

// OCR says which scans are read.
type OCR struct {
	Languages string   `toml:"languages,omitempty"`
	Pictures  []string `toml:"pictures,omitempty"`
}

// Deepened is a folder with a mode of its own.
type Deepened struct {
	Path StoredPath `toml:"path"`
	Mode Mode       `toml:"mode"`
}

// StoredPath is written with Go's escapes, as TOML cannot hold bytes that are not UTF-8.
type StoredPath string

// MarshalText implements [encoding.TextMarshaler].
func (p StoredPath) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(p))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *StoredPath) UnmarshalText(text []byte) error {
	path, err := strconv.Unquote(`"` + string(text) + `"`)
	*p = StoredPath(path)
	return err
}

// Check returns the first fault, and names the flag that sets it.
func (s Settings) Check() error {
	for _, d := range append(slices.Clone(s.Deepened), Deepened{Mode: s.Mode}) {
		if err := d.Mode.Check(); err != nil {
			return err
		}
	}
	if s.Engine != (Engine{}) {
		if _, err := s.Engine.address(); err != nil {
			return err
		}
	}
	if s.Rules.Depth < 0 {
		return errors.New("--depth takes a number of levels from 1 up, or 0 for all")
	}
	if _, err := extract.ParseEncodings(s.Encodings); err != nil {
		return fmt.Errorf("--encoding: %w", err)
	}
	if _, err := extract.ParsePictures(s.OCR.Pictures); err != nil {
		return fmt.Errorf("--ocr-pictures: %w", err)
	}
	if err := tesseract.CheckNames(cmp.Or(s.OCR.Languages, "none")); err != nil {
		return fmt.Errorf("--ocr: %w", err)
	}
	if err := query.CheckLanguages(s.Languages); err != nil {
		return fmt.Errorf("--language: %w", err)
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

// LoadSettings returns the settings of the index in dir, and usable ones with an error.
func LoadSettings(dir string) (Settings, error) {
	settings := DefaultSettings()
	_, err := toml.DecodeFile(filepath.Join(dir, settingsFile), &settings)
	if err == nil {
		err = settings.Check()
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return settings, nil
	}
	settings = DefaultSettings()
	settings.Engine = LastEngine(dir)
	const message = "%s cannot be read, so the default settings apply (%w); mend it, or give your flags again"
	return settings, fmt.Errorf(message, settingsFile, err)
}

// Save stores the settings in a folder that [Claim] has locked.
func (s Settings) Save(dir string) error {
	text, err := toml.Marshal(s)
	if err != nil {
		return err
	}
	return replaceFile(dir, settingsFile, text)
}
