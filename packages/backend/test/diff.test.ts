import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { changesSince, discardBaseline, requireGitWorkspace, takeBaseline } from "../src/diff/index.ts";

let top, repo, baselines;

beforeEach(() => {
  top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "drover-diff-")));
  repo = join(top, "repo");
  baselines = join(top, `drover-baselines-${process.geteuid()}`);
  for (const name of Object.keys(process.env)) if (name.startsWith("GIT_")) vi.stubEnv(name, undefined);
  for (const name of ["HOME", "XDG_CONFIG_HOME", "TMPDIR"]) vi.stubEnv(name, top);
  fs.writeFileSync(join(top, ".gitconfig"), "[user]\nname=Test\nemail=test@example.com\n");
  sh("git init -q repo", top);
});

afterEach(() => {
  vi.unstubAllEnvs();
  fs.rmSync(top, { recursive: true });
});

const sh = (script, cwd = repo, input = "") =>
  execFileSync("sh", ["-ec", script], { cwd, input, stdio: "pipe" }).toString();
const commit = "git add -A; git commit -qm work";
const listed = ({ files }) => files.map(({ change, path }) => `${change} ${path}`);
const fingerprint = () => sh("find .git -type f -exec cksum {} + | sort");

async function diffOf(script, cwd = repo) {
  const baseline = await takeBaseline(cwd);
  sh(script, cwd);
  return changesSince(cwd, baseline);
}

test("only the turn's changes count, the patch replays them, and the repository stays as it was", async () => {
  sh(`for f in edited gone dirty staged mode link folder touched; do echo $f > $f; done; mkdir was; echo x > was/x
      printf 'caf\\351\\n' > 'latin [1]'; echo '*.log' > .gitignore; ${commit}
      echo stashed > dirty; git stash -q; echo before >> dirty; echo before >> edited; echo new > untracked
      echo before >> staged; git add staged; echo local > .git/info/exclude; mkdir ../git; echo global > ../git/ignore
      cp -a . ../copy`);
  const before = fingerprint();
  const diff = await diffOf(`echo after >> edited; rm gone; chmod +x mode; ln -sf edited link; touch touched
      rm folder; mkdir folder; echo x > folder/x; rm -r was; ln -s folder was; printf '\\0\\1\\377' > binary
      printf 'th\\351\\n' >> 'latin [1]'; echo 'diff --git a b' > '-ü "*\n'; touch a.log local global`);
  expect(listed(diff)).toEqual([
    'added -ü "*\n',
    "added binary",
    "modified edited",
    "deleted folder",
    "added folder/x",
    "deleted gone",
    "modified latin [1]",
    "modified link",
    "modified mode",
    "added was",
    "deleted was/x",
  ]);
  expect(diff.truncated).toBeUndefined();
  expect(diff.patch).toContain(" before\n+after\n");
  expect(fingerprint()).toEqual(before);
  sh("git apply", join(top, "copy"), diff.patch);
  const tree = "git add -A; git write-tree";
  expect(sh(tree, join(top, "copy"))).toBe(sh(tree));
});

test("a folder of a linked worktree, with commits by the agent", async () => {
  sh(`mkdir 'sü*b'; echo 1 > 'sü*b/a'; echo 1 > outside; ${commit}; git worktree add -q ../linked`);
  const cwd = join(top, "linked/sü*b");
  await requireGitWorkspace(cwd);
  const diff = await diffOf(`echo 2 > a; echo 2 > ../outside; ${commit}; git gc -q; echo 3 > b`, cwd);
  expect(listed(diff)).toEqual(["modified a", "added b"]);
  sh("git apply -R", cwd, diff.patch);
  expect(sh("ls; cat a ../outside", cwd)).toBe("a\n1\n2\n");
});

const conflict = `${commit}; git checkout -qb other; echo 2 > a; ${commit}; git checkout -q -; echo 3 > a; ${commit}`;
test.each([
  ["no commit", "true"],
  ["SHA-256", `rm -rf .git; git init -q --object-format=sha256; ${commit}`],
  ["a split index", `${commit}; git update-index --split-index`],
  ["assume-unchanged", `${commit}; git update-index --assume-unchanged a`],
  ["a sparse index", `mkdir far; echo 1 > far/b; ${commit}; git sparse-checkout set --cone --sparse-index near`],
  ["skip-worktree", `${commit}; git update-index --skip-worktree a`],
  ["a merge conflict", `${conflict}; git merge other || true`],
  ["converted line ends", `git config core.autocrlf true; ${commit}; rm a; git checkout -q a`],
  ["the temporary folder inside", `${commit}; mv .git a ..; cd ..; rmdir repo; ln -s . repo`],
])("a repository with %s", async (_, prepare) => {
  sh(`echo 1 > a; ${prepare}`);
  const diff = await diffOf("echo more >> a");
  expect(listed(diff)).toEqual(["modified a"]);
  expect(diff.patch.match(/^[+-](?!\+\+|--).*/gm)).toEqual(["+more"]);
});

test("an edit that keeps the size, just after a commit, is seen", async () => {
  sh(`echo 1 > a; ${commit}`);
  expect(listed(await diffOf("echo 2 > a"))).toEqual(["modified a"]);
});

test("nothing that is configured runs: in the repository, the user's settings, submodules or the baseline", async () => {
  const ran = join(top, "ran");
  const plant = (file, name) => {
    const program = join(top, name);
    fs.writeFileSync(program, `#!/bin/sh\necho ${name} >> ${ran}\nexit 1\n`, { mode: 0o755 });
    fs.mkdirSync(`${program}-hooks`);
    fs.copyFileSync(program, `${program}-hooks/post-index-change`);
    const core = `[core]\nfsmonitor=${program}\nhooksPath=${program}-hooks\npager=${program}\n`;
    const diff = `[diff]\nexternal=${program}\n[diff "x"]\ntextconv=${program}\ncommand=${program}\n`;
    fs.appendFileSync(file, `${core}${diff}[filter "x"]\nclean=${program}\n[filter "y"]\nprocess=${program}\n`);
  };
  const fill = `printf 'a filter=x diff=x\nb filter=y\n' > .gitattributes; echo 1 > a; echo 1 > b; ${commit}`;
  sh(`git init -q module; (cd module; ${fill}); git submodule -q add ./module; mkdir in; touch in/c; ${fill}
      git init -q nested; (cd nested; ${fill}); git init -q unborn`);
  plant(join(repo, ".git/config"), "own");
  plant(join(top, ".gitconfig"), "user");
  for (const name of ["module", "nested"]) plant(join(repo, name, ".git/config"), name);

  await requireGitWorkspace(join(repo, "in"));
  const baseline = await takeBaseline(repo);
  plant(join(baselines, fs.readdirSync(baselines)[0], "config"), "baseline");
  sh("for f in a b module/a module/b nested/a; do echo 2 > $f; done");
  expect(listed(await changesSince(repo, baseline))).toEqual(["modified a", "modified b"]);
  expect(fs.existsSync(ran)).toBe(false);

  // Plain git does set them off.
  sh(
    "git status || true; git -C module status || true; git -C nested status || true; git init -q ../p; git -C ../p status",
  );
  expect(new Set(fs.readFileSync(ran, "utf8").trim().split("\n"))).toEqual(
    new Set(["own", "user", "module", "nested"]),
  );
});

test("a patch over the limit leaves whole files out, and still applies", async () => {
  const baseline = await takeBaseline(repo);
  const sizes = { a: 1, b: 9 << 20, c: 1, d: 33 << 20 };
  for (const [name, size] of Object.entries(sizes))
    fs.writeFileSync(join(repo, name), Buffer.alloc(size, `${randomBytes(40).toString("hex")}\n`));
  const diff = await changesSince(repo, baseline);
  expect(diff).toMatchObject({ truncated: true, files: { length: 4 } });
  expect(sh("git apply -R; ls", repo, diff.patch)).toBe("b\nd\n");
});

test("a baseline serves another process, until it is discarded or stale", async () => {
  const [stale, baseline] = [await takeBaseline(repo), await takeBaseline(repo)];
  expect(await changesSince(repo, baseline)).toEqual({ files: [], patch: "" });
  sh("touch a");
  const script = `import(process.argv[1]).then((diff) => diff.changesSince(".", process.argv[2])).then(JSON.stringify).then(console.log)`;
  const built = new URL("../dist/diff/index.js", import.meta.url).href;
  const output = execFileSync(process.execPath, ["-e", script, built, baseline], { cwd: repo });
  expect(listed(JSON.parse(output))).toEqual(["added a"]);

  fs.utimesSync(join(baselines, stale.split(":")[0]), 0, 0);
  await discardBaseline(await takeBaseline(repo));
  await expect(changesSince(repo, stale)).rejects.toThrow(/is gone/);
  expect(fs.readdirSync(baselines)).toEqual([baseline.split(":")[0]]);
});

test("bad input is refused with its cause", async () => {
  const refusal = (text) => ({ code: "invalid_options", message: expect.stringContaining(text) });
  const forged = `../repo:${"0".repeat(40)}`;
  await expect(changesSince(repo, forged)).rejects.toMatchObject(refusal("not one that Drover made"));
  await discardBaseline(forged);
  sh("mkdir out; echo out > .gitignore; mkdir ../plain");
  await expect(requireGitWorkspace(join(repo, "out"))).rejects.toMatchObject(refusal("ignores"));
  for (const cwd of [join(top, "plain"), join(repo, ".git")]) {
    await expect(requireGitWorkspace(cwd)).rejects.toMatchObject(refusal("needs a git workspace"));
  }
  fs.mkdirSync(baselines, { recursive: true });
  fs.chmodSync(baselines, 0o755);
  await expect(takeBaseline(repo)).rejects.toMatchObject(refusal("private"));
  vi.stubEnv("PATH", top);
  await expect(requireGitWorkspace(repo)).rejects.toMatchObject({ code: "not_installed" });
});

test("a turn that removes an ignore rule has not added the files that it covered", async () => {
  sh(
    `printf '.env\n*.log\n' > .gitignore; ${commit}; echo secret > .env; mkdir logs; echo secret > logs/old.log; sleep 0.05`,
  );
  const diff = await diffOf("rm .gitignore; echo new > logs/new.txt");
  expect(listed(diff)).toEqual(["deleted .gitignore", "added logs/new.txt"]);
  expect(diff.patch).not.toContain("secret");
});
