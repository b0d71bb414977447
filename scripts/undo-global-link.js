// Makes `npm install -g GIT_URL` work. To prepare a git dependency, npm runs a second `npm install`
// in a temporary clone, and that one inherits --global. So it sets aside the folder that the first
// is filling, and links the clone in its place, which is about to be deleted. This puts it back.
// The first npm would be unpacking dependencies into that folder meanwhile, so they are bundled.
import { existsSync, mkdirSync, readdirSync, realpathSync, renameSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const { _PACOTE_NO_PREPARE_: isGitDependency, npm_package_name: name } = process.env;
const isGlobal =
  process.env.npm_config_global === "true" || process.env.npm_config_location === "global";

if (isGitDependency && isGlobal) {
  // Asked again, npm may name another prefix than the one that it installs into.
  const prefix = process.env.npm_config_global_prefix;
  const root = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules");
  const target = join(root, name);
  if (existsSync(target) && realpathSync(target) === realpathSync(".")) {
    const setAside = readdirSync(root).find((it) => new RegExp(`^\\.${name}-\\w{8}$`).test(it));
    unlinkSync(target);
    if (setAside) renameSync(join(root, setAside), target);
    else mkdirSync(target);
  }
}
