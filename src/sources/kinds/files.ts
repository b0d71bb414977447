// The source `-f`: local files, folders and standard input.
import { readManifests } from "../read-manifests.js";
import { granted, type SourceKind } from "../source.js";

export const files: SourceKind<{ filename: string[]; recursive?: boolean }> = {
  name: "filename",
  flags: [
    {
      syntax: "-f, --filename <path>",
      help: "A file, a folder, or - for stdin; repeatable",
      repeatable: true,
      usage: ["-f FILE", "-f FOLDER", "-f -"],
    },
    { syntax: "-R, --recursive", help: "Read the folders within folders too" },
  ],
  open: ({ filename, recursive }) => ({
    paths: filename,
    async load(context) {
      granted(context, "local");
      return { objects: await readManifests(filename, { ...context, recursive }) };
    },
  }),
};
