package legacy

import "dowsefs/index/internal/extract/document"

func Doc(*document.Document) error { return document.Damaged }
