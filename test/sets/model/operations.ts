// What a team and its cluster can do to two sets, as fast-check draws it.
import fc from "fast-check";
import { outage } from "../../support/link.js";
import {
  annotated,
  claim,
  configMap,
  deployment,
  secret,
  statefulSet,
  using,
} from "../../support/objects.js";

export const names = [
  "map-0",
  "map-1",
  "kept-2",
  "secret-3",
  "secret-4",
  "web-5",
  "web-6",
  "claim-7",
  "db-8",
];
export const password = (content) => `hunter2-${content}-of-the-model`;

/** Each content has a label of its own, which the next must remove. Content 3 of a map is unhealthy. */
export function objectOf(name, content) {
  const metadata = { labels: { [`content-${content}`]: "yes" } };
  const data = { shared: `v${content}`, [`only-${content}`]: "x" };
  const container = { envFrom: [{ secretRef: { name: `secret-${3 + (content % 2)}` } }] };
  const volumes =
    content < 2 ? [] : [{ name: "v", persistentVolumeClaim: { claimName: "claim-7" } }];
  switch (name.split("-")[0]) {
    case "map":
      return configMap(name, data, metadata);
    case "kept":
      return configMap(
        name,
        { shared: "v" },
        { ...metadata, ...annotated({ "keelson.dev/prune": "keep" }) },
      );
    case "secret":
      return secret(name, { shared: password(content), token: "" }, metadata);
    case "claim":
      return claim(name, { ...metadata, ...annotated({ "keelson.dev/wait": "false" }) });
    case "web":
      return using(deployment(name, { metadata, spec: { replicas: 0 } }), { volumes }, container);
    default:
      return using(
        { ...statefulSet(name, { replicas: 0 }), metadata: { name, ...metadata } },
        {},
        container,
      );
  }
}

export const healthChecks = [
  {
    apiVersion: "v1",
    kind: "ConfigMap",
    current: "true",
    failed: "data.?shared.orValue('') == 'v3'",
  },
];

const name = fc.constantFrom(...names);
const side = fc.constantFrom("a", "b");
const sometimes = fc.nat(3).map((n) => n === 0);
const edit = fc.record({ name, side, content: fc.constantFrom(0, 1, 2, 0, 1, 2, 3) });
const drop = fc.subarray(names, { minLength: 1, maxLength: 4 });
const options = fc.record({
  adopt: fc.boolean(),
  deleteData: sometimes,
  maxDeletes: fc.constantFrom(undefined, undefined, 1, 20),
});
const verb = fc.constantFrom("apply", "apply", "apply", "apply", "apply", "delete");
const fault = fc.constantFrom(
  "reset",
  "lose-answer",
  outage,
  { status: 429, headers: { "retry-after": "0" } },
  { status: 403 },
);

const weighted = (weight, type, fields) => ({
  weight,
  arbitrary: fc.record({ type: fc.constant(type), ...fields }),
});

/** `kills` is the weight of killed runs among the 25 of all else. */
export const operations = (kills: number) =>
  fc.array(
    fc.oneof(
      weighted(3, "edit", { edit }),
      weighted(3, "drop", { drop }),
      weighted(2, "move", { name }),
      weighted(3, "tamper", {
        name,
        how: fc.constantFrom("value", "labels", "delete", "fill", "replace"),
      }),
      weighted(4, "run", { verb, side, options }),
      weighted(2, "partial", {
        side,
        name,
        how: fc.constantFrom("empty", "list", "subfolder", "other"),
      }),
      weighted(3, "restore", {
        side,
        inventory: fc.constantFrom("restored", "kept", "lost"),
        managedFields: fc.boolean(),
      }),
      weighted(3, "fault", { verb, side, options, edit, at: fc.nat(25), fault }),
      weighted(1, "race", { side, edit }),
      weighted(1, "controller", { side }),
      weighted(kills, "kill", {
        verb,
        side,
        options,
        edits: fc.array(edit, { minLength: 1, maxLength: 3 }),
        drop: fc.subarray(names, { maxLength: 2 }),
        at: fc.nat(4),
      }),
    ),
    { minLength: 10, maxLength: 16 },
  );
