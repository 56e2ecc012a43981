package sqltext

import (
	"slices"
	"testing"
)

func TestOnlyForeignScriptsAreCutWithoutSemicolons(t *testing.T) {
	const script = "CREATE TABLE [my table] (a#1 INT[],\nCREATE INT DEFAULT N'it''s')\nGO\nCREATE TABLE {schema}.b (c INT)\nGRANT SELECT,\nCREATE ON b TO r; -- end"
	if got := Split(script); len(got) != 1 || got[0].SQL+"; -- end" != script {
		t.Errorf("Split gave %v", got)
	}
	code, err := LexForeign(script, false)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, statement := range SplitForeign(code) {
		got = append(got, spelling(statement))
	}
	want := []string{`CREATE TABLE "my table" (a#1 INT[], CREATE INT DEFAULT 'it''s')`, "CREATE TABLE {schema}.b (c INT)", "GRANT SELECT, CREATE ON b TO r"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
