package star

import (
	"slices"
	"strings"
)

// vocabulary is a set of words, with a space or a line end between them. Nouns are in the singular.
type vocabulary string

func (v vocabulary) has(word string) bool {
	for known := range strings.FieldsSeq(string(v)) {
		if known == word {
			return true
		}
	}
	return false
}

func (v vocabulary) hasAny(words []string) bool { return slices.ContainsFunc(words, v.has) }

// hasEndOf also finds the last part of a word that was written without a break, as in invoiceline.
func (v vocabulary) hasEndOf(word string) bool {
	for known := range strings.FieldsSeq(string(v)) {
		if strings.HasSuffix(word, known) {
			return true
		}
	}
	return false
}

// These are the last words of tables' names.
const (
	workers vocabulary = `employee staff agent clerk worker rep salesperson technician operator teacher instructor doctor physician nurse driver`
	clients vocabulary = `customer client user member person contact guest patient student passenger rider subscriber tenant buyer payer
		donor applicant candidate lead visitor borrower reader holder author actor player`
	people = workers + " " + clients
	// classes are the tables that mostly give a code its name.
	classes vocabulary = `type kind status state category subcategory class group segment tier level method mode reason genre brand language
		currency unit colour color size tag label role title source channel priority grade
		address location place city town district county province region territory zone country nation continent postcode`
	things = people + " " + classes + ` product article part sku good service film movie book album track course plan account
		store shop branch office site warehouse plant department team company organisation organization supplier vendor seller
		manufacturer carrier shipper airline airport station plane vehicle device sensor machine asset room project campaign promotion`
	events vocabulary = `order sale purchase invoice bill receipt payment refund return charge transaction transfer deposit withdrawal
		rental loan booking reservation stay visit appointment admission encounter shipment delivery trip ride flight journey
		claim ticket incident call message review rating vote comment click view session login event log activity
		enrolment enrollment registration attendance reading measurement observation movement posting entry trade bid match game timesheet expense`
	lines  vocabulary = `line item detail position`
	levels vocabulary = `stock inventory balance snapshot`
	// A table's name may start or end with words that do not say what it holds.
	tablePrefixes vocabulary = `tbl tb t raw stg src dim d fact fct f bridge`
	tableSuffixes vocabulary = `dataset data export extract dump table tbl list master lookup ref dim dimension fact facts fct`
)

// These are words in columns' names.
const (
	keyMarks    vocabulary = `id identifier key code cd number num nbr no sk fk ref uuid guid`
	keyWords               = keyMarks + ` sku isbn ean upc gtin vin`
	lineNumbers vocabulary = `line orderline position pos ordinal item seq sequence`
	revisions   vocabulary = `version revision rev`
	changeTimes vocabulary = `changed change updated update modified valid effective since asof snapshot`
	loadTimes   vocabulary = `changed updated update lastupdate modified lastmodified edited deleted load loaded etl ingested inserted synced exported extracted`
	// lifeTimes say when a thing began or ended, and do not make an event of it.
	lifeTimes vocabulary = `created create creation added registered signup joined hire hired since opened founded released release
		launched birth born dob birthday last valid effective expires expiry`
	eventTimes  vocabulary = `occurred happened event created creation placed start started timestamp`
	timeMarks   vocabulary = `at on date dt day time timestamp ts datetime utc`
	labels      vocabulary = `name title label surname forename`
	notMeasures vocabulary = `year month day hour minute second week quarter time version revision seq sequence line position status type
		flag active lat lon lng latitude longitude zip`
	ratios   vocabulary = `rate ratio pct percent percentage rating score average avg temperature age`
	balances vocabulary = `balance stock hand level available availqty`
	// These are the roles in which a row names a person, without naming that person's table.
	superiors   vocabulary = `manager mgr supervisor boss reports reportsto mentor head`
	workerRoles            = superiors + " " + workers + ` assignee assigned approver approved handled handler cashier owner by`
	clientRoles            = clients + ` sender recipient receiver payee referrer referred requester reporter creator`
)
