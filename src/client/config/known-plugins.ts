// The exec plugins whose kubeconfigs need more than a fixed start, and what their tools write there.

export interface PluginOption {
  /** Its spellings. It takes one value. */
  names: string[];
  value: RegExp;
  /**
   * Whether it may stand before the subcommand. There the value of an option that the program does
   * not know yet would be taken for the subcommand.
   */
  global?: boolean;
}

/** None of its options and variables names a file, a server, a program or stored credentials. */
export interface KnownPlugin {
  command: string;
  subcommand: string[];
  options: PluginOption[];
  variables: Map<string, RegExp>;
}

/** Neither an option, nor a `file://` or `https://` value, whose content the AWS CLI would read. */
const name = /^[a-z\d][\w.-]*$/i;
const region = /^[a-z][a-z\d-]*$/;
const role = /^arn:[\w:+=,.@/-]+$/;

const awsVariables = new Map([
  ["AWS_REGION", region],
  ["AWS_DEFAULT_REGION", region],
  ["AWS_STS_REGIONAL_ENDPOINTS", /^(regional|legacy)$/],
]);

export const knownPlugins: readonly KnownPlugin[] = [
  {
    command: "aws",
    subcommand: ["eks", "get-token"],
    options: [
      { names: ["--region"], value: region, global: true },
      { names: ["--output"], value: /^json$/, global: true },
      { names: ["--cluster-name"], value: name },
      { names: ["--cluster-id"], value: name },
      { names: ["--role-arn", "--role"], value: role },
    ],
    variables: awsVariables,
  },
  {
    command: "aws-iam-authenticator",
    subcommand: ["token"],
    options: [
      { names: ["--region"], value: region },
      { names: ["--cluster-id", "-i"], value: name },
      { names: ["--role", "-r"], value: role },
    ],
    variables: awsVariables,
  },
];
