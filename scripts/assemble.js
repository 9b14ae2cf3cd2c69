// Builds the root package, which is what `npm install GIT_URL` installs: every package but Temporal's, as `drover/NAME`.
// npm runs this with only the root's own dependencies installed, so it uses neither pnpm nor the workspace's links.
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { bundle } from "./bundle.js";
import { root } from "./pnpm.js";

// `prepare` also runs after each install in the workspace, which has no use for the result.
if (process.env.DROVER_WORKSPACE_INSTALL) process.exit(0);

const dist = join(root, "dist");
rmSync(dist, { recursive: true, force: true });
execFileSync("tsc", ["--project", join(root, "scripts/tsconfig.assemble.json")], { stdio: "inherit" });

/** @param {string} name */
const folderOf = (name) => join(dist, name, "src");

for (const name of readdirSync(dist)) {
  const manifest = join(dist, name, "package.json");
  cpSync(join(root, "packages", name, "package.json"), manifest);
  /** @type {{ scripts: { build: string } }} */
  const { scripts } = JSON.parse(readFileSync(manifest, "utf8"));
  if (name !== "cli" && scripts.build.includes("bundle.js")) await bundle(name, folderOf);
}

// The packages import each other by names that are not installed here.
for (const entry of readdirSync(dist, { recursive: true, encoding: "utf8" }).filter((file) => /\.[jt]s$/.test(file))) {
  const file = join(dist, entry);
  const linked = readFileSync(file, "utf8").replace(
    /(?<=from |import |import\()"@drover\/([\w-]+)(?:\/([\w-]+))?"/g,
    (_, name, subpath = "index") => `"./${relative(dirname(file), join(dist, name, "src", `${subpath}.js`))}"`,
  );
  writeFileSync(file, linked);
}

// The command takes the other packages in, so it needs them linked.
await bundle("cli", folderOf);
