import { expect, it } from "vitest";
import { exchangedIn } from "../../../src/sets/charts/exchanged-passwords.js";
import { renamesBetween } from "../../../src/sets/charts/renamed-secrets.js";
import { deployment, secret, statefulSet, using, widget } from "../../support/objects.js";

const nameOf = ({ object, path }) => `${object.metadata.name}/${path.at(-1)}`;
function renames(before, after) {
  const { predecessors, switches } = renamesBetween(before, after, "shop", () => false);
  return [
    ...[...predecessors].map(([to, from]) => `${nameOf(from)} > ${nameOf(to)}`),
    ...switches.map(({ dropped, added }) => `${dropped.map(nameOf)} ? ${added.map(nameOf)}`),
  ];
}

const holding = (name, ...keys) =>
  secret(name, Object.fromEntries(keys.map((key) => [key, `${name}-${key}`])));
const env = (name, key = "password", variable = "PASSWORD") => ({
  env: [{ name: variable, valueFrom: { secretKeyRef: { name, key } } }],
});
const db = (container, pod = {}) => using(statefulSet("db"), pod, container);
const mounted = (volume, mount = {}) =>
  db(
    { volumeMounts: [{ name: volume.name, mountPath: "/run/db", ...mount }] },
    { volumes: [volume] },
  );
const onClaim = { volumes: [{ name: "d", persistentVolumeClaim: { claimName: "data" } }] };
const [old, renamed] = [holding("old", "password"), holding("new", "password")];

it.for([
  ["env", (name) => db(env(name))],
  ["envFrom", (name) => db({ envFrom: [{ prefix: "DB_", secretRef: { name } }] })],
  ["a renamed volume", (name) => mounted({ name, secret: { secretName: name } })],
  ["a subPath", (name) => mounted({ name, secret: { secretName: name } }, { subPath: "password" })],
  [
    "a moved mount",
    (name) => mounted({ name: "v", secret: { secretName: name } }, { mountPath: `/${name}` }),
  ],
  [
    "a projection",
    (name) =>
      mounted({
        name,
        projected: { sources: [{ secret: { name, items: [{ key: "password", path: "p" }] } }] },
      }),
  ],
  ["an init container", (name) => db({}, { initContainers: [{ name: "init", ...env(name) }] })],
  ["a renamed container", (name) => db({ name, ...env(name) })],
  ["a renamed workload on the same claim", (name) => using(deployment(name), onClaim, env(name))],
  ["a custom resource", (name) => ({ ...widget("example.com", "db"), spec: { secretName: name } })],
])("follows a Secret that is read through %s", ([, reader]) => {
  expect(renames([old, reader("old")], [renamed, reader("new")])).toEqual([
    "old/password > new/password",
  ]);
});

const web = (container) => using(deployment("web"), {}, container);
const other = holding("other", "password");
const second = holding("second", "password");
const onHost = { volumes: [{ name: "zone", hostPath: { path: "/etc/localtime" } }] };
const onVolume = (name, pod, secretName) => using(deployment(name), pod, env(secretName));
const client = (name) => using(statefulSet("client"), {}, env(name));

it.for([
  ["nothing changes", [old, db(env("old"))], [old, db(env("old"))], []],
  [
    "a key is renamed",
    [old, db(env("old"))],
    [holding("old", "pass"), db(env("old", "pass"))],
    ["old/password > old/pass"],
  ],
  [
    "nobody reads a second key",
    [holding("old", "password", "root"), db(env("old"))],
    [holding("new", "password", "root"), db(env("new"))],
    ["old/password > new/password", "old/root > new/root"],
  ],
  [
    "another password takes over the key's name",
    [old, db(env("old"))],
    [holding("new", "db", "password"), db(env("new", "db"))],
    ["old/password > new/db"],
  ],
  ["another component comes", [old, db(env("old"))], [renamed, client("new")], []],
  ["nobody reads either", [old], [renamed], []],
  [
    "a client turns to another service",
    [old, web(env("old"))],
    [renamed, web(env("new", "password", "MAIL"))],
    [],
  ],
  [
    "the variable is renamed too",
    [old, db(env("old"))],
    [renamed, db(env("new", "password", "PASS"))],
    ["old/password ? new/password"],
  ],
  [
    "the old Secret stays",
    [old, db(env("old"))],
    [old, renamed, db(env("new"))],
    ["old/password ? new/password"],
  ],
  [
    "two passwords become one",
    [old, other, db(env("old")), client("other")],
    [renamed, db(env("new")), client("new")],
    ["old/password ? new/password", "other/password ? new/password"],
  ],
  [
    "two renamed workloads on one claim had different passwords",
    [old, other, onVolume("a", onClaim, "old"), onVolume("b", onClaim, "other")],
    [renamed, second, onVolume("c", onClaim, "new"), onVolume("d", onClaim, "second")],
    ["old/password,other/password ? new/password", "old/password,other/password ? second/password"],
  ],
  [
    "two renamed workloads on one claim had the same",
    [old, onVolume("a", onClaim, "old"), onVolume("b", onClaim, "old")],
    [renamed, onVolume("c", onClaim, "new"), onVolume("d", onClaim, "new")],
    ["old/password > new/password"],
  ],
  [
    "another workload mounts the same path of the host",
    [old, onVolume("a", onHost, "old")],
    [renamed, onVolume("b", onHost, "new")],
    ["old/password ? new/password"],
  ],
  [
    "a list is none",
    [old, db(env("old"))],
    [renamed, db({ env: "x", envFrom: [null] }, { volumes: 1 })],
    [],
  ],
])("names only evident predecessors when %s", ([, before, after, expected]) => {
  expect(renames(before, after)).toEqual(expected);
});

it.for([
  ["LOG_LEVEL", "warning", false],
  ["HOST", "db.shop.svc", false],
  ["PASSWORD", "warning", true],
  ["COOKIE", "xK3fQ9zLm2", true],
])("tells whether a dropped %s of %s may be a password", ([key, text, isPassword]) => {
  const dropped = [{ object: secret("old", { [key]: text }), path: ["stringData", key], text }];
  const upgrade = { generated: [], kept: [], textBefore: (it) => it.text };
  const { lost } = exchangedIn({ before: dropped, after: [], dropped, added: [] }, upgrade);
  expect(lost).toEqual(isPassword ? dropped : []);
});
