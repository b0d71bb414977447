import { PassThrough } from "node:stream";
import { afterEach, expect, it, vi } from "vitest";
import { runExecPlugin } from "../../../src/client/auth/exec-plugin.js";

const apiVersion = "client.authentication.k8s.io/v1";
const answer = JSON.stringify({ apiVersion, kind: "ExecCredential", status: { token: "t" } });

function run(script: string) {
  const args = ["-e", `${script}; console.log(${JSON.stringify(answer)})`];
  const plugin = { apiVersion, command: process.execPath, args, interactiveMode: "Never" };
  return runExecPlugin(plugin as never, 20_000, new AbortController().signal);
}

afterEach(() => vi.restoreAllMocks());

it("does not wait for a program that the plugin left running", async () => {
  // It ends at its first write after the pipe has closed.
  const browser = "setInterval(() => fs.writeSync(2, ' '), 50)";
  const start = `child_process.spawn(process.execPath, ["-e", "${browser}"], { stdio: ["ignore", "ignore", 2] }).unref()`;
  expect((await run(start)).authorization).toBe("Bearer t");
});

it.each([
  [true, "open the login page\n"],
  [false, null],
])("shows what a plugin asks only on a terminal: %s", async (isTTY, shown) => {
  const stderr = Object.assign(new PassThrough({ encoding: "utf8" }), { isTTY });
  vi.spyOn(process, "stderr", "get").mockReturnValue(stderr as never);
  await run("console.error('open the login page')");
  expect(stderr.read()).toBe(shown);
});
