package index

import (
	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/folder"
	"dowsefs/walker"
)

// Mode says how much is indexed of each file.
type Mode string

// The modes, each with all of the one before.
const (
	Shallow Mode = "shallow" // names and metadata
	Content Mode = "content" // hash, type and text
	Deep    Mode = "deep"    // media tags and thumbnails
)

// Check refuses what is no mode.
func (m Mode) Check() error { return folder.Mode(m).Check() }

// Includes reports whether m indexes all that another mode does.
func (m Mode) Includes(other Mode) bool { return folder.Mode(m).Includes(folder.Mode(other)) }

// Settings are what an index remembers of how it is to be made. They live in a plain file, which
// outlasts a rebuild.
type Settings struct {
	Mode Mode `toml:"mode"`
	// Encodings are PATTERN=LABEL, for text that is not Unicode. The last match holds.
	Encodings []string     `toml:"encodings"`
	Rules     walker.Rules `toml:"rules"`
	Engine    Engine       `toml:"engine,omitempty"`
	// Deepened has the folders whose mode is above Mode.
	Deepened []Deepened `toml:"deepened"`
	OCR      OCR        `toml:"ocr,omitempty"`
	// Languages are those of a loose search, such as en and de. Without any it is English.
	Languages []string `toml:"languages,omitempty"`
}

// OCR says which scans are read.
type OCR struct {
	// Languages are as Tesseract takes them, such as eng+deu. Without any, OCR is off.
	Languages string `toml:"languages,omitempty"`
	// Pictures are gitignore patterns, for those that are read too.
	Pictures []string `toml:"pictures,omitempty"`
}

// CheckProgram returns why this machine cannot read the languages, and what to install.
func (o OCR) CheckProgram() error {
	if o.Languages == "" {
		return nil
	}
	return extract.CheckOCR(o.Languages)
}

// Deepened is a folder with a mode of its own.
type Deepened struct {
	Path folder.StoredPath `toml:"path"`
	Mode Mode              `toml:"mode"`
}

func (s Settings) stored() folder.Settings {
	deepened := convert(s.Deepened, func(d Deepened) folder.Deepened {
		return folder.Deepened{Path: d.Path, Mode: folder.Mode(d.Mode)}
	})
	return folder.Settings{
		Mode: folder.Mode(s.Mode), Encodings: s.Encodings, Rules: s.Rules,
		Engine: folder.Engine(s.Engine), Deepened: deepened, OCR: folder.OCR(s.OCR), Languages: s.Languages,
	}
}

func settingsOf(s folder.Settings) Settings {
	deepened := convert(s.Deepened, func(d folder.Deepened) Deepened { return Deepened{d.Path, Mode(d.Mode)} })
	return Settings{Mode(s.Mode), s.Encodings, s.Rules, Engine(s.Engine), deepened, OCR(s.OCR), s.Languages}
}

// convert leads between the exported types, which are promises, and those inside, which may change.
func convert[From, To any](all []From, one func(From) To) (converted []To) {
	for _, item := range all {
		converted = append(converted, one(item))
	}
	return converted
}

// Check returns the first fault, and names the flag that sets it.
func (s Settings) Check() error { return s.stored().Check() }

// Save stores the settings in a folder that [Claim] has locked.
func (s Settings) Save(dir string) error { return s.stored().Save(dir) }

// DefaultSettings returns those of a new index.
func DefaultSettings() Settings { return settingsOf(folder.DefaultSettings()) }

// LoadSettings returns the settings of the index in dir. What the file does not say has its
// default, and so has all but the engine if there is an error.
func LoadSettings(dir string) (Settings, error) {
	settings, err := folder.LoadSettings(dir)
	return settingsOf(settings), err
}
