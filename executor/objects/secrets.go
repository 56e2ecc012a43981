package objects

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"starloom/spec"
)

// Secret reads NAME, or the field of NAME#field, from AWS Secrets Manager.
func Secret(ctx context.Context, settings spec.S3, reference string) (string, error) {
	shared, err := load(ctx, settings)
	if err != nil {
		return "", err
	}
	name, field, hasField := strings.Cut(reference, "#")
	if parsed, err := arn.Parse(name); err == nil {
		shared.Region = parsed.Region
	}
	secret, err := secretsmanager.NewFromConfig(shared).GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &name})
	if err != nil {
		return "", fmt.Errorf("reading the secret %s: %w", name, err)
	}
	value := aws.ToString(secret.SecretString)
	if !hasField {
		return value, nil
	}
	// The decoder's own errors would quote the secret.
	var fields map[string]jsontext.Value
	if json.Unmarshal([]byte(value), &fields, jsontext.AllowDuplicateNames(true)) != nil || fields[field].Kind() != jsontext.KindString || json.Unmarshal(fields[field], &value) != nil {
		return "", fmt.Errorf("the secret %s is not a JSON object with the text field %q", name, field)
	}
	return value, nil
}
