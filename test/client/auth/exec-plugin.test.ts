import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { Credentials } from "../../../src/client/auth/credentials.js";
import { runExecPlugin } from "../../../src/client/auth/exec-plugin.js";
import { defaultTiming } from "../../../src/client/http/timing.js";
import { serve } from "../../support/proxy.js";
import { folderOf } from "../fixtures.js";

const apiVersion = "client.authentication.k8s.io/v1";
const answer = JSON.stringify({ apiVersion, kind: "ExecCredential", status: { token: "t" } });

function pluginOf(script: string, settings: object = {}) {
  const args = ["-e", `${script}; console.log(${JSON.stringify(answer)})`];
  return {
    apiVersion,
    command: process.execPath,
    args,
    interactiveMode: "Never",
    ...settings,
  } as never;
}

function run(script: string, options: object = {}, settings: object = {}) {
  const { signal } = new AbortController();
  return runExecPlugin(pluginOf(script, settings), { timing: defaultTiming, signal, ...options });
}

afterEach(() => void vi.restoreAllMocks().unstubAllEnvs());

it("does not wait for a program that the plugin left running", async () => {
  // It ends at its first write after the pipe has closed.
  const browser = "setInterval(() => fs.writeSync(2, ' '), 50)";
  const start = `child_process.spawn(process.execPath, ["-e", "${browser}"], { stdio: ["ignore", "ignore", 2] }).unref()`;
  expect((await run(start)).authorization).toBe("Bearer t");
});

it("prints nothing that a plugin asks, and passes it to a listener", async () => {
  const write = vi.fn();
  vi.spyOn(process, "stderr", "get").mockReturnValue({ isTTY: true, write } as never);
  const events = [];
  await run("console.error('open the page')");
  await run("console.error('open the page')", { onLogin: (event) => events.push(event) });
  expect(write).not.toHaveBeenCalled();
  expect(events).toMatchObject([
    { type: "start", interactive: false },
    { type: "stderr", text: "open the page\n" },
    { type: "end" },
  ]);
});

it("gives a person longer to answer a prompt, but not for ever", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const onLogin = ({ type }) => type === "stderr" && vi.runOnlyPendingTimers();
  await expect(
    run("console.error('code'); setInterval(() => {}, 1000)", { onLogin }),
  ).rejects.toThrow("did not finish in 15m: code");
});

it("ends what the plugin of a Secret started", async () => {
  const server = createServer();
  const helper = `net.connect(${await serve(server)}, '127.0.0.1')`;
  const caller = new AbortController();
  const script = `child_process.spawnSync(process.execPath, ["-e", "${helper}"])`;
  const running = run(script, { signal: caller.signal }, { untrusted: true });
  const [socket] = await once(server, "connection");
  caller.abort();
  await expect(running).rejects.toMatchObject({ code: "Aborted" });
  await expect.poll(() => socket.on("error", () => {}).resume().destroyed).toBe(true);
});

describe("clients with one exec user", () => {
  function user() {
    const log = folderOf({ log: "" })("log");
    const events: string[] = [];
    const onLogin = ({ type }) => events.push(type);
    const script = `fs.appendFileSync(${JSON.stringify(log)}, "x")`;
    const client = (settings?: object) =>
      new Credentials({ exec: pluginOf(script, settings) }, "me", defaultTiming, onLogin);
    return { client, events, runs: () => readFileSync(log).length };
  }

  it("share a run, at once or later, until the credential is rejected", async () => {
    const { client, runs } = user();
    const [a, b] = [client(), client()];
    const [credential] = await Promise.all([a.get([]), b.get([])]);
    expect([await client().get([]), runs()]).toEqual([credential, 1]);
    a.reject(credential);
    await a.get([]);
    b.reject(credential);
    await b.get([]);
    expect(runs()).toBe(2);
  });

  it("keep their run when the one that began it leaves", async () => {
    const { client, runs } = user();
    const leaver = new AbortController();
    const [left, stayed] = [client().get([leaver.signal]), client().get([])];
    leaver.abort();
    await expect(left).rejects.toMatchObject({ code: "Aborted" });
    expect([(await stayed).authorization, runs()]).toEqual(["Bearer t", 1]);
  });

  it("share nothing across variables, or with a Secret", async () => {
    const { client, runs } = user();
    for (const settings of [
      {},
      { env: { PROFILE: "a" } },
      { untrusted: true },
      { untrusted: true },
    ]) {
      await client(settings).get([]);
    }
    vi.stubEnv("PROFILE", "b");
    await client().get([]);
    expect(runs()).toBe(5);
  });

  it("take turns where the plugin is told its cluster", async () => {
    const { client, events } = user();
    await Promise.all(["a", "b"].map(async (server) => client({ cluster: { server } }).get([])));
    expect(events).toEqual(["start", "end", "start", "end"]);
  });

  it("take turns with other users at the terminal", async () => {
    vi.spyOn(process, "stdin", "get").mockReturnValue({ isTTY: true } as never);
    const { client, events } = user();
    const as = async (PROFILE: string) =>
      client({ interactiveMode: "IfAvailable", env: { PROFILE } }).get([]);
    await Promise.all([as("a"), as("b")]);
    expect(events).toEqual(["start", "end", "start", "end"]);
  });
});
