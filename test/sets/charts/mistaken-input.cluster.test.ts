import { describe, it } from "vitest";
import { chartOf } from "../../support/charts.js";
import { configMap, secret } from "../../support/objects.js";
import { failure, scenario } from "../../support/scenario.js";

const objects = [
  secret("db", { password: "{{ .Values.password | default (randAlphaNum 16) }}" }),
  configMap("app", { size: "{{ .Values.size }}" }),
];
const values = { password: "hunter22" };

describe.concurrent("an upgrade", () => {
  it.for([
    ["another chart", { ...chartOf([objects[1]], values), name: "blog" }, "not blog", "adopt"],
    ["a masked value", chartOf(objects, { password: "***" }), "password is ***", "rerender"],
    ["none of the values in its Secrets", chartOf(objects), "none were given", "rerender"],
  ])("with %s is refused, unless it is meant", async ([, mistaken, text, option], t) => {
    const { set, link } = await scenario(t);
    await set.apply(chartOf(objects, values));
    link.requests.length = 0;
    const { code, message } = await failure(set.apply(mistaken));
    t.expect([code, link.writes()]).toEqual(["Refused", []]);
    t.expect(message).toContain(text);
    t.expect(message).toContain(`--${option}`);
    await set.apply(mistaken, { [option]: true });
    t.expect((await set.history()).revisions).toHaveLength(2);
  });

  it("warns when it drops all its other values", async (t) => {
    const { set } = await scenario(t);
    await set.apply(chartOf(objects, { size: 2 }));
    const warnings = [];
    const onEvent = ({ type, message }) => type === "warning" && warnings.push(message);
    await set.apply(chartOf(objects), { onEvent });
    t.expect(warnings).toContainEqual(t.expect.stringContaining("defaults replace them"));
  });
});
