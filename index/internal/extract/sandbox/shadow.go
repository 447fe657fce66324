//go:build !race

package sandbox

const shadowFactor = 1
