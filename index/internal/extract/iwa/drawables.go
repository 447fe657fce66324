package iwa

import (
	"google.golang.org/protobuf/encoding/protowire"

	"dowsefs/index/internal/extract/cells"
)

// drawable reads what any shape, picture, table or chart may have.
func (w *walker) drawable(m message) {
	const ownComment, description, title, ownCaption, isTitleHidden, isCaptionHidden = 6, 8, 10, 11, 12, 13
	if !m.flag(isTitleHidden) {
		w.follow(m, title)
	}
	if !m.flag(isCaptionHidden) {
		w.follow(m, ownCaption)
	}
	w.line(m.child(description))
	w.follow(m, ownComment)
}

func (w *walker) textShape(m message) {
	const formerStorage, flow, ownedStorage = 2, 3, 4
	w.follow(m, ownedStorage, formerStorage, flow)
	w.drawable(m.super().super())
}

func (w *walker) tableInfo(m message) {
	const model = 2
	w.follow(m, model)
	w.drawable(m.super())
}

// extension is the field in which the objects of a chart have all that is their own.
const extension = 10000

func (w *walker) chart(m message) {
	const hasSampleData, grid, settings, valueAxes, categoryAxes = 6, 7, 10, 14, 16
	const showsTitle, title, showsCategoryTitle, categoryTitle, showsValueTitle, valueTitle = 21, 23, 13, 15, 14, 16
	w.chartTitles(m, settings, showsTitle, title)
	w.chartTitles(m, valueAxes, showsValueTitle, valueTitle)
	w.chartTitles(m, categoryAxes, showsCategoryTitle, categoryTitle)
	if !m.flag(hasSampleData) {
		w.chartData(m.child(grid))
	}
}

func (w *walker) chartTitles(m message, owners, isShown, title protowire.Number) {
	for owner := range m.references(owners) {
		settings := w.get(owner).child(extension)
		if settings.flag(isShown) {
			w.line(settings.child(title))
		}
	}
}

func (w *walker) chartData(grid message) {
	const rowNames, columnNames, rows, values, numericValue = 1, 2, 3, 1, 1
	for name := range grid.children(rowNames) {
		w.line(name)
	}
	for name := range grid.children(columnNames) {
		w.line(name)
	}
	for row := range grid.children(rows) {
		for value := range row.children(values) {
			if number, isSet := value.float(numericValue); isSet {
				w.d.Line(cells.Format{}.Text(number, false))
			}
		}
	}
}
