package archive

import "dowsefs/index/internal/extract/document"

func Tar(*document.Document) error { return document.Damaged }
