import { expect, it } from "vitest";
import { bearer, warningsOf } from "../../src/client/http/headers.js";
import { scrubSecret } from "../../src/masking/text-masking.js";
import { printable } from "../../src/objects/printable.js";

it("masks a Secret's values in every form in which a webhook may quote them", () => {
  const sent = { data: { a: btoa("hunter-two") }, stringData: { b: 'one "quoted"\nline', c: "e" } };
  const said = `denied hunter-two, ${sent.data.a}, "one \\"quoted\\"\\nline", ${btoa(sent.stringData.b)}, e`;
  expect(scrubSecret(said, sent)).toBe('denied ***, ***, "***", ***, ***');
});

it("masks what the server quotes of a stored Secret, and keeps the reason", () => {
  expect(scrubSecret('patch: Invalid value: "{\\"pw\\":\\"b2xk\\"}": bad base64', {})).toBe(
    "patch: Invalid value: ***: bad base64",
  );
});

it("keeps the server's words to one bounded line with no escape codes", () => {
  expect(printable("a\n\u001b[2Jb")).toBe("a [2Jb");
  expect(printable("x".repeat(1e6))).toHaveLength(4001);
});

it("splits joined warnings", () => {
  expect(warningsOf({ warning: '299 - "a, \\"b\\"", 199 - "no", 299 - "c"' })).toEqual([
    'a, "b"',
    "c",
  ]);
});

it("refuses a token that would break its header, without echoing it", () => {
  expect(() => bearer("CANARY\nx: y", "u")).toThrow(/^the token of u holds a line break[^:]*$/);
});
