export function markdown({ title, rows }) {
  const columns = Object.keys(rows[0]);
  const lines = [columns, columns.map(() => "---"), ...rows.map(Object.values)];
  return `### ${title}\n\n${lines.map((cells) => `| ${cells.join(" | ")} |\n`).join("")}`;
}

const panelWidth = 440;
const barStart = 165;
const longestBar = 205;
const line = 18;

/** An SVG with a panel of bars for each result, two abreast. Each panel has its own scale. */
export function chart(results) {
  const panels = results.filter(({ groups }) => groups).map(panel);
  const panelHeight = Math.max(0, ...panels.map(({ height }) => height));
  const width = panelWidth * Math.min(panels.length, 2);
  const height = panelHeight * Math.ceil(panels.length / 2);
  const placed = panels.map(({ shapes }, index) => {
    const [x, y] = [(index % 2) * panelWidth, Math.floor(index / 2) * panelHeight];
    return `<g transform="translate(${x} ${y})">\n${shapes.join("\n")}\n</g>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12" fill="#1f2328" role="img">
<title>Wall time in seconds; shorter is better</title>
<rect width="100%" height="100%" fill="#fff"/>
${placed.join("\n")}
</svg>
`;
}

function panel({ title, groups }) {
  const longest = Math.max(...groups.flatMap(({ bars }) => bars.map((bar) => bar.seconds || 0)));
  const shapes = [text(12, 24, title, 'font-weight="bold" font-size="14"')];
  let y = 52;
  for (const { name, bars } of groups) {
    shapes.push(text(12, y, name, 'font-weight="bold"'));
    for (const { label, seconds } of bars) {
      const length = Math.ceil((seconds / longest) * longestBar) || 0;
      const colour = label === "keelson" ? "#0969da" : "#afb8c1";
      shapes.push(
        text(barStart - 6, y, label, 'text-anchor="end"'),
        `<rect x="${barStart}" y="${y - 11}" width="${length}" height="14" fill="${colour}"/>`,
        text(barStart + length + 6, y, isNaN(seconds) ? "failed" : `${seconds.toFixed(2)} s`),
      );
      y += line;
    }
    y += line / 2;
  }
  return { shapes, height: y };
}

function text(x, y, content, attributes = "") {
  const escaped = content.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return `<text x="${x}" y="${y}" ${attributes}>${escaped}</text>`;
}
