import { Command } from "commander";
import { describe, expect, it } from "vitest";
import { define } from "../../src/cli/commands/install.js";
import { podSettingsOf } from "../../src/cli/flags/install-flags.js";
import { configured, installObjects } from "../../src/controller/install/install-objects.js";
import { isAggregated, isTeamRole } from "../../src/controller/install/team-role.js";

const image = "registry.example/keelson:1";

function settings(line: string) {
  const command = new Command().exitOverride().configureOutput({ writeErr: () => {} });
  define(command);
  return podSettingsOf(command.parse(line.split(" "), { from: "user" }));
}

const after = (lines: string[], objects = installObjects({ image, shards: 2 })) =>
  lines.reduce((it, line) => configured(it, settings(line)), objects);
const podsOf = (objects) =>
  objects.filter(({ kind }) => kind === "Deployment").map((it) => it.spec.template.spec);

describe("the controller's flags", () => {
  it.each([
    [["--concurrency 8", "--concurrency 4"], "--concurrency=4"],
    [["--allow-exec a", "--allow-exec b --allow-exec a"], "--allow-exec=a --allow-exec=b"],
    [
      ["--allow-notify a.example", "--allow-notify *.b.example"],
      "--allow-notify=a.example --allow-notify=*.b.example",
    ],
    [["--allow-exec a --allow-exec b", "--unset allow-exec=a"], "--allow-exec=b"],
    [["--allow-exec a", "--allow-exec b --unset allow-exec"], "--allow-exec=b"],
    [["--log-level warn --concurrency 8", "--log-level warn"], "--concurrency=8 --log-level=warn"],
  ])("after %j are %s in every shard", (lines, args) => {
    const added = podsOf(after(lines)).map(({ containers }) => containers[0].args.slice(6));
    expect(added).toEqual([args.split(" "), args.split(" ")]);
  });

  it("replace those that someone wrote as two words", () => {
    const objects = installObjects({ image });
    podsOf(objects)[0].containers[0].args.push("--concurrency", "8", "--allow-exec", "a");
    expect(after(["--no-wait"], objects).filter(isTeamRole).map(isAggregated)).toEqual([false]);
    const [pod] = podsOf(after(["--concurrency 4 --unset allow-exec"], objects));
    expect(pod.containers[0].args.slice(4)).toEqual(["--concurrency=4"]);
  });
});

it("changes nothing when the same settings are given again", () => {
  const line = "--toleration a --toleration b=c:NoExecute --image-pull-secret x --env A=1";
  expect(after([line, "--toleration a", line])).toEqual(after([line]));
});

it("unsets one item, and returns it to its default", () => {
  const [pod] = podsOf(
    after([
      "--toleration a:NoSchedule --toleration a:NoExecute --toleration b --limits cpu=2,memory=8Gi",
      "--unset toleration=a --unset limits=memory",
    ]),
  );
  expect(pod.tolerations).toEqual([{ key: "b", operator: "Exists" }]);
  expect(pod.containers[0].resources.limits).toEqual({ cpu: "2", memory: "3584Mi" });
});

it.each([
  ["--concurency 8", /Did you mean --concurrency/],
  ["--concurrency 0", /from 1 to 1000/],
  ["--log-level verbose", /debug, info, warn/],
  ["--allow-notify https://a.example/hook", /--allow-notify.*is invalid/],
  ["--shard 1/2", /unknown option/],
  ["--limits memory=512m", /a unit such as Mi/],
  ["--limits memory=2GB", /an amount such as/],
  ["--requests mem=1Gi", /The resources are/],
  ["--requests memory=8Gi", /above its limit of 3584Mi/],
  ["--toleration a:Noschedule", /The effects are/],
  ["--node-selector pool", /KEY=VALUE/],
  ["--image-pull-secret Regcred", /lower-case/],
  ["--unset leader-elect", /Name one of/],
  ["--crds-only --allow-exec aws", /cannot be used with/],
])("refuses %s", (line, message) => {
  expect(() => after([line])).toThrow(message);
});
