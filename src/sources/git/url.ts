// The URLs of Git repositories that a tenant may name, and those that the user may.
import { invalidInput } from "../../objects/errors.js";

const host = String.raw`(?:[A-Za-z0-9][A-Za-z0-9._-]*|\[[0-9A-Fa-f:.]+\])`;
const user = "[A-Za-z0-9_][A-Za-z0-9._+-]*@";
const path = "[A-Za-z0-9._~%+/][A-Za-z0-9._~%+/@=,()-]*";
const longestUrl = 2000;

/** HTTPS or SSH, with no password and nothing that could pass for an option. RE2 reads it too. */
export const gitUrlPattern: RegExp = new RegExp(
  `^(?:(?:https://|ssh://(?:${user})?)${host}(?::[0-9]{1,5})?/|${user}${host}:)${path}$`,
);

/** Over HTTP, a user's name is often a token. */
const logins = [/^(?!ssh:)[\w+.-]+:\/\/[^/]*@/i, /^ssh:\/\/[^/@]*:[^/]*@/i, /^[^/@:]*:[^/]*@.*:/];
const withPassword = /^[\w+.-]+:\/\/[^/:[]+:(?!\d*\/).*@/;
const localSchemes = /^(?:https?|ssh|git|file):\/\/[^-?#][^?#]*$/;

/** The last part of the path, without `.git`. */
export function repositoryNameOf(url: string): string {
  const parts = url.split(/[/\\:]/).map((part) => part.replace(/\.git$/, ""));
  return parts.findLast(Boolean) ?? url;
}

/** A refused URL is never quoted, since it may hold a password. */
export function checkGitUrl(url: string, { local }: { local: boolean }): void {
  if (url.length > longestUrl)
    throw invalidInput(`the Git URL is past the limit of ${longestUrl} characters`);
  if ([...logins, withPassword].some((login) => login.test(url))) {
    const place = local ? "give it to a credential helper of git" : "put it in the source's secret";
    throw invalidInput(`the Git URL holds a login; take that out, and ${place}`);
  }
  if (local ? isForUser(url) : isForTenant(url)) return;
  const forms = "https://host/path, ssh://user@host/path or user@host:path";
  throw invalidInput(
    `the Git URL is not allowed; write it as ${forms}, with no query${local ? ", or give a folder" : ""}`,
  );
}

function isForTenant(url: string): boolean {
  return gitUrlPattern.test(url) && (!url.includes("://") || URL.canParse(url));
}

/** `NAME::ADDRESS` and an unknown scheme would start a program of that name. */
function isForUser(url: string): boolean {
  if (/^$|^-|^[\w+.-]*::|\p{Cc}/u.test(url)) return false;
  return !url.includes("://") || localSchemes.test(url);
}
