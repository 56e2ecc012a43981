package ledger

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	"starloom/ddl"
	"starloom/executor/engine"
)

// Intent is a group of writes that must all take effect, on an engine without transactions.
type Intent struct {
	Run int64
	// Ordinal orders the intents of one run.
	Ordinal int64
	Step    string
	// IfRepeated is the group in the form that is safe to run again, however far it had come.
	IfRepeated []string
}

// WriteWithIntent records the intent, runs the statements, and then removes the
// record. If it is cut short, FinishIntents does the rest.
func (l Ledgers) WriteWithIntent(ctx context.Context, intent Intent, statements []string) error {
	recorded, err := json.Marshal(intent.IfRepeated, jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true))
	if err != nil {
		return err
	}
	if err := engine.ExecAll(ctx, l.conn, l.insert(ddl.Intents, engine.Row{intent.Run, intent.Ordinal, intent.Step, string(recorded)})); err != nil {
		return err
	}
	return l.fulfil(ctx, intent, statements)
}

// FinishIntents repeats every group that an earlier run left unfinished, oldest first.
func (l Ledgers) FinishIntents(ctx context.Context) error {
	recorded, err := l.conn.Query(ctx, l.sql("SELECT run, ordinal, step, statements FROM %s ORDER BY run, ordinal", ddl.Intents))
	if err != nil {
		return err
	}
	for _, row := range recorded.Rows {
		intent := Intent{Run: row.Int(0), Ordinal: row.Int(1), Step: row.Text(2)}
		if err = json.Unmarshal([]byte(row.Text(3)), &intent.IfRepeated); err == nil {
			err = l.fulfil(ctx, intent, intent.IfRepeated)
		}
		if err != nil {
			return fmt.Errorf("finishing step %s of run %d: %w", intent.Step, intent.Run, err)
		}
	}
	return nil
}

func (l Ledgers) fulfil(ctx context.Context, intent Intent, statements []string) error {
	if err := engine.ExecAll(ctx, l.conn, statements); err != nil {
		return err
	}
	return l.conn.Exec(ctx, l.sql("DELETE FROM %s WHERE run = %s AND ordinal = %s", ddl.Intents, intent.Run, intent.Ordinal))
}
