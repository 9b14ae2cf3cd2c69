import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { contentStyles } from "./styles/content.ts";
import { layoutStyles } from "./styles/layout.ts";
import { themeStyles } from "./styles/theme.ts";

/**
 * Serves the console at `/` and its files under `/assets/`, and gives `undefined` for any other request. None of it is
 * secret, so it needs no token. The page expects the API at `/v1` on the same origin.
 */
export function consoleHandler(): (request: Request) => Promise<Response | undefined> {
  return async (request) => {
    if (request.method !== "GET" && request.method !== "HEAD") return undefined;
    const { pathname } = new URL(request.url);
    if (pathname === "/") return respond(page, "text/html");
    if (pathname === "/assets/console.css") return respond(themeStyles + layoutStyles + contentStyles, "text/css");
    const source = await readModule(pathname);
    return source === undefined ? undefined : respond(source, "text/javascript");
  };
}

const libraries = ["preact", "preact/hooks", "preact/jsx-runtime"];
const libraryPath = (name: string) => `/assets/${name}.js`;
const importMap = JSON.stringify({ imports: Object.fromEntries(libraries.map((name) => [name, libraryPath(name)])) });

/** The compiled modules that are meant for a browser. No dot is allowed in a name, so none can lead elsewhere. */
const ownModule = /^\/assets\/((?:client|client\/[\w-]{1,64}|console\/page\/[\w-]{1,64})\.js)$/;

async function readModule(pathname: string): Promise<string | undefined> {
  const library = libraries.find((name) => libraryPath(name) === pathname);
  if (library) return readFile(createRequire(import.meta.url).resolve(library), "utf8");
  const file = ownModule.exec(pathname)?.[1];
  if (!file) return undefined;
  return readFile(new URL(`../${file}`, import.meta.url), "utf8").catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
    return undefined;
  });
}

const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Drover</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/assets/console.css">
<script type="importmap">${importMap}</script>
<script type="module" src="/assets/console/page/main.js"></script>
<body><noscript>The console needs JavaScript.</noscript></body>
</html>
`;

const policy = [
  "default-src 'none'",
  `script-src 'self' 'sha256-${createHash("sha256").update(importMap).digest("base64")}'`,
  "style-src 'self'",
  "connect-src 'self'",
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

function respond(body: string, type: string): Response {
  return new Response(body, {
    headers: {
      "content-type": `${type}; charset=utf-8`,
      "content-security-policy": policy,
      "x-content-type-options": "nosniff",
      "referrer-policy": "no-referrer",
      "cache-control": "no-cache",
    },
  });
}
