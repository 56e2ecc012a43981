package databases

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"starloom/internal/fault"
)

type postgres struct{ conn *pgconn.PgConn }

// beginPostgres fixes how values are written, whatever the server's or the role's settings. They
// last only for the transaction, so a pooler hands them on to nobody. The SELECT takes the snapshot,
// and keeps a locked table from holding up the run for ever.
const beginPostgres = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'postgres';
SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'; SET LOCAL client_encoding = 'UTF8';
SELECT set_config('lock_timeout', '60s', TRUE) WHERE current_setting('lock_timeout') = '0';
SAVEPOINT reading`

func openPostgres(ctx context.Context, url string) (session, error) {
	if err := checkURL(url, "postgres", "postgresql"); err != nil {
		return nil, err
	}
	config, err := pgconn.ParseConfig(url)
	if err != nil {
		return nil, malformedURL("postgres")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "starloom")
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	p := postgres{conn}
	if err := conn.Exec(ctx, beginPostgres).Close(); err != nil {
		return nil, errors.Join(err, p.close())
	}
	return p, nil
}

func (p postgres) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	return p.conn.Close(ctx)
}

func (postgres) quote(name string) string { return quoteWith(`"`, name) }

// explain marks the errors that the query or the data caused, and takes the snapshot back to before them.
func (p postgres) explain(ctx context.Context, err error) error {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || !isFaultState(refusal.Code) {
		return err
	}
	if err := p.conn.Exec(ctx, "ROLLBACK TO SAVEPOINT reading").Close(); err != nil {
		return err
	}
	return fault.Errorf("%s", refusal.Message)
}

// isFaultState reports whether the class of an SQLSTATE blames a statement or its data, rather than the server.
func isFaultState(code string) bool {
	return len(code) > 2 && slices.Contains([]string{"0A", "21", "22", "23", "25", "2F", "38", "39", "3F", "42", "P0"}, code[:2])
}

func postgresFields(described []pgconn.FieldDescription) []Field {
	kinds := map[uint32]kind{
		pgtype.Int2OID: number, pgtype.Int4OID: number, pgtype.Int8OID: number, pgtype.NumericOID: number,
		pgtype.Float4OID: float32s, pgtype.Float8OID: float64s, pgtype.ByteaOID: hexBytes, moneyOID: money,
		pgtype.DateOID: clock, pgtype.TimestampOID: clock, pgtype.TimestamptzOID: instant,
	}
	fields := make([]Field, len(described))
	for i, field := range described {
		fields[i] = Field{field.Name, kinds[field.DataTypeOID]}
	}
	return fields
}

const moneyOID = 790

// describe runs nothing, so it works for a role that may read only some of the columns.
func (p postgres) describe(ctx context.Context, query string) ([]Field, error) {
	described, err := p.conn.Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, p.explain(ctx, err)
	}
	if len(described.ParamOIDs) > 0 {
		return nil, errHasParameter
	}
	// Describing a table has locked it against TRUNCATE, which no snapshot hides. A later fault must not undo that.
	return postgresFields(described.Fields), p.conn.Exec(ctx, "RELEASE SAVEPOINT reading; SAVEPOINT reading").Close()
}

func (p postgres) selected(field Field) string {
	if field.kind == money {
		// Its own text has the signs of the server's locale.
		return "CAST(" + p.quote(field.Name) + " AS numeric)"
	}
	return p.quote(field.Name)
}

// since also lets through -infinity and the years BC, so that such a row is reported as bad rather than passed over.
func (p postgres) since(field Field, bound Bound) (string, any) {
	name := p.quote(field.Name)
	if bound.fitsNumber(field) {
		return name + " >= CAST($1 AS bigint)", *bound.number
	}
	if at := bound.timeFor(field); at != "" {
		return fmt.Sprintf("%[1]s >= CAST($1 AS timestamp) OR %[1]s < '0001-01-01'", name), at
	}
	return "", nil
}

func (p postgres) stream(ctx context.Context, query string, parameters []any, each func(Row) error) error {
	var written [][]byte
	for _, parameter := range parameters {
		written = append(written, fmt.Append(nil, parameter))
	}
	result := p.conn.ExecParams(ctx, query, written, nil, nil, nil)
	fields := postgresFields(result.FieldDescriptions())
	texts := newTexts(len(fields))
	for result.NextRow() {
		row := result.Values()
		for i, field := range fields {
			if err := respell(&row[i], &texts[i], field.kind); err != nil {
				return fmt.Errorf("column %s: %w", field.Name, err)
			}
		}
		if err := each(row); err != nil {
			// The rest must be passed over before the next source can be read.
			_, unfinished := result.Close()
			return cmp.Or(p.explain(ctx, unfinished), err)
		}
	}
	_, err := result.Close()
	return p.explain(ctx, err)
}

// respell replaces a value whose text is not yet the one that a Row has, using a buffer.
func respell(value, buffer *[]byte, k kind) (err error) {
	switch {
	case *value == nil:
		return nil
	case k == hexBytes:
		*buffer, err = hex.AppendDecode((*buffer)[:0], bytes.TrimPrefix(*value, []byte(`\x`)))
	case (k == float32s || k == float64s) && bytes.IndexByte(*value, '+') >= 0:
		bitSize := 64
		if k == float32s {
			bitSize = 32
		}
		var parsed float64
		parsed, err = strconv.ParseFloat(string(*value), bitSize)
		*buffer = appendFloat((*buffer)[:0], parsed, bitSize)
	default:
		return nil
	}
	*value = *buffer
	return err
}
