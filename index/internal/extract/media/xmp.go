package media

import (
	"bytes"
	"encoding/xml"

	"dowsefs/index/internal/extract/document"
)

// xmpTexts are the properties that people fill in, from Dublin Core, IPTC, Photoshop,
// Lightroom, digiKam, Windows and the regions that name faces.
var xmpTexts = document.Set(`title description subject creator contributor publisher rights coverage
	Title Description ImageDescription Headline Caption CaptionWriter Instructions UserComment AltTextAccessibility
	ExtDescrAccessibility Keywords hierarchicalSubject TagsList LastKeywordXMP SupplementalCategories Label Event
	Artist Author AuthorsPosition Credit Source Copyright UsageTerms OwnerName CreatorName CopyrightOwnerName
	PersonInImage PersonDisplayName OrganisationInImageName Name
	Location Sublocation LocationName City State ProvinceState Country CountryName WorldRegion CiAdrCity CiAdrCtry
	Make Model Lens LensMake LensModel DateCreated DateTimeOriginal`)

// xmpNoise are the structures that have such names inside, but tell of the editing.
var xmpNoise = document.Set("History Ingredients Pantry DerivedFrom Manifest Look Profiles SwatchGroups Colorants Fonts Thumbnails")

func (t *tags) xmp(data []byte) {
	decoder := xml.NewDecoder(bytes.NewReader(bytes.TrimRight(data, "\x00")))
	decoder.Strict = false
	wanted := func(name xml.Name) bool {
		return xmpTexts[name.Local] && name.Space != "rdf" && name.Space != "crs"
	}
	// Of each open element: whether its text is wanted, and whether it lies in noise.
	type state struct {
		text, noise bool
		role        role
	}
	open := []state{{}}
	for {
		token, err := decoder.RawToken()
		if err != nil {
			// After the last element comes padding, in which editors leave anything.
			if len(open) > 1 {
				t.Report(err)
			}
			return
		}
		switch current := open[len(open)-1]; token := token.(type) {
		case xml.StartElement:
			// The items of a list belong to the property around them.
			if token.Name.Space != "rdf" {
				current = state{wanted(token.Name), current.noise || xmpNoise[token.Name.Local], roles[token.Name.Local]}
			}
			open = append(open, current)
			for _, a := range token.Attr {
				if wanted(a.Name) && !current.noise {
					t.addAs(roles[a.Name.Local], a.Value)
				}
			}
		case xml.EndElement:
			open = open[:max(1, len(open)-1)]
		case xml.CharData:
			if current.text && !current.noise {
				t.addAs(current.role, string(token))
			}
		}
	}
}
