// Reads the Secret that holds a source's login, for Git and for chart repositories.
import { invalidInput } from "../objects/errors.js";
import { decodeText } from "../objects/text.js";
import { basicLogin } from "../oci/docker-config.js";
import { getRequired } from "./source-object.js";
import { granted, type SourceContext } from "./source.js";

export interface LoginSecret {
  /** Names it in messages. */
  subject: string;
  uid: string;
  textOf: (key: string) => string | undefined;
}

export async function readLoginSecret(name: string, context: SourceContext): Promise<LoginSecret> {
  const { data = {}, metadata } = await getRequired(context, "Secret", name);
  const subject = `Secret/${granted(context, "cluster").namespace}/${name}`;
  // `echo` and editors end a file with a line break, which no login has. ssh reads no key with CRLF.
  const textOf = (key: string): string | undefined =>
    data[key] &&
    decodeText(Buffer.from(data[key], "base64"), `${subject}: ${key}`)
      .replaceAll("\r\n", "\n")
      .replace(/\n$/, "");
  return { subject, uid: metadata.uid ?? "", textOf };
}

/** The Authorization header for its username and password, if it has them. */
export function basicLoginIn({ subject, textOf }: LoginSecret): string | undefined {
  const [username, password] = ["username", "password"].map(textOf);
  if (username === undefined && password === undefined) return undefined;
  if (username !== undefined && password !== undefined) return basicLogin(username, password);
  const advice = "a token goes in password, with any username";
  throw invalidInput(`${subject} needs both of the keys username and password; ${advice}`);
}
