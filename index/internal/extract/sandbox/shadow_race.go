//go:build race

package sandbox

// shadowFactor makes room for what the race detector maps beside the heap.
const shadowFactor = 4
