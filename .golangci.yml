version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        # Where a failed close can lose data, the code checks it.
        - (*os.File).Close
        - (io.Closer).Close
        - (net.Conn).Close
        - (*net.conn).Close
        - (*dowsefs/cmd/dowsefs/internal/control.Client).Close
        - (github.com/blevesearch/bleve_index_api.IndexReader).Close
        - (*os.Root).Close
        - golang.org/x/sys/unix.Close
    gocritic:
      disabled-checks:
        - appendAssign
    usetesting:
      os-mkdir-temp: false # other users cannot reach into t.TempDir
      context-background: false # t.Context ends before the clean-up runs
    depguard:
      rules:
        go-fuse:
          files: ["!**/fusefs/internal/{calls,folders,mirror,mounting}/*.go", "!**/integration/internal/slowshare/*.go", "!$test"]
          deny: [{pkg: github.com/hanwen/go-fuse, desc: only fusefs speaks FUSE}]
        badger:
          files: ["!**/index/internal/catalog/*.go"]
          deny: [{pkg: github.com/dgraph-io/badger, desc: only the catalog uses Badger}]
        bleve:
          files: ["!**/index/internal/fulltext/*.go", "!**/index/internal/fulltext/segments/*.go"]
          list-mode: lax
          allow: [github.com/blevesearch/snowballstem]
          deny: [{pkg: github.com/blevesearch, desc: only the text index uses Bleve}]
        cluster:
          files: ["!**/index/internal/fulltext/cluster/*.go", "!$test"]
          deny:
            - {pkg: github.com/opensearch-project, desc: only the text index talks to a cluster}
            - {pkg: net/http, desc: only the text index talks to a cluster}
        leaves:
          files: ["**/query/*.go", "**/walker/*.go", "**/internal/durable/*.go"]
          list-mode: lax
          allow: [dowsefs/internal/posixacl, dowsefs/internal/xdgtags, dowsefs/query/internal]
          deny: [{pkg: dowsefs/, desc: this package imports none of ours that knows of dowsefs}]
        integration:
          files: ["**/integration/**"]
          list-mode: lax
          allow: [dowsefs/integration/internal]
          deny: [{pkg: dowsefs/, desc: these tests know only the built program}]
        fusefs:
          files: ["**/fusefs/*.go", "**/fusefs/internal/**"]
          deny:
            - {pkg: dowsefs/index, desc: fusefs declares what it needs of an index}
            - {pkg: dowsefs/cmd, desc: nothing imports the command}
        # The packages inside fusefs. The search folders lie above the mirror, which alone calls the source.
        fusefs-leaves:
          files: ["**/fusefs/internal/{calls,mounting,page,percent,sibling}/*.go"]
          deny:
            - {pkg: dowsefs/fusefs/internal/mirror, desc: this package knows nothing of its users}
            - {pkg: dowsefs/fusefs/internal/folders, desc: this package knows nothing of its users}
        mirror:
          files: ["**/fusefs/internal/mirror/*.go"]
          list-mode: lax
          allow: [dowsefs/fusefs/internal/calls, dowsefs/fusefs/internal/mounting]
          deny: [{pkg: dowsefs/fusefs, desc: "the mirror knows nothing of results, pages or the names in them"}]
        folders:
          files: ["**/fusefs/internal/folders/*.go", "!$test"]
          deny:
            - {pkg: dowsefs/fusefs/internal/mounting, desc: the search folders do not mount}
        index:
          files: ["**/index/*.go", "**/index/internal/**"]
          deny:
            - {pkg: dowsefs/fusefs, desc: the index knows of no mount}
            - {pkg: dowsefs/cmd, desc: nothing imports the command}
        # The packages inside the index, in the order in which a change travels. None imports a later one.
        stores:
          files: ["**/index/internal/{tree,catalog,outline,textstore,fulltext,extract,folder,freedesktop,life,monitor}/**", "!$test"]
          deny:
            - {pkg: dowsefs/index/internal/volumes, desc: a store knows nothing of its users}
            - {pkg: dowsefs/index/internal/schedule, desc: a store knows nothing of its users}
            - {pkg: dowsefs/index/internal/model, desc: a store knows nothing of its users}
            - {pkg: dowsefs/index/internal/contents, desc: a store knows nothing of its users}
            - {pkg: dowsefs/index/internal/reconcile, desc: a store knows nothing of its users}
            - {pkg: dowsefs/index/internal/ingest, desc: a store knows nothing of its users}
            - {pkg: dowsefs/index/internal/ocr, desc: a store knows nothing of its users}
            - {pkg: dowsefs/index/internal/search, desc: a store knows nothing of its users}
            - {pkg: dowsefs/index/internal/remote, desc: a store knows nothing of its users}
            - {pkg: dowsefs/index/internal/report, desc: a store knows nothing of its users}
            - {pkg: dowsefs/index/internal/upkeep, desc: a store knows nothing of its users}
        volumes:
          files: ["**/index/internal/volumes/*.go", "!$test"]
          deny:
            - {pkg: dowsefs/index/internal/tree, desc: volumes knows nothing of the index}
            - {pkg: dowsefs/index/internal/catalog, desc: volumes knows nothing of the index}
            - {pkg: dowsefs/index/internal/schedule, desc: it comes later}
            - {pkg: dowsefs/index/internal/model, desc: it comes later}
            - {pkg: dowsefs/index/internal/contents, desc: it comes later}
            - {pkg: dowsefs/index/internal/reconcile, desc: it comes later}
            - {pkg: dowsefs/index/internal/ingest, desc: it comes later}
            - {pkg: dowsefs/index/internal/ocr, desc: it comes later}
            - {pkg: dowsefs/index/internal/search, desc: it comes later}
            - {pkg: dowsefs/index/internal/remote, desc: it comes later}
            - {pkg: dowsefs/index/internal/report, desc: it comes later}
            - {pkg: dowsefs/index/internal/upkeep, desc: it comes later}
        schedule:
          files: ["**/index/internal/schedule/*.go", "!$test"]
          deny:
            - {pkg: dowsefs/index/internal/volumes, desc: the schedule does no I/O}
            - {pkg: dowsefs/index/internal/catalog, desc: the schedule does no I/O}
            - {pkg: dowsefs/index/internal/model, desc: it comes later}
            - {pkg: dowsefs/index/internal/contents, desc: it comes later}
            - {pkg: dowsefs/index/internal/reconcile, desc: it comes later}
            - {pkg: dowsefs/index/internal/ingest, desc: it comes later}
            - {pkg: dowsefs/index/internal/ocr, desc: it comes later}
            - {pkg: dowsefs/index/internal/search, desc: it comes later}
            - {pkg: dowsefs/index/internal/remote, desc: it comes later}
            - {pkg: dowsefs/index/internal/report, desc: it comes later}
            - {pkg: dowsefs/index/internal/upkeep, desc: it comes later}
        model:
          files: ["**/index/internal/model/*.go", "!$test"]
          deny:
            - {pkg: dowsefs/index/internal/contents, desc: it comes later}
            - {pkg: dowsefs/index/internal/reconcile, desc: it comes later}
            - {pkg: dowsefs/index/internal/ingest, desc: it comes later}
            - {pkg: dowsefs/index/internal/ocr, desc: it comes later}
            - {pkg: dowsefs/index/internal/search, desc: it comes later}
            - {pkg: dowsefs/index/internal/remote, desc: it comes later}
            - {pkg: dowsefs/index/internal/report, desc: it comes later}
            - {pkg: dowsefs/index/internal/upkeep, desc: it comes later}
        contents:
          files: ["**/index/internal/contents/*.go", "!$test"]
          deny:
            - {pkg: dowsefs/index/internal/model, desc: contents knows no path}
            - {pkg: dowsefs/index/internal/volumes, desc: contents knows no path}
            - {pkg: dowsefs/index/internal/reconcile, desc: it comes later}
            - {pkg: dowsefs/index/internal/ingest, desc: it comes later}
            - {pkg: dowsefs/index/internal/ocr, desc: it comes later}
            - {pkg: dowsefs/index/internal/search, desc: it comes later}
            - {pkg: dowsefs/index/internal/remote, desc: it comes later}
            - {pkg: dowsefs/index/internal/report, desc: it comes later}
            - {pkg: dowsefs/index/internal/upkeep, desc: it comes later}
        reconcile:
          files: ["**/index/internal/reconcile/*.go", "!$test"]
          deny:
            - {pkg: dowsefs/index/internal/ingest, desc: it comes later}
            - {pkg: dowsefs/index/internal/ocr, desc: it comes later}
            - {pkg: dowsefs/index/internal/search, desc: it comes later}
            - {pkg: dowsefs/index/internal/remote, desc: it comes later}
            - {pkg: dowsefs/index/internal/report, desc: it comes later}
            - {pkg: dowsefs/index/internal/upkeep, desc: it comes later}
        ingest:
          files: ["**/index/internal/{ingest,ocr}/*.go", "!$test"]
          deny:
            - {pkg: dowsefs/index/internal/search, desc: it comes later}
            - {pkg: dowsefs/index/internal/remote, desc: it comes later}
            - {pkg: dowsefs/index/internal/report, desc: it comes later}
            - {pkg: dowsefs/index/internal/upkeep, desc: it comes later}
        search:
          files: ["**/index/internal/search/*.go", "!$test"]
          deny:
            - {pkg: dowsefs/index/internal/reconcile, desc: a search changes nothing}
            - {pkg: dowsefs/index/internal/ingest, desc: a search changes nothing}
            - {pkg: dowsefs/index/internal/ocr, desc: a search changes nothing}
            - {pkg: dowsefs/index/internal/remote, desc: it comes later}
            - {pkg: dowsefs/index/internal/report, desc: it comes later}
            - {pkg: dowsefs/index/internal/upkeep, desc: it comes later}
        unpack:
          files: ["**/index/internal/unpack/*.go", "!$test"]
          deny:
            - {pkg: dowsefs/index/internal/reconcile, desc: opening a part changes nothing}
            - {pkg: dowsefs/index/internal/ingest, desc: opening a part changes nothing}
            - {pkg: dowsefs/index/internal/remote, desc: it comes later}
            - {pkg: dowsefs/index/internal/report, desc: it comes later}
            - {pkg: dowsefs/index/internal/upkeep, desc: it comes later}
        remote:
          files: ["**/index/internal/remote/*.go", "!$test"]
          deny:
            - {pkg: dowsefs/index/internal/report, desc: it comes later}
            - {pkg: dowsefs/index/internal/upkeep, desc: it comes later}
        report:
          files: ["**/index/internal/report/*.go", "!$test"]
          deny:
            - {pkg: dowsefs/index/internal/upkeep, desc: it comes later}
  exclusions:
    rules:
      # The mirror's handlers of requests, which fuse.RawFileSystem documents.
      - path: fusefs/internal/mirror/
        text: exported method Mirror\.\w+ should have comment
        source: <-chan struct\{\}, in \*fuse\.
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
