import { expect, it } from "vitest";
import { Scheme } from "../../src/objects/scheme.js";

it("supplies the apiVersion of a built-in kind, and keeps one that is stated", () => {
  const scheme = new Scheme();
  expect(scheme.kindOf("Deployment")).toEqual({ apiVersion: "apps/v1", kind: "Deployment" });
  const stated = { apiVersion: "serving.example.com/v1", kind: "Service" };
  expect(scheme.kindOf({ ...stated, metadata: {} })).toEqual(stated);
});

it("tells an instance's kind from its registered class", () => {
  class Widget {}
  const scheme = new Scheme();
  const kind = scheme.register("example.com/v1", "Widget", Widget);
  expect(scheme.kindOf(new Widget())).toEqual(kind);
  expect(() => new Scheme().kindOf("Widget")).toThrow("cannot tell the apiVersion of Widget");
});

it("keeps a built-in kind's name for it, whatever else is registered", () => {
  const scheme = new Scheme();
  const other = scheme.register("vault.example.com/v1", "Secret");
  expect(scheme.kindOf("Secret")).toEqual({ apiVersion: "v1", kind: "Secret" });
  expect(scheme.kindOf(other)).toEqual({ apiVersion: "vault.example.com/v1", kind: "Secret" });
});

it("does not guess", () => {
  const scheme = new Scheme();
  scheme.register("example.com/v1", "Widget");
  scheme.register("example.org/v1", "Widget");
  expect(() => scheme.kindOf("Widget")).toThrow("registered as example.com/v1 and example.org/v1");
  for (const subject of [{}, Object.create(null), { kind: 5 }, "", "constructor"]) {
    expect(() => scheme.kindOf(subject)).toThrow(expect.objectContaining({ code: "UnknownKind" }));
  }
});
