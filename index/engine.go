package index

import (
	"context"
	"time"

	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/remote"
	"dowsefs/query"
)

// Engine names the OpenSearch or Elasticsearch cluster that keeps a text index. Its zero value
// stands for Bleve, in the index folder.
type Engine struct {
	URL string `toml:"url"`
	// CA is a file of PEM certificates to trust, in place of the system's.
	CA string `toml:"ca,omitempty"`
	// Credentials is a file with a line USER:PASSWORD, ApiKey KEY or Bearer TOKEN. Without one, they
	// are taken from the variables DOWSEFS_ENGINE_USER and DOWSEFS_ENGINE_PASSWORD.
	Credentials string `toml:"credentials,omitempty"`
}

// Check reports a bad address, or a file that cannot be used. It makes no call.
func (e Engine) Check() error {
	client, err := folder.Engine(e).Client()
	if err == nil {
		client.Close()
	}
	return err
}

// Hosted is a source on a cluster, as its host last described it.
type Hosted struct {
	// Index is its name on the cluster.
	Index        string
	Host, Source string
	Updated      time.Time
	Files        int
	// Behind is set if the host had work left.
	Behind bool
	// Result is that of a search, with paths relative to Source.
	Result query.Result
	// Err says why the source could not be asked.
	Err error
}

// Sources returns what all hosts have on the cluster.
func (e Engine) Sources(ctx context.Context) ([]Hosted, error) { return e.hosted(ctx, nil) }

// Search asks the cluster alone about the sources of all hosts. It knows of no scope and no caller:
// whoever may read the cluster finds everything.
func (e Engine) Search(ctx context.Context, request query.Request) ([]Hosted, error) {
	return e.hosted(ctx, &request)
}

func (e Engine) hosted(ctx context.Context, request *query.Request) ([]Hosted, error) {
	sources, err := remote.Sources(ctx, folder.Engine(e), request)
	return convert(sources, func(h *remote.Hosted) Hosted {
		r := h.Record
		return Hosted{h.Name(), r.Host, string(r.Path), r.Updated, r.Files, r.Behind, h.Result, h.Err}
	}), err
}
