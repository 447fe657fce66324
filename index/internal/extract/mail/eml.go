package mail

import "dowsefs/index/internal/extract/document"

func EML(*document.Document) error { return document.Damaged }
