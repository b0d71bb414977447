// Reads a Dockerfile and a .dockerignore. Whatever it does not know is an error, never skipped.

/** Gives `{ name, text }` for each instruction. */
export function instructionsOf(dockerfile) {
  if (/^#\s*(syntax|escape)\s*=/im.test(dockerfile)) throw unknown("a parser directive");
  const joined = dockerfile.replace(/^\s*(#.*)?\n/gm, "").replace(/\\\n/g, "");
  return joined
    .trim()
    .split("\n")
    .map((line) => {
      const [, name, text] = /^\s*(\S+)\s*(.*)/.exec(line);
      return { name: name.toUpperCase(), text };
    });
}

/** The groups of `form`, which an instruction must match. */
export function parse({ name, text }, form) {
  const found = form.exec(text);
  if (!found) throw unknown(`${name} ${text}`);
  return found.slice(1);
}

/** Tells whether a file is in the build's context. The last pattern that matches decides. */
export function contextFilter(dockerignore) {
  const lines = dockerignore.split("\n").filter((line) => line && !line.startsWith("#"));
  const rules = lines.map((line) => {
    if (!/^!?[\w.*-]+(\/[\w.*-]+)*$/.test(line) || line.includes("**")) throw unknown(line);
    const pattern = line.replace("!", "").replaceAll(".", "\\.").replaceAll("*", "[^/]*");
    return { keeps: line.startsWith("!"), pattern: new RegExp(`^${pattern}(/|$)`) };
  });
  return (path) => rules.findLast(({ pattern }) => pattern.test(path))?.keeps ?? true;
}

export function unknown(what) {
  return new Error(`the trial cannot carry out "${what}"; add it to scripts/image-trial`);
}
