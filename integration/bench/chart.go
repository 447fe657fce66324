package main

import (
	"fmt"
	"html"
	"math"
)

// chart draws each ratio divided by its target, so that all rows share one
// line and a bar to the right of it is always good.
func chart(results []result) []byte {
	const width, axis, decade, top, step = 1000, 600.0, 100.0, 50, 22
	bottom := top + step*len(results)
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="white"/>
<text x="%g" y="18" text-anchor="middle">Times better than the target (log scale)</text>
`, width, bottom+10, axis)
	for power := -2; power <= 2; power++ {
		x, colour := axis+decade*float64(power), "#ddd"
		if power == 0 {
			colour = "black"
		}
		svg = fmt.Appendf(svg, `<path d="M%g %dV%d" stroke="%s"/><text x="%g" y="%d" text-anchor="middle">%g</text>`+"\n",
			x, top-4, bottom, colour, x, top-10, math.Pow10(power))
	}
	for i, r := range results {
		y, colour := top+step*i, "#2b7bba"
		length := decade * max(-2, min(2, math.Log10(r.margin())))
		if length < 0 {
			colour = "#d95f02"
		}
		svg = fmt.Appendf(svg, `<text x="%g" y="%d" text-anchor="end">%s</text>`, axis-2*decade-10, y+12, html.EscapeString(r.work))
		svg = fmt.Appendf(svg, `<rect x="%.1f" y="%d" width="%.1f" height="15" fill="%s"/>`, axis+min(0, length), y, math.Abs(length), colour)
		svg = fmt.Appendf(svg, `<text x="%g" y="%d">%s (%s)</text>`+"\n", axis+2*decade+10, y+12, r.ratioText(), r.target)
	}
	return append(svg, "</svg>\n"...)
}
