import { readFile } from "node:fs/promises";
import { describe, expect, it } from "vitest";
import { keelson } from "../support/command.js";

describe.concurrent("the command line", () => {
  it("shows its version", async () => {
    const { version } = JSON.parse(await readFile("package.json", "utf8"));
    expect(await keelson(["--version"])).toEqual({ code: 0, stdout: `${version}\n`, stderr: "" });
  });

  it.each([
    "--help",
    "help apply",
    "diff -h",
    "delete --help",
    "history -h",
    "rollback -h",
    "get -h",
    "test -h",
    "types -h",
  ])("%s has examples", async (line) => {
    const { code, stdout } = await keelson(line.split(" "));
    expect(code).toBe(0);
    expect(stdout).toMatch(/Examples:\n {2}# .*\n {2}keelson /);
  });

  // There is no kubeconfig and no file x, so each of these is found before anything is read.
  it.each([
    ["aply", /Did you mean apply/],
    ["apply Shop -f x", /lower-case/],
    ["apply shop", /no input/],
    ["apply shop -f x -k x", /cannot be used with/],
    ["apply shop -k x -k y", /only once/],
    ["apply shop -f - -f -", /only once/],
    ["apply shop -f x --timeout 5", /--timeout.*not a duration/],
    ["apply shop -f x --max-deletes 150%", /--max-deletes/],
    ["apply shop -f x --concurrency 0", /--concurrency/],
    ["apply shop -f x --context=", /is empty/],
    ["apply shop -f x --waves 1", /--waves needs --contexts/],
    ["apply shop -f x --contexts a --context b", /cannot be used with/],
    ["list --as-group dev", /needs a user/],
    ["delete shop --contexts a,b", /once for each --context/],
    ["sandbox --contexts a", /See 'keelson sandbox --help'/],
    ["delete shop", /add --yes/],
    ["apply shop -f - --patch -", /only once/],
    ["apply shop --chart x --atomic", /Use --rollback-on-failure/],
    ["apply shop --chart x --install", /installs and upgrades alike/],
    ["apply shop ./chart", /apply SET --chart CHART/],
    ["upgrade --install shop ./chart", /apply SET --chart CHART/],
    ["uninstall shop", /keelson delete SET/],
    ["diff shop --revision 1 -f x", /cannot be used with/],
    ["rollback shop 0", /as keelson history lists/],
    ["get shop --values --notes", /cannot be used with/],
    ["types", /no input/],
    ["types -f x --from-cluster", /cannot be used with/],
  ])("refuses %s", async (line, message) => {
    const { code, stdout, stderr } = await keelson(line.split(" "));
    expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
    expect(stderr).toMatch(message);
    expect(stderr.match(/error:/g)).toHaveLength(1);
  });

  it("answers a usage error with a document when JSON is asked for", async () => {
    const { code, stdout } = await keelson(["apply", "shop", "--timeout", "x", "-o=json"]);
    expect(code).toBe(2);
    expect(JSON.parse(stdout).error.code).toBe("InvalidInput");
  });
});
