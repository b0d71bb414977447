// Stand-ins for the Dockerfile's base images, made of Debian's packages and conda-forge's.
import { execFile } from "node:child_process";
import { chown, copyFile, mkdir, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { findOnPath } from "../../src/sources/programs/find-program.ts";
import { runContainer } from "./container.js";

const PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const mambaUser = 57439;

/** As in Debian's own images, apt keeps no download and starts no service. */
const aptFiles = {
  "etc/apt/apt.conf.d/clean": `Dir::Cache::pkgcache "";
Dir::Cache::srcpkgcache "";
DPkg::Post-Invoke { "rm -f /var/cache/apt/archives/*.deb"; };
`,
  "usr/sbin/policy-rc.d": "#!/bin/sh\nexit 101\n",
};

export async function run(program, ...args) {
  return (await promisify(execFile)(program, args, { maxBuffer: 2 ** 28 })).stdout;
}

/** Each adds to a minimal Debian what its image has, and gives the settings that differ. */
const standIns = [
  { name: /^node:(\d+)-slim$/, add: addNode },
  { name: /^mambaorg\/micromamba:2$/, add: addMicromamba },
];

/** Makes the stand-in for `name` in `root`, from a copy of `debian`. */
export async function baseImage(name, debian, root) {
  const standIn = standIns.find((it) => it.name.test(name));
  if (!standIn) throw new Error(`${name} has no stand-in; add one to base-images.js`);
  await run("cp", "--archive", debian, root);
  const image = { root, user: "0:0", workdir: "/", env: { PATH }, entrypoint: [], cmd: [] };
  return { ...image, ...(await standIn.add(image, standIn.name.exec(name)[1])) };
}

/** Makes a minimal root of the machine's release, from the mirrors that its apt uses. */
export async function bootstrapDebian(root) {
  const format = "--format=$(LABEL) $(REPO_URI) $(RELEASE)";
  const targets = await run("apt-get", "indextargets", format, "Component: main");
  const sources = [...new Set(targets.match(/(?<=^Debian(?:-Security)? )\S+ \S+$/gm))];
  const main = sources.map((it) => it.split(" ")).find(([, release]) => !release.includes("-"));
  if (!main) throw new Error("apt knows no mirror of Debian; on Debian, run apt-get update");
  const [mirror, release] = main;
  await run("debootstrap", "--variant=minbase", release, root, mirror);
  const list = sources.map((it) => `deb ${it} main\n`).join("");
  await writeFile(join(root, "etc/apt/sources.list"), list);
  await run("chroot", root, "sh", "-c", "apt-get clean && rm -r /var/lib/apt/lists/*");
  for (const [path, text] of Object.entries(aptFiles))
    await writeFile(join(root, path), text, { mode: 0o755 });
}

/** Only Node finds the libraries in its prefix, and conda's certificate authorities are left out. */
async function addNode(image, major) {
  const prefix = "/opt/node";
  const folder = join(image.root, prefix);
  await run(
    ...["micromamba", "create", "--yes", "--always-copy", `--prefix=${folder}`],
    ...[`--relocate-prefix=${prefix}`, "--override-channels", "--channel=conda-forge"],
    `nodejs=${major}`,
  );
  await rm(join(folder, "ssl"), { recursive: true });
  // Node warns if this is missing.
  await mkdir(join(folder, "ssl/certs"), { recursive: true });
  for (const name of ["node", "npm", "npx"])
    await symlink(`${prefix}/bin/${name}`, join(image.root, "usr/local/bin", name));
  await runContainer(image, ["useradd", "--uid=1000", "--create-home", "node"]);
}

async function addMicromamba(image) {
  const prefix = "/opt/conda";
  await copyFile(findOnPath("micromamba"), join(image.root, "usr/bin/micromamba"));
  await runContainer(image, ["useradd", `--uid=${mambaUser}`, "--create-home", "mambauser"]);
  await mkdir(join(image.root, prefix, "conda-meta"), { recursive: true });
  for (const path of [prefix, `${prefix}/conda-meta`])
    await chown(join(image.root, path), mambaUser, mambaUser);
  const env = { ...image.env, MAMBA_ROOT_PREFIX: prefix };
  return { user: `${mambaUser}:${mambaUser}`, workdir: "/tmp", env };
}
