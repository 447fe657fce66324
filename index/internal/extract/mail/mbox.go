package mail

import "dowsefs/index/internal/extract/document"

func Mbox(*document.Document) error { return document.Damaged }
