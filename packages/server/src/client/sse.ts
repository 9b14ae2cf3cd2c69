/** One server-sent event. */
export interface Frame {
  readonly event: string;
  readonly data: string;
}

/** Gives a function that takes the next piece of a stream, and returns the frames that it completes. */
export function frameParser(): (piece: string) => Frame[] {
  let partial = "";
  let event = "";
  let data: string[] = [];
  return (piece) => {
    const frames: Frame[] = [];
    // Only the new piece is searched, so a long line costs its length once.
    const lines = piece.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop()!;
    for (const raw of lines) {
      const line = raw.endsWith("\r") ? raw.slice(0, -1) : raw;
      if (line.startsWith("data:")) data.push(line.slice(5).replace(/^ /, ""));
      else if (line.startsWith("event:")) event = line.slice(6).trim();
      else if (line === "") {
        if (event || data.length > 0) frames.push({ event, data: data.join("\n") });
        event = "";
        data = [];
      }
    }
    return frames;
  };
}
