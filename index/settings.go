package index

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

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
}

// Check returns the first fault, and names the flag that sets it.
func (s Settings) Check() error {
	if !slices.Contains(modes, s.Mode) {
		return errors.New("--mode takes shallow, content or deep")
	}
	if _, err := extract.ParseEncodings(s.Encodings); err != nil {
		return fmt.Errorf("--encoding: %w", err)
	}
	if err := s.Rules.Check(); err != nil {
		return fmt.Errorf("--exclude: %w", err)
	}
	return nil
}

// LoadSettings returns the settings of the index in dir. What the file does not
// say has its default, and so has everything if there is an error.
func LoadSettings(dir string) (Settings, error) {
	defaults := Settings{Mode: Content, Rules: walker.Rules{Hidden: true, Dev: true, System: true, Gitignore: true}}
	settings, path := defaults, filepath.Join(dir, settingsFile)
	_, err := toml.DecodeFile(path, &settings)
	if err == nil {
		err = settings.Check()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return defaults, fmt.Errorf("%s cannot be read, so the default settings apply (%w); mend it, or give your flags again", settingsFile, err)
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
