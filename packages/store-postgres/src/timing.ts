/** How often a host proves to the server, and to itself, that its link works. */
export const heartbeatMs = 3000;

/** A host gives its sessions up when the server has left a statement on its link unanswered for this long. */
export const silenceMs = 10_000;

/** After the server starts, earlier owners keep their sessions until even one that is cut off has given them up. */
export const restartGraceMs = heartbeatMs + silenceMs + 2000;

/** The server ends a silent link after this long. By then its host has had time to stop its agents. */
export const evictionMs = 25_000;

/** How long a call that is safe to repeat waits for the server to come back. */
export const outageMs = 15_000;

/** The pause between two tries to reach the server. */
export const retryMs = 250;
