import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { transcriptOf } from "./support/command.js";

it("runs the demo, which prints what the README shows", { timeout: 180_000 }, async () => {
  const env = { ...process.env, FORCE_COLOR: undefined };
  const output = await promisify(execFile)(process.execPath, ["scripts/demo.js"], { env });
  const printed = transcriptOf(output);
  expect(printed).toMatch(/Back at 3 replicas after \d+ ms/);
  expect(printed).toMatch(
    /keelson rollback blog\n.*deployment.apps\/blog configured\n.*\n3 .* Healthy/s,
  );

  const [, shown] = /```console\n(.*?)```/s.exec(await readFile("README.md", "utf8"));
  const timeless = (text) => text.replace(/\d{4}-\d\d-\d\dT[\d:]+Z/g, "TIME");
  for (const line of shown.split("\n")) expect(timeless(printed)).toContain(timeless(line));
});
