package legacy

import "io"

func Identify(*io.SectionReader) string { return "" }
