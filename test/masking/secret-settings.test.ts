import { expect, it } from "vitest";
import { secretSettingsIn } from "../../src/masking/secret-settings.js";

it.for<[object, string[]]>([
  [{ redisPassword: "x", auth: { apiKey: 1234, database: "shop" } }, ["x", "1234"]],
  [{ tokens: ["x", "y"], password: { value: "z" } }, ["x", "y", "z"]],
  [
    {
      env: [
        { name: "DB_PASSWORD", value: "x" },
        { name: "MODE", value: "y" },
      ],
    },
    ["x"],
  ],
  [{ args: ["--token", "x", "--password=y", "--mode", "z"] }, ["x", "--password=y"]],
  [{ dsn: "pg://u:x@db", issuer: "http://keycloak:8080/realms" }, ["pg://u:x@db"]],
  [{ usePassword: true, auth: "false", token: "", key: null }, []],
  [{ existingSecret: "a", existingSecretKey: "a", secretName: "a", passwordKey: "a" }, []],
  [{ topologyKey: "a", imagePullSecrets: ["a"], tolerations: [{ key: "a" }] }, []],
])("finds the secret settings of %j", ([values, secrets]) => {
  expect(secretSettingsIn(values)).toEqual(secrets);
});
