// The flags that several kinds of source have.
import { filesIn, type GivenValues } from "./helm/given-values.js";
import {
  granted,
  type Content,
  type Source,
  type SourceContext,
  type SourceFlag,
} from "./source.js";

export interface ValuesFlags {
  values?: string[];
  set?: string[];
  setString?: string[];
  setFile?: string[];
  /** The library's values, in place of the flags. */
  given?: GivenValues;
}

export interface RegistryFlags {
  signedBy?: string[];
  plainHttp?: boolean;
}

export const valuesFlags: SourceFlag[] = [
  {
    syntax: "--values <file>",
    help: "A file of a chart's values, or - for stdin; repeatable",
    repeatable: true,
    mistakenAs: "--filename",
  },
  { syntax: "--set <key=value>", help: "A value, as in Helm; repeatable", repeatable: true },
  { syntax: "--set-string <key=value>", help: "A value that stays a string", repeatable: true },
  { syntax: "--set-file <key=file>", help: "A file's text as a value", repeatable: true },
];

export const registryFlags: SourceFlag[] = [
  {
    syntax: "--signed-by <key.pub>",
    help: "Require a cosign signature by this key; repeatable, and any one will do",
    repeatable: true,
  },
  { syntax: "--plain-http", help: "Reach an OCI registry without TLS" },
];

export const pathFlag: SourceFlag = {
  syntax: "--path <folder>",
  help: "The folder in the repository or artifact (default: its root)",
};

export function valuesOf({ values, set, setString, setFile, given }: ValuesFlags): GivenValues {
  return given ?? { valuesFiles: values, set, setString, setFile };
}

/** A folder of a repository or an artifact, whose chart takes the values from the flags. */
export function folderSource(
  flags: ValuesFlags,
  load: (context: SourceContext) => Promise<Content>,
): Source {
  const given = valuesOf(flags);
  return {
    paths: filesIn(given),
    runsProgram: true,
    async load(context) {
      granted(context, "local");
      const { withGivenValues } = await import("./tree/tree-values.js");
      return withGivenValues(given, context, () => load(context));
    },
  };
}
