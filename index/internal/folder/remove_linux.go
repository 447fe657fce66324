package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"

	"dowsefs/index/internal/fulltext/cluster"
)

// The paths in an index folder of all that dowsefs, Badger, Bleve and wazero make there.
var (
	madeFiles = regexp.MustCompile(`^(` +
		`(format|source|settings\.toml|root|engine\.toml)(\.new)?|control|log(\.old)?` +
		`|catalog(\.damaged)?/(\d+\.(sst|vlog|mem)|MANIFEST(-REWRITE)?|(REWRITE-)?KEYREGISTRY|DISCARD|LOCK)` +
		`|words/([0-9a-f]+\.zap(\.terms)?|root\.bolt)` +
		`|text/\d+\.pack` +
		`|thumbnails/[0-9a-f]{2}/([0-9a-f]{30}-[0-9a-f]{8}\.png|dowsefs-\d+)` +
		`|cache/waz(ero|y)-[^/]+/[0-9a-f]{64}[^/]*` +
		`|parts/(\d+-\d+|scratch\d+)` +
		`)$`)
	madeEmptyFiles = regexp.MustCompile(`^(lock|current|moved(\.new)?|(saved|searches)/\d+/[^/]+)$`)
	madeFolders    = regexp.MustCompile(`^(catalog(\.damaged)?|words|text|thumbnails(/[0-9a-f]{2})?|cache(/waz(ero|y)-[^/]+)?|parts|(saved|searches)(/\d+)?)$`)
)

// Remove deletes the index in a folder that [Claim] has locked, and returns the paths of what else the
// folder holds. One that is cut short can be repeated.
func Remove(dir string) (foreign []string, _ error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	foreign, err = removeMade(root, ".")
	for _, name := range []string{sourceFile, formatFile} {
		if err == nil {
			err = root.Remove(name)
		}
	}
	return foreign, err
}

// removeMade spares the two files that tell an index folder. It follows no symlink.
func removeMade(root *os.Root, folder string) (foreign []string, _ error) {
	entries, err := fs.ReadDir(root.FS(), folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		var left []string
		switch {
		case name == sourceFile || name == formatFile:
			continue
		case entry.IsDir() && madeFolders.MatchString(name):
			left, err = removeMade(root, name)
		case !isMadeFile(name, entry):
			left = []string{name}
		}
		if err == nil && len(left) == 0 {
			err = root.Remove(name)
		}
		if err != nil {
			return nil, err
		}
		foreign = slices.Concat(foreign, left)
	}
	return foreign, nil
}

func isMadeFile(name string, entry fs.DirEntry) bool {
	info, err := entry.Info()
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	return madeFiles.MatchString(name) || madeEmptyFiles.MatchString(name) && info.Size() == 0
}

// LeaveCluster deletes what the index in a folder that [Claim] has locked has on a cluster, if anything.
func LeaveCluster(ctx context.Context, dir string) error {
	engine := LastEngine(dir)
	if engine.URL == "" {
		return nil
	}
	root, err := (&Folder{dir: dir}).Root() // a copy of an index folder gets a root of its own, which has nothing
	if err != nil {
		return err
	}
	client, err := engine.Client()
	if err == nil {
		defer client.Close()
		err = client.Source(cluster.Identity{Root: root.ID, Leases: root.Leases}).Withdraw(ctx)
	}
	if err != nil && !errors.Is(err, cluster.ErrTaken) { // what is there is a clone's
		return fmt.Errorf("its text is in the index dowsefs-%016x-* on %w", root.ID, engine.Failed(err))
	}
	return nil
}
