package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/zeebo/blake3"
	"golang.org/x/sys/unix"

	"dowsefs/index/internal/fulltext/cluster"
	"dowsefs/walker"
)

// Engine names the OpenSearch or Elasticsearch cluster that keeps a text index. Its zero
// value stands for Bleve, in the index folder.
type Engine struct {
	URL string `toml:"url"`
	// CA is a file of PEM certificates to trust, in place of the system's.
	CA string `toml:"ca,omitempty"`
	// Credentials is a file with a line USER:PASSWORD. Without one, they are taken from
	// the variables DOWSEFS_ENGINE_USER and DOWSEFS_ENGINE_PASSWORD.
	Credentials string `toml:"credentials,omitempty"`
	// anonymous keeps the credentials back.
	anonymous bool
}

// address never repeats a bad URL, which may have a password in it.
func (e Engine) address() (*url.URL, error) {
	address, err := url.Parse(e.URL)
	switch {
	case strings.Contains(e.URL, "@"):
		return nil, errors.New("--engine takes no user or password, as others can see a command line; give a file with --engine-credentials, or set DOWSEFS_ENGINE_USER and DOWSEFS_ENGINE_PASSWORD")
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" || strings.ContainsAny(e.URL, "?#"):
		return nil, errors.New("--engine takes the address of a cluster, such as https://search.example.com:9200, or bleve")
	case address.Scheme == "http" && e.CA != "":
		return nil, errors.New("--engine-ca needs an address with https://")
	}
	return address, nil
}

// Check reports a bad address, or a file that cannot be used. It makes no call.
func (e Engine) Check() error {
	client, err := e.client()
	if err == nil {
		client.Close()
	}
	return err
}

func (e Engine) client() (*cluster.Client, error) {
	access := cluster.Access{User: os.Getenv("DOWSEFS_ENGINE_USER"), Password: os.Getenv("DOWSEFS_ENGINE_PASSWORD")}
	var err error
	if access.URL, err = e.address(); err != nil {
		return nil, err
	}
	if e.Credentials != "" {
		text, err := os.ReadFile(e.Credentials)
		if err != nil {
			// What was given for the file's name may be the password itself.
			return nil, fmt.Errorf("--engine-credentials names a file with a line USER:PASSWORD, which cannot be read: %w", errors.Unwrap(err))
		}
		line := strings.Trim(strings.TrimPrefix(string(text), "\ufeff"), "\r\n")
		if access.User, access.Password, _ = strings.Cut(line, ":"); access.Password == "" || strings.ContainsAny(line, "\n\x00") {
			return nil, fmt.Errorf("--engine-credentials: %s must hold one line of UTF-8, USER:PASSWORD", e.Credentials)
		}
	}
	if e.anonymous {
		access.User, access.Password = "", ""
	}
	if (access.User == "") != (access.Password == "") {
		return nil, errors.New("the cluster's credentials need both a user and a password")
	}
	if e.CA != "" {
		if access.Authorities, err = os.ReadFile(e.CA); err != nil {
			return nil, fmt.Errorf("--engine-ca: %w", err)
		}
	}
	client, err := cluster.NewClient(access)
	if err != nil {
		return nil, fmt.Errorf("--engine-ca: %s must hold certificates in PEM form (%w)", e.CA, err)
	}
	return client, nil
}

func (e Engine) failed(err error) error { return fmt.Errorf("the cluster %s: %w", e.URL, err) }

// place is where an index's documents are on any cluster.
type place struct{ root, epoch uint64 }

// dial reads the engine's files anew, so that a changed password needs no restart.
func (p place) dial(engine Engine) (_ *cluster.Source, hangUp func(), _ error) {
	client, err := engine.client()
	if err != nil {
		return nil, nil, err
	}
	return client.Source(p.root, p.epoch), client.Close, nil
}

// findPlace gives a copy of an index folder, or of its machine, a root id of its own.
// Under one id, each of the two would delete the other's documents.
func (ix *Index) findPlace() (err error) {
	const line = "%016x %016x\n"
	folder, err := walker.StatAt(unix.AT_FDCWD, ix.dir+"/.")
	if err != nil {
		return err
	}
	machine, _ := os.ReadFile("/etc/machine-id")
	here := digestOf(fmt.Append(machine, cmp.Or(uint64(folder.Born), folder.Inode)))
	var madeAt uint64
	stored, _ := os.ReadFile(filepath.Join(ix.dir, rootFile))
	if _, err = fmt.Sscanf(string(stored), line, &ix.place.root, &madeAt); err != nil || madeAt != here {
		if err == nil {
			ix.notify(fmt.Sprintf("This index folder is a copy, so it has its own place on the cluster. If the original is gone, delete the index dowsefs-%016x-* there.", ix.place.root))
		}
		ix.place.root = rand.Uint64()
		if err := replaceFile(ix.dir, rootFile, fmt.Appendf(nil, line, ix.place.root, here)); err != nil {
			return err
		}
	}
	ix.place.epoch, err = ix.catalog.Epoch()
	return err
}

func digestOf(data []byte) (digest uint64) {
	sum := blake3.Sum256(data)
	for _, b := range sum[:8] {
		digest = digest<<8 | uint64(b)
	}
	return digest
}

// lastEngine returns the cluster that the index in dir has documents on, if any.
func lastEngine(dir string) (last Engine) {
	_, _ = toml.DecodeFile(filepath.Join(dir, engineFile), &last) // none, if it cannot be read
	return last
}

// adoptEngine clears away the text index that was used before. It waits until the new
// cluster has answered, so that a mistyped address costs nothing. A cluster that had the
// index already is the same one under another address.
func (ix *Index) adoptEngine(isNew bool) error {
	if last := lastEngine(ix.dir); last != ix.engine {
		if isNew && last.URL != "" && last.URL != ix.engine.URL {
			// What the same file or variables hold by now is the new cluster's password.
			last.anonymous = last.Credentials == ix.engine.Credentials
			ix.withdraw(last)
		}
		text, err := toml.Marshal(ix.engine)
		if err == nil {
			err = replaceFile(ix.dir, engineFile, text)
		}
		if err != nil {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(ix.dir, wordsDir))
}

// leaveCluster is for an index that is back on Bleve.
func (ix *Index) leaveCluster(last Engine) error {
	if err := errors.Join(ix.findPlace(), ix.catalog.Sync()); err != nil {
		return err
	}
	ix.withdraw(last)
	if err := os.Remove(filepath.Join(ix.dir, engineFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (ix *Index) withdraw(from Engine) {
	ctx, cancel := context.WithTimeout(ix.ctx, 5*time.Second)
	defer cancel()
	source, hangUp, err := ix.place.dial(from)
	if err == nil {
		defer hangUp()
		err = source.Withdraw(ctx)
	}
	if err != nil {
		ix.notify(fmt.Sprintf("The text of this source is still on %v. Delete the index dowsefs-%016x-* there.", from.failed(err), ix.place.root))
	}
}
