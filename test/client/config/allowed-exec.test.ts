import { dump } from "js-yaml";
import { expect, it } from "vitest";
import { loadInlineConfig } from "../../../src/client/config/inline-kubeconfig.js";
import { kubeconfigOf } from "../fixtures.js";

const aws = "aws eks get-token";
const arn = "arn:aws:iam::111122223333:role/team/deployer";
const written = "aws --region eu-west-1 eks get-token --cluster-name shop_1 --output json";
const regional = "AWS_STS_REGIONAL_ENDPOINTS=regional";

/** Loads a kubeconfig that runs `NAME=VALUE command arguments`. */
function load(entries: string | string[], line: string) {
  const words = line.split(" ");
  const variables = words.splice(
    0,
    words.findIndex((word) => !word.includes("=")),
  );
  const env = variables.map((it) => it.split("=")).map(([name, value]) => ({ name, value }));
  const [command, ...args] = words;
  const exec = { apiVersion: "client.authentication.k8s.io/v1beta1", command, args, env };
  const config = loadInlineConfig(dump(kubeconfigOf({}, { exec })), {
    allowExec: [entries].flat(),
  });
  const plugin = config.access().login.exec!;
  const assignments = Object.entries(plugin.env).map((pair) => pair.join("="));
  return [...assignments, plugin.command, ...plugin.args].join(" ");
}

it.each<[string | string[], string]>([
  [aws, written],
  [aws, `${written} --role ${arn}`],
  [aws, "aws --region=us-gov-west-1 eks get-token --cluster-id 0a1b-2c"],
  [aws, `${regional} ${aws} --output json --cluster-name a --region eu-west-1 --role-arn ${arn}`],
  [`/usr/bin/${aws}`, `/usr/bin/${written}`],
  [[aws, `AWS_PROFILE=prod ${aws}`], `AWS_PROFILE=prod ${written}`],
  [`${aws} --role-arn ${arn}`, `${written} --role ${arn}`],
  [`${aws} --profile prod`, `${written} --profile prod`],
  [
    "aws-iam-authenticator token",
    `${regional} AWS_DEFAULT_REGION=eu-west-1 aws-iam-authenticator token -i a -r ${arn}`,
  ],
  [`${aws} --no-cli-pager`, `${aws} --no-cli-pager --cluster-name a`],
  ["gke-gcloud-auth-plugin", "gke-gcloud-auth-plugin --use_application_default_credentials"],
  ["kubelogin get-token", "kubelogin get-token --login workloadidentity --server-id 6dae42f8"],
  ["MODE=a plugin token", "MODE=a plugin token --for b"],
])("%j allows %s", (entries, line) => expect(load(entries, line)).toBe(line));

it.each([
  [aws, "aws --region eu-west-1 s3 ls eks get-token", "exec is not"],
  [aws, "aws --region eks get-token", "exec is not"],
  [aws, "aws --region eu-west-1 eks update-kubeconfig", "exec is not"],
  [aws, "aws --cluster-name s3 --cluster-id ls eks get-token", "this --cluster-name"],
  [aws, "aws eks --cluster-name list-clusters get-token", "this --cluster-name"],
  [aws, `${written} help`, "exec is not"],
  [aws, "aws --profile CANARY eks get-token", "this --profile"],
  [aws, `${written} --endpoint-url=https://CANARY.test`, "this --endpoint-url"],
  [aws, `${written} --debug`, "this --debug"],
  [aws, `${written} --prof CANARY`, "this --prof"],
  [aws, `${aws} --cluster-name file:///CANARY`, "this --cluster-name"],
  [aws, `${aws} --region CANARY.test/`, "this --region"],
  [aws, `${aws} --region --debug`, "this --region"],
  [aws, `AWS_PROFILE=CANARY ${written}`, "this AWS_PROFILE"],
  [aws, `AWS_CONFIG_FILE=/CANARY ${written}`, "this AWS_CONFIG_FILE"],
  [aws, `${regional} PATH=/CANARY ${written}`, "this PATH"],
  [aws, `AWS_REGION=CANARY.test/ ${written}`, "this AWS_REGION"],
  [`AWS_PROFILE=prod ${aws}`, `AWS_PROFILE=CANARY ${written}`, "the allowed AWS_PROFILE"],
  [`AWS_PROFILE=prod ${aws}`, written, "the allowed AWS_PROFILE"],
  [`${aws} --role-arn ${arn}`, written, "the allowed --role-arn"],
  [`${aws} --role-arn ${arn}`, `${aws} --role-arn ${arn} --role ${arn}2`, "this --role"],
  [`${aws} --profile prod`, `${aws} --profile --region eu-west-1 prod`, "this --region"],
  [
    "aws-iam-authenticator token",
    "aws-iam-authenticator token -i a --config /CANARY",
    "this --config",
  ],
  ["plugin token", "plugin --region eu-west-1 token", "exec is not"],
  ["plugin token", `${regional} plugin token`, "this AWS_STS_REGIONAL_ENDPOINTS"],
])("%j refuses %s", (entry, line, what) => {
  expect(() => load(entry, line)).toThrow(new RegExp(`^(?!.*CANARY).*${what}`));
});
