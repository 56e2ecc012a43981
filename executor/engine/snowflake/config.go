package snowflake

import (
	"cmp"
	"context"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/snowflakedb/gosnowflake/v2"
	"github.com/youmark/pkcs8"

	"starloom/executor/engine/remote"
	"starloom/spec"
)

// sessionParameters pins what the plans rely on, whatever the account's defaults.
func sessionParameters() map[string]*string {
	parameters := map[string]*string{}
	for name, value := range map[string]string{
		"TIMEZONE": "UTC", "TIMESTAMP_TYPE_MAPPING": "TIMESTAMP_NTZ", "QUOTED_IDENTIFIERS_IGNORE_CASE": "false",
		// Bounds and cursors go through text, and must keep every digit.
		"TIMESTAMP_NTZ_OUTPUT_FORMAT": "YYYY-MM-DD HH24:MI:SS.FF6", "DATE_OUTPUT_FORMAT": "YYYY-MM-DD",
		"TIMESTAMP_INPUT_FORMAT": "AUTO", "DATE_INPUT_FORMAT": "AUTO",
		"AUTOCOMMIT": "true", "TRANSACTION_ABORT_ON_ERROR": "true", "LOCK_TIMEOUT": "3600", "ABORT_DETACHED_QUERY": "true",
		"ERROR_ON_NONDETERMINISTIC_MERGE": "true", "ERROR_ON_NONDETERMINISTIC_UPDATE": "true",
		"CLIENT_TELEMETRY_ENABLED": "false", "client_session_keep_alive": "true",
	} {
		parameters[name] = &value
	}
	return parameters
}

func configure(ctx context.Context, p *spec.Project) (*gosnowflake.Config, error) {
	c, err := remote.Reveal(ctx, p)
	if err == nil && c.Named != "" {
		err = fillFromFile(&c)
	}
	if err == nil {
		err = cmp.Or(
			remote.Require(p, "`account`", c.Account),
			remote.Require(p, "`user`", c.User),
			remote.Require(p, "`private_key_path`, `private_key`, `token` or `password`", c.PrivateKeyPath, c.PrivateKey, c.Token, c.Password),
		)
	}
	if err != nil {
		return nil, err
	}
	config := &gosnowflake.Config{
		Account: c.Account, User: c.User, Role: c.Role, Warehouse: c.Warehouse, Database: p.Target.Catalog,
		Application: "starloom", Params: sessionParameters(), MaxRetryCount: 3,
	}
	if c.Host != "" {
		address, err := url.Parse(remote.WithScheme(c.Host))
		if err != nil {
			return nil, fmt.Errorf("`host` of target %s is not a host or URL", p.Target.Name)
		}
		config.Protocol, config.Host = address.Scheme, address.Hostname()
		config.Port, _ = strconv.Atoi(address.Port())
	}
	switch {
	case c.PrivateKey+c.PrivateKeyPath != "":
		config.Authenticator = gosnowflake.AuthTypeJwt
		config.PrivateKey, err = readKey(p, c)
	case c.Token != "":
		config.Authenticator, config.Token = gosnowflake.AuthTypePat, c.Token
	default:
		config.Password = c.Password
	}
	return config, err
}

func readKey(p *spec.Project, c spec.Connection) (key *rsa.PrivateKey, err error) {
	text := []byte(c.PrivateKey)
	if c.PrivateKey == "" {
		if text, err = os.ReadFile(p.Resolve(c.PrivateKeyPath)); err != nil {
			return nil, err
		}
	}
	block, _ := pem.Decode(text)
	switch {
	case block == nil:
		return nil, errors.New("the private key is not in PEM form")
	case strings.HasPrefix(block.Type, "ENCRYPTED") && c.Passphrase == "":
		return nil, errors.New("the private key is encrypted; set `private_key_passphrase`")
	case !strings.HasPrefix(block.Type, "ENCRYPTED"):
		c.Passphrase = ""
	}
	if key, err = pkcs8.ParsePKCS8PrivateKeyRSA(block.Bytes, []byte(c.Passphrase)); err != nil {
		return nil, errors.New("the private key is not RSA in PKCS #8, or its passphrase is wrong")
	}
	return key, nil
}

// fillFromFile reads connections.toml itself: the driver's reader can neither
// decrypt a key nor be given session parameters.
func fillFromFile(c *spec.Connection) error {
	home, _ := os.UserHomeDir()
	path := filepath.Join(cmp.Or(os.Getenv("SNOWFLAKE_HOME"), filepath.Join(home, ".snowflake")), "connections.toml")
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if info.Mode().Perm()&0o022 != 0 {
		return fmt.Errorf("others can change %s; run chmod 600 on it", path)
	}
	var entries map[string]struct {
		Account, User, Role, Warehouse, Password, Token, Host, Protocol, Authenticator string
		Port                                                                           any
		KeyFile                                                                        string `toml:"private_key_file"`
		KeyPath                                                                        string `toml:"private_key_path"`
		Passphrase                                                                     string `toml:"private_key_file_pwd"`
	}
	if _, err := toml.DecodeFile(path, &entries); err != nil {
		// The decoder's own message may quote a password.
		return fmt.Errorf("%s is not valid TOML with one table per connection", path)
	}
	e, ok := entries[c.Named]
	if !ok {
		return fmt.Errorf("%s has no connection %q", path, c.Named)
	}
	if e.Host != "" {
		e.Host = fmt.Sprintf("%s://%s:%v", cmp.Or(e.Protocol, "https"), e.Host, cmp.Or[any](e.Port, 443))
	}
	c.Account, c.User, c.Host = cmp.Or(c.Account, e.Account), cmp.Or(c.User, e.User), cmp.Or(c.Host, e.Host)
	c.Role, c.Warehouse, c.Passphrase = cmp.Or(c.Role, e.Role), cmp.Or(c.Warehouse, e.Warehouse), cmp.Or(c.Passphrase, e.Passphrase)
	if c.PrivateKeyPath+c.PrivateKey+c.Token+c.Password != "" {
		return nil
	}
	if kind := strings.ToLower(e.Authenticator); kind != "" && kind != "snowflake" && kind != "snowflake_jwt" && kind != "programmatic_access_token" {
		return fmt.Errorf("connection %q uses %s; Starloom takes a key pair, an access token or a password", c.Named, e.Authenticator)
	}
	c.PrivateKeyPath, c.Token, c.Password = cmp.Or(e.KeyFile, e.KeyPath), e.Token, e.Password
	return nil
}
