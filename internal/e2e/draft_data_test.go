package e2e

import (
	"fmt"
	"strings"

	"starloom/internal/dialect"
)

// export is a table of a made-up system: its file, how many rows it has, and their columns as SQL over the row's number i.
type export struct {
	file    string
	rows    int
	columns string
}

// export writes the files under exports/, each in the format that its name ends in.
func (p *project) export(tables []export) *project {
	var statements []string
	for _, t := range tables {
		p.write("exports/"+t.file, "")
		statements = append(statements, fmt.Sprintf("COPY (SELECT %s FROM range(1, %d) AS numbers (i)) TO %s",
			t.columns, t.rows+1, dialect.DuckDB{}.Text(p.path("exports/"+t.file))))
	}
	p.inMemory(strings.Join(statements, ";\n"))
	return p
}

const lastUpdate = ", timestamp '2026-02-15 09:30:00' as last_update"

// rentalShop has singular names, keys that are named after their tables, and a store and its staff that refer to each other.
var rentalShop = []export{
	{"country.csv", 3, "i as country_id, 'Land ' || i as country" + lastUpdate},
	{"city.csv", 6, "i as city_id, 'Town ' || i as city, i % 3 + 1 as country_id" + lastUpdate},
	{"address.csv", 16, "i as address_id, i || ' Hidden Lane' as address, i % 6 + 1 as city_id, '0' || (4100 + i) as postal_code, '555-01' || i as phone" + lastUpdate},
	{"store.csv", 2, "i as store_id, i as manager_staff_id, 14 + i as address_id" + lastUpdate},
	{"staff.csv", 2, `i as staff_id, 'Quirin' || i as first_name, 'Zabel' as last_name, 12 + i as address_id, 'quirin' || i || '@shop.example' as email,
		i as store_id, 'qz' || i as username, 'hunter' || i as password` + lastUpdate},
	{"customer.csv", 12, `i as customer_id, i % 2 + 1 as store_id, 'Xenia' || i as first_name, 'Yardley' as last_name, 'xenia' || i || '@mail.example' as email,
		i as address_id, true as active, date '2025-12-01' as create_date` + lastUpdate},
	{"language.csv", 2, "i as language_id, 'Tongue ' || i as name" + lastUpdate},
	{"category.csv", 4, "i as category_id, 'Genre ' || i as name" + lastUpdate},
	{"actor.csv", 5, "i as actor_id, 'Wanda' || i as first_name, 'Voss' as last_name" + lastUpdate},
	{"film.csv", 8, `i as film_id, 'Film ' || i as title, 2000 + i as release_year, i % 2 + 1 as language_id, null as original_language_id,
		2.99 as rental_rate, 80 + i as length` + lastUpdate},
	{"film_actor.csv", 20, "i % 5 + 1 as actor_id, i % 8 + 1 as film_id" + lastUpdate},
	{"film_category.csv", 8, "i as film_id, i % 4 + 1 as category_id" + lastUpdate},
	{"inventory.csv", 24, "i as inventory_id, i % 8 + 1 as film_id, i // 13 + 1 as store_id" + lastUpdate},
	{"rental.csv", 60, `i as rental_id, timestamp '2026-01-01 10:00:00' + to_days(i::int) as rental_date, i % 24 + 1 as inventory_id, i % 12 + 1 as customer_id,
		if(i < 58, rental_date + interval 3 day, null) as return_date, i % 2 + 1 as staff_id` + lastUpdate},
	{"payment.csv", 60, `i as payment_id, i % 12 + 1 as customer_id, i % 2 + 1 as staff_id, i as rental_id, i + 0.5 as amount,
		timestamp '2026-01-02 10:00:00' + to_days(i::int) as payment_date`},
}

// orderSystem has plural names in CamelCase, a plain Id in every table, and several formats.
var orderSystem = []export{
	{"Categories.csv", 3, "i as Id, 'Range ' || i as Name, if(i > 1, 1, null) as ParentId"},
	{"Countries.csv", 2, "i as Id, 'Land ' || i as Name"},
	{"Products.parquet", 7, "i as Id, 'Article ' || i as Name, i % 3 + 1 as CategoryId, (i * 1.5)::decimal(9,2) as ListPrice"},
	{"Customers.json", 5, `i as Id, 'Xenia ' || i as Name, 'xenia' || i || '@mail.example' as Contact, i % 2 + 1 as CountryId,
		{'Street': i || ' Hidden Lane', 'Town': 'Ulm'} as Home, {'ApiKey': 'hunter' || i, 'Plan': 'basic'} as Access, '$2b$10$hunter' || i as Legacy`},
	{"Shippers.csv", 2, "i as Id, 'Carrier ' || i as CompanyName"},
	{"Orders.csv", 20, `100 + i as Id, i % 5 + 1 as CustomerId, date '2026-03-01' + i::int as OrderDate, OrderDate + 2 as ShippedDate, i % 2 + 1 as ShipVia,
		'Xenia ' || CustomerId as ShipName, 4.5 as Freight`},
	{"OrderItems.parquet", 50, "i as Id, 101 + i % 20 as OrderId, i % 7 + 1 as ProductId, i % 3 + 1 as Quantity, 2.5 as UnitPrice"},
	{"Tags.csv", 3, "i as Id, 'Tag ' || i as Label"},
	{"ProductTags.csv", 9, "i as Id, i % 7 + 1 as ProductId, i % 3 + 1 as TagId"},
}

// parcelService has tables that refer to themselves, and several keys into one table whose names do not say which.
var parcelService = []export{
	{"employees.csv", 6, "i as id, 'Quirin ' || i as full_name, if(i > 1, i // 2, null)::double as manager_id, date '1980-01-01' + i::int as birth_date"},
	{"clients.csv", 9, "i as id, 'Xenia ' || i as name, if(i > 3, i - 3, null) as referred_by, md5(i::text) as reset_token"},
	{"depots.csv", 4, "'D' || i as code, 'Depot ' || i as name"},
	{"shipments.csv", 30, `'S' || i as tracking_no, i % 9 + 1 as sender_id, (i + 4) % 9 + 1 as recipient_id, 'D' || (i % 4 + 1) as origin, 'D' || ((i + 1) % 4 + 1) as destination,
		i % 6 + 1 as approved_by, timestamp '2026-05-01 08:00:00' + to_hours(i) as shipped_at, '555-01' || i as recipient_phone, i * 0.25 as weight_kg`},
	{"scans.csv", 90, "'S' || (i % 30 + 1) as tracking_no, timestamp '2026-05-03 08:00:00' + to_hours(i) as scanned_at, 'D' || (i % 4 + 1) as depot"},
}
