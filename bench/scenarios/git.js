import { mkdir, readFile, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { isReady } from "../../src/controller/manifest/dependencies.ts";
import { startGitServer } from "../../test/support/git-server.ts";
import { program } from "../../test/support/programs.ts";
import { ageKey, encrypt } from "../../test/support/sops.ts";
import {
  configMap,
  empower,
  manifest,
  manifestKind,
  secondsToReady,
  withController,
} from "../controller-bed.js";
import { median } from "../measure.js";

const count = 100;
const interval = 30;
const idleIntervals = 3;
const names = Array.from({ length: count }, (_, index) => `app-${index}`);

const base = (name, value) => ({ "base/app.yaml": JSON.stringify(configMap(name, value)) });
const overlay = (name, more = {}) => ({
  [`${name}/kustomization.yaml`]: JSON.stringify({
    resources: ["../base"],
    namePrefix: `${name}-`,
    ...more,
  }),
});

/** What each Manifest follows, and the name that the base gives an object. */
const layouts = {
  "An overlay each": { pathOf: (name) => name, nameOf: (it) => it },
  "One kustomization": { pathOf: () => "base", nameOf: (it) => `\${keelson.app}-${it}` },
};

/** Manifests on one repository over HTTPS, each a kustomization with a ConfigMap and a SOPS Secret. */
export async function run({ runs, scratch }) {
  const [server, starts] = await Promise.all([startGitServer(), countStarts(scratch)]);
  try {
    const results = [];
    for (const [title, layout] of Object.entries(layouts)) {
      const rows = await withController((bed) => follow(layout, { ...bed, server, starts, runs }));
      results.push({ title: `${count} Manifests on one repository: ${title}`, rows });
    }
    return results;
  } finally {
    await server.stop();
  }
}

/** Puts kustomize and sops on the PATH, behind scripts that count their starts. */
async function countStarts(scratch) {
  const folder = join(scratch, "programs");
  await mkdir(folder);
  for (const name of ["kustomize", "sops"]) {
    const log = join(folder, `${name}.log`);
    await writeFile(log, "");
    const script = `#!/bin/sh\necho >> '${log}'\nexec '${await program(name)}' "$@"\n`;
    await writeFile(join(folder, name), script, { mode: 0o755 });
  }
  process.env.PATH = folder + delimiter + process.env.PATH;
  return async (name) => (await readFile(join(folder, `${name}.log`))).length;
}

async function follow({ pathOf, nameOf }, { hub, peakMegabytes, server, starts, runs }) {
  const [repository, key] = [server.repository(), await ageKey()];
  const secret = (name, stringData) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name },
    stringData,
  });
  const db = JSON.stringify(secret(nameOf("db"), { password: "benchmark" }));
  await repository.commit({
    ...base(nameOf("app"), "first"),
    "base/db.yaml": await encrypt(db, key, { regex: "^stringData$" }),
    "base/kustomization.yaml": "resources: [app.yaml, db.yaml]",
    ...Object.assign({}, ...names.map((name) => overlay(name))),
  });
  await empower(hub, "default");
  await hub.client.apply(secret("login", server.httpsLogin));
  await hub.client.apply(secret("keys", { "a.agekey": key.identity }));
  const manifests = names.map((name) =>
    manifest(name, {
      source: { git: { url: repository.httpsUrl, path: pathOf(name), secret: "login" } },
      decryption: { secret: "keys" },
      variables: { app: name },
      interval: `${interval}s`,
    }),
  );

  const totals = async () => [
    server.seen.polls,
    server.seen.fetches,
    await starts("kustomize"),
    await starts("sops"),
  ];
  const rowOf = async (Event, work, times = 1) => {
    const samples = [];
    for (let round = 0; round < times; round++) {
      const before = await totals();
      const seconds = await work(round);
      samples.push([seconds, ...(await totals()).map((it, at) => it - before[at])]);
    }
    const [seconds, Polls, Fetches, Builds, Decryptions] = samples[0].map((_, at) =>
      median(samples.map((sample) => sample[at])),
    );
    const time = { "To Ready (s)": seconds ? seconds.toFixed(1) : "" };
    return {
      Event,
      ...time,
      Polls,
      Fetches,
      Builds,
      Decryptions,
      "Peak MB": await peakMegabytes(),
    };
  };
  const push =
    (filesOf, { asks }) =>
    async (round) => {
      const commit = await repository.commit(filesOf(`${asks}-${round}`));
      const annotations = { "keelson.dev/reconcile-at": commit };
      const patch = { metadata: { annotations } };
      const asking = asks && hub.client.patch(manifestKind, { name: names[0], patch });
      return (await Promise.all([secondsToCommit(hub, commit), asking]))[0];
    };
  const all = (value) => base(nameOf("app"), value);
  const one = (value) => overlay(names[0], { commonAnnotations: { value } });
  const idle = () => setTimeout(idleIntervals * interval * 1000, 0);
  return [
    await rowOf("Creation", () => secondsToReady(hub, manifests)),
    await rowOf(`${idleIntervals} idle intervals`, idle),
    await rowOf(
      "A commit to other files",
      push((it) => ({ README: it }), { asks: true }),
      runs,
    ),
    ...(pathOf(names[0]) === names[0]
      ? [await rowOf("A commit to one overlay", push(one, { asks: true }), runs)]
      : []),
    await rowOf("A commit to the base", push(all, { asks: true }), runs),
    await rowOf("The same, left to the poll", push(all, { asks: false }), runs),
  ];
}

async function secondsToCommit({ client }, commit) {
  const pending = new Set(names);
  const began = performance.now();
  const watch = client.watch(manifestKind, { signal: AbortSignal.timeout(600_000) });
  for await (const { object, objects = [object] } of watch) {
    for (const it of objects.filter(isReady))
      if (it.status.source.commit === commit) pending.delete(it.metadata.name);
    if (pending.size === 0) return (performance.now() - began) / 1000;
  }
  throw new Error(`${pending.size} Manifests did not reach the commit`);
}
