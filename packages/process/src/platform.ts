import { DroverError } from "@drover/core";

/** Throws `unsupported` where the descendants of a process cannot be found, and so could not be stopped. */
export function requireSupportedPlatform(): void {
  if (process.platform === "linux" || process.platform === "darwin") return;
  const remedy = "Use Linux or macOS; on Windows, use WSL.";
  throw new DroverError("unsupported", `Drover cannot supervise processes on ${process.platform}. ${remedy}`);
}
