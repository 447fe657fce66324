package media

import "dowsefs/index/internal/extract/document"

func Picture(*document.Document) error { return document.Damaged }
