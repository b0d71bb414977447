import { describe, expect, it } from "vitest";
import { chartOf } from "../support/charts.js";
import { configMap, hookOf, secret } from "../support/objects.js";
import { failure, scenario } from "../support/scenario.js";

const dsn = { dsn: "pg://u:{{ .Values.pw }}@db" };
const copies = [configMap("app", dsn), configMap("hook", dsn, hookOf("pre-upgrade,pre-rollback"))];
const login = secret("login", { pw: "{{ .Values.pw }}" });
const changed = [
  {
    path: "/data/dsn",
    field: ".data.dsn",
    before: "pg://u:*** (before)@db",
    after: "pg://u:*** (after)@db",
  },
];

async function shown(call) {
  const events = [];
  const result = await call({ onEvent: (event) => events.push(event) });
  expect(JSON.stringify([result, events])).not.toContain("CANARY");
  return result;
}
const fieldsOf = ({ entries }) => entries.find(({ name }) => name === "app").fields;

describe.concurrent("a secret value outside a Secret", () => {
  it.for([
    ["is in a Secret of the set", (pw) => chartOf([...copies, login], { pw })],
    ["was read from a Secret", (pw) => ({ ...chartOf(copies, { pw }), sensitive: [pw] })],
  ] as const)("is masked in diff and get if it %s", async ([, shop], t) => {
    const { set } = await scenario(t);
    await set.apply(shop("CANARY-1"));
    expect(fieldsOf(await shown((it) => set.plan(shop("CANARY-2"), it)))).toEqual(changed);
    await set.apply(shop("CANARY-2"));
    const back = await shown((it) => set.rollback({ ...it, revision: 1, dryRun: true }));
    expect(fieldsOf(back)).toEqual(changed);
    await shown((it) => set.get(it));
    await shown((it) => set.plan([configMap("app")], { ...it, maxDeletes: "100%" }));
  });

  it("is masked in the diff of plain files, also when its Secret leaves", async (t) => {
    const { set } = await scenario(t);
    const input = (pw) => [configMap("app", { dsn: `pg://u:${pw}@db` }), secret("login", { pw })];
    await set.apply(input("CANARY-1"));
    expect(fieldsOf(await shown((it) => set.plan(input("CANARY-2"), it)))).toEqual(changed);
    await shown((it) => set.plan([configMap("app")], it));
  });

  it("is masked in a revision of plain files, and as it was edited in the cluster", async (t) => {
    const { set, tamper } = await scenario(t);
    await set.apply([secret("login", { pw: "CANARY-1" }), configMap("app", { pw: "CANARY-1" })]);
    await tamper("Secret", "login", { stringData: { pw: "CANARY-2" } });
    await tamper("ConfigMap", "app", { data: { pw: "CANARY-2" } });
    const plan = await shown((it) => set.rollback({ ...it, revision: 1, dryRun: true }));
    expect(fieldsOf(plan)).toMatchObject([{ before: "*** (before)", manager: "someone" }]);
  });

  it("is masked in values and notes by its key, though the Secret has only its hash", async (t) => {
    const { set } = await scenario(t);
    const hashed = secret("login", { hash: "{{ sha256sum .Values.adminPassword }}" });
    const values = { adminPassword: "CANARY-1", existingSecret: "other", auth: true };
    const notes = { "templates/NOTES.txt": "Use {{ .Values.adminPassword }}" };
    await set.apply(chartOf([hashed], values, notes));
    expect((await shown((it) => set.get(it))).values).toEqual({ ...values, adminPassword: "***" });
  });

  it("is masked by its key in a template's error", async (t) => {
    const { set } = await scenario(t);
    const files = { "templates/check.yaml": '{{ fail (printf "bad token %s" .Values.token) }}' };
    const { message } = await failure(set.apply(chartOf([], { token: "CANARY-1" }, files)));
    expect(message).toContain("bad token ***");
  });
});
