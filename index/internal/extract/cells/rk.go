package cells

import "math"

// RK unpacks Excel's number of 30 bits: an integer or the top of a float, perhaps times 100.
func RK(packed uint32) float64 {
	value := math.Float64frombits(uint64(packed&^3) << 32)
	if packed&2 != 0 {
		value = float64(int32(packed) >> 2)
	}
	if packed&1 != 0 {
		value /= 100
	}
	return value
}

// Boolean spells a truth value as spreadsheets show it.
func Boolean(value bool) string {
	if value {
		return "TRUE"
	}
	return "FALSE"
}
