import { join } from "node:path";
import { median } from "../measure.js";
import { withTestbed } from "../testbed.js";
import { tools } from "../tools.js";
import { save, workload } from "../workload.js";

/**
 * What a history costs: the cases of `apply`, paired with the same run under --history 0, or by the
 * build of --against. The ratio is the median of the pairs', as the machine's speed varies by more.
 */
export async function run(options) {
  const {
    objects: [count],
    against,
  } = options;
  const inputs = await Promise.all(
    [0, 1].map((it) => save(join(options.scratch, `history-${it}`), workload(count, it))),
  );
  const results = [];
  for (const rtt of options.rtt) {
    const pairs = { Create: [], "No change": [], "1% changed": [] };
    const withPair = (use) =>
      withTestbed({ rtt }, (first) => withTestbed({ rtt }, (second) => use([first, second])));
    for (let run = 0; run < options.runs; run++) {
      console.error(`History, ${rtt} ms: run ${run + 1} of ${options.runs}`);
      await withPair(async (beds) => {
        pairs.Create.push(await timePair(beds, against, inputs[0], run));
        // Twelve changes fill the history, so that the last ones also drop a revision.
        for (let turn = 1; turn <= 12; turn++) {
          const input = inputs[turn % 2];
          const order = run + (turn >> 1);
          pairs["1% changed"].push(await timePair(beds, against, input, order));
          pairs["No change"].push(await timePair(beds, against, input, order));
        }
      });
    }
    const rows = Object.entries(pairs).map(([name, all]) => {
      const both = (field, digits) =>
        [0, 1].map((side) => median(all.map((it) => it[side][field])).toFixed(digits)).join(", ");
      return {
        Case: name,
        Pairs: all.length,
        "Seconds without, and with": both("seconds", 2),
        Ratio: median(all.map(([without, own]) => own.seconds / without.seconds)).toFixed(2),
        Requests: both("requests", 0),
      };
    });
    results.push({ title: `History, ${rtt === 0 ? "loopback" : `${rtt} ms round trip`}`, rows });
  }
  return results;
}

async function timePair(beds, against, input, order) {
  const pair = [];
  for (const side of order % 2 ? [1, 0] : [0, 1]) {
    const { kubeconfig, time } = beds[side];
    const argv = tools.keelson(input, kubeconfig);
    const without = against ? argv.with(1, against) : [...argv, "--history", "0"];
    pair[side] = await time(side === 0 ? without : argv);
    if (pair[side].failure) throw new Error(`keelson failed with ${pair[side].failure}`);
  }
  return pair;
}
