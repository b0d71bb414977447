import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { connect } from "../../src/index.js";
import { keelson, spawnKeelson } from "../support/command.js";
import { commandDeadline, completionLimit, holding } from "../support/deadline.js";
import { isWrite, startLink } from "../support/link.js";
import { configMap } from "../support/objects.js";
import { refusingPort } from "../support/ports.js";
import { freshNamespace, sharedSandbox } from "../support/sandbox.js";
import { shells, typeInto } from "../support/shells.js";

const eks = "arn:aws:eks:eu-west-1:1:cluster/prod";
const odd = "odd $(touch x) `touch x`;'\"\\*!";
let cwd: string, kubeconfig: string, namespace: string, token: string;

/** The sandbox's kubeconfig, with more contexts. */
async function writeKubeconfig(name: string, change = (config) => config) {
  const config = JSON.parse(await readFile(sharedSandbox().kubeconfig, "utf8"));
  const [{ context }] = config.contexts;
  // Other tests leave sets in `default`.
  context.namespace = "kube-public";
  token = config.users[0].user.token;
  for (const name of [eks, "my lab", odd, "two\nlines"])
    config.contexts.push({ name, context: { ...context, namespace } });
  change(config);
  await writeFile(join(cwd, name), JSON.stringify(config));
  return join(cwd, name);
}

beforeAll(async () => {
  [cwd, namespace] = [await mkdtemp(join(tmpdir(), "keelson-tab-")), await freshNamespace()];
  kubeconfig = await writeKubeconfig("config");
  await mkdir(join(cwd, "overlay"));
  await writeFile(join(cwd, "over all.yaml"), "");
  const cluster = await connect({ kubeconfig });
  for (const k of ["1", "2"])
    await cluster.objectSet("shop", { namespace }).apply([configMap("a", { k })]);
  await cluster.close();
});
afterAll(() => rm(cwd, { recursive: true }));

async function candidates(line: string, { env = {}, ...options } = {}) {
  const answer = await keelson(["__complete", `keelson ${line}`], {
    kubeconfig,
    env: { ...holding(completionLimit), ...env },
    ...options,
  });
  expect(answer).toMatchObject({ code: 0, stderr: "" });
  const rows = answer.stdout.trimEnd().split("\n");
  return rows.slice(1).map((row) => row.split("\t")[0]);
}

describe.concurrent("completion", () => {
  it.each(shells)("fills in lines in %s, and runs nothing of a name", async (shell) => {
    const cases = {
      [`--namespace=${namespace} rollb\tsh\t--output=j\t`]: `[--namespace=${namespace}][rollback][shop][--output=json]`,
      "list --context arn:aws:e\t": `[list][--context][${eks}]`,
      "diff --contexts=a,my\\ \t": "[diff][--contexts=a,my lab]",
      "list --context 'my l\t": "[list][--context][my lab]",
      "list --context od\t": `[list][--context][${odd}]`,
      "diff --filename=over\\ \t": "[diff][--filename=over all.yaml]",
      "diff -k ov\tx": "[diff][-k][overlay/x]",
    };
    const lines = Object.keys(cases).map((line) => `keelson ${line}`);
    expect(await typeInto(shell, lines, { cwd, kubeconfig })).toEqual(Object.values(cases));
    expect(existsSync(join(cwd, "x"))).toBe(false);
  });

  it.each([
    ["status ", []],
    ["status --context 'my lab' ", ["shop"]],
    ["diff --contexts=my\\ lab,other ", ["shop"]],
    ["status -n=$NS --as nobody ", []],
    ["rollback -n$NS shop ", ["2", "1"]],
    ["get shop -n $NS --revision=", ["--revision=2", "--revision=1"]],
    ["get missing -n $NS --revision ", []],
    ["list -n kube-sy", ["kube-system"]],
    ["list --context tw", []],
    ["diff --contexts 'my lab,m", []],
    ["list --kubeconfig missing --context ", []],
    ["completion ", ["bash", "zsh", "fish"]],
    ["_", []],
  ])("of %j is %j", async (line, expected) => {
    expect(await candidates(line, { env: { NS: namespace } })).toEqual(expected);
  });

  it("only reads, and gives up on a server that does not answer", async (t) => {
    const link = await startLink(sharedSandbox());
    t.onTestFinished(() => link.close());
    const line = `rollback --kubeconfig=${link.kubeconfig} -n ${namespace} shop `;
    expect(await candidates(line)).toEqual(["2", "1"]);
    const { env, expire } = commandDeadline(completionLimit);
    const stalled = spawnKeelson(["__complete", `keelson ${line}`], { kubeconfig, env });
    link.intercept(() => (expire(stalled.process), "stall"));
    expect(await stalled.exited).toMatchObject({ code: 0, stdout: "words\n", stderr: "" });
    expect(link.requests.filter(isWrite)).toEqual([]);
  });

  it("is quiet when the cluster is down", async (t) => {
    const { port, release } = await refusingPort();
    t.onTestFinished(release);
    const server = `https://127.0.0.1:${port}`;
    const down = await writeKubeconfig("down", (it) => (it.clusters[0].cluster.server = server));
    const byTheClock = { HELD_TIMER: undefined };
    expect(await candidates("status ", { kubeconfig: down, env: byTheClock })).toEqual([]);
  });

  it.each([
    ["aws", "eks get-token --cluster-name prod", true],
    ["aws", "sso login", false],
    ["kubelogin", "get-token", false],
  ])("runs the plugin %s %s: %s", async (command, args, runs) => {
    const bin = await mkdtemp(join(cwd, ".bin-"));
    const apiVersion = "client.authentication.k8s.io/v1";
    const credential = JSON.stringify({ apiVersion, kind: "ExecCredential", status: { token } });
    const script = `#!/bin/sh\ntouch "$0.ran"\necho '${credential}'`;
    await writeFile(join(bin, command), script, { mode: 0o755 });
    const env = [{ name: "AWS_PROFILE", value: "prod" }];
    const exec = {
      apiVersion,
      command,
      args: args.split(" "),
      env,
      interactiveMode: "IfAvailable",
    };
    const path = await writeKubeconfig(`.${args}`, (it) => (it.users[0].user = { exec }));
    const options = { kubeconfig: path, env: { PATH: [bin, process.env.PATH].join(delimiter) } };
    expect(await candidates(`status -n ${namespace} `, options)).toEqual(runs ? ["shop"] : []);
    expect(existsSync(join(bin, `${command}.ran`))).toBe(runs);
  });
});
