package main

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"dowsefs/index"
)

// engineOptions are the flags that name a cluster.
type engineOptions struct {
	flags *pflag.FlagSet
	given index.Engine
}

func engineFlags(flags *pflag.FlagSet, usage string) *engineOptions {
	o := &engineOptions{flags: flags}
	flags.StringVar(&o.given.URL, "engine", "", usage)
	flags.StringVar(&o.given.CA, "engine-ca", "", "trust the cluster by the PEM certificates in `FILE`, in place of the system's")
	flags.StringVar(&o.given.Credentials, "engine-credentials", "", "log in to the cluster with the line "+
		"USER:PASSWORD, ApiKey KEY or Bearer TOKEN in `FILE` (default: $DOWSEFS_ENGINE_USER and $DOWSEFS_ENGINE_PASSWORD)")
	return o
}

// apply changes what was given. The files of one cluster are never used for another.
func (o *engineOptions) apply(engine *index.Engine) (err error) {
	if address := strings.TrimRight(o.given.URL, "/"); o.flags.Changed("engine") && address != engine.URL {
		if *engine = (index.Engine{URL: address}); address == "bleve" {
			engine.URL = ""
		}
	}
	for flag, file := range map[string]*string{"engine-ca": &engine.CA, "engine-credentials": &engine.Credentials} {
		if o.flags.Changed(flag) && err == nil {
			if *file = o.flags.Lookup(flag).Value.String(); *file != "" {
				*file, err = filepath.Abs(*file)
			}
		}
	}
	switch {
	case err != nil || *engine == (index.Engine{}):
		return err
	case engine.URL == "":
		return errors.New("--engine-ca and --engine-credentials need --engine URL beside them")
	case o.flags.Changed("engine") || o.flags.Changed("engine-ca") || o.flags.Changed("engine-credentials"):
		return engine.Check()
	}
	return nil
}

// everywhere is the flags of a command that asks every index, here or on a cluster.
type everywhere struct {
	all    bool
	engine *engineOptions
}

func everywhereFlags(flags *pflag.FlagSet) *everywhere {
	e := &everywhere{}
	flags.BoolVar(&e.all, "all", false, "give no PATH, and ask every index that dowsefs list shows")
	e.engine = engineFlags(flags, "with --all, ask the cluster at `URL` about the sources of every host instead")
	return e
}

// cluster returns the zero value for the indexes of this machine.
func (e *everywhere) cluster() (engine index.Engine, _ error) {
	if err := e.engine.apply(&engine); err != nil || e.all || engine.URL == "" {
		return engine, err
	}
	return engine, errors.New("--engine goes with --all here; below a PATH, the index knows its own engine")
}
