// The files of the page. They are the same for everyone and hold no data, so they need no token.

/** What the bundler makes of src/web/page. */
export interface PageBundle {
  script: string;
  styles: string;
}

const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Keelson</title>
<link rel="icon" href="/icon.svg">
<link rel="stylesheet" href="/page.css">
<script type="module" src="/page.js"></script>
<body><noscript>This page needs JavaScript. In a terminal, run keelson fleet list.</noscript></body>
</html>
`;

const icon = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
<rect width="32" height="32" rx="7" fill="#14507a"/>
<path d="M7 9c0 8 4 12 9 12s9-4 9-12M16 12v14" fill="none" stroke="#fff" stroke-width="3" stroke-linecap="round"/>
</svg>
`;

/** Any other path is the address of a view, which the script draws. */
export function fileAt(path: string, { script, styles }: PageBundle): [type: string, text: string] {
  if (path === "/page.js") return ["text/javascript", script];
  if (path === "/page.css") return ["text/css", styles];
  return path === "/icon.svg" ? ["image/svg+xml", icon] : ["text/html", html];
}
