import { execFile } from "node:child_process";
import { cp, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { commandPath, transcriptOf } from "../support/command.js";
import { program } from "../support/programs.js";
import { sharedSandbox } from "../support/sandbox.js";

const linesOf = (text: string) => text.trim().split("\n").sort();

it("prints what docs/guides/use-kustomize.md shows", async ({ onTestFinished }) => {
  const cwd = await mkdtemp(join(tmpdir(), "keelson-docs-"));
  onTestFinished(() => rm(cwd, { recursive: true }));
  await cp("examples/kustomize", cwd, { recursive: true });
  const tools = [await program("kustomize"), await program("kubectl")].map(dirname);
  const env = {
    PATH: [...tools, process.env.PATH].join(delimiter),
    HOME: cwd,
    KUBECONFIG: sharedSandbox().kubeconfig,
  };

  const page = await readFile("docs/guides/use-kustomize.md", "utf8");
  const commands = [...page.matchAll(/^\$ (.*)\n([^$`]*)/gm)];
  expect(commands).toHaveLength(13);
  for (const [, line, shown] of commands) {
    const script = `keelson() { "$0" "${commandPath()}" "$@"; }; ${line}`;
    const output = await promisify(execFile)("sh", ["-c", script, process.execPath], {
      cwd,
      env,
    });
    expect(linesOf(transcriptOf(output)), line).toEqual(linesOf(shown));
  }
});
