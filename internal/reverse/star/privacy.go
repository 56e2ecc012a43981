package star

import (
	"slices"
	"strings"

	"starloom/internal/reverse/naming"
	"starloom/spec"
)

const (
	// secretEndings are also found at the end of a longer word, as in userpassword.
	secretEndings vocabulary = `password passwd passphrase passcode secret token hash apikey accesskey privatekey secretkey credential`
	secretWords   vocabulary = `pwd pw pass salt digest otp totp jwt cookie bearer authorization`
	// Only these are secret although they are numbers. A number of tokens is a count.
	secretNumbers vocabulary = `pin cvv cvc otp password passcode`
	// secretKinds come before `key`, `code` or `answer`.
	secretKinds vocabulary = `api access private secret auth signing encryption session ssh license licence activation reset recovery
		backup verification confirmation security mfa`
	// aboutSecrets end the name of a column that says something of a secret, and does not hold it.
	aboutSecrets vocabulary = `id type kind name count status algorithm policy`

	nameParts vocabulary = `first last middle given family full maiden nick user display sur fore f l`
	// personalWords are personal in any table.
	personalWords vocabulary = `email mail phone telephone tel mobile fax ssn passport iban birth birthday birthdate dob born
		surname forename ip salary gender ethnicity religion`
	personalNumbers vocabulary = `card creditcard security insurance tax national license licence bank`
	// These are personal where they describe a person.
	homeWords    vocabulary = `address addr street zip postal lat lon lng latitude longitude`
	privateWords vocabulary = `sex age nationality income wage marital photo picture avatar login`
	addressees   vocabulary = `ship shipping bill billing delivery recipient sender cardholder`
)

// IsSecret reports whether a column of text that has this name would be left out.
func IsSecret(name string) bool { return namesSecret(strings.Split(naming.Column(name), "_")) }

func namesSecret(words []string) bool {
	if len(words) > 1 && aboutSecrets.has(words[len(words)-1]) {
		return false
	}
	if vocabulary("passcode sessiondata").hasEndOf(letters(words)) {
		return true
	}
	for i, word := range words {
		word = naming.Singular(strings.TrimRight(word, "0123456789"))
		// A boarding pass or a pass mark is no password.
		isPlain := word == "pass" && len(words) > 1 && !slices.Contains(words, "user")
		if secretEndings.hasEndOf(word) || strings.HasPrefix(word, "password") || (secretWords.has(word) || secretNumbers.has(word)) && !isPlain ||
			i > 0 && vocabulary("key code answer").has(word) && secretKinds.has(words[i-1]) {
			return true
		}
	}
	return false
}

// inContext gives the words of a column's name, after the table's if it says nothing by itself, as `key` does in api_keys.
func (t *Table) inContext(c *Column) []string {
	if len(c.words) == 1 && vocabulary("key value code number").has(c.last()) {
		return append(strings.Split(t.topic, "_"), c.last())
	}
	return c.words
}

func (t *Table) isSecret(c *Column) bool {
	if c.Type.Kind == spec.String {
		return c.HasSecrets || namesSecret(t.inContext(c))
	}
	return c.Type.IsNumber() && (secretNumbers.has(c.last()) || c.last() == "code" && namesSecret(c.words))
}

// LeaveOutSecrets takes out the columns that look like passwords, tokens, hashes or keys, so that no load reads them.
func (t *Table) LeaveOutSecrets() {
	t.readNames()
	secrets := t.having(t.isSecret)
	if len(secrets) == 0 {
		return
	}
	t.note("guessed to be secret, and left out: %s", listed(secrets))
	isSecret := func(c *Column) bool { return slices.Contains(secrets, c) }
	t.Columns = without(t.Columns, secrets...)
	t.References = where(t.References, func(r *Reference) bool { return !slices.ContainsFunc(r.Columns, isSecret) })
	if slices.ContainsFunc(t.Key, isSecret) {
		t.Key = nil
	}
}

func (t *Table) describesPeople() bool {
	return people.has(t.head) || t.role != event && t.has(func(c *Column) bool {
		return vocabulary("firstname lastname surname birthdate dateofbirth").has(c.letters)
	})
}

// LooksPersonal reports whether a column does, in a table that is taken by itself.
func (t *Table) LooksPersonal(c *Column) bool {
	return t.isPersonal(c, t.describesPeople() || t.head == "address")
}

// isPersonal judges a column of the table. ofPerson says whether its rows are people, or belong to one person each.
func (t *Table) isPersonal(c *Column, ofPerson bool) bool {
	words := slices.Clone(t.inContext(c))
	for i := range words {
		words[i] = strings.TrimRight(words[i], "0123456789")
	}
	isPerson := t.describesPeople() || t.role == thing && t.extended() != nil && t.extended().describesPeople()
	last, before := words[len(words)-1], words[:len(words)-1]
	namesPerson := people.hasAny(before) || addressees.hasAny(before)
	switch {
	case spec.IsPII(c.Tags) || c.HasEmails:
		return true
	case c.Type.Kind == spec.Boolean || c.Type.IsTime() && !vocabulary("birth birthday dob born").hasAny(words):
		return false
	case (last == "id" || last == "number" || last == "no") && personalNumbers.hasAny(before):
		return !t.refersBy(c) && (last != "id" || c.Type.Kind == spec.String)
	case aboutSecrets.has(last) && last != "name" || c.Type.IsNumber() && t.refersBy(c):
		return false
	case personalWords.hasAny(words) || vocabulary("email phone").hasEndOf(last):
		return true
	case last == "name":
		isOwn := len(before) == 0 || t.isCalled(before) != unlike
		return nameParts.has(letters(before)) || namesPerson || len(before) > 0 && nameParts.has(before[len(before)-1]) || isOwn && isPerson
	default:
		isHome := homeWords.hasAny(words) || strings.HasSuffix(c.letters, "postcode") || t.head == "address" && words[0] == "line"
		return isHome && (ofPerson || namesPerson) || privateWords.hasAny(words) && isPerson
	}
}
