package pdf

// LimitMemory lowers the memory of an instance, until the result is called.
func LimitMemory(size int) (restore func()) {
	was := maxMemory
	maxMemory = size
	return func() { maxMemory = was }
}
