import { inspect } from "node:util";
import { describe, expect, it, vi } from "vitest";
import { connect } from "../../src/index.js";
import { OutputMask } from "../../src/masking/output-masking.js";
import { chartOf } from "../support/charts.js";
import { configMap, hookOf, job, secret, using } from "../support/objects.js";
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

describe.concurrent("a Secret's value that the server quotes from another object", () => {
  const pw = "CANARY/1+x";
  const migration = (text = pw) => using(job("migrate"), {}, { args: `--password=${text}` });
  const hook = hookOf("pre-install");
  const pulling = using(job("migrate", { metadata: hook }), {}, { imagePullPolicy: pw });

  async function refusal(call) {
    const events = [];
    const error = await failure(call({ wait: false, onEvent: (event) => events.push(event) }));
    expect(inspect([error, events], { depth: null })).not.toMatch(/CANARY|20270102/);
    return error.message;
  }

  it.for([
    ["a field of the wrong type", [secret("login", { pw }), migration()], "--password=***"],
    [
      "a value with several spaces",
      [secret("login", { pw: "CANARY  1" }), migration("CANARY  1")],
      "--password=***",
    ],
    [
      "a number",
      [
        secret("login", { pw: "20270102" }),
        using(job("migrate"), {}, { env: [{ name: "PW", value: 20270102 }] }),
      ],
      "***",
    ],
    [
      "a label",
      [secret("login", { pw }), configMap("app", {}, { labels: { pw } })],
      'Invalid value: "***"',
    ],
    [
      "a URL's password",
      [secret("login", { url: "pg://u:CANARY-1@db" }), migration("CANARY-1")],
      "=***",
    ],
    ["a hook", chartOf([secret("login", { pw }), pulling], {}), 'Unsupported value: "***"'],
    ["a hook's value", chartOf([secret("login", { pw }, hook), migration()], {}), "--password=***"],
  ] as const)("is masked in the error about %s", async ([, input, wanted], t) => {
    const { set } = await scenario(t);
    expect(await refusal((it) => set.plan(input, it))).toContain(wanted);
    expect(await refusal((it) => set.apply(input, it))).toContain(wanted);
  });

  it("is masked without a set, and when only the live Secret has it", async (t) => {
    const { set, cluster, namespace } = await scenario(t);
    const input = [secret("login", { pw }), migration()];
    expect(await refusal((it) => cluster.manager.apply(input, { ...it, namespace }))).toContain(
      "=***",
    );
    await set.apply([secret("login", { pw })]);
    expect(await refusal((it) => set.apply([secret("login"), migration()], it))).toContain("=***");
  });

  it("is masked in a warning", async (t) => {
    const { link, namespace } = await scenario(t);
    const warnings = [];
    const cluster = await connect({
      kubeconfig: link.kubeconfig,
      onWarning: (it) => warnings.push(it),
    });
    t.onTestFinished(() => cluster.close());
    const env = [{ name: "CANARY_1" }, { name: "CANARY_1" }];
    const input = [
      secret("login", { pw: "CANARY_1" }),
      using(job("migrate", { metadata: hook }), {}, { env }),
    ];
    await cluster.objectSet("shop", { namespace }).plan(chartOf(input, {}));
    expect(warnings).toEqual([expect.stringContaining('hides previous definition of "***"')]);
  });

  it("is not looked for in what a run without changes says", () => {
    const [mask, source] = [new OutputMask("shop"), vi.fn(() => ({ objects: [] }))];
    mask.addSource(source);
    mask.entry({ action: "unchanged", status: "Current", message: "exists" });
    mask.entry({ action: "skipped", message: "it is a test hook" });
    mask.event({ type: "phase", phase: "plan", total: 2 });
    expect(source).not.toHaveBeenCalled();
  });
});
