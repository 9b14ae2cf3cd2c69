/** What the fake agent says in one turn. A prompt is this, as JSON. */
export interface Speech {
  readonly messages: number;
  /** In each message. */
  readonly deltas: number;
  readonly deltaBytes: number;
}

/** One short message. */
export const brief: Speech = { messages: 1, deltas: 1, deltaBytes: 20 };

/** The deltas of the message at `index`. Each holds its own place, so a reader can tell a lost or moved one. */
export function deltasOf({ deltas, deltaBytes }: Speech, index: number): string[] {
  return Array.from({ length: deltas }, (_, place) => `${index}.${place} `.padEnd(deltaBytes, "x"));
}

/** The deltas of each message. */
export function* messagesOf(speech: Speech): Generator<string[]> {
  for (let index = 0; index < speech.messages; index++) yield deltasOf(speech, index);
}
