import { request, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import axe from "axe-core";
import type { Browser, Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { spawnKeelson } from "../support/command.js";
import { eventually } from "../support/scenario.js";

/** Starts the real `keelson ui`. */
export async function startUi(kubeconfig: string, ...flags: string[]) {
  const child = spawnKeelson(["ui", ...flags], { kubeconfig });
  await eventually(() => expect(child.stdout(), child.stderr()).toContain("\n"));
  const url = new URL(child.stdout().trim());
  const token = url.hash.replace("#token=", "");
  const authorization = `Bearer ${token}`;

  /** Unlike fetch, it sends any Host. */
  const send = (path: string, { body = undefined, ...options } = {}) =>
    new Promise<IncomingMessage>((resolve, reject) => {
      request(url.origin, { path, agent: false, ...options }, resolve)
        .on("error", reject)
        .end(body);
    });
  return {
    ...child,
    url,
    token,
    authorization,
    async call(path: string, options = {}) {
      const response = await send(path, options);
      return { status: response.statusCode, headers: response.headers, body: await text(response) };
    },
    /** Opens the live stream until the test ends, and gives what has arrived so far. */
    async listen(query = "") {
      const response = await send(`/api/live?${query}`, { headers: { authorization } });
      let received = "";
      response.setEncoding("utf8").on("data", (chunk) => (received += chunk));
      response.on("error", () => {});
      onTestFinished(() => void response.destroy());
      return () =>
        received
          .split("\n")
          .slice(0, -1)
          .map((line) => JSON.parse(line));
    },
    stop: () => (child.process.kill("SIGTERM"), child.exited),
  };
}

/** A browser of its own. The test fails if the page throws, breaks its policy, or asks another host. */
export async function openPage(browser: Browser, { url }: { url: URL }, path = "/") {
  const context = await browser.newContext();
  const faults: string[] = [];
  context.on("weberror", (it) => faults.push(String(it.error())));
  context.on("console", (it) => /Policy|Trusted/.test(it.text()) && faults.push(it.text()));
  context.on("request", (it) => it.url().startsWith(url.origin) || faults.push(it.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  const page = await context.newPage();
  await page.goto(url.origin + path + url.hash);
  return page;
}

export const section = (page: Page, name: string) =>
  page.getByRole("region", { name, exact: true });

/** Waits until the element's text matches. */
export const shows = (element, wanted: string | RegExp) =>
  expect.poll(() => element.innerText(), { timeout: 60_000, interval: 100 }).toMatch(wanted);

/** Has axe check the view in light on a wide screen, and in dark on a narrow one, which it must fit. */
export async function checkAccessibility(page: Page) {
  if (await page.evaluate("typeof axe === 'undefined'")) await page.evaluate(axe.source);
  for (const [colorScheme, width] of [
    ["dark", 360],
    ["light", 1280],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 720 });
    const { violations, passes }: axe.AxeResults = await page.evaluate("axe.run()");
    const found = violations.map(({ id, nodes }) => `${id}: ${nodes.map((it) => it.html)}`);
    expect(found, colorScheme).toEqual([]);
    expect(passes.map(({ id }) => id)).toContain("color-contrast");
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(width);
  }
}
