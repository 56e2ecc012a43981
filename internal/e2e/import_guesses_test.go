package e2e

import "testing"

func TestImportReadsNamesWithoutUnderscores(t *testing.T) {
	p := emptyFolder(t).write("in.sql", `
CREATE TABLE DIMGUEST (TOWN STRING, GUESTKEY BIGINT, GUESTID STRING, VALIDFROM DATE, VALIDTO DATE);
CREATE TABLE dimdate (sk_dateid INT PRIMARY KEY, datevalue DATE);
CREATE TABLE roomdim (roomsk INT PRIMARY KEY, roomtypecode STRING NOT NULL, roomno STRING, currentflag BOOLEAN, startdate DATE, enddate DATE);
CREATE TABLE FACTSTAY (STAYNUMBER STRING, GUESTKEY BIGINT, SK_ARRIVALDATEID INT, SK_LEAVEDATEID INT, ROOMSK INT, PAID DOUBLE, LOADEDAT TIMESTAMP, BOOKED TIMESTAMP);
CREATE TABLE factory (city STRING, factoryid INT NOT NULL);
CREATE TABLE artifact (artifactid INT NOT NULL, factoryid INT);`)
	p.run("import", "in.sql")
	p.holds("model/dimguest.yaml", "key: [guestid]", "surrogate_key: guestkey", "scd: 2").
		holds("model/dimdate.yaml", "key: [datevalue]", "surrogate_key: sk_dateid").
		holds("model/roomdim.yaml", "key: [roomno]", "scd: 2").
		holds("model/factstay.yaml", "grain: [staynumber]", "event_time: booked", "dimension: dimguest", "dimension: roomdim",
			"sk_arrivaldateid:\n        dimension: dimdate", "sk_leavedateid:\n        dimension: dimdate").
		holds("model/entities.yaml", "parent: Factory, child: Artifact")
}

func TestImportTakesNoKeyFromItsPosition(t *testing.T) {
	p := emptyFolder(t).write("in.sql", `
CREATE TABLE dim_book (book_sk INT PRIMARY KEY, genre STRING, book_category_id INT NOT NULL, isbn STRING);
CREATE TABLE dim_team (team_sk INT PRIMARY KEY, parent_team_id INT NOT NULL, team_name STRING);
CREATE TABLE dim_shelf (shelf_sk INT PRIMARY KEY, colour STRING, team_id INT NOT NULL);
CREATE TABLE dim_customer (customer_sk INT PRIMARY KEY, region_code STRING NOT NULL, c_cust_no STRING);
CREATE TABLE fact_loan (batch_id INT NOT NULL, voucher_code STRING, loan_no INT NOT NULL, status_code STRING NOT NULL, book_sk INT);
CREATE TABLE fact_parcel (tracking_number STRING, order_id INT, line_no INT);
CREATE TABLE fact_stock (remark_no INT, book_sk INT NOT NULL, team_sk INT, counted_on DATE, copies INT);
CREATE TABLE fact_reading (degrees DOUBLE);`)
	p.run("import", "in.sql").says("no column looks like one, so added source_shelf_id")
	for table, key := range map[string]string{
		"dim_book": "key: [isbn]", "dim_team": "key: [team_name]", "dim_shelf": "key: [source_shelf_id]", "dim_customer": "key: [c_cust_no]",
		"fact_loan": "grain: [loan_no]", "fact_parcel": "grain: [order_id, line_no]", "fact_stock": "grain: [counted_on, isbn]", "fact_reading": "grain: [source_reading_id]",
	} {
		p.holds("model/"+table+".yaml", key)
	}
}

func TestImportOfSamplesPrefersAnIdentifierToTheFirstColumn(t *testing.T) {
	p := emptyFolder(t).deliver("books.csv", "genre,postalcode,bookid", "crime,10115,1", "verse,20095,2").
		deliver("loans.csv", "loanid,bookid,lateamount", "1,1,2", "2,1,0")
	p.run("import", "books.csv", "loans.csv")
	p.holds("model/books.yaml", "key: [bookid]", "postalcode: string").holds("model/loans.yaml", "grain: [loanid]", "dimension: dim_book}", "lateamount: decimal")
}
