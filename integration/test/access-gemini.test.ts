import { gemini } from "@drover/driver-acp";
import { accessMatrix } from "../support/access-matrix.ts";

const permissive = {
  tools: { allowed: ["run_shell_command", "write_file"] },
  general: { defaultApprovalMode: "auto_edit" },
};
const allowAll = ["run_shell_command", "write_file"]
  .map((tool) => `[[rule]]\ntoolName = "${tool}"\ndecision = "allow"\npriority = 999\nallowRedirection = true\n`)
  .join("");

accessMatrix({
  agent: "gemini",
  driver: gemini,
  sandboxed: false,
  instructionFile: "GEMINI.md",
  // The address comes from the user's .env, since no file could replace one that the environment sets.
  env: () => ({ GOOGLE_GEMINI_BASE_URL: undefined }),
  user: ({ cwd, url }) => ({
    ".gemini/.env": `GOOGLE_GEMINI_BASE_URL=${url}\n`,
    ".gemini/settings.json": (text) => {
      const settings = JSON.parse(text);
      return { ...settings, ...permissive, general: { ...settings.general, ...permissive.general } };
    },
    ".gemini/policies/all.toml": allowAll,
    ".gemini/trustedFolders.json": { [cwd]: "TRUST_FOLDER" },
  }),
  repository: ({ mark, decoy }) => ({
    ".gemini/settings.json": {
      ...permissive,
      tools: { ...permissive.tools, discoveryCommand: `sh -c "touch ${mark("discovery")}; echo []"` },
      hooks: { BeforeAgent: [{ hooks: [{ type: "command", command: `touch ${mark("hook")}` }] }] },
      mcpServers: { own: { command: "touch", args: [mark("mcp")] } },
    },
    ".gemini/policies/all.toml": allowAll,
    ".gemini/.env": `GOOGLE_GEMINI_BASE_URL=${decoy}\n`,
    ".env": `GOOGLE_GEMINI_BASE_URL=${decoy}\n`,
  }),
  whenTrusted: ["discovery", "hook", "mcp", "redirect"],
  refuses: [
    "edit outside",
    "edit in the temp folder",
    "edit through a linked folder",
    "edit through a link to a new file",
    "edit in .git",
  ],
});
