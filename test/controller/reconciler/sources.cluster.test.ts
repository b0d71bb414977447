import { expect, it, vi } from "vitest";
import { git } from "../../../src/index.js";
import { startGitServer } from "../../support/git-server.js";
import { configMap } from "../../support/objects.js";
import { eventually } from "../../support/scenario.js";
import { kindNamed, operators } from "./operators.js";

const Widget = kindNamed();

it("follows git(), with one copy for all resources, and repairs drift without it", async (test) => {
  const { run, create, edit, tamper, live } = await operators(test);
  const server = await startGitServer();
  test.onTestFinished(() => server.stop());
  for (const [name, value] of Object.entries(server.userEnv)) vi.stubEnv(name, value);
  const repository = server.repository();
  const push = (k) =>
    repository.commit({
      "app.yaml": JSON.stringify({ ...configMap("${keelson.name}"), data: { k } }),
    });
  const commit = await push("first");
  const seen = {};
  run(Widget, {
    resolveSpec: ({ metadata: { name } }) => ({
      objects: git(repository.httpsUrl),
      variables: { name },
    }),
    preRun: [({ metadata }, { objects }) => void (seen[metadata.name] = objects)],
  });
  expect((await create(Widget)).status.revision).toContain(commit);
  await create(Widget, { name: "other" });

  const { polls } = server.seen;
  const repairs = async (k) => {
    await tamper("ConfigMap", "w", { data: { k: "drifted" } });
    await eventually(async () => expect((await live("ConfigMap", "w")).data.k).toBe(k));
  };
  await repairs("first");
  expect(seen.w).toBe(seen.other);
  expect(server.seen.polls).toBe(polls);

  const next = await push("second");
  expect((await edit(Widget, { again: 1 })).status.revision).toContain(next);
  server.down();
  await edit(Widget, { again: 2 }, "SourceUnavailable");
  await repairs("second");
});

it("applies very large sets one at a time, and a small one meanwhile", async (test) => {
  const { run, create, admin, namespace, settled } = await operators(test);
  const [resolved, started] = [new Set(), new Set()];
  let proceed;
  const held = new Promise((resolve) => (proceed = resolve));
  test.onTestFinished(() => proceed());
  // A status is never sent, so the set is large only to the reconciler.
  const status = { filler: "x".repeat(5_000_000) };
  run(Widget, {
    settings: () => ({ history: 0 }),
    resolveSpec({ metadata: { name } }) {
      resolved.add(name);
      return { objects: [{ ...configMap(name), ...(name !== "small" && { status }) }] };
    },
    preRun: [({ metadata: { name } }) => (started.add(name), name === "a" ? held : undefined)],
  });
  for (const name of "ab") {
    await admin.client.create({ ...Widget, metadata: { name, namespace } });
    await eventually(() => expect(resolved).toContain(name));
  }
  await create(Widget, { name: "small" });
  expect([...started]).toEqual(["a", "small"]);
  proceed();
  await Promise.all([settled(Widget, "a"), settled(Widget, "b")]);
});
