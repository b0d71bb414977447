import { spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { load } from "js-yaml";
import { describe, expect, it, onTestFinished } from "vitest";

import { withField } from "../../src/objects/field-path.js";
import { program } from "../support/programs.js";

const read = (path: string) => readFileSync(path, "utf8");
const files = ["github", "gitlab"].map((name) => `examples/workflows/${name}.yaml`);
const [github, gitlab] = files.map((path) => load(read(path)));
const jq = await program("jq");

it("shows the workflows as they are", () => {
  const blocks = [
    ...read("docs/guides/plan-on-pull-requests.md").matchAll(/^```yaml\n(.*?)^```/gms),
  ];
  expect(blocks.map(([, text]) => text)).toEqual(files.map(read));
});

const gitlabScript = (job: string) =>
  [gitlab.default.before_script.at(-1), ...gitlab[job].script].join("\n");

it("passes actionlint and shellcheck", async () => {
  const [actionlint, shellcheck] = await Promise.all(["actionlint", "shellcheck"].map(program));
  for (const { stdout, status } of [
    spawnSync(actionlint, [`-shellcheck=${shellcheck}`, files[0]]),
    spawnSync(shellcheck, ["--shell=bash", "-"], { input: gitlabScript("plan") }),
    spawnSync(shellcheck, ["--shell=bash", "-"], { input: gitlabScript("apply") }),
  ])
    expect([String(stdout), status]).toEqual(["", 0]);
});

/** Each answers from `world.json`, and writes down what would leave the job. */
const standIns = String.raw`
world() { jq -er --arg key "$1" '.[$key]' world.json; }
serve() {
  case "$*" in
    *body*@comment.md*) echo "$*" > sent ;;
    *) world "$1" ;;
  esac
}
gh() {
  if [ "$1" = run ]; then printf %s "$(world artifact)" > prod.plan; return; fi
  if [ "$2" = --paginate ]; then shift; fi
  serve "$(cut -d / -f 4- <<< "$2")" "$@"
}
curl() {
  case $6 in
    */artifacts/*) printf %s "$(world artifact)" ;;
    *) serve "$(sed -E 's,^api/(projects/1/)?,,; s,\?.*,,' <<< "$6")" "$@" ;;
  esac
}
git() {
  case $1 in
    rev-parse) world "$2" ;;
    merge-base | diff) world isUpToDate > /dev/null ;;
  esac
}
keelson() {
  if [ "$2" = apply ]; then cp prod.plan applied; return; fi
  echo '$(touch injected)'
  if [ "$(world status)" != 2 ]; then printf plan > prod.plan; fi
  return "$(world status)"
}`;

const marker = `<!-- keelson 9 ${hash("sha256", "plan")} -->\n`;
const common = { status: 1, isUpToDate: true, artifact: "plan", HEAD: "head", FETCH_HEAD: "merge" };
const comments = (ours, theirs) => [
  { id: 1, ...theirs, body: `<!-- keelson 8 ${"0".repeat(64)} -->` },
  { id: 2, ...ours, body: `${marker}The plan` },
];
const step = (job: string, name: string) =>
  github.jobs[job].steps.find((it) => it.name === name).run;
const head = { sha: "head", repo: { full_name: "a/b" } };

const services = {
  GitHub: {
    // The comment's step runs after the plan's has failed too.
    plan: `${step("plan", "Check the branch")}
      set +e; (set -e; ${step("plan", "Plan")}); status=$?; set -e
      SUM=$(cut -d = -f 2 output || true); ${step("plan", "Comment")} exit $status`,
    apply: step("apply", "Fetch the plan") + step("apply", "Apply"),
    env: () => ({
      ...github.env,
      ...{ GITHUB_REPOSITORY: "a/b", GITHUB_SHA: "merge", GITHUB_RUN_ID: "9", PULL: "7" },
      ...{ GITHUB_OUTPUT: "output", CREDENTIAL: "login", KUBECONFIG: "kubeconfig" },
    }),
    keys: { pull: "pulls/7", comments: "issues/7/comments" },
    world: {
      "pulls/7": { state: "open", head },
      "issues/7/comments": comments({ user: { login: "github-actions[bot]" } }, { user: {} }),
      "git/ref/heads/main": { object: { sha: "merge" } },
      "commits/merge/pulls": [
        { number: 7, merged_at: "now", merge_commit_sha: "merge", base: { ref: "main" }, head },
      ],
      "git/commits/head": { tree: { sha: "tree" } },
      "git/commits/merge": { tree: { sha: "tree" } },
      "actions/runs/9": {
        ...{ conclusion: "success", event: "pull_request", path: ".github/workflows/keelson.yaml" },
        ...{ head_sha: "head", head_repository: { full_name: "a/b" } },
      },
    },
    refusals: {
      "git/ref/heads/main object sha": /moved on/,
      "commits/merge/pulls 0 merge_commit_sha": /not the merge/,
      "commits/merge/pulls 0 head repo full_name": /not the merge/,
      "git/commits/merge tree sha": /behind main/,
      "issues/7/comments 1 body": /no plan/,
      "actions/runs/9 conclusion": /successful run/,
      "actions/runs/9 head_sha": /successful run/,
      "actions/runs/9 path": /successful run/,
      artifact: /not the one/,
    },
  },
  GitLab: {
    plan: gitlabScript("plan"),
    apply: gitlabScript("apply"),
    env: (job) => ({
      ...{ CI_API_V4_URL: "api", CI_PROJECT_ID: "1", CI_DEFAULT_BRANCH: "main", CI_JOB_ID: "9" },
      ...{ CI_MERGE_REQUEST_IID: "7", CI_COMMIT_SHA: job === "plan" ? "head" : "merge" },
      ...{ READ_KUBECONFIG: "read", WRITE_KUBECONFIG: "write" },
    }),
    keys: { pull: "merge_requests/7", comments: "merge_requests/7/notes" },
    world: {
      user: { id: 5 },
      "merge_requests/7": { state: "opened", sha: "head" },
      "merge_requests/7/notes": comments({ author: { id: 5 } }, { author: { id: 6 } }),
      "repository/commits/merge/merge_requests": [
        {
          ...{ iid: 7, state: "merged", sha: "head", squash_commit_sha: "merge" },
          ...{ target_branch: "main", source_project_id: 1, target_project_id: 1 },
        },
      ],
      "jobs/9": {
        ...{ status: "success", name: "plan", commit: { id: "head" } },
        ref: "refs/merge-requests/7/head",
      },
    },
    refusals: {
      FETCH_HEAD: /moved on/,
      "repository/commits/merge/merge_requests 0 state": /not the merge/,
      "repository/commits/merge/merge_requests 0 source_project_id": /not the merge/,
      "merge_requests/7/notes 1 body": /no plan/,
      "jobs/9 status": /successful job/,
      "jobs/9 commit id": /successful job/,
      "jobs/9 ref": /successful job/,
      artifact: /not the one/,
    },
  },
};

describe.each(Object.entries(services))(
  "on %s",
  (name, { env, keys, world, refusals, ...jobs }) => {
    /** Runs a job's scripts in a world where the field at `path` has `value`. */
    function run(job: "plan" | "apply", path = "unused", value: unknown = "other") {
      const cwd = mkdtempSync(join(tmpdir(), "keelson-workflow-"));
      onTestFinished(() => rmSync(cwd, { recursive: true }));
      const changed = withField({ ...common, ...world }, path.split(" "), value);
      writeFileSync(join(cwd, "world.json"), JSON.stringify(changed));
      const PATH = [dirname(jq), process.env.PATH].join(delimiter);
      const args = ["-eo", "pipefail", "-c", `${standIns}\n${jobs[job]}`];
      const options = { cwd, env: { PATH, KEELSON_PLAN_KEY: "key", ...env(job) } };
      const { status, stdout, stderr } = spawnSync("bash", args, options);
      const [sent, comment, applied] = ["sent", "comment.md", "applied"].map((file) =>
        existsSync(join(cwd, file)) ? read(join(cwd, file)) : undefined,
      );
      return { status, log: `${stdout}${stderr}`, sent, comment, applied };
    }

    it.each([0, 1])("updates its own comment when diff exits %i", (status) => {
      expect(run("plan", "status", status)).toMatchObject({
        status: 0,
        sent: expect.stringMatching(/\/2 --\w+ (PATCH|PUT)/),
        comment: `${marker}$(touch injected)\n`,
      });
    });

    it("posts a first comment", () => {
      expect(run("plan", keys.comments, []).sent).toContain("POST");
    });

    it("comments and then fails when diff exits 2", () => {
      const { status, sent, comment } = run("plan", "status", 2);
      expect([status, !!sent, comment]).toEqual([1, true, expect.stringContaining("9 none -->")]);
    });

    it("makes no plan of a branch that is behind, or after the merge", () => {
      expect(run("plan", "isUpToDate", false)).toMatchObject({ status: 1, sent: undefined });
      expect(run("plan", `${keys.pull} state`)).toMatchObject({ status: 1, sent: undefined });
    });

    it("applies the plan of the comment", () => {
      expect(run("apply")).toMatchObject({ status: 0, applied: "plan" });
    });

    it.each(Object.entries(refusals))("applies nothing with another %s", (path, message) => {
      const log = expect.stringMatching(message);
      expect(run("apply", path)).toMatchObject({ status: 1, applied: undefined, log });
    });

    it.runIf(name === "GitLab")("applies nothing if the branch was behind", () => {
      expect(run("apply", "isUpToDate", false)).toMatchObject({ status: 1, applied: undefined });
    });
  },
);
