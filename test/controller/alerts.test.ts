import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { alerts, dashboardQueries, promtool } from "./monitoring.js";

test("the alert rules are valid, and each is tested and documented", async () => {
  const output = await promtool(["check", "rules", "monitoring/alerts.yaml"]);
  expect(output).toContain(`SUCCESS: ${alerts.length} rules found`);
  for (const page of [
    "test/controller/alerts.promtool.yaml",
    "docs/guides/monitor-the-controller.md",
  ])
    for (const { alert } of alerts) expect(readFileSync(page, "utf8")).toContain(alert);
});

test("the alerts fire when they should, and only then", async () => {
  const output = await promtool(["test", "rules", "test/controller/alerts.promtool.yaml"]);
  expect(output).toContain("SUCCESS");
});

test("the dashboard's queries are valid", async () => {
  const check = (queries) => {
    const rules = queries.map(({ expr }, at) => ({ record: `query_${at}`, expr }));
    return promtool(["check", "rules"], { groups: [{ name: "dashboard", rules }] });
  };
  expect(await check(dashboardQueries)).toContain(`SUCCESS: ${dashboardQueries.length} rules`);
  await expect(check([{ expr: "sum(" }])).rejects.toThrow("parse error");
});
