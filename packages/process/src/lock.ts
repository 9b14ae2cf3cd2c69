import { createHash } from "node:crypto";
import { once } from "node:events";
import { constants, open } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { requireSupportedPlatform } from "./platform.ts";

/**
 * Takes a lock that the kernel holds for this process, so that a crash frees it at once. Gives the function that frees
 * it, or undefined if it is taken. On Linux it spans one network namespace, and on macOS one user.
 */
export async function takeMachineLock(name: string): Promise<(() => Promise<void>) | undefined> {
  requireSupportedPlatform();
  const key = `drover-${createHash("sha256").update(name).digest("hex")}`;
  try {
    return await (process.platform === "linux" ? bindName(key) : lockFile(key));
  } catch (error) {
    if (error instanceof Error && "code" in error && (error.code === "EADDRINUSE" || error.code === "EAGAIN"))
      return undefined;
    throw error;
  }
}

/** Only one socket can have a name in the abstract namespace, and the name leaves no file behind. */
async function bindName(key: string): Promise<() => Promise<void>> {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen({ path: `\0${key}`, exclusive: true }).unref(), "listening");
  return () => server[Symbol.asyncDispose]();
}

async function lockFile(key: string): Promise<() => Promise<void>> {
  const O_EXLOCK = 0x20;
  const file = await open(join(tmpdir(), key), constants.O_CREAT | constants.O_NONBLOCK | O_EXLOCK, 0o600);
  return () => file.close();
}
