import { execFile } from "node:child_process";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { chromium } from "playwright-core";
import { cachedPrograms } from "../../src/sandbox/program-cache.js";
import { findOnPath } from "../../src/sources/programs/find-program.js";

const args = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

interface Program {
  executablePath: string;
  env?: NodeJS.ProcessEnv;
}

/** The Chromium that `CHROMIUM` names, or the one on PATH, or else Debian's, from the cache. */
export async function findBrowser(): Promise<Program> {
  const executablePath =
    process.env.CHROMIUM || (findOnPath("chromium") ?? findOnPath("chromium-browser"));
  return executablePath ? { executablePath } : debianChromium();
}

export function launchBrowser(program: Program) {
  return chromium.launch({ ...program, args });
}

/** Unpacks it with a font and with the libraries that the machine lacks, which needs no root. */
async function debianChromium(): Promise<Program> {
  const bin = await cachedPrograms("chromium", async (target, workspace) => {
    const run = (command, ...args) => promisify(execFile)(command, args, { cwd: workspace.folder });
    await mkdir(workspace.path("lists", "partial"), { recursive: true });
    const own = [
      `-oDir::State::Lists=${workspace.path("lists")}`,
      `-oDir::Cache=${workspace.folder}`,
    ];
    const apt = (...args) => run("apt-get", ...own, ...args);
    const wanted = ["chromium-headless-shell", "chromium-common", "fonts-dejavu-core"];
    await apt("update");
    const { stdout } = await apt("install", "--simulate", "--no-install-recommends", ...wanted);
    const lacking = [...stdout.matchAll(/^Inst (\S+)/gm)].map(([, name]) => name);
    await apt("download", ...new Set([...wanted, ...lacking]));
    for (const file of await readdir(workspace.folder))
      if (file.endsWith(".deb")) await run("dpkg-deb", "--extract", file, join(target, "root"));
    const fonts = `<dir prefix="relative">root/usr/share/fonts</dir><cachedir prefix="xdg">fontconfig</cachedir>`;
    await writeFile(join(target, "fonts.conf"), `<fontconfig>${fonts}</fontconfig>\n`);
  });
  const root = join(dirname(bin), "root");
  const machine = `${process.arch === "arm64" ? "aarch64" : "x86_64"}-linux-gnu`;
  const libraries = [`usr/lib/${machine}`, `usr/lib/${machine}/pulseaudio`, `lib/${machine}`];
  return {
    executablePath: join(root, "usr/lib/chromium/chromium-headless-shell"),
    env: {
      ...process.env,
      LD_LIBRARY_PATH: libraries.map((it) => join(root, it)).join(":"),
      FONTCONFIG_FILE: join(dirname(bin), "fonts.conf"),
    },
  };
}
