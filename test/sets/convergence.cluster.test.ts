import fc from "fast-check";
import { expect, it } from "vitest";
import { configMap, deployment } from "../support/objects.js";
import { actions, scenario } from "../support/scenario.js";

const names = ["map-0", "map-1", "secret-2", "web-3", "web-4"];
const kindOf = (name) =>
  ({ map: "ConfigMap", secret: "Secret", web: "Deployment" })[name.split("-")[0]];

/** Each content has a field of its own, which the next must remove. */
function objectOf(name, content) {
  const metadata = { labels: { [`content-${content}`]: "yes" } };
  const data = { shared: `v${content}`, [`only-${content}`]: "x" };
  if (kindOf(name) === "ConfigMap") return configMap(name, data, metadata);
  if (kindOf(name) === "Secret")
    return { kind: "Secret", metadata: { name, ...metadata }, stringData: data };
  return deployment(name, { metadata, image: `app:${content}`, spec: { replicas: 0 } });
}

function contentOf({ kind, metadata, data, spec, stringData }) {
  const labels = Object.entries(metadata.labels).filter(([key]) => key.startsWith("content-"));
  if (kind === "Deployment") return [labels, spec.replicas, spec.template.spec.containers[0].image];
  if (kind === "ConfigMap") return [labels, data];
  return [
    labels,
    stringData ??
      Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)])),
  ];
}

const name = fc.constantFrom(...names);
const side = fc.constantFrom("a", "b");
const operation = fc.oneof(
  { weight: 3, arbitrary: fc.record({ edit: name, side, content: fc.nat(2) }) },
  fc.record({ drop: name }),
  fc.record({ move: name }),
  {
    weight: 2,
    arbitrary: fc.record({ tamper: name, how: fc.constantFrom("value", "labels", "delete") }),
  },
  {
    weight: 3,
    arbitrary: fc.record({
      abort: side,
      at: fc.nat(7),
      fate: fc.constantFrom({ status: 401 }, "lose-answer"),
      killed: fc.boolean(),
    }),
  },
  fc.record({ run: side }),
);

it(
  "converges, strands nothing and touches nothing else, whatever came before",
  { timeout: 240_000 },
  async (t) => {
    const property = fc.asyncProperty(
      fc.array(operation, { minLength: 8, maxLength: 16 }),
      async (operations) => {
        const { cluster, admin, link, namespace, outside, live, tamper } = await scenario(t);
        const sets = {
          a: cluster.objectSet("a", { namespace }),
          b: cluster.objectSet("b", { namespace }),
        };
        const wanted = new Map(
          names.map((name, n) => [name, { side: n % 2 ? "a" : "b", content: 0 }]),
        );
        const inputOf = (side) => [
          configMap(`anchor-${side}`),
          ...[...wanted]
            .filter(([, it]) => it.side === side)
            .map(([name, { content }]) => objectOf(name, content)),
        ];
        const options = { wait: false, adopt: true };
        // Taking the labels off a member is how a user takes it out of the set.
        const takenOut = new Set();

        async function fullRun(side) {
          const [set, input] = [sets[side], inputOf(side)];
          const planned = actions(await set.plan(input, options));
          expect(actions(await set.plan(input, { ...options, verify: true }))).toEqual(planned);
          expect(actions(await set.apply(input, options))).toEqual(planned);

          const bearers = [];
          for (const kind of ["ConfigMap", "Secret", "Deployment"]) {
            const { items } = await admin.client.list(kind, {
              namespace,
              labelSelector: `keelson.dev/name=${side}`,
            });
            bearers.push(...items.filter(({ metadata }) => metadata.name !== "bystander"));
          }
          const byName = (objects) =>
            Object.fromEntries(
              objects.map((it) => [
                it.metadata.name,
                contentOf({ ...it, metadata: { labels: {}, ...it.metadata } }),
              ]),
            );
          expect(byName(bearers)).toEqual(byName(input));
          expect((await set.status()).entries.map(({ name }) => name).sort()).toEqual(
            Object.keys(byName(input)).sort(),
          );

          link.requests.length = 0;
          expect(
            new Set(Object.values(actions(await set.apply(input, { wait: false, verify: true })))),
          ).toEqual(new Set(["unchanged"]));
          expect(link.writes()).toEqual([]);
          for (const { metadata } of input) takenOut.delete(metadata.name);
        }

        /** A killed run writes nothing more, so not even its inventory; its lock then lapses. */
        async function abortedRun({ abort: side, at, fate, killed }) {
          const stop = new AbortController();
          let count = 0;
          link.intercept(({ method }) => {
            if (stop.signal.aborted) return killed ? { status: 401 } : undefined;
            if (method === "GET" || count++ < at) return undefined;
            stop.abort();
            return fate;
          });
          await sets[side]
            .apply(inputOf(side), { ...options, signal: stop.signal })
            .catch((error) => {
              expect(error.code).toMatch(/Aborted|Unauthorized/);
            });
          link.intercept();
          if (await live("Secret", `keelson.${side}`)) {
            await tamper("Secret", `keelson.${side}`, {
              metadata: { annotations: { "keelson.dev/lock-id": null } },
            });
          }
        }

        async function tamperWith({ tamper: name, how }) {
          const kind = kindOf(name);
          if (!(await live(kind, name)) || !wanted.has(name)) return;
          if (how === "delete") return admin.client.delete(kind, { namespace, name });
          if (how === "labels") takenOut.add(name);
          const value =
            kind === "Deployment"
              ? { spec: { replicas: 1 } }
              : { data: { shared: btoa("tampered") } };
          await tamper(kind, name, how === "labels" ? { metadata: { labels: null } } : value);
        }

        await fullRun("a");
        await fullRun("b");
        const { labels } = (await live("ConfigMap", "anchor-a")).metadata;
        await outside([configMap("bystander", undefined, { labels })]);
        const bystander = await live("ConfigMap", "bystander");

        for (const it of operations) {
          const moving = wanted.get(it.move);
          if (it.edit)
            wanted.set(it.edit, {
              side: wanted.get(it.edit)?.side ?? it.side,
              content: it.content,
            });
          else if (it.drop) wanted.delete(it.drop);
          else if (moving) moving.side = moving.side === "a" ? "b" : "a";
          else if (it.tamper) await tamperWith(it);
          else if (it.abort) await abortedRun(it);
          else if (it.run) await fullRun(it.run);
        }
        await fullRun("a");
        await fullRun("b");

        expect(await live("ConfigMap", "bystander")).toEqual(bystander);
        for (const name of names.filter((name) => !wanted.has(name) && !takenOut.has(name))) {
          expect(await live(kindOf(name), name)).toBeUndefined();
        }
      },
    );
    await fc.assert(property, {
      seed: 20261225,
      numRuns: Number(process.env.KEELSON_TEST_RUNS ?? 20),
      endOnFailure: true,
    });
  },
);
