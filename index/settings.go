package index

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/BurntSushi/toml"

	"dowsefs/walker"
)

// Settings are what an index remembers of how it is to be made. They live in a
// plain file, which outlasts a rebuild.
type Settings struct {
	Rules walker.Rules `toml:"rules"`
}

// LoadSettings returns the settings of the index in dir. What the file does not
// say has its default, and so has everything if there is an error.
func LoadSettings(dir string) (Settings, error) {
	defaults := Settings{Rules: walker.Rules{Hidden: true, Dev: true, System: true, Gitignore: true}}
	settings, path := defaults, filepath.Join(dir, settingsFile)
	_, err := toml.DecodeFile(path, &settings)
	if err == nil {
		err = settings.Rules.Check()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return defaults, fmt.Errorf("%s cannot be read, so the default rules apply (%w); mend it, or give --rules and --exclude again", settingsFile, err)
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
