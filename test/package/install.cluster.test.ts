import { execFile } from "node:child_process";
import { cp, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { program } from "../support/programs.js";
import { freshNamespace, sharedSandbox } from "../support/sandbox.js";

const root = join(import.meta.dirname, "../..");
const examples = ["deploy.ts", "typed-edit.ts", "custom-resource.ts", "cel-check.ts", "hosted.ts"];
const scratch = await mkdtemp(join(tmpdir(), "keelson-package-"));
afterAll(() => rm(scratch, { recursive: true }));

/** Bun and Deno must report nothing, look for no update, and leave no cache behind. */
const quiet = {
  DO_NOT_TRACK: "1",
  BUN_RUNTIME_TRANSPILER_CACHE_PATH: "0",
  DENO_NO_UPDATE_CHECK: "1",
  DENO_DIR: join(scratch, "deno"),
};

async function run(cwd: string, program: string, ...args: string[]) {
  // Git's variables, as in a hook, would point it at the project's own repository.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(GIT_|FORCE_COLOR)/.test(name),
  );
  const env = {
    ...Object.fromEntries(inherited),
    ...quiet,
    KUBECONFIG: sharedSandbox().kubeconfig,
  };
  const { stdout } = await promisify(execFile)(program, args, { cwd, env }).catch((error) => {
    throw new Error(error.message + error.stdout);
  });
  return stdout;
}

async function tarball() {
  const output = await run(root, "npm", "pack", "--pack-destination", scratch);
  return join(scratch, output.trim().split("\n").at(-1)!);
}

/** A repository of the files as they are now, committed or not. */
async function gitUrl() {
  const folder = join(scratch, "repository");
  const filter = (path) => !/^(\.git|node_modules|dist|test)$/.test(relative(root, path));
  await cp(root, folder, { recursive: true, filter });
  return commit(folder);
}

async function commit(folder: string) {
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  await run(folder, "git", "init");
  await run(folder, "git", "add", ".");
  await run(folder, "git", ...author, "commit", "--no-gpg-sign", "--no-verify", "-m", "Test");
  return `git+${pathToFileURL(folder)}`;
}

describe.each([
  ["the packed tarball", tarball],
  ["a git URL", gitUrl],
])("installed from %s", (_, source) => {
  const folder = join(scratch, source.name);
  const node = (...args: string[]) => run(folder, process.execPath, ...args);

  beforeAll(async () => {
    await mkdir(folder);
    await writeFile(join(folder, "package.json"), JSON.stringify({ type: "module" }));

    const quick = ["--prefer-offline", "--no-audit", "--no-fund"];
    // The user's zod is older than the one in the package.
    await run(folder, "npm", "install", ...quick, await source(), "zod@4.1.11");
    await cp(join(import.meta.dirname, "consumer"), folder, { recursive: true });
    for (const name of examples) await cp(join(root, "examples", name), join(folder, name));
    await node(
      join(root, "node_modules/typescript/bin/tsc"),
      ...["--strict", "--module", "nodenext", "--target", "es2022", "--lib", "es2022"],
      ...["--exactOptionalPropertyTypes", "--noUncheckedIndexedAccess"],
      ...examples,
      ...["--types", "node", "--typeRoots", join(root, "node_modules/@types")],
      ...(await readdir(join(import.meta.dirname, "consumer"))),
    );
  }, 400_000);

  it("has a command that applies a set", async () => {
    const namespace = await freshNamespace();
    const apply = ["apply", "shop", "-n", namespace, "-f", join(root, "examples/shop/web.yaml")];
    const output = await run(folder, join(folder, "node_modules/.bin/keelson"), ...apply);
    expect(output).toContain("deployment.apps/web created\n");
  });

  it("runs a strictly typed program that applies a set", async () => {
    const namespace = await freshNamespace();
    expect(await node("deploy.mjs", namespace)).toBe(
      `created Current\n${namespace}/counter 2\nUnknownKind\n`,
    );
  });

  it("takes an explicit undefined as the default, and a schema of the user's zod", async () => {
    const namespace = await freshNamespace();
    expect(await node("optional.mjs", namespace)).toBe("created 1 deleted\nWhere it is served.\n");
  });

  // The tarball is enough.
  const runtimes =
    source === tarball
      ? [
          ["bun", "--no-install"],
          ["deno", "run", "-A"],
        ]
      : [];
  it.each(runtimes)("applies, watches and deletes under %s", async (name, ...flags) => {
    const config = JSON.parse(await readFile(sharedSandbox().kubeconfig, "utf8"));
    config.clusters[0].cluster["tls-server-name"] = "other.example";
    await writeFile(join(folder, "misnamed"), JSON.stringify(config), { mode: 0o600 });
    const args = [...flags, "portable.mjs", await freshNamespace(), "misnamed"];
    expect((await run(folder, await program(name), ...args)).trim().split("\n")).toEqual([
      "cannot read absent.yaml: no such file or directory",
      expect.stringContaining("it is for another name"),
      ...["Listed", "deleted", "Deleted"],
    ]);
  });

  it("gives require the same modules as import", async () => {
    expect(await readFile(join(folder, "required.cjs"), "utf8")).toContain('require("keelson")');
    expect(await node("required.cjs")).toBe("true Informer startSandbox true\n");
  });

  it("loads nothing of the controller, the sandbox or CEL for the root", async () => {
    const urls = (await node("loaded.mjs")).matchAll(
      /\/node_modules\/(keelson\/dist\/\w+(?=\/)|(?!keelson\/)(?:@[^/]+\/)?[^/]+)/g,
    );
    const ours = [
      "apply",
      "async",
      "client",
      "cluster",
      "health",
      "manifests",
      "masking",
      "net",
      "objects",
      "project",
      "sets",
      "sources",
    ];
    expect(new Set([...urls].map(([, part]) => part))).toEqual(
      new Set([...ours.map((name) => `keelson/dist/${name}`), "@exodus/bytes", "diff", "js-yaml"]),
    );
  });
});

it("installs globally from a git URL", async () => {
  // The real scripts prepare a package of one line, which saves a third build.
  const [folder, prefix] = [join(scratch, "small"), join(scratch, "prefix")];
  await cp(join(root, "scripts"), join(folder, "scripts"), { recursive: true });
  const { name, type, bin, scripts } = JSON.parse(
    await readFile(join(root, "package.json"), "utf8"),
  );
  const dependencies = { "p-limit": "*" };
  const manifest = {
    name,
    version: "1.0.0",
    type,
    bin,
    scripts,
    dependencies,
    bundleDependencies: true,
  };
  await writeFile(join(folder, "package.json"), JSON.stringify(manifest));
  await writeFile(
    join(folder, "command.js"),
    '#!/usr/bin/env node\nimport limit from "p-limit";\nconsole.log(typeof limit);',
  );
  await writeFile(
    join(folder, "scripts/build.js"),
    `import "p-limit"; import { cpSync } from "node:fs"; cpSync("command.js", "${bin.keelson}");`,
  );
  const quick = ["--prefer-offline", "--no-audit", "--no-fund"];
  await run(folder, "npm", "install", "--package-lock-only", "--ignore-scripts", ...quick);
  const install = ["npm", "install", "-g", "--prefix", prefix, ...quick, await commit(folder)];
  await run(scratch, "env", `NPM_CONFIG_PREFIX=${join(scratch, "overruled")}`, ...install);
  expect(await run(scratch, join(prefix, "bin/keelson"))).toBe("function\n");
});

it("bundles every dependency, which a global install from git needs", async () => {
  const manifest = JSON.parse(await readFile(join(root, "package.json"), "utf8"));
  expect(manifest.bundleDependencies).toEqual(Object.keys(manifest.dependencies));
});

it("has a lock file that names no registry", async () => {
  expect(await readFile(join(root, "package-lock.json"), "utf8")).not.toContain('"resolved"');
});
