package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"dowsefs/cmd/dowsefs/internal/home"
	"dowsefs/cmd/dowsefs/internal/supervisor"
	"dowsefs/index"
	"dowsefs/internal/durable"
)

// indexOptions are the flags that mount and index share.
type indexOptions struct {
	*invocation
	rules, exclude, encodings, pictures, languages []string
	depth                                          int
	mode, movedFrom, ocr                           string
	engine                                         *engineOptions
}

func indexFlags(in *invocation) *indexOptions {
	o, flags := &indexOptions{invocation: in}, in.flags
	flags.StringVar(&o.mode, "mode", "", "the `MODE` of indexing: shallow for names and metadata, content for hash, "+
		"type and text too, deep for media tags and thumbnails too (default: as before, at first content)")
	flags.StringSliceVar(&o.rules, "rules", nil, "what the index skips: "+
		"a `LIST` of hidden, dev, system and gitignore, or none (default: as before, at first all four)")
	flags.StringArrayVar(&o.exclude, "exclude", nil,
		"skip this `PATTERN` too, in gitignore syntax; repeatable; replaces the remembered ones, and '' clears them")
	flags.StringArrayVar(&o.encodings, "encoding", nil, "decode text that is not Unicode, by `PATTERN=LABEL` "+
		"such as '*.csv=windows-1252'; repeatable; replaces the remembered ones, and '' clears them")
	flags.IntVar(&o.depth, "depth", 0,
		"index `N` levels only; 1 is the folder's own entries, and 0 all (default: as before, at first all)")
	flags.StringVar(&o.ocr, "ocr", "", "read PDF pages that have no text, in these `LANGS` of Tesseract such as eng+deu, "+
		"or none (default: as before, at first none)")
	flags.StringArrayVar(&o.pictures, "ocr-pictures", nil, "have OCR read the pictures that match this `PATTERN` too, "+
		"in gitignore syntax; repeatable; replaces the remembered ones, and '' clears them")
	flags.StringSliceVar(&o.languages, "language", nil, "the `LIST` of languages in which match=loose knows the forms of words, "+
		"such as en,de (default: as before, at first en)")
	o.engine = engineFlags(flags, "keep the text index on the OpenSearch or Elasticsearch cluster at `URL`, "+
		"or with bleve in the index folder (default: as before, at first bleve)")
	flags.StringVar(&o.movedFrom, "moved-from", "", "take over the index of the source that was at `PATH`")
	return o
}

// apply changes the settings that were given, and leaves the others.
func (o *indexOptions) apply(settings *index.Settings) error {
	rules := &settings.Rules
	given := func(values []string) []string {
		return slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" })
	}
	if o.flags.Changed("mode") {
		// Who lowers the mode wants the room back. Who repeats it, as fstab does, does not.
		if !index.Mode(o.mode).Includes(settings.Mode) {
			settings.Deepened = nil
		}
		settings.Mode = index.Mode(o.mode)
	}
	if o.flags.Changed("depth") {
		rules.Depth = o.depth
	}
	if o.flags.Changed("encoding") {
		settings.Encodings = given(o.encodings)
	}
	if o.flags.Changed("ocr") {
		settings.OCR.Languages = o.ocr
		if o.ocr == "none" {
			settings.OCR.Languages = ""
		}
	}
	if o.flags.Changed("ocr-pictures") {
		settings.OCR.Pictures = given(o.pictures)
	}
	if o.flags.Changed("language") {
		settings.Languages = given(o.languages)
	}
	if o.flags.Changed("exclude") {
		rules.Exclude = given(o.exclude)
	}
	if o.flags.Changed("rules") {
		switches := map[string]*bool{
			"hidden": &rules.Hidden, "dev": &rules.Dev, "system": &rules.System, "gitignore": &rules.Gitignore,
		}
		unknown := func(name string) bool { return switches[name] == nil }
		if len(o.rules) == 0 || slices.ContainsFunc(o.rules, unknown) && !slices.Equal(o.rules, []string{"none"}) {
			return errors.New("--rules takes a list of hidden, dev, system and gitignore, or none alone")
		}
		for name, on := range switches {
			*on = slices.Contains(o.rules, name)
		}
	}
	return cmp.Or(o.engine.apply(&settings.Engine), settings.Check())
}

// claim opens a source, takes its index and stores the settings.
func (o *indexOptions) claim(source string) (config supervisor.Config, err error) {
	given := index.Settings{Mode: index.Content}
	if err := o.apply(&given); err != nil {
		return config, err
	}
	if err := given.OCR.CheckProgram(); err != nil {
		return config, fmt.Errorf("--ocr: %w", err)
	}
	if source, err = home.Real(source); err != nil {
		return config, err
	}
	dir, err := indexFolder(o.chosenIndex, source, "")
	if err != nil {
		return config, err
	}
	if config.Source, err = openSource(source); err != nil {
		return config, err
	}
	if o.movedFrom != "" {
		err = o.takeOver(dir, source)
	}
	if err == nil {
		config.Index, err = home.Claim(dir, source)
	}
	if err == nil {
		home.Register(dir)
		err = o.store(dir)
	}
	if err != nil {
		_, _ = config.Source.Close(), config.Index.Close()
	}
	return config, err
}

func (o *indexOptions) store(dir string) error {
	before, unreadable := index.LoadSettings(dir)
	settings := before
	if err := o.apply(&settings); err != nil {
		return err
	}
	given := slices.ContainsFunc([]string{"mode", "rules", "exclude", "encoding", "depth", "engine", "ocr", "ocr-pictures", "language"}, o.flags.Changed)
	if unreadable != nil && !given {
		warn(unreadable.Error())
		return nil
	}
	if unreadable == nil && reflect.DeepEqual(settings, before) {
		return nil
	}
	if err := settings.Save(dir); err != nil {
		return fmt.Errorf("storing the settings: %w", err)
	}
	return nil
}

// takeOver gives the index of a moved source to its new path, and moves a default
// index folder along. Saying so a second time does no harm.
func (o *indexOptions) takeOver(dir, source string) error {
	former, err := home.Real(o.movedFrom)
	if err != nil {
		return err
	}
	formerDir, err := home.Folder(o.chosenIndex, former)
	if err != nil {
		return err
	}
	current, _ := index.SourceOf(dir)
	known, err := index.SourceOf(formerDir)
	switch {
	case current == source && known != former:
		return nil
	case errors.Is(err, fs.ErrNotExist) || err == nil && known != former:
		return fmt.Errorf("there is no index of %s in %s; check --moved-from and --index", former, formerDir)
	case err != nil:
		return err
	case current != "" && dir != formerDir:
		return fmt.Errorf("%s has an index already; delete %s to take over the old one", source, dir)
	}
	folder, err := home.Claim(formerDir, former)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := index.Rehome(formerDir, source); err != nil || dir == formerDir {
		return err
	}
	if err := os.Rename(formerDir, dir); err != nil {
		return err
	}
	return durable.Sync(filepath.Dir(dir))
}
