// A folder imports only from rows below its own.
const rows = [
  ["cli"],
  ["web"],
  ["controller", "sandbox"],
  ["project"],
  ["runtime", "fleet"],
  ["cluster"],
  ["sets"],
  ["apply"],
  ["sources"],
  ["client", "health", "oci"],
  ["masking", "net"],
  ["manifests"],
  ["async"],
  ["objects"],
  ["kubernetes"],
];

const direction = rows.flatMap((row, index) =>
  row.map((folder) => ({
    name: `${folder}-imports-downwards`,
    severity: "error",
    from: { path: `^src/${folder}/` },
    to: {
      path: "^src/",
      pathNot: `^src/(${[folder, ...rows.slice(index + 1).flat()].join("|")})/`,
    },
  })),
);

export default {
  forbidden: [
    ...direction,
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      to: { circular: true },
    },
    {
      name: "the-page-knows-only-the-protocol",
      severity: "error",
      from: { path: "^src/web/page/" },
      to: {
        path: "^src/",
        pathNot: "^src/(web/page/|web/protocol|objects/(grouping|phrases)|fleet/cluster-states)",
      },
    },
    {
      name: "no-io-in-pure-folders",
      severity: "error",
      from: { path: "^src/(objects|health|masking)/" },
      to: { path: "^(node:)?(fs|net|tls|https?|http2|child_process)(/|$)" },
    },
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
