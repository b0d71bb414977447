import { readFile } from "node:fs/promises";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { keelson } from "../support/command.js";
import { installController, startController } from "../support/controller.js";
import { kubectl } from "../support/programs.js";
import { ownSandbox } from "../support/sandbox.js";

const hub = ownSandbox();
let controller;
beforeAll(async () => void (controller = await startController(await installController(hub()))));
afterAll(() => controller?.stop());

const run = (line: string) => kubectl(hub(), line.split(" "));

describe.concurrent("the commands of", () => {
  it.each([
    ["use-the-controller", "manifest", "default", "default"],
    ["roll-out-to-a-fleet", "fleet", "platform", "shop"],
  ])("docs/guides/%s.md make its %s Ready", async (page, kind, namespace, target) => {
    const guide = await readFile(`docs/guides/${page}.md`, "utf8");
    expect(guide).toContain(await readFile(`examples/${kind}.yaml`, "utf8"));
    const [, block] = /```sh\n(kubectl create .*?)\n```/s.exec(guide);
    const { kubeconfig } = hub();
    const context = (await run("config current-context")).trim();
    for (const line of block.split("\n")) {
      const [program, ...args] = line.replace("context prod-eu", `context ${context}`).split(" ");
      if (program === "kubectl") await kubectl(hub(), args);
      else expect(await keelson(args, { kubeconfig })).toMatchObject({ code: 0 });
    }
    const awaited = await keelson(["reconcile", "shop", "-n", namespace], { kubeconfig });
    expect(awaited.code, awaited.stderr).toBe(0);
    expect(await run(`-n ${target} get deployments -o name`)).toContain("deployment.apps/web");
  });
});
