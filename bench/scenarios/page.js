import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { findBrowser, launchBrowser } from "../../test/support/browser.ts";
import { manifestKind, withController } from "../controller-bed.js";
import { fillHub, writeStatus } from "../fleet-bed.js";
import { median } from "../measure.js";
import { keelson } from "../tools.js";

const fleets = 40;
const changesPerRun = 4;
/** About as many Manifests as the controller finishes in a second, in the clusters scenario. */
const busyRate = 40;

export function run({ clusters: sizes, runs }) {
  const clusters = sizes.at(-1);
  return withController(async (bed) => {
    const manifests = await fillHub(bed, fleets, clusters);
    const rows = await measurePage(bed.hub, manifests, runs);
    return [{ title: `The page, with ${fleets} Fleets on ${clusters} clusters`, rows }];
  });
}

async function measurePage(hub, manifests, runs) {
  const samples = new Map();
  const note = (name, began) =>
    samples.set(name, [...(samples.get(name) ?? []), (performance.now() - began) / 1000]);
  const browser = await launchBrowser(await findBrowser());
  try {
    for (let round = 0; round < runs; round++) await sitting(browser, hub, manifests, note);
  } finally {
    await browser.close();
  }
  return [...samples].map(([name, seconds]) => ({
    Case: name,
    Samples: seconds.length,
    "Median (s)": median(seconds).toFixed(2),
    "Slowest (s)": Math.max(...seconds).toFixed(2),
  }));
}

/** Resolves once a frame with that element, or without it, has been drawn. */
async function drawn(page, selector, isThere = true) {
  const test = `!!document.querySelector(${JSON.stringify(selector)}) === ${isThere}`;
  await page.evaluate(`new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("the page did not change")), 120000);
    const check = () => (${test} ? setTimeout(resolve) : requestAnimationFrame(check));
    requestAnimationFrame(check);
  })`);
}

async function sitting(browser, hub, [victim, ...others], note) {
  const newPage = () => browser.newPage({ viewport: { width: 1440, height: 900 } });
  const [first, page] = [await newPage(), await newPage()];
  const [node, ...args] = [...keelson, "ui", "--kubeconfig", hub.sandbox.kubeconfig];
  let began = performance.now();
  const ui = spawn(node, args, { stdio: ["ignore", "pipe", "ignore"] });
  try {
    const [address] = await once(createInterface(ui.stdout), "line");
    await first.goto(address);
    await drawn(first, ".matrix");
    note("From starting the command: every Fleet's state", began);
    await drawn(first, ".matrix td a");
    note("From starting the command: the matrix", began);
    await first.close();

    began = performance.now();
    await page.goto(address);
    await drawn(page, ".matrix td a");
    note("From opening the page: the matrix", began);

    began = performance.now();
    await page.fill("input[type=search]", "addon-1");
    await drawn(page, ".matrix a[href$='/addon-0']", false);
    note("A search", began);
    await page.fill("input[type=search]", "");

    const failAndRecover = async (name) => {
      for (let change = 0; change < changesPerRun; change++) {
        const hasFailed = change % 2 === 0;
        await sleep(500);
        began = performance.now();
        const status = hasFailed ? notReady(victim, "Error") : victim.status;
        await writeStatus(hub, manifestKind, victim.metadata.name, status);
        await drawn(page, ".matrix td .failed", hasFailed);
        note(name, began);
      }
    };
    await failAndRecover("A cluster fails or recovers");
    await whileBusy(hub, others, () =>
      failAndRecover(`The same, amid ${busyRate} changes a second`),
    );
    await page.goto(address.replace("#", "?all=1#"));
    await drawn(page, ".matrix td a");
    await whileBusy(hub, others, () => failAndRecover("The same, with every cluster's row shown"));
  } finally {
    await page.close();
    if (ui.kill()) await once(ui, "exit");
  }
}

function notReady({ status }, state) {
  const ready = status.conditions.find(({ type }) => type === "Ready");
  const cause = { status: "False", reason: "NotHealthy", message: "Deployment/web is not ready" };
  return { state, conditions: [{ ...ready, ...cause }] };
}

/** Manifests of every Fleet begin to progress while `work` runs, and are Ready again after it. */
async function whileBusy(hub, manifests, work) {
  const write = ({ metadata }, status) => writeStatus(hub, manifestKind, metadata.name, status);
  const writes = [];
  const timer = setInterval(() => {
    const next = manifests[writes.length % manifests.length];
    writes.push(write(next, notReady(next, "Processing")));
  }, 1000 / busyRate);
  await work().finally(() => clearInterval(timer));
  await Promise.all(writes);
  for (const it of manifests.slice(0, writes.length)) await write(it, it.status);
}
