import { describe, expect, test } from "vitest";
import { isAmong, parseHost } from "../../../src/controller/notify/hosts.js";
import { formatOf, payloadOf } from "../../../src/controller/notify/payloads.js";
import { post, signedHeaders, webhookOf } from "../../../src/controller/notify/webhook.js";
import { startReceiver } from "./receiver.js";

const read = (keys: Record<string, string | Buffer>) =>
  webhookOf(
    Object.fromEntries(
      Object.entries(keys).map(([key, it]) => [key, Buffer.from(it).toString("base64")]),
    ),
    [parseHost("chat.example")],
  );

describe("allowed hosts", () => {
  test.each([
    ["chat.example", "https://CHAT.example./x", true],
    ["Chat.Example", "http://chat.example:8080/x", true],
    ["chat.example:443", "https://chat.example/x", true],
    ["chat.example:443", "http://chat.example/x", false],
    ["chat.example:80", "https://chat.example:8443/x", false],
    ["chat.example", "https://chat.example@other.example/", false],
    ["chat.example", "https://chat.example:443@other.example/", false],
    ["chat.example", "https://other.example\\@chat.example/", false],
    ["chat.example", "https://other.example#@chat.example/", false],
    ["chat.example", "https://chat.example.other.example/", false],
    ["chat.example", "https://a.chat.example/", false],
    ["*.chat.example", "https://a.b.chat.example/", true],
    ["*.chat.example", "https://chat.example/", false],
    ["*.chat.example", "https://mychat.example/", false],
    ["bücher.example", "https://xn--bcher-kva.example/", true],
    ["[::1]:9", "http://[0:0::1]:9/", true],
  ])("%s covers %s: %s", (host, address, isCovered) => {
    expect(isAmong([parseHost(host)], new URL(address))).toBe(isCovered);
  });

  test.each([
    "",
    "*",
    ".example",
    "https://a.example",
    "a.example/x",
    "u@a.example",
    "a,b",
    "a:0",
    "a:70000",
  ])("%j is refused", (text) =>
    expect(() => parseHost(text)).toThrow("Give HOST, HOST:PORT or *.DOMAIN"),
  );
});

describe("a webhook's Secret", () => {
  const address = "https://chat.example/s3cr3t";

  test("may be saved as UTF-16", () => {
    expect(read({ address: Buffer.from(`\ufeff${address}\r\n`, "utf16le") }).address.href).toBe(
      address,
    );
  });

  test.each([
    [{ url: address }, "it needs the key address"],
    [{ address: "chat.example/s3cr3t" }, "must be one URL"],
    [{ address: `${address}\n${address}` }, "must be one URL"],
    [{ address: "https://s3cr3t.example/" }, "--allow-notify"],
    [{ address, token: "" }, "its token is empty"],
    [{ address, token: "whsk_s3cr3t" }, "an Ed25519 key"],
    [{ address, "ca.crt": "s3cr3t" }, "no PEM certificate"],
  ])("%j is refused without being quoted", (keys, why) => {
    expect(() => read(keys)).toThrow(why);
    expect(() => read(keys)).toThrow(/^(?!.*s3cr3t)/);
  });

  test("signs the example of Standard Webhooks as its libraries do", () => {
    const { key } = read({
      address,
      token: ["whsec", "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"].join("_"),
    });
    const content = { id: "msg_p5jXN8AQM9LWM0D4loKWxJek", body: '{"test": 2432232314}' };
    expect(signedHeaders(content, key, 1614265330_000)["webhook-signature"]).toBe(
      "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
    );
  });
});

describe("payloads", () => {
  const payload = (format, message, name = "shop") =>
    payloadOf(
      { event: "Halted", message, resource: { kind: "Fleet", namespace: "team", name } },
      format,
    );
  const markup = "<!channel> @here <https://a.example|x> [x](https://a.example) ``` a & b";

  test.each([
    ["https://hooks.slack.com/services/T/B/x", "Slack"],
    ["https://prod-05.westeurope.logic.azure.com:443/workflows/x", "Teams"],
    ["https://x.ae.environment.api.powerplatform.com:443/powerautomate/x", "Teams"],
    ["https://chat.example/hooks.slack.com", "JSON"],
  ])("%s takes %s", (address, format) => expect(formatOf(new URL(address))).toBe(format));

  test("text stays text in Slack", () => {
    const { text, blocks } = payload("Slack", markup);
    const escaped =
      "&lt;!channel&gt; @\u200bhere &lt;https://a.example|x&gt; [x](https://a.example)";
    expect(blocks.map((it) => it.text)).toEqual([
      { type: "plain_text", emoji: false, text: "Fleet team/shop has halted" },
      { type: "plain_text", emoji: false, text: `${escaped} \`\`\` a &amp; b` },
    ]);
    expect(text.split("```")).toEqual([
      "Fleet team/shop has halted\n",
      `\n${escaped} ''' a &amp; b\n`,
      "",
    ]);
  });

  test("text stays text in Teams", () => {
    const { type, attachments } = payload("Teams", `${markup}\nmore`);
    const [{ contentType, content }] = attachments;
    expect([type, contentType]).toEqual(["message", "application/vnd.microsoft.card.adaptive"]);
    expect(content.body).toMatchObject(
      ["Fleet team/shop has halted", markup, "more"].map((text) => ({
        type: "RichTextBlock",
        inlines: [{ type: "TextRun", text }],
      })),
    );
  });

  test.each(["<", "😀", "x\n", "語"])("a long message of %j fits both", (unit) => {
    const [message, name] = [unit.repeat(8000), "n".repeat(253)];
    for (const { type, text } of payload("Slack", message, name).blocks) {
      expect(text.text.length).toBeLessThanOrEqual(type === "header" ? 150 : 3000);
      expect(text.text).not.toMatch(/\p{Surrogate}|&(?!lt;)/u);
    }
    expect(Buffer.byteLength(JSON.stringify(payload("Teams", message, name)))).toBeLessThan(28_000);
  });
});

test.each([
  ["1", undefined],
  ["Microsoft Teams endpoint returned HTTP error 429 with ContextId 1", [429, true]],
  ["Microsoft Teams endpoint returned HTTP error 413 with ContextId 1", [413, undefined]],
])("Teams' answer 200 with the text %j", async (text, expected) => {
  const { address } = await startReceiver({ answer: (response) => response.end(text) });
  const content = { id: "1", body: "{}", format: "Teams" } as const;
  const failure = await post({ address: new URL(address) }, content, new AbortController().signal);
  const status = Number(/HTTP (\d+)/.exec(failure?.message ?? "")?.[1]);
  expect(failure && [status, failure.retryable]).toEqual(expected);
});
