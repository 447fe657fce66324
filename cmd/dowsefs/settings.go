package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"

	"dowsefs/cmd/dowsefs/internal/home"
	"dowsefs/cmd/dowsefs/internal/setting"
	"dowsefs/cmd/dowsefs/internal/supervisor"
	"dowsefs/index"
	"dowsefs/internal/durable"
)

// indexOptions are the flags that mount and index share.
type indexOptions struct {
	*invocation
	change    func() setting.Change
	movedFrom string
	engine    *engineOptions
}

func indexFlags(in *invocation) *indexOptions {
	o, flags := &indexOptions{invocation: in, change: setting.Declare(in.flags)}, in.flags
	o.engine = engineFlags(flags, "keep the text index on the OpenSearch or Elasticsearch cluster at `URL`, "+
		"or with bleve in the index folder (default: as before, at first bleve)")
	flags.StringVar(&o.movedFrom, "moved-from", "", "take over the index of the source that was at `PATH`")
	return o
}

// apply changes the settings that were given, and leaves the others.
func (o *indexOptions) apply(settings *index.Settings) error {
	if err := o.engine.apply(&settings.Engine); err != nil {
		return err
	}
	return o.change().Apply(settings)
}

// claim opens a source, takes its index and stores the settings.
func (o *indexOptions) claim(source string) (config supervisor.Config, err error) {
	if err := cmp.Or(o.apply(new(index.DefaultSettings())), o.change().Check()); err != nil {
		return config, err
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
	given := len(o.change().Given) > 0 || o.flags.Changed("engine")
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
