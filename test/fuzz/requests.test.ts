import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { quotedForBash, splitLine } from "../../src/cli/completion/shell-words.js";
import { formatRequest, parseRequest } from "../../src/controller/fleet/steering/requests.js";
import { closureAt } from "../../src/controller/fleet/steering/schedule.js";
import { parseHost } from "../../src/controller/notify/hosts.js";
import { payloadOf } from "../../src/controller/notify/payloads.js";
import { webhookOf } from "../../src/controller/notify/webhook.js";
import { ignoring, KeelsonError } from "../../src/objects/errors.js";
import { parseReview, printReview, review } from "../../src/runtime/webhooks/review.js";
import { answer } from "../../src/web/server/api.js";
import { damaged, fuzz, fuzzing, reshaped, secret } from "../support/fuzz.js";

const { signal } = new AbortController();
const minute = 60_000;

test("a window's schedule", () =>
  fuzz(
    damaged(["0 9 * * 1-4", "*/15 0,12 L jan-mar sun", "0 0 29 2 *"], [..."123LW/-,*"])
      // The schema's limit.
      .map((it) => it.slice(0, 200)),
    (schedule) => closureAt({ windows: [{ schedule, duration: "1h" }] }, Date.UTC(2027, 0, 4)),
    40,
  ));

test("a window follows the wall clock, also while that is put forward or back", () => {
  const changes = fc.constantFrom(
    ["Europe/Berlin", "2027-03-28T01:00Z"],
    ["Europe/Berlin", "2027-10-31T01:00Z"],
    ["America/New_York", "2027-11-07T06:00Z"],
    ["America/Santiago", "2027-04-04T03:00Z"],
    ["Australia/Lord_Howe", "2027-04-03T15:00Z"],
  );
  const steps = (least: number, most: number) => fc.noBias(fc.integer({ min: least, max: most }));
  const all = [changes, steps(-6, 6), steps(1, 8), steps(-8, 16)] as const;
  const step = 15 * minute;
  const property = fc.property(...all, ([timeZone, change], start, length, now) => {
    const at = (count: number) => Date.parse(change) + count * step;
    const clock = new Intl.DateTimeFormat("en-GB", { timeZone, timeStyle: "short" });
    const [hour, minutes] = clock.format(at(start)).split(":").map(Number);
    const window = { schedule: `${minutes} ${hour} * * *`, duration: `${length * 15}m`, timeZone };
    // A time that the clock shows twice opens the window the first time.
    const first = [-4, -2, 0]
      .map((it) => start + it)
      .find((it) => clock.format(at(it)) === clock.format(at(start)));
    const closure = closureAt({ windows: [window] }, at(now));
    if (now < first) expect(closure?.until).toBe(at(first));
    else if (now < first + length) expect(closure).toBeUndefined();
    else expect(closure?.until).toBeGreaterThan(at(start + 80));
  });
  fc.assert(property, fuzzing(60));
});

test("a Fleet's request reads the same once it is written again", () =>
  fuzz(damaged(["promote 0123456789ab prod # why", "retry 0123456789ab"]), (text) => {
    const request = parseRequest(text);
    const again = request && parseRequest(formatRequest(request));
    expect({ ...again, comment: "" }).toEqual({ ...request, comment: "" });
  }));

test("a webhook's address stays on an allowed host", () =>
  fuzz(damaged([`https://me:${secret}@chat.test/${secret}`], ["@evil.test", "%2f"]), (text) => {
    const address = Buffer.from(text).toString("base64");
    expect(webhookOf({ address }, [parseHost("chat.test")]).address.hostname).toMatch(
      /^chat\.test\.?$/,
    );
  }));

test("a notification fits the limits of Slack and Teams", () =>
  fuzz(damaged(["a <!channel>\nb & c"], ["<", "@here", "語\n", "```"]), (message) => {
    const resource = { kind: "Fleet", namespace: "a", name: "b".repeat(253) };
    const notification = { event: "Halted", message, resource };
    for (const { text } of payloadOf(notification, "Slack").blocks)
      expect(text.text).toMatch(/^[^<>]{1,3000}$/);
    const card = JSON.stringify(payloadOf(notification, "Teams"));
    expect(Buffer.byteLength(card)).toBeLessThan(28_000);
  }));

test("an AdmissionReview is turned away, or gets a verdict", () => {
  const kind = { apiVersion: "v1", kind: "Secret" };
  const object = { ...kind, metadata: { name: "a" }, stringData: { a: secret } };
  const request = { uid: "1", operation: "UPDATE", object, oldObject: object, userInfo: {} };
  const options = {
    mutate: (it) => void (it.metadata.labels = { a: it.stringData.a.toUpperCase() }),
    validate: (it) => `not ${it.metadata.name}`,
  };
  const reviews = reshaped([{ apiVersion: "admission.k8s.io/v1", request }]);
  return fuzz(fc.tuple(reviews, fc.constantFrom("mutate", "validate")), async ([body, phase]) => {
    const parsed = parseReview(Buffer.from(JSON.stringify(body)));
    if (!parsed) return;
    const { response, error } = await review({ name: "a", kind, options }, phase, parsed, signal);
    expect(JSON.parse(printReview(parsed, response)).response.allowed).toBeTypeOf("boolean");
    expect(error?.message ?? "").not.toContain(secret);
  });
});

test("an action of the page", () => {
  const action = { namespace: "a", name: "b", action: "promote", revision: "c", stage: "d" };
  const text = JSON.stringify(action);
  const bodies = fc.oneof(
    damaged([text]),
    reshaped([action]).map((it) => JSON.stringify(it)),
  );
  const down = new KeelsonError("Unreachable", "no cluster is there");
  const client = new Proxy({}, { get: () => () => Promise.reject(down) });
  return fuzz(bodies, (text) => {
    const body = Buffer.from(text);
    const headers = { "content-length": body.length };
    const request = { method: "POST", headers, toArray: async () => [body] };
    const call = { request, url: new URL("http://page/api/steer"), signal, hub: { client } };
    return answer(call).catch(ignoring("Unreachable"));
  });
});

test("a half-typed line is split whatever it holds", () =>
  fuzz(damaged([`apply -f "a b" ~/'c' $HOME\\ d`], ["$constructor", "${", "\\\n"]), (line) =>
    expect(splitLine(line, {}).before.join()).not.toContain("native code"),
  ));

test("a completion is the same word to bash and to the next completion", () => {
  const word = fc.string({
    unit: fc.constantFrom(..."a é😀'\"\\$`*?~#{},;&|<>()[]=\t"),
    minLength: 1,
  });
  const cases = fc.sample(fc.tuple(word, fc.constantFrom("", "'", '"')), fuzzing(300));
  const typed = cases.flatMap(([word, quote]) => {
    const quoted = quotedForBash(word, quote);
    return quoted === undefined ? [] : [{ word, text: quote + quoted + quote }];
  });
  const [words, line] = [typed.map(({ word }) => word), typed.map(({ text }) => text).join(" ")];
  expect(splitLine(`${line} `).before).toEqual(words);
  const printed = execFileSync("bash", [], { input: `PATH=; set -r; printf '%s\\n' ${line}` });
  expect(printed.toString().split("\n").slice(0, -1)).toEqual(words);
});
