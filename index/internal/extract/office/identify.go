package office

import "io"

func Identify(*io.SectionReader) string { return "" }
