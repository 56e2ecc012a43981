package dialect

import (
	"fmt"
	"strings"
	"time"

	"starloom/internal/sqltext"
	"starloom/spec"
)

// Snowflake is Snowflake's dialect.
type Snowflake struct{}

func (Snowflake) Engine() string { return spec.Snowflake }

func (Snowflake) Capabilities() Capabilities {
	return Capabilities{
		Transactions:       true,
		UploadsRows:        true,
		NeedsLease:         true,
		ReviewedMigrations: true,
		BackslashEscapes:   true,
		HidesTagsAndGrants: true,
		UpperCaseNames:     true,
		StaleSessions:      true,
	}
}

func (d Snowflake) ObjectStore() ObjectStore { return d }

func (Snowflake) DefaultCatalog(target spec.Target) string { return target.Catalog }

// Quote gives upper case, so that users need no quotes in their own SQL.
func (d Snowflake) Quote(name string) string {
	if spec.IsReserved(name) {
		return name
	}
	return d.QuoteExact(strings.ToUpper(name))
}

func (Snowflake) QuoteExact(name string) string { return DuckDB{}.QuoteExact(name) }

func (Snowflake) Text(value string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", "''", "\x00", `\0`).Replace(value) + "'"
}

func (d Snowflake) Timestamp(value time.Time) string {
	return cast(d, value.UTC().Format("'2006-01-02 15:04:05.999999'"), timestampType)
}

func (Snowflake) Type(t spec.Type) string {
	if t.Kind == spec.Timestamp {
		return "TIMESTAMP_NTZ(6)"
	}
	return DuckDB{}.Type(t)
}

func (Snowflake) Stores(stored string, t spec.Type) bool {
	return stored == DuckDB{}.Type(t) || t.IsInteger() && stored == "DECIMAL(38,0)"
}

func (Snowflake) ParamPrefix() string { return "$" }

func (Snowflake) Respell(sql string) string { return sqltext.InlineWindows(sql) }

func (d Snowflake) Use(catalog, schema string) string {
	return "USE SCHEMA " + Qualify(d, catalog, schema)
}

func (Snowflake) WorkTable(name, query string) []string {
	return []string{fmt.Sprintf("CREATE OR REPLACE TRANSIENT TABLE %s AS\n%s", name, query)}
}

func (Snowflake) CanRead(stored string, declared *spec.SourceColumn) bool {
	return canConvert(stored, declared)
}

func (d Snowflake) Convert(value, stored string, to spec.Type, spelling Spelling) string {
	return convert(d, value, stored, to, spelling)
}

func (d Snowflake) Misfit(value, converted string) string {
	return misfit(d, value, converted)
}

func (d Snowflake) Round(expression string, to spec.Type) string { return cast(d, expression, to) }

func (d Snowflake) Matches(text, pattern string) string {
	return "REGEXP_LIKE(" + text + ", " + d.Text(pattern) + ")"
}

func (d Snowflake) parse(text, layout string) string {
	return cast(d, "TRY_TO_TIMESTAMP_NTZ("+text+", "+layout+")", timestampType)
}

func (Snowflake) layoutCode(part layoutPart) string {
	return map[string]string{"Y": "YYYY", "m": "MM", "d": "DD", "H": "HH24", "M": "MI", "S": "SS", "b": "MON"}[part.code]
}

func (Snowflake) decode(value string) string {
	return "TRY_HEX_DECODE_STRING(HEX_ENCODE(" + value + "))"
}

// digitsOf rounds to 15 digits, which every double keeps, because the engine's own text for a double may have fewer.
func (d Snowflake) digitsOf(value string, places int) string {
	const keptDigits = 15
	var arms strings.Builder
	for ; places >= 0; places-- {
		limit := fmt.Sprintf("1e%d", keptDigits-places)
		if places == 0 {
			limit = fmt.Sprint(firstInexactWhole["DOUBLE"])
		}
		fmt.Fprintf(&arms, "WHEN abs(%s) < %s THEN %s ", value, limit, cast(d, cast(d, value, decimalType(mostDigits, places)), textType))
	}
	return "CASE " + arms.String() + "END"
}

func (d Snowflake) fromMicroseconds(count string) string {
	return cast(d, "TO_TIMESTAMP_NTZ("+count+", 6)", timestampType)
}

// sixPlaces cuts the fraction in a time's text, as the engine does not promise that a cast will not round it.
func (d Snowflake) sixPlaces(text string) string {
	return "REGEXP_REPLACE(" + text + ", " + d.Text(`(\.\d{6})\d+`) + ", " + d.Text(`\1`) + ")"
}

func (d Snowflake) clock(text string) string { return tryCast(d, d.sixPlaces(text), timestampType) }

func (d Snowflake) instant(text string) string {
	return d.zonedToUTC("TRY_CAST(" + d.sixPlaces(text) + " AS TIMESTAMP_TZ)")
}

func (d Snowflake) cut(value string) string {
	return cast(d, "DATE_TRUNC('MICROSECOND', CAST("+value+" AS TIMESTAMP_NTZ))", timestampType)
}

func (d Snowflake) zonedToUTC(value string) string {
	return d.cut("CONVERT_TIMEZONE('UTC', " + value + ")")
}

func (d Snowflake) localToUTC(value, zone string) string {
	return cast(d, "CONVERT_TIMEZONE("+zone+", 'UTC', "+value+")", timestampType)
}

func (d Snowflake) utcToLocal(value, zone string) string {
	return cast(d, "CONVERT_TIMEZONE('UTC', "+zone+", "+value+")", timestampType)
}

func (d Snowflake) JSON(names, values []string) string {
	return "TO_JSON(OBJECT_CONSTRUCT_KEEP_NULL(" + namesAndValues(d, names, values) + "))"
}

func (d Snowflake) JSONField(object, column string) string {
	return "CAST(PARSE_JSON(" + object + ")[" + d.Text(column) + "] AS VARCHAR)"
}

func (Snowflake) Try(expression string) string { return "(" + expression + ")" }

func (Snowflake) Hash(values []string) string { return DuckDB{}.Hash(values) }

func (Snowflake) AddDays(date, days string) string {
	return "CAST(DATEADD(day, " + days + ", " + date + ") AS DATE)"
}

func (Snowflake) SecondsBetween(from, to string) string {
	return fmt.Sprintf("CAST(DATEDIFF(second, %s, %s) AS DOUBLE)", from, to)
}

func (Snowflake) LastSet(value string) string { return "last_value(" + value + ") IGNORE NULLS" }

func (Snowflake) DeleteMatching(table, rows, on string) string {
	return DuckDB{}.DeleteMatching(table, rows, on)
}

func (Snowflake) RowNumber() string { return "(row_number() OVER (ORDER BY NULL) - 1)" }

func (Snowflake) Clock() string { return "SYSDATE()" }

// Without these options, Parquet's timestamps come as numbers, and the text \N as NULL.
const snowflakeParquet = "FILE_FORMAT = (TYPE = PARQUET USE_LOGICAL_TYPE = TRUE USE_VECTORIZED_SCANNER = TRUE NULL_IF = ())"

func (d Snowflake) Uploaded(name string, columns []Column) []string {
	definitions := make([]string, len(columns))
	for i, c := range columns {
		definitions[i] = d.Quote(c.Name) + " " + d.Type(c.Type)
	}
	return []string{
		fmt.Sprintf("CREATE OR REPLACE TEMP TABLE %s (\n  %s\n)", name, strings.Join(definitions, ",\n  ")),
		fmt.Sprintf("COPY INTO %s FROM $uploaded\n%s\nMATCH_BY_COLUMN_NAME = CASE_INSENSITIVE ON_ERROR = ABORT_STATEMENT FORCE = TRUE", name, snowflakeParquet),
	}
}

// Objects forces the COPY, as Starloom's ledger, not Snowflake's, says what is due. A COPY can cast
// but not subtract. The list of files goes in a table, as a view's text is limited to about a megabyte.
func (Snowflake) Objects() ObjectReading {
	return ObjectReading{
		Prepare: []string{
			"CREATE OR REPLACE TEMP TABLE $objects AS\nSELECT $no_values, CAST(NULL AS VARCHAR) AS _object, CAST(NULL AS BIGINT) AS _place LIMIT 0",
			"COPY INTO $objects\nFROM (SELECT $extracted, METADATA$FILENAME, METADATA$FILE_ROW_NUMBER FROM $stage)\nFILES = ($names)\n" +
				snowflakeParquet + "\nON_ERROR = ABORT_STATEMENT FORCE = TRUE",
			"CREATE OR REPLACE TEMP TABLE $object_list AS\nSELECT * FROM $listed AS listed",
		},
		Rows: "(SELECT *, _place - 1 AS _record FROM $objects)", Listed: "$object_list",
	}
}

func (d Snowflake) ObjectParams(target spec.Target, scratch, bucket string, keys []string, fields []Field) (map[string]string, error) {
	var stage string
	var names, nulls, extracted []string
	for _, key := range keys {
		found, name, err := d.stageOf(target, "s3://"+bucket+"/"+key)
		if err != nil {
			return nil, err
		}
		if stage != "" && found != stage {
			return nil, fmt.Errorf("the files of one source are under two stages, %s and %s", stage, found)
		}
		stage, names = found, append(names, d.Text(name))
	}
	for _, field := range fields {
		stored := map[string]string{
			"TIMESTAMP": "TIMESTAMP_NTZ(9)", "TIMESTAMPTZ": "TIMESTAMP_LTZ(9)", "UBIGINT": "DECIMAL(20,0)", "NULL": "VARCHAR", "BLOB": "BINARY",
		}[field.Type]
		if stored == "" {
			stored = field.Type
		}
		nulls = append(nulls, fmt.Sprintf("CAST(NULL AS %s) AS %s", stored, d.QuoteExact(field.Name)))
		extracted = append(extracted, fmt.Sprintf("$1:%s::%s", d.QuoteExact(field.Name), stored))
	}
	return map[string]string{
		"objects": d.Quote(scratch), "object_list": d.Quote(scratch + "_list"), "stage": stage, "names": strings.Join(names, ", "),
		"no_values": strings.Join(nulls, ", "), "extracted": strings.Join(extracted, ", "),
	}, nil
}

// stageOf finds the first stage that holds an address, and the path within it.
func (Snowflake) stageOf(target spec.Target, url string) (stage, path string, err error) {
	for _, entry := range target.Stages {
		if path, ok := strings.CutPrefix(url, strings.TrimRight(entry.Name, "/")+"/"); ok {
			return "@" + strings.TrimPrefix(entry.Value, "@") + "/", path, nil
		}
	}
	return "", "", fmt.Errorf("no stage of target %s holds %s; add its URL and name under `stages`", target.Name, url)
}

func (d Snowflake) Destination(target spec.Target, url string) (string, error) {
	stage, path, err := d.stageOf(target, url)
	return d.Text(stage + path), err
}

func (d Snowflake) Unload(_, query string, partitions []string) []string {
	folders := make([]string, len(partitions))
	for i, name := range partitions {
		folders[i] = d.Text(name+"=") + " || " + cast(d, d.Quote(name), textType)
	}
	return []string{fmt.Sprintf("COPY INTO $destination FROM (\n  %s\n)\nPARTITION BY (%s)\nFILE_FORMAT = (TYPE = PARQUET) HEADER = TRUE",
		sqltext.Indent(query, "  "), strings.Join(folders, " || '/' || "))}
}

func (d Snowflake) ColumnOptions(comment string) string {
	return commented(d, " COMMENT ", comment)
}

func (d Snowflake) TableOptions(comment string, _ bool) string {
	return commented(d, " COMMENT = ", comment)
}

func (d Snowflake) Comment(table, column, text string) string {
	if column == "" {
		return fmt.Sprintf("COMMENT ON TABLE %s IS %s", table, d.Text(text))
	}
	return fmt.Sprintf("COMMENT ON COLUMN %s.%s IS %s", table, d.Quote(column), d.Text(text))
}

// AddColumn sets no default: Snowflake takes none along with IF NOT EXISTS.
func (d Snowflake) AddColumn(table, column string, t spec.Type, fill string) []string {
	return thenFill(d, fmt.Sprintf("ALTER TABLE %s ADD COLUMN IF NOT EXISTS %s %s", table, d.Quote(column), d.Type(t)), table, column, fill)
}

// Retype can change only a number's precision.
func (d Snowflake) Retype(table, column string, from, to spec.Type) string {
	if !from.WidensTo(to) || from.IsInteger() != to.IsInteger() || from.Scale != to.Scale || to.IsTime() {
		return ""
	}
	return fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s SET DATA TYPE %s", table, d.Quote(column), d.Type(to))
}

func (d Snowflake) Cluster(table string, columns []string) (set, remove string) {
	return fmt.Sprintf("ALTER TABLE %s CLUSTER BY (%s)", table, List(d, columns)), "ALTER TABLE " + table + " DROP CLUSTERING KEY"
}

func (d Snowflake) RenameTable(schema, from, to string) string {
	return renameWithinSchema(d, schema, from, to)
}

func (d Snowflake) Require(table, column string) string { return setNotNull(d, table, column) }

func (d Snowflake) Tag(table, column, home, name, value string) (set, unset string) {
	subject, tag := "ALTER TABLE "+table, home+"."+d.Quote(name)
	if column != "" {
		subject += " MODIFY COLUMN " + d.Quote(column)
	}
	return fmt.Sprintf("CREATE TAG IF NOT EXISTS %s;\n%s SET TAG %[1]s = %[3]s", tag, subject, d.Text(value)), subject + " UNSET TAG " + tag
}

func (d Snowflake) Grant(schema, role string) (useSchema, grantee string) {
	grantee = "ROLE " + d.QuoteExact(strings.ToUpper(role))
	return "GRANT USAGE ON SCHEMA " + schema + " TO " + grantee, grantee
}

func (Snowflake) SearchPath([]string) string { return "" }

// AsText gives nothing, because the engine drops the order of a subquery.
func (Snowflake) AsText(string) string { return "" }

func (Snowflake) Attach(_, _ string) string { return "" }

func (Snowflake) CopyTable(from, to string, _ TableDetails) []string {
	return []string{"DROP TABLE IF EXISTS " + to, "CREATE TABLE " + to + " CLONE " + from}
}
