import { createHmac } from "node:crypto";
import { pino } from "pino";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { parseHost } from "../../../src/controller/notify/hosts.js";
import { Notifier } from "../../../src/controller/notify/notifier.js";
import { EventRecorder } from "../../../src/runtime/event-recorder.js";
import { connect } from "../../../src/index.js";
import { certificateAuthority } from "../../support/certificates.js";
import { refusingPort } from "../../support/ports.js";
import { freshNamespace, sharedSandbox, uniqueName } from "../../support/sandbox.js";
import { eventually } from "../../support/scenario.js";
import { startReceiver, webhookSecret } from "./receiver.js";

let cluster, home;
beforeAll(async () => {
  cluster = await connect({ kubeconfig: sharedSandbox().kubeconfig });
  home = await freshNamespace();
});
afterAll(() => cluster.close());

function start(hosts = ["127.0.0.1"]) {
  const { client } = cluster;
  const logs = [];
  const log = pino({}, { write: (line) => logs.push(JSON.parse(line)) });
  const events = new EventRecorder(client, { component: "keelson" });
  const notifier = new Notifier({ client, events, log, allowed: hosts.map(parseHost) });
  onTestFinished(async () => {
    await notifier.close();
    expect(JSON.stringify(logs)).not.toMatch(/s3cr3t|127\.0\.0\.1/);
  });
  /** A Fleet that notifies a Secret with these keys. */
  async function fleet(data, { namespace = home, ...receiver } = {}) {
    const name = uniqueName("shop");
    if (data) await client.create(webhookSecret(namespace, name, data));
    const resource = {
      ...{ apiVersion: "keelson.dev/v1alpha1", kind: "Fleet", metadata: { namespace, name } },
      spec: { notify: [{ secret: name, ...receiver }] },
    };
    const fieldSelector = `involvedObject.name=${name},reason=NotificationFailed`;
    return {
      name,
      notify: (event = "Halted", message = "it failed") =>
        notifier.notify(resource, { event, message, revision: "abc", source: { name: "shop" } }),
      failure: () =>
        eventually(async () => {
          const [{ message }] = (await client.list("Event", { namespace, fieldSelector })).items;
          return message;
        }),
    };
  }
  return { notifier, logs, fleet };
}

test("sends signed JSON over TLS, from a Secret as an editor saves it", async () => {
  const authority = await certificateAuthority();
  const { cert, key } = await authority.issue({ names: ["127.0.0.1"] });
  const receiver = await startReceiver({ tls: { cert, key } });
  const { fleet } = start();
  const address = `\ufeff${receiver.address.replace("//", "//me:p%40ss@")}\r\n`;
  const shop = await fleet({ address, token: "key\n", "ca.crt": authority.cert });
  shop.notify("Halted", "größer");

  const { method, url, headers, body, json } = await receiver.request(1);
  expect([method, url]).toEqual(["POST", "/hook/s3cr3t?sig=s3cr3t"]);
  expect(json).toEqual({
    ...{ id: headers["webhook-id"], time: expect.any(String), event: "Halted" },
    resource: {
      apiVersion: "keelson.dev/v1alpha1",
      kind: "Fleet",
      namespace: home,
      name: shop.name,
    },
    ...{ revision: "abc", source: { name: "shop" }, message: "größer" },
  });
  const signed = createHmac("sha256", "key").update(
    `${json.id}.${headers["webhook-timestamp"]}.${body}`,
  );
  expect(headers).toMatchObject({
    "webhook-signature": `v1,${signed.digest("base64")}`,
    "content-length": String(Buffer.byteLength(body)),
    authorization: `Basic ${btoa("me:p@ss")}`,
  });

  const distrusting = await fleet({ address });
  distrusting.notify();
  expect(await distrusting.failure()).toContain("put its authority into ca.crt");
  expect(receiver.requests).toHaveLength(1);
});

test("sends only the chosen events, in the stated format", async () => {
  const receiver = await startReceiver();
  const shop = await start().fleet(
    { address: receiver.address },
    { events: ["RolledOut"], format: "Slack" },
  );
  shop.notify("Halted");
  shop.notify("RolledOut");
  expect((await receiver.request(1)).json.blocks[0].text.text).toMatch(/is rolled out$/);
});

test("retries under one id, waits as long as it is asked, and keeps the order", async () => {
  const answers = [[429, { "retry-after": "2" }], [503]];
  const receiver = await startReceiver({
    answer: (response, number) => response.writeHead(...(answers[number - 1] ?? [202])).end(),
  });
  const { fleet, notifier } = start();
  const shop = await fleet({ address: receiver.address });
  shop.notify("Halted");
  shop.notify("RolledBack");
  await expect.poll(() => notifier.outcomes).toEqual({ sent: 2, failed: 0, dropped: 0 });

  const [first, second, third, next] = receiver.requests;
  expect(receiver.events()).toEqual(["Halted", "Halted", "Halted", "RolledBack"]);
  expect(second.at - first.at).toBeGreaterThan(1900);
  expect([second.body, third.body]).toEqual([first.body, first.body]);
  expect(next.json.id).not.toBe(first.json.id);
});

test.each([
  [404, {}, "HTTP 404; check the address"],
  [307, { location: "/elsewhere" }, "redirects are not followed"],
  [429, { "retry-after": "86400" }, "HTTP 429"],
])("gives up at once on HTTP %i with %o, and says so", async (status, headers, why) => {
  const receiver = await startReceiver({
    answer: (response) => response.writeHead(status, headers).end(receiver.address),
  });
  const { fleet, notifier, logs } = start();
  const shop = await fleet({ address: receiver.address });
  shop.notify();
  const message = await shop.failure();
  expect(message).toContain(why);
  expect(logs).toMatchObject([{ reason: "NotificationFailed", msg: message }]);
  expect([receiver.requests.length, notifier.outcomes.failed]).toEqual([1, 1]);
});

test("sends nothing to a host that is not allowed, and names a Secret that is missing", async () => {
  const receiver = await startReceiver();
  const { fleet } = start([]);
  const [refused, missing] = [await fleet({ address: receiver.address }), await fleet(undefined)];
  for (const it of [refused, missing]) it.notify();
  expect(await refused.failure()).toContain("--allow-notify HOST");
  expect(await missing.failure()).toContain(`Secret/${missing.name}: it does not exist`);
  expect(receiver.requests).toEqual([]);
});

test("receivers that hang fill their own namespace's queue, and delay no other nor a stop", async () => {
  const [hanging, working] = [await startReceiver({ answer() {} }), await startReceiver()];
  const { fleet, notifier } = start();
  const slow = await Promise.all(
    Array.from({ length: 20 }, () => fleet({ address: hanging.address })),
  );
  const other = await fleet({ address: working.address }, { namespace: await freshNamespace() });
  for (let at = 0; at < 251; at++) slow[0].notify();
  expect(await slow[0].failure()).toContain("too many notifications");
  for (const it of slow.slice(1)) for (let at = 0; at < 40; at++) it.notify();
  await hanging.request(16);

  other.notify();
  await expect.poll(() => notifier.outcomes).toEqual({ sent: 1, failed: 0, dropped: 11 });
  expect([hanging.requests.length, notifier.queued]).toEqual([16, 1000]);
  await notifier.close();
  expect([notifier.outcomes.failed, notifier.queued]).toEqual([1000, 0]);
});

test("a stop tries once more what waits for a retry", async () => {
  const receiver = await startReceiver({
    answer: (response, number) => response.writeHead(number === 1 ? 500 : 200).end(),
  });
  const { port, release } = await refusingPort();
  onTestFinished(release);
  const { fleet, notifier, logs } = start();
  const fleets = [
    await fleet({ address: receiver.address }),
    await fleet({ address: `http://127.0.0.1:${port}/s3cr3t` }),
  ];
  for (const it of fleets) it.notify();
  await expect.poll(() => logs.filter(({ msg }) => /retried/.test(msg))).toHaveLength(2);
  await notifier.close();
  expect(notifier.outcomes).toEqual({ sent: 1, failed: 1, dropped: 0 });
  expect(await fleets[1].failure()).toContain("cannot be reached (ECONNREFUSED)");
});
