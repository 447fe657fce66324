package archive

import "dowsefs/index/internal/extract/document"

func Gzip(*document.Document) error { return document.Damaged }

func Bzip2(*document.Document) error { return document.Damaged }

func XZ(*document.Document) error { return document.Damaged }

func Zstd(*document.Document) error { return document.Damaged }
