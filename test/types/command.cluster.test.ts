import { lstatSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "vitest";
import { readManifests } from "../../src/index.js";
import { keelson } from "../support/command.js";
import { scratchFolder } from "../support/files.js";
import { sharedSandbox } from "../support/sandbox.js";
import { scenario } from "../support/scenario.js";

const crds = join(import.meta.dirname, "crds.yaml");

describe("keelson types", () => {
  it("gives the same module for a cluster's CRD as for its file", async (t) => {
    const { admin } = await scenario(t);
    const [crd] = await readManifests(crds);
    await admin.client.create(crd);
    t.onTestFinished(async () => void (await admin.client.delete(crd, crd.metadata)));
    const run = (...args: string[]) => keelson(args, { kubeconfig: sharedSandbox().kubeconfig });

    const [file, byGroup, byName, missing, completed] = await Promise.all([
      run("types", "-f", crds),
      run("types", "--from-cluster", "--crd", "types.example.com"),
      run("types", "--from-cluster", "--crd", "gadgets.types.example.com", "-o", "json"),
      run("types", "--from-cluster", "--crd", "types.example.com,gadgets"),
      run("__complete", "keelson types --from-cluster --crd gadgets.ty"),
    ]);
    t.expect(file.stdout).toContain("export interface Gadget ");
    t.expect(byGroup).toEqual({ code: 0, stdout: file.stdout, stderr: "" });
    t.expect(JSON.parse(byName.stdout)).toEqual({
      kinds: [
        { name: "Gadget", apiVersion: "types.example.com/v1", kind: "Gadget" },
        { name: "GadgetV2beta1", apiVersion: "types.example.com/v2beta1", kind: "Gadget" },
      ],
      text: file.stdout,
    });
    t.expect(missing).toMatchObject({ code: 2, stdout: "" });
    t.expect(missing.stderr).toContain("no CRD or API group gadgets;");
    t.expect(completed.stdout).toContain("gadgets.types.example.com");
  });

  it("replaces only its own file, and only with a whole module", async (t) => {
    const cwd = await scratchFolder(t);
    const read = (name: string) => readFileSync(join(cwd, name), "utf8");
    const write = (out: string, input = readFileSync(crds, "utf8")) =>
      keelson(["types", "-f", "-", "--out", out], { cwd, input });
    writeFileSync(join(cwd, "mine.ts"), "// by hand\n");
    symlinkSync("kinds.ts", join(cwd, "link.ts"));

    t.expect((await write("kinds.ts")).stdout).toBe("kinds.ts now has 2 types.\n");
    const text = read("kinds.ts");
    const [again, noCrd, foreign] = await Promise.all([
      write("kinds.ts"),
      write("kinds.ts", "{apiVersion: v1, kind: Secret, metadata: {name: a}}"),
      write("mine.ts"),
    ]);
    t.expect(again.stdout).toContain("already has");
    t.expect(noCrd).toMatchObject({ code: 2, stderr: t.expect.stringContaining("only Secret") });
    t.expect(foreign).toMatchObject({
      code: 2,
      stderr: t.expect.stringContaining("did not write"),
    });
    t.expect([read("kinds.ts"), read("mine.ts")]).toEqual([text, "// by hand\n"]);

    await write("link.ts", readFileSync(crds, "utf8").replace("levels", "steps"));
    t.expect(read("kinds.ts")).toContain("steps?:");
    t.expect(lstatSync(join(cwd, "link.ts")).isSymbolicLink()).toBe(true);
    t.expect(readdirSync(cwd).sort()).toEqual(["kinds.ts", "link.ts", "mine.ts"]);
  });
});
