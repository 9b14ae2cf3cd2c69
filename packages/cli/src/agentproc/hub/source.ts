import { messageOf } from "@drover/core";

/** Where the hub is read from. */
export interface Source {
  readonly ref: string;
  /** The address of the folder that holds the profiles. */
  readonly files: string;
  /** The address of the repository's tree. */
  readonly listing: string;
}

const maxBytes = 4 * 1024 * 1024;
const timeoutMs = 30_000;

/** The hub at `AGENTPROC_HUB_REF`, on jsDelivr or on the mirror at `DROVER_HUB_URL`. */
export function hubSource(env: NodeJS.ProcessEnv): Source {
  const ref = env.AGENTPROC_HUB_REF || "main";
  if (!ref.split("/").every((part) => /^\w[\w.+-]*$/.test(part))) {
    throw new Error(`AGENTPROC_HUB_REF must name a branch, a tag or a commit, and is ${JSON.stringify(ref)}`);
  }
  const mirror = env.DROVER_HUB_URL ? baseAddress(env.DROVER_HUB_URL) : undefined;
  const repository = `gh/jeffkit/agentproc@${ref}`;
  return {
    ref,
    files: `${mirror ?? "https://cdn.jsdelivr.net"}/${repository}/hub`,
    listing: `${mirror ?? "https://data.jsdelivr.com"}/v1/packages/${repository}`,
  };
}

function baseAddress(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== url.origin + url.pathname) {
    throw new Error("DROVER_HUB_URL must be an http or https address, with no login, query or fragment");
  }
  return url.href.replace(/\/$/, "");
}

/** Whether this can be a profile's name: one path segment, on any system. Folders that start with `_` hold helpers. */
export function isProfileName(name: string): boolean {
  return /^[a-z\d][\w.-]{0,99}$/i.test(name);
}

/** Downloads one file, within limits of size and time. Undefined means that the hub has no such file. */
export async function download(url: string): Promise<Buffer | undefined> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(timeoutMs) });
    if (response.ok) return await readBounded(response);
    await response.body?.cancel();
    if (response.status === 404) return undefined;
    throw new Error(`HTTP ${response.status}`);
  } catch (error) {
    // Fetch says only "fetch failed", and keeps the reason in `cause`.
    const reason = messageOf(error instanceof Error ? (error.cause ?? error) : error) || "no connection";
    throw new Error(`could not download ${url}: ${reason}`, { cause: error });
  }
}

async function readBounded({ body }: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new Error("it is larger than 4 MiB");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
