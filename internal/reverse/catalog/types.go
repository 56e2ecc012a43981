package catalog

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"starloom/spec"
)

// Fit says how well one of the model's types stands for a declared one.
type Fit int

// The fits.
const (
	// Holds keeps every value.
	Holds Fit = iota
	// Sized is a decimal whose digits were not declared, or are more than a model allows.
	Sized
	// AsText is a type that the model lacks.
	AsText
)

var (
	typeArguments = regexp.MustCompile(`\s*\(([^()]*)\)`)
	typeQuotes    = strings.NewReplacer(`"`, "", "`", "")
)

const widestDecimal = 38

func kindNamed(name string) spec.Kind {
	for kind, names := range map[spec.Kind]string{
		spec.String: "string,varchar,varchar2,nvarchar,nvarchar2,char,nchar,character,character varying,char varying,bpchar," +
			"text,ntext,tinytext,mediumtext,longtext,citext,clob,nclob,uuid,uniqueidentifier,enum,national character varying",
		spec.Int: "int,integer,int2,int4,smallint,tinyint,mediumint,byteint,short,byte,serial,smallserial,utinyint,usmallint," +
			"tinyint unsigned,smallint unsigned,mediumint unsigned",
		spec.BigInt:  "bigint,int8,int64,long,bigserial,uinteger,int unsigned,integer unsigned",
		spec.Double:  "double,double precision,float,float4,float8,float64,real,binary_double,binary_float",
		spec.Decimal: "decimal,dec,numeric,number,bignumeric",
		spec.Boolean: "boolean,bool,bit",
		spec.Date:    "date",
		spec.Timestamp: "timestamp,timestamptz,timestamp_ntz,timestamp_ltz,timestamp_tz,timestamp_s,timestamp_ms,timestamp_ns," +
			"timestamp with time zone,timestamp without time zone,timestamp with local time zone,datetime,datetime2,smalldatetime,datetimeoffset",
	} {
		if strings.Contains(","+names+",", ","+name+",") {
			return kind
		}
	}
	return ""
}

// TypeOf knows the types of the four engines, PostgreSQL, Redshift, MySQL, SQL Server, Oracle and BigQuery.
func TypeOf(declared string) (spec.Type, Fit) {
	declared = typeQuotes.Replace(strings.ToLower(declared))
	name := strings.Join(strings.Fields(typeArguments.ReplaceAllString(declared, " ")), " ")
	var arguments []string
	if match := typeArguments.FindStringSubmatch(declared); match != nil {
		arguments = strings.Split(strings.ReplaceAll(match[1], " ", ""), ",")
	}
	decimal := func(precision, scale int) spec.Type {
		return spec.Type{Kind: spec.Decimal, Precision: precision, Scale: scale}
	}
	switch kind := kindNamed(name); {
	case name == "money" || name == "smallmoney":
		return decimal(19, 4), Holds
	case name == "ubigint" || name == "bigint unsigned":
		return decimal(20, 0), Holds
	case name == "hugeint" || name == "uhugeint":
		return decimal(widestDecimal, 0), Sized
	case name == "tinyint" && slices.Equal(arguments, []string{"1"}):
		return spec.Type{Kind: spec.Boolean}, Holds
	case kind == "" || name == "bit" && len(arguments) > 0 && arguments[0] != "1":
		return spec.Type{Kind: spec.String}, AsText
	case kind != spec.Decimal:
		return spec.Type{Kind: kind}, Holds
	case len(arguments) == 0 && name == "number":
		return spec.Type{Kind: spec.BigInt}, Sized
	case len(arguments) == 0:
		return decimal(widestDecimal, 9), Sized
	}
	precision, _ := strconv.Atoi(arguments[0])
	scale, _ := strconv.Atoi(append(arguments, "0")[1])
	switch precision = cmp.Or(precision, widestDecimal); {
	case name == "number" && precision == widestDecimal && scale == 0:
		// This is how Snowflake reports every integer.
		return spec.Type{Kind: spec.BigInt}, Holds
	case precision < 1 || precision > widestDecimal || scale < 0 || scale > precision:
		return decimal(widestDecimal, min(max(scale, 0), widestDecimal/2)), Sized
	}
	return decimal(precision, scale), Holds
}
