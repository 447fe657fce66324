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
          files: ["!**/fusefs/*.go", "!$test"]
          deny: [{pkg: github.com/hanwen/go-fuse, desc: only fusefs speaks FUSE}]
        badger:
          files: ["!**/index/internal/catalog/*.go"]
          deny: [{pkg: github.com/dgraph-io/badger, desc: only the catalog uses Badger}]
        bleve:
          files: ["!**/index/internal/fulltext/*.go"]
          deny: [{pkg: github.com/blevesearch, desc: only the text index uses Bleve}]
        cluster:
          files: ["!**/index/internal/fulltext/cluster/*.go", "!$test"]
          deny:
            - {pkg: github.com/opensearch-project, desc: only the text index talks to a cluster}
            - {pkg: net/http, desc: only the text index talks to a cluster}
        leaves:
          files: ["**/query/*.go", "**/walker/*.go", "**/integration/*.go", "**/integration/bench/*.go"]
          deny: [{pkg: dowsefs/, desc: this package imports none of ours}]
        fusefs:
          files: ["**/fusefs/*.go"]
          deny:
            - {pkg: dowsefs/index, desc: fusefs declares what it needs of an index}
            - {pkg: dowsefs/cmd, desc: nothing imports the command}
        index:
          files: ["**/index/*.go", "**/index/internal/**"]
          deny:
            - {pkg: dowsefs/fusefs, desc: the index knows of no mount}
            - {pkg: dowsefs/cmd, desc: nothing imports the command}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
