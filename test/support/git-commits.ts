// Writes commits and tags straight into a bare repository, as a push would.
import { execFile, execFileSync } from "node:child_process";

/** `null` deletes a file or folder. */
export type Files = Record<string, string | Buffer | null | { link: string }>;

/** No configuration of the machine or of its user. */
export const plainGitEnv = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_GLOBAL: "/dev/null",
};

const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];

export function bareRepository(path: string, initFlags: string[] = []) {
  const env = plainGitEnv;
  const init = ["init", "--quiet", "--bare", "--template=", "--initial-branch=main"];
  execFileSync("git", [...init, ...initFlags, path], { env });

  /** Runs git in the repository with this input, and gives its output, trimmed. */
  const pipe = (input: string | Buffer, ...args: string[]) =>
    new Promise<string>((resolve, reject) => {
      const child = execFile("git", ["-C", path, ...author, ...args], { env }, (error, stdout) =>
        error ? reject(error) : resolve(stdout.trim()),
      );
      child.stdin!.on("error", () => {}).end(input);
    });
  const git = (...args: string[]) => pipe("", ...args);
  const tipOf = (branch: string) =>
    git("for-each-ref", "--format=%(objectname) %(tree) %(parent)", `refs/heads/${branch}`);
  let commits = 0;

  return {
    path,
    git,
    pipe,
    /** Changes these files, and gives the commit. A new branch starts at `main`. */
    async commit(files: Files, { branch = "main", amend = false } = {}): Promise<string> {
      const [tip, tree, parent] = ((await tipOf(branch)) || (await tipOf("main"))).split(" ");
      const from = amend ? parent : tip;
      const stream = [
        `commit refs/heads/${branch}\nmark :1\n`,
        `committer Test <test@example.com> ${Math.floor(Date.now() / 1000)} +0000\n`,
        ...data(`Commit ${++commits}`),
        from ? `from ${from}\n` : "",
        tree ? `M 040000 ${tree} ""\n` : "",
        ...Object.entries(files).flatMap(([name, file]) => change(JSON.stringify(name), file)),
        "\nget-mark :1\n",
      ];
      const input = Buffer.concat(stream.map((part) => Buffer.from(part)));
      return pipe(input, "fast-import", "--quiet", "--force");
    },
    /** Sets or moves a tag. */
    async tag(name: string, { annotated = false, at = "main" } = {}): Promise<void> {
      await git("tag", "--force", ...(annotated ? ["--message", name] : []), name, at);
    },
  };
}

function change(path: string, file: Files[string]) {
  if (file === null) return [`D ${path}\n`];
  return typeof file === "object" && "link" in file
    ? [`M 120000 inline ${path}\n`, ...data(file.link)]
    : [`M 100644 inline ${path}\n`, ...data(file)];
}

function data(content: string | Buffer) {
  return [`data ${Buffer.byteLength(content)}\n`, content, "\n"];
}
