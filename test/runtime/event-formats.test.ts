import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { forwardedCertificate } from "../../src/runtime/certificates.js";
import { parseChangeEvent } from "../../src/runtime/change-event.js";
import { keyOf, parseKey } from "../../src/runtime/key.js";

const seeded = { seed: 5, numRuns: 1000 };
const soup = (...parts) =>
  fc.array(fc.constantFrom(...parts), { maxLength: 16 }).map((all) => all.join(""));

describe("X-Forwarded-Client-Cert", () => {
  it.each([
    ['By=spiffe://a;Hash=1;Cert="a%20b%0A";Subject="CN=x,O=y";URI=;DNS=a;DNS=b', "a b\n"],
    ["cErT=a%2Bb+c", "a+b+c"],
    ["Cert=-----BEGIN+CERTIFICATE-----%0A", "-----BEGIN CERTIFICATE-----\n"],
    ['Subject="x\\";Cert=forged,";Cert=real', "real"],
    ["Cert=forged, Cert=real", "real"],
    ["Cert=forged,Hash=1", undefined],
    ["Cert=forged;Cert=real", undefined],
    ['Cert=forged;Subject=",Hash=1', undefined],
    ['Cert=forged;Subject=",Hash=1;Cert="real"', undefined],
    ["Cert=forged,", undefined],
    ["Cert=%E0%A4%A", undefined],
    ["XCert=a", undefined],
    ["", undefined],
  ])("reads %j as %j", (header, expected) => {
    expect(forwardedCertificate(header)).toBe(expected);
  });

  const noise = soup("Cert=", "cert=forged", "Subject=", '"', "\\", ",", ";", "=", " ", "%", "a");
  const quote = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;

  it("finds the certificate whatever the quoted values around it hold", () => {
    const property = fc.property(noise, fc.string({ unit: "grapheme" }), (subject, pem) => {
      const other = `Subject=${quote(subject)}`;
      const header = `${other},${other};Cert="${encodeURIComponent(pem)}";${other}`;
      expect(forwardedCertificate(header)).toBe(pem);
    });
    fc.assert(property, seeded);
  });

  it("never takes a certificate from what the sender wrote before the proxy's element", () => {
    const appended = fc.constantFrom('Hash=1;Cert="real";Subject=""', "Cert=real", "Hash=1");
    const property = fc.property(noise, appended, (sent, element) => {
      expect([undefined, "real"]).toContain(forwardedCertificate(`${sent},${element}`));
    });
    fc.assert(property, { ...seeded, numRuns: 10_000 });
  });

  it.each([" ", "a", '\\"', "a=;"])("gets through 64 KiB of %j", (unit) => {
    const filler = unit.repeat(65_536 / unit.length);
    expect(forwardedCertificate(filler)).toBeUndefined();
    expect(forwardedCertificate(`Cert="${filler}`)).toBeUndefined();
  });
});

describe("an event's body", () => {
  const parse = (value) => parseChangeEvent(Buffer.from(JSON.stringify(value)));

  it("has keys in any letter case", () => {
    const keys = ["owner", "watched", "watchedGvk", "namespace", "name", "kind", "version"];
    const spellings = fc.tuple(...keys.map((key) => fc.mixedCase(fc.constant(key))));
    const property = fc.property(spellings, ([owner, watched, gvk, ns, name, kind, version]) => {
      const body = {
        [owner]: { [ns]: "a", [name]: "b" },
        [watched]: { [ns]: "", [name]: "system:c" },
        [gvk]: { [version]: "v1", [kind]: "Node" },
      };
      expect(parse(body)).toEqual({
        owner: { namespace: "a", name: "b" },
        watched: { name: "system:c" },
        watchedGvk: { group: "", version: "v1", kind: "Node" },
      });
    });
    fc.assert(property, { ...seeded, numRuns: 100 });
  });

  it.each(["utf8", "utf16le"])("may be %s with a byte order mark and CRLF", (encoding) => {
    const body = Buffer.from('\ufeff{"owner":\r\n{"name":"a"},"watched":null}\r\n', encoding);
    expect(parseChangeEvent(body)).toEqual({ owner: { name: "a" } });
  });

  it.each([
    [null, "needs owner.name"],
    [[], "it is not an object"],
    [{ owner: "a" }, "owner is not an object"],
    [{ owner: { name: 1 } }, "owner.name is not a string"],
    [{ owner: { name: "a", Name: "b" } }, "owner has name twice"],
    [{ owner: { name: ".." } }, "cannot name an object"],
    [{ owner: { name: "a/b" } }, "cannot name an object"],
    [{ owner: { name: "a\n" } }, "cannot name an object"],
    [{ owner: { name: "a".repeat(254) } }, "cannot name an object"],
    [{ owner: { name: "a", namespace: "A" } }, "not a DNS label"],
  ])("is refused as %j", (body, why) => {
    expect(() => parse(body)).toThrow(why);
  });

  it("is refused as invalid input, or names an owner that its key names too", () => {
    const text = fc.oneof(soup("a", "b", "-", ".", "/", "%", "\0"), fc.constant("a"));
    const owner = fc.record({ name: text, namespace: fc.oneof(text, fc.jsonValue()) });
    const json = fc.oneof(fc.jsonValue(), fc.record({ owner }), fc.record({ owner: fc.json() }));
    const bytes = json.map((value) => Buffer.from(JSON.stringify(value)));
    let accepted = 0;
    const property = fc.property(fc.oneof(bytes, fc.uint8Array()), (body) => {
      let event;
      try {
        event = parseChangeEvent(body);
      } catch (error) {
        return void expect(error.code).toBe("InvalidInput");
      }
      accepted++;
      expect(parseKey(keyOf({ metadata: event.owner }))).toEqual(event.owner);
    });
    fc.assert(property, seeded);
    expect(accepted).toBeGreaterThan(10);
  });
});
