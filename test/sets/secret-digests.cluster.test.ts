import { describe, it } from "vitest";
import { annotated, secret, widget, widgetCrd } from "../support/objects.js";
import { uniqueName } from "../support/sandbox.js";
import { outcomes, scenario } from "../support/scenario.js";

const digests = async (set) =>
  [...(await set.inventory({})).members.values()].map((it) => it.digest);

describe.concurrent("the values of a Secret", () => {
  it("leave no trace in the inventory, and a change to them is still applied", async (t) => {
    const [{ set, outside, live }, group] = [await scenario(t), `${uniqueName("g")}.example.com`];
    await outside([widgetCrd(group)]);
    const input = (password) => [
      secret("s", { password }),
      { ...widget(group, "w"), spec: { objects: [secret("inner", { password })] } },
    ];
    await set.apply(input("first"));
    const before = await digests(set);
    t.expect(outcomes(await set.apply(input("second")))).toEqual({
      "Secret/s": "configured",
      "Widget/w": "configured",
    });
    t.expect(atob((await live("Secret", "s")).data.password)).toBe("second");
    t.expect(before).toEqual([t.expect.any(String), t.expect.any(String)]);
    t.expect(await digests(set)).toEqual(before);
  });

  it("cost an unchanged run no dry run", async (t) => {
    const { set, link } = await scenario(t);
    const input = (password) => [
      secret("plain", { a: "x", empty: "" }),
      { ...secret("wrapped", {}), data: { a: "eHh4\neHh4\n" } },
      secret("once", { password }, annotated({ "keelson.dev/apply": "once" })),
      secret("ignored", { password }, annotated({ "keelson.dev/ignore": "/data/password" })),
    ];
    await set.apply(input("first"));
    link.requests.length = 0;
    await set.apply(input("second"));
    t.expect(link.requests.filter(({ path }) => /secrets.*dryRun/.test(path))).toEqual([]);
    link.requests.length = 0;
    await set.apply(input("second"));
    // The inventory, the members, and the revision, since no live value shows what was declared.
    t.expect(link.requests.map(({ method }) => method)).toEqual(["GET", "GET", "GET"]);
  });
});
