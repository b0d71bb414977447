// Installs the dependencies unless those of the lock file are there, so that every npm script
// works on a fresh clone. Without --ignore-scripts, `prepare` would come back here.
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";

const packagesIn = (lock) => JSON.parse(readFileSync(lock, "utf8")).packages;
const record = "node_modules/.package-lock.json";
const installed = existsSync(record) ? packagesIn(record) : {};

const lacking = Object.entries(packagesIn("package-lock.json")).some(
  ([path, { version, optional }]) => path && !optional && installed[path]?.version !== version,
);
// Under `npm install -g`, a script's own npm would inherit that flag.
const locally = "--no-global --location=project";
if (lacking) execSync(`npm ci --ignore-scripts --include=dev ${locally}`, { stdio: "inherit" });
