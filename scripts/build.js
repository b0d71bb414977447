// Builds dist/, unless it was built from these very sources: npm runs `prepare` on every install
// and pack, and twice for a git URL.
import { spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundleCommand } from "./bundle.js";

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

const stamp = "dist/.sources";
const sources = ["package.json", "package-lock.json", "tsconfig.json"]
  .concat(filesIn("src"), filesIn("scripts"))
  .map((path) => `${hash("sha256", readFileSync(path))}  ${path}\n`)
  .join("");

if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== sources) {
  rmSync("dist", { recursive: true, force: true });
  // Checking the types would more than double the time. `npm run typecheck` does that.
  if (spawnSync("tsc --noCheck", { stdio: "inherit", shell: true }).status !== 0) process.exit(1);
  const { allowUndefined } = await import("./allow-undefined.js");
  const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
  allowUndefined(
    Object.values(exports).flatMap(({ types }) => types ?? []),
    "dist",
  );
  await bundleCommand("dist/bin");
  chmodSync("dist/bin/keelson.js", 0o755);
  writeFileSync(stamp, sources);
}
