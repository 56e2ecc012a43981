package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"

	"github.com/golang-jwt/jwt/v5"
	"github.com/youmark/pkcs8"
)

// login is what the driver sends to start a session.
type login struct {
	Authenticator, Token, Password string
	Name                           string         `json:"LOGIN_NAME"`
	Parameters                     map[string]any `json:"SESSION_PARAMETERS"`
	role                           string
}

// refusingSnowflake keeps each login and turns it down. It also plays AWS Secrets Manager.
func refusingSnowflake(t *testing.T) (url string, logins chan login) {
	logins = make(chan login, 10)
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if request.Header.Get("X-Amz-Target") == "secretsmanager.GetSecretValue" {
			fmt.Fprint(response, `{"SecretString": "{\"token\": \"from-the-vault\"}"}`)
			return
		}
		var body struct{ Data login }
		if err := json.NewDecoder(request.Body).Decode(&body); err != nil || request.URL.Path != "/session/v1/login-request" {
			t.Errorf("%s: %v", request.URL.Path, err)
		}
		body.Data.role = request.URL.Query().Get("roleName")
		logins <- body.Data
		fmt.Fprintf(response, `{"success": false, "code": "390100", "message": "Incorrect credentials: %s"}`, body.Data.Password)
	}))
	t.Cleanup(server.Close)
	return server.URL, logins
}

func TestSnowflakeLogins(t *testing.T) {
	t.Parallel()
	url, logins := refusingSnowflake(t)
	p := shop{}.open(t, embedded())
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	p.must(err)
	encrypted, err := pkcs8.MarshalPrivateKey(key, []byte("open sesame"), nil)
	p.must(err)
	p.write("key.p8", string(pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: encrypted})))
	p.write("connections.toml", "[work]\naccount = 'acme'\nuser = 'filed'\nprivate_key_file = 'key.p8'\nprivate_key_file_pwd = 'open sesame'\n")
	p.env = []string{
		"PHRASE=open sesame", "OTHER=not-the-phrase", "SNOWFLAKE_HOME=" + p.dir,
		"AWS_ENDPOINT_URL=" + url, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
	}
	attempt := func(settings string) outcome {
		p.write("starloom.yaml", fmt.Sprintf("name: test\ntargets: {dev: {engine: snowflake, host: %q, role: loader, %s}}", url, settings))
		return p.exits(cli.ExitFailure, "apply")
	}
	const user = "account: acme, user: ann, "
	for settings, name := range map[string]string{
		user + `private_key_path: key.p8, private_key_passphrase: "${env.PHRASE}"`: "ACME.ANN", "connection: work": "ACME.FILED",
	} {
		attempt(settings).says("connecting to Snowflake", "Incorrect credentials")
		got := <-logins
		_, err := jwt.Parse(got.Token, func(*jwt.Token) (any, error) { return &key.PublicKey, nil }, jwt.WithSubject(name))
		if err != nil || got.Authenticator != "SNOWFLAKE_JWT" || got.role != "loader" {
			t.Fatalf("%s: %v, %+v", settings, err, got)
		}
		if pinned := fmt.Sprint(got.Parameters["TIMEZONE"], " ", got.Parameters["CLIENT_TELEMETRY_ENABLED"]); pinned != "UTC false" {
			t.Fatalf("session parameters: %v", got.Parameters)
		}
	}
	attempt(user + `token: "${secret.prod/snowflake#token}"`)
	if got := <-logins; got.Token != "from-the-vault" || got.Authenticator != "PROGRAMMATIC_ACCESS_TOKEN" {
		t.Fatalf("%+v", got)
	}
	attempt(user + `password: "${env.OTHER}"`).says("${env.OTHER}").omits("not-the-phrase")
	attempt(user + `private_key_path: key.p8, private_key_passphrase: "${env.OTHER}"`).says("its passphrase is wrong")
	attempt(user + `token: "${env.UNSET}"`).says("needs the environment variable UNSET")
	p.run("plan", "--offline")

	p.write("starloom.yaml", strings.Replace(p.read("starloom.yaml"), "${env.UNSET}", "hunter2", 1))
	p.exits(cli.ExitFault, "validate").says("SL008").omits("hunter2")
}
