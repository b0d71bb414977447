// Carries out the committed Dockerfile, with a root folder for each stage.
import { mkdir, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { baseImage, bootstrapDebian, run } from "./base-images.js";
import { inside, runContainer } from "./container.js";
import { contextFilter, instructionsOf, parse, unknown } from "./dockerfile.js";

/** The stand-ins have no certificate authorities, so a RUN borrows the machine's, and keeps none. */
const authorities = {
  from: process.env.SSL_CERT_FILE ?? "/etc/ssl/certs/ca-certificates.crt",
  path: "/run/build-authorities.crt",
};
const trusting = { NODE_EXTRA_CA_CERTS: authorities.path, MAMBA_SSL_VERIFY: authorities.path };

const jsonList = /^(\[.*\])$/;

/** What each instruction does to the stage, `image`. */
const instructions = {
  async FROM(instruction, build) {
    const [base, name = "image"] = parse(instruction, /^(\S+)(?: AS (\w+))?$/);
    build.image = await baseImage(base, build.debian, join(build.folder, `stage-${name}`));
    build.stages.set(name, build.image);
  },
  async WORKDIR(instruction, { image }) {
    [image.workdir] = parse(instruction, /^(\/[\w/.-]*)$/);
    await mkdir(inside(image.root, image.workdir), { recursive: true });
  },
  async COPY(instruction, { image, stages, context }) {
    const form = /^(?:--from=(\w+) )?(?:--chown=(\d+:\d+) )?(?!-)([\w/. -]+) ([\w/.-]+)$/;
    const [stage, owner, sources, destination] = parse(instruction, form);
    if (stage && !stages.has(stage)) throw unknown(`--from=${stage}`);
    const target = inside(image.root, resolve(image.workdir, destination));
    for (const source of sources.split(/ +/)) {
      const from = stage ? inside(stages.get(stage).root, source) : join(context, source);
      const isFolder = (await stat(from)).isDirectory();
      const to = !isFolder && destination.endsWith("/") ? join(target, basename(source)) : target;
      await mkdir(dirname(to), { recursive: true });
      await run("cp", "--archive", "--no-target-directory", from, to);
      if (owner) await run("chown", "--recursive", "--no-dereference", owner, to);
    }
  },
  async RUN(instruction, { image }) {
    const [script] = parse(instruction, /^(?!--|\[|.*<<)(.+)$/);
    const account = await runContainer(image, ["getent", "passwd", image.user.split(":")[0]]);
    const env = { ...image.env, ...trusting, HOME: account.split(":")[5] };
    await runContainer({ ...image, env }, ["/bin/sh", "-c", script], { mounts: [authorities] });
  },
  USER(instruction, { image }) {
    [image.user] = parse(instruction, /^(\d+:\d+)$/);
  },
  ENTRYPOINT(instruction, { image }) {
    image.entrypoint = JSON.parse(parse(instruction, jsonList)[0]);
  },
  CMD(instruction, { image }) {
    image.cmd = JSON.parse(parse(instruction, jsonList)[0]);
  },
};

/** Builds in `folder`, and gives the last stage. `step` reports a piece of work. */
export async function buildImage(folder, commit, step) {
  const steps = instructionsOf(await run("git", "show", `${commit}:Dockerfile`));
  const strange = steps.find(({ name }) => !Object.hasOwn(instructions, name));
  if (strange) throw unknown(strange.name);

  const [context, debian] = [join(folder, "context"), join(folder, "debian")];
  await exportContext(commit, context);
  await step("debootstrap", () => bootstrapDebian(debian));
  const build = { folder, context, debian, stages: new Map() };
  for (const it of steps) {
    await step(`${it.name} ${it.text.replace(/ +/g, " ")}`, () => instructions[it.name](it, build));
  }
  return build.image;
}

async function exportContext(commit, folder) {
  const isSent = contextFilter(await run("git", "show", `${commit}:.dockerignore`));
  const paths = (await run("git", "ls-tree", "-rz", "--name-only", commit)).split("\0");
  const archive = `${folder}.tar`;
  await run("git", "archive", `--output=${archive}`, commit, ...paths.slice(0, -1).filter(isSent));
  await mkdir(folder);
  await run("tar", "--extract", "--no-same-permissions", "-f", archive, "-C", folder);
}
