// Classifies the words in a phase, condition type or reason, by stem and ending.

type Meaning = "failure" | "underWay" | "success";

const failure =
  /^(fail(?!over|back|safe)|oom|killed|unbound|err(or.*)?$|degrad|unhealth|invalid|reject|denied|refus|crash|broken|abort|cancel|unavail|unreach|unready|unsched|unsupport|unauthor|forbid|unable|timeout|timed|exceed|lost|missing|offline|red$|critical|fatal|terminal$|stuck|stall|expired|conflict|inconclusive|disconnect|misconfig|exception|blocked|unresolv|violat|insufficient|incompat|mismatch)/;
const underWay = /^(progress|queued|init$|yellow$|unknown$|wait|partial|submitted|requested)/;
const success =
  /^(ready|available|synced|synchronized|accepted|programmed|installed|healthy|reconciled|succe|established|admitted|deployed|applied|valid(ated)?$|configured|initiali[sz]ed|provisioned|bound|complete|finished|done|resolved|created|registered|connected|online|operational|green$|ok$|running|active$|serving|issued|promoted|stable|compliant)/;
/** These end in -ing, and yet are a state of rest or the name of a thing. */
const notWork =
  /^(running|serving|working|listening|replicating|streaming|watching|operating|passing|monitoring|archiving|succeeding|warning|logging|networking|binding|routing|peering|string|setting|mapping|existing|nothing)$/;
const negations = new Set(["no", "non", "not", "without", "0"]);

/** `NotReady`, `DEPLOYED_NOT_READY` and `not ready` alike, in lower case. */
export function wordsOf(text: string): string[] {
  const words = text.slice(0, 200).match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? [];
  return words.map((word) => word.toLowerCase());
}

/** The worst meaning of any word in the text. */
export function meaningOf(text: string): Meaning | undefined {
  const words = wordsOf(text);
  const joined = words.join("");
  if (/backoff|outofsync|outofdate|notfound|^down$/.test(joined)) return "failure";
  if (joined === "new") return "underWay";
  const meanings = words.map((word, index): Meaning | undefined => {
    const isNegated = negations.has(words[index - 1] ?? "");
    if (failure.test(word)) return isNegated ? "success" : "failure";
    if (success.test(word)) return isNegated ? "failure" : "success";
    // In `ProvisioningSucceeded` the work is over.
    const isOver = success.test(words[index + 1] ?? "");
    const isWork = underWay.test(word) || (word.endsWith("ing") && !notWork.test(word));
    return isWork && !isOver && !isNegated ? "underWay" : undefined;
  });
  const worst = (["failure", "underWay", "success"] as const).find((it) => meanings.includes(it));
  return worst ?? (/uptodate|insync/.test(joined) ? "success" : undefined);
}
