// Tries the image without a container engine: carries out the committed Dockerfile in debootstrap
// roots, and runs the controller from the last as its Pod would. Needs Debian, and root.
import assert from "node:assert/strict";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startCluster } from "../../bench/controller-bed.js";
import { findOnPath } from "../../src/sources/programs/find-program.ts";
import { run } from "./base-images.js";
import { buildImage } from "./build-image.js";
import { checksOf } from "./checks.js";
import { killContainers, runContainer } from "./container.js";
import { startPod } from "./pod.js";
import { publishSources } from "./sources.js";

const versions = `. /etc/os-release; echo "$PRETTY_NAME"; echo node $(node --version)
git --version; ssh -V 2>&1; tini --version; echo helm $(helm version --short)
echo kustomize $(kustomize version); sops --version --disable-version-check | head -n 1`;

const seconds = (since) => `${((performance.now() - since) / 1000).toFixed(0)} s`;
const deferred = [];
const defer = (end) => deferred.push(end);
let isInterrupted = false;

async function step(name, work) {
  if (isInterrupted) throw new Error("interrupted");
  const began = performance.now();
  await work();
  console.log(`ok ${seconds(began).padStart(5)}  ${name}`);
}

async function trial() {
  if (process.getuid() !== 0) throw new Error("the trial mounts and changes root; run it as root");
  const missing = ["debootstrap", "micromamba", "unshare"].filter((it) => !findOnPath(it));
  if (missing.length > 0) throw new Error(`the trial needs ${missing.join(" and ")} on PATH`);
  // Every user of a root must be able to read what is made in it.
  process.umask(0o022);
  const folder = await mkdtemp(join(tmpdir(), "keelson-image-"));
  defer(() => rm(folder, { recursive: true }));
  defer(killContainers);

  const commit = (await run("git", "rev-parse", "--short", "HEAD")).trim();
  const image = await buildImage(folder, commit, step);
  await step("its default command, as its own user", () =>
    runContainer(image, [...image.entrypoint, ...image.cmd], { confined: true }),
  );
  await step("only root may write to its programs", async () => {
    const find = ["find", "/opt/keelson", "/usr/local/bin", "-type", "f", "-perm", "/go+w"];
    assert.equal(await runContainer(image, find), "");
  });
  const size = parseInt(await run("du", "--summarize", "--block-size=1M", image.root));
  console.log(`\nThe root of ${commit} takes ${size} MiB, and has:`);
  console.log(await runContainer(image, ["sh", "-ec", versions]));

  const hub = await startCluster();
  defer(hub.stop);
  const sources = await publishSources(folder, defer);
  const pod = await startPod(image, hub, folder);
  defer(killContainers);
  try {
    for (const [name, check] of Object.entries(checksOf(pod, hub, sources)))
      await step(name, check);
  } catch (error) {
    console.error(`The controller's log:\n${pod.output.stdout}${pod.output.stderr}`);
    throw error;
  }
}

// The step under way ends first, so that nothing writes to a root while it is removed.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => (isInterrupted = true));
try {
  await trial();
  console.log(`\nPassed in ${seconds(0)}.`);
} finally {
  for (const end of deferred.reverse()) await Promise.resolve().then(end).catch(console.error);
}
