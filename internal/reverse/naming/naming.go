// Package naming reads what the names of tables and columns say, however their words are joined.
package naming

import (
	"fmt"
	"regexp"
	"strings"

	"starloom/spec"
)

var (
	hump = regexp.MustCompile(`([\p{Ll}\pN])(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll})`)

	// A name that is all in one case has no humps, so only the usual ends of names can be found in it.
	columnEnding = regexp.MustCompile(`^(.{2,}?)(id|key|sk|nk|bk|code|number|num|nbr|no|name|date|timestamp|time|amount|price|cost)$`)
	tableMark    = regexp.MustCompile(`^(dim|fact|fct|bridge)([^_]{3,}.*)$|^(.*[^_]{3})(dim|dimension|facts?)$`)
	// These only happen to start or end like that.
	wholeWord = regexp.MustCompile(`(paid|valid|void|grid|liquid|fluid|solid|rapid|hybrid|android|humid|uuid|guid|monkey|turkey|hockey|donkey|whiskey|jockey|` +
		`risk|desk|task|disk|kiosk|mask|bank|rank|link|tank|drink|blank|trunk|chunk|casino|piano|platinum|barcode|update|candidate|mandate|validate|` +
		`lifetime|overtime|runtime|uptime|downtime)$|^(acid|squid)$`)
	notAMark = regexp.MustCompile(`^(dimension|dimmer|dimple|factor|faction|factual|factur|factsheet)|art[ie]facts?$`)

	// aside marks the identifier of a class of things, of another row, or of the load or the line that brought the row.
	aside = regexp.MustCompile(`(^|_)parent|(type|kind|category|class|group|status|segment|currency|country|postal|zip|phone|batch|etl|load|^row)(_(id|key|code|cd|number|num|nbr|no|name))?$`)
)

// Words spells any name in lower case with underscores, so that CustomerKey is like customer_key.
func Words(name string) string { return spec.SnakeCase(hump.ReplaceAllString(name, "$1$3 $2$4")) }

// Column is Words that also parts a column's last word from the rest, so that CUSTOMERKEY is like customer_key.
// It is for recognising names, and not for making them.
func Column(name string) string {
	parts := strings.Split(Words(name), "_")
	if last := &parts[len(parts)-1]; !wholeWord.MatchString(*last) {
		*last = columnEnding.ReplaceAllString(*last, "${1}_$2")
	}
	return strings.Join(parts, "_")
}

// Table is Words that also parts the mark of a dimension or a fact from the rest, so that DIMSHOP is like dim_shop.
func Table(name string) string {
	name = Words(name)
	match := tableMark.FindStringSubmatch(name)
	if match == nil || notAMark.MatchString(name) {
		return name
	}
	return match[1] + match[3] + "_" + match[2] + match[4]
}

// Letters is the same for all spellings of a name.
func Letters(name string) string { return strings.ReplaceAll(Words(name), "_", "") }

// IsAside reports whether a column's name says that many rows share its values, or that they identify something else.
func IsAside(name string) bool { return aside.MatchString(Column(name)) }

// Singular gives that of an English noun in lower case. A word that is no plural is left as it is.
func Singular(word string) string {
	for _, rule := range singularEndings {
		if rest, ok := strings.CutSuffix(word, rule[0]); ok && (rest != "" || len(rule[0]) > len("ies")) {
			return rest + rule[1]
		}
	}
	return word
}

// singularEndings pairs the ending of a plural with that of its singular. The first that fits counts.
var singularEndings = [][2]string{
	{"people", "person"}, {"children", "child"}, {"movies", "movie"}, {"cookies", "cookie"}, {"series", "series"}, {"species", "species"}, {"news", "news"},
	{"statuses", "status"}, {"buses", "bus"}, {"campuses", "campus"}, {"bonuses", "bonus"}, {"diagnoses", "diagnosis"}, {"shelves", "shelf"},
	{"ies", "y"}, {"sses", "ss"}, {"xes", "x"}, {"ches", "ch"}, {"shes", "sh"}, {"skus", "sku"}, {"menus", "menu"},
	{"ss", "ss"}, {"us", "us"}, {"sis", "sis"}, {"s", ""},
}

// Claim numbers a name that is taken. The set holds names in lower case, as engines tell none apart by case.
func Claim(taken map[string]bool, name string) string {
	free := name
	for n := 2; taken[strings.ToLower(free)]; n++ {
		free = fmt.Sprintf("%s_%d", name, n)
	}
	taken[strings.ToLower(free)] = true
	return free
}
