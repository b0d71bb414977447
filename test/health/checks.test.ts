import { describe, expect, it, vi } from "vitest";
import { compileHealthChecks, readyAtCurrentGeneration } from "../../src/health/checks.js";

const kind = { apiVersion: "example.com/v1", kind: "Widget" };
const widget = (status?, metadata = {}) => ({
  ...kind,
  metadata: { name: "w", generation: 2, ...metadata },
  ...(status && { status }),
});
const ready = (status, observedGeneration?) => ({ type: "Ready", status, observedGeneration });
const healthBy = async (check, object) =>
  (await compileHealthChecks([{ ...kind, ...check }])).healthOf(object);

describe("a CEL check", () => {
  it.each([
    [{ a: true, b: true, c: true }, "InProgress"],
    [{ a: false, b: true, c: true }, "Failed"],
    [{ a: false, b: false, c: true }, "Current"],
    [{ a: false, b: false, c: false }, "InProgress"],
    [{ c: true }, "Current"],
    [{ c: true, observedGeneration: 1 }, "InProgress"],
    [{ c: "yes" }, "Unknown"],
  ])("judges %j as %s", async (status, expected) => {
    const check = { inProgress: "status.a", failed: "status.b", current: "status.c" };
    expect((await healthBy(check, widget(status))).status).toBe(expected);
  });

  it("runs the common filter-and-all expression, which is true without the condition", async () => {
    const current =
      "status.conditions.filter(c, c.type == 'Ready').all(c, c.status == 'True' && c.observedGeneration == metadata.generation)";
    const statusWith = async (...conditions) =>
      (await healthBy({ current }, widget({ conditions }))).status;
    expect(await statusWith(ready("True", 2))).toBe("Current");
    expect(await statusWith(ready("True", 1))).toBe("InProgress");
    expect(await statusWith(ready("False", 2))).toBe("InProgress");
    expect(await statusWith()).toBe("Current");
  });

  it.each([
    ["status.phase == 'Up'", undefined, "status"],
    ["status.phase == 'Up'", {}, "status.phase"],
    ["has(status.phase)", undefined, "status"],
    ["status.list[0] == 1", { list: [] }, "status.list[0]"],
    ["status.list.exists(c, c.up)", { list: [{}] }, "c.up"],
    ["status.list.exists(c, c.up)", { list: null }, "status.list"],
  ])("takes a missing field in %s as not yet", async (current, status, field) => {
    expect(await healthBy({ current }, widget(status))).toEqual({
      status: "InProgress",
      message: `${field} is not there yet`,
    });
  });

  it.each([
    "status.many[0].?name.hasValue() && !status.many[0].?absent.hasValue()",
    "status.?absent.orValue('x') == 'x' && status.list[?5].orValue(0) == 0",
    "status.count + 1 == 4 && status.count / 2 == 1 && status.ratio < 1 && status.count > 2.5",
    "status.big == 9007199254740993 && status.constructor == 'c'",
    "status.name.matches('^(?i)WEB-[[:digit:]]+$') && matches(status.name, 'b-1')",
    "['a'].all(x, x.matches('(?i)A')) && cel.bind(x, 'a', x.matches('(?i)A'))",
    "status.?absent.orValue('a'.matches('(?i)A'))",
    "status.name.replace('-', '$&') == 'web$&1' && 'aaa'.replace('a', 'b', 2) == 'bba'",
    "status.name.charAt(0) == 'w' && 'ab'.reverse() == 'ba' && strings.quote('a') == '\"a\"'",
    "status.name.split('-').join('+').upperAscii() == 'WEB+1'",
    "sets.contains(status.list, [1]) && sets.equivalent(status.list, [2.0, 1]) && !sets.intersects(status.list, [3])",
    "string(base64.decode('aGk=')) == 'hi' && base64.encode(b'hi') == 'aGk='",
    "timestamp('2020-01-01T00:00:00Z') + duration('1h30m') > timestamp('2020-01-01T01:00:00Z')",
    "status.many.filter(x, x.up).map(x, x.name).size() == 5000 && status.many.all(x, has(status.name))",
  ])("finds %s true", async (current) => {
    const many = Array.from({ length: 5000 }, () => ({ name: "node", up: true }));
    const status = {
      count: 3,
      ratio: 0.5,
      big: 9007199254740993n,
      name: "web-1",
      list: [1, 2],
      constructor: "c",
      many,
    };
    expect(await healthBy({ current }, widget(status))).toMatchObject({ status: "Current" });
  });

  it.each([
    ["status.a ==", /health check 1 \(Widget\): current, line 1, column 12: /],
    ["status.a &&\n  nope(1)", /line 2, column 3: .*nope/],
    ["status.a.matches('(')", /column 18: not an RE2/],
    ["'text'", /gives string, not a bool/],
    ["(".repeat(5000) + "true" + ")".repeat(5000), /line 1, column \d+/],
    ["true || ".repeat(5000) + "true", /longer than the limit/],
  ])("is refused up front when bad (%#)", async (current, message) => {
    await expect(healthBy({ current }, widget())).rejects.toMatchObject({
      code: "InvalidInput",
      message: expect.stringMatching(message),
    });
  });

  const doubling = (seed, step, end = "size(x) > 0") =>
    `cel.bind(x, ${seed}, ${`cel.bind(x, ${step}, `.repeat(40)}${end}${")".repeat(41)}`;
  it.each([
    [
      "nested loops",
      "status.list.all(a, status.list.all(b, status.list.all(c, status.list.all(d, true))))",
    ],
    [
      "loops whose error is swallowed",
      "status.list.all(a, status.list.all(b, status.list.all(c, true))) || true",
    ],
    ["a doubling string", doubling("'ab'", "x + x")],
    ["a doubling list", doubling("[1]", "x + x")],
    ["a shared tree", doubling("dyn(1)", "dyn([1, 2].map(i, x))", "x == x")],
    ["a multiplying replace", "status.text.replace('a', status.text) == ''"],
    ["a multiplying join", "status.text.split('').join(status.text) == ''"],
    ["a backtracking duration", "duration(status.digits) > duration('1s')"],
  ])("is stopped on %s", async (_, current) => {
    const status = {
      list: Array(1000).fill(1),
      text: "a".repeat(20_000),
      digits: "1".repeat(20_000),
    };
    expect(await healthBy({ current }, widget(status))).toEqual({
      status: "Unknown",
      message: "the check's current expression costs too much to evaluate; simplify it",
    });
  });

  it("matches without backtracking", async () => {
    const object = widget({ text: "a".repeat(200) + "!" });
    expect((await healthBy({ current: "!status.text.matches('^(a+)+$')" }, object)).status).toBe(
      "Current",
    );
  });

  it.each([
    "bool(data.pw)",
    "data[data.pw] == 'x'",
    "'a'.matches(data.pw)",
    "duration(data.pw) > duration('1s')",
    "data.pw",
    "data.pw.json().a",
  ])("keeps values out of the message for %s", async (current) => {
    const health = await healthBy({ current }, { ...widget(), data: { pw: "CANARY(" } });
    expect(health.status).not.toBe("Current");
    expect(health.message).not.toContain("CANARY");
  });
});

describe("a list of checks", () => {
  it.each([
    [{ ...kind, current: "true" }, /must be a list/],
    [[null], /health check 1: must be a map/],
    [[{ ...kind, current: "true", inprogress: "true" }], /unknown key "inprogress"/],
    [[kind], /current is missing/],
    [[{ kind: "Widget", current: "true" }], /apiVersion is missing/],
    [[{ ...kind, current: true }], /current must be a string/],
    [[{ ...kind, check: "true" }], /check must be a function/],
    [
      readyAtCurrentGeneration([kind, { ...kind, apiVersion: "example.com/v2" }]),
      /check 2.*already/,
    ],
  ])("is refused when malformed (%#)", async (checks, message) => {
    await expect(compileHealthChecks(checks as never)).rejects.toThrow(message);
  });

  it("matches by group and kind, and leaves other kinds to the fallback", async () => {
    const base = await compileHealthChecks(readyAtCurrentGeneration([{ ...kind, kind: "Gadget" }]));
    const checker = await compileHealthChecks([{ ...kind, current: "true", failed: "true" }], base);
    expect(checker.healthOf({ ...widget(), apiVersion: "example.com/v2" }).status).toBe("Failed");
    expect(checker.healthOf({ ...widget(), apiVersion: "other.com/v1" }).status).toBe("Current");
    expect(checker.healthOf({ ...widget(), kind: "Gadget" }).status).toBe("InProgress");
    expect(checker.checkFor({ ...kind, kind: "Gadget" })).toMatchObject({ kind: "Gadget" });
    expect(checker.checkFor({ ...kind, kind: "Other" })).toBeUndefined();
  });

  it("never holds an object healthy while it is being deleted", async () => {
    const object = widget({}, { deletionTimestamp: "2020-01-01T00:00:00Z" });
    expect((await healthBy({ current: "true" }, object)).status).toBe("Terminating");
  });

  it("loads CEL only for a CEL check", async () => {
    const loaded = vi.fn(() => ({ celRule: () => undefined }));
    vi.resetModules();
    vi.doMock("../../src/health/cel-check.js", loaded);
    const fresh = await import("../../src/health/checks.js");
    await fresh.compileHealthChecks(fresh.readyAtCurrentGeneration([kind]));
    expect(loaded).not.toHaveBeenCalled();
    await fresh.compileHealthChecks([{ ...kind, current: "true" }]);
    expect(loaded).toHaveBeenCalled();
    vi.doUnmock("../../src/health/cel-check.js");
  });
});

describe("a function check", () => {
  it("gives the health", async () => {
    const check = (object) => ({ status: "Failed", message: object.metadata.name });
    expect(await healthBy({ check }, widget())).toEqual({ status: "Failed", message: "w" });
  });

  it.each([
    ["throws", (object) => object.status.phase],
    ["returns something else", () => true],
    ["rejects", () => Promise.reject(new Error("late"))],
  ])("gives Unknown when it %s", async (_, check) => {
    expect((await healthBy({ check }, widget())).status).toBe("Unknown");
  });

  it("does not repeat what it threw about a Secret", async () => {
    const secret = { apiVersion: "v1", kind: "Secret" };
    const check = (object) => JSON.parse(object.data.pw);
    const object = { ...widget(), ...secret, data: { pw: "CANARY" } };
    expect((await healthBy({ ...secret, check }, object)).message).toBe("the health check threw");
  });
});

describe.each(["FluxInstance", "ResourceSet", "ResourceSetInputProvider"])(
  "Ready at the current generation, for a %s",
  (name) => {
    const flux = { apiVersion: "fluxcd.controlplane.io/v1", kind: name };
    const stalled = (observedGeneration) => ({
      type: "Stalled",
      status: "True",
      observedGeneration,
    });
    it.each([
      [undefined, "InProgress"],
      [{ conditions: [] }, "InProgress"],
      [{ conditions: [ready("True", 1)] }, "InProgress"],
      [{ conditions: [ready("True")] }, "InProgress"],
      [{ conditions: [ready("Unknown", 2)] }, "InProgress"],
      [{ conditions: [ready("False", 2), stalled(1)] }, "InProgress"],
      [{ conditions: [ready("False", 2), stalled(2)] }, "Failed"],
      [{ conditions: [ready("True", 2)] }, "Current"],
      [{ conditions: [ready("True")], observedGeneration: 2 }, "Current"],
    ])("judges %j as %s", async (status, expected) => {
      const checker = await compileHealthChecks(readyAtCurrentGeneration([flux]));
      expect(checker.healthOf({ ...widget(status), ...flux }).status).toBe(expected);
    });
  },
);
