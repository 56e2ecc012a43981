package e2e

import (
	"strings"
	"testing"
)

func TestTheRecipeForDMSFiles(t *testing.T) {
	t.Parallel()
	_, recipe, _ := strings.Cut(pages(t)["../../docs/change-feeds.md"], "## AWS DMS")
	model := found("(?s)```yaml\n(.*?)```", recipe)[0]
	p := newProject(t, embedded(), model+`
facts:
  fact_customer:
    source: customers
    grain: [customer_id]
    deleted_when: op = 'D'
    `+found("`(sequence: .*?)`", recipe)[0]+`
    columns: {city: , change_order: {type: string, sql: "coalesce(change_seq, '0')"}}`)
	const folder, header, sequence = "landing/dms/public/customers/", "Op,committed_at,customer_id,city,change_seq", ",202603020900000000000000000000000"
	p.deliver(folder+"20260302-090100123.csv", header,
		"U,2026-03-02 09:00:00.000000,1,Goa"+sequence+"13", "U,2026-03-02 09:00:00.000000,1,Gao"+sequence+"09",
		"D,2026-03-02 09:00:00.000000,2,"+sequence+"17", "U,2026-03-02 09:00:00.500000,1,Goa"+sequence+"21").apply()
	p.deliver(folder+"LOAD00000001.csv", header, "I,2026-03-01 06:00:00.000000,1,Pune,", "I,2026-03-01 06:00:00.000000,2,Agra,").apply()
	p.expect("select customer_id, city, valid_from, valid_to from dim_customer where customer_sk > 0 order by 1, 3",
		"1,Pune,2026-03-01 06:00:00,2026-03-02 09:00:00", "1,Goa,2026-03-02 09:00:00,9999-12-31 00:00:00", "2,Agra,2026-03-01 06:00:00,2026-03-02 09:00:00")
	p.expect("select customer_id, city from fact_customer", "1,Goa")
}
