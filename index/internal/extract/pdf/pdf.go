package pdf

import "dowsefs/index/internal/extract/document"

func Parse(*document.Document) error { return document.Damaged }

const NoEngine document.Problem = "it needs the PDF engine"

func Start(cacheDir string) error { return nil }
