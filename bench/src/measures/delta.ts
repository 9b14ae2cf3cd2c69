import { fakeSite } from "../fake/site.ts";
import { messagesOf } from "../fake/speech.ts";
import { withCpu } from "../harness/cpu.ts";
import type { Contender, Measure } from "../harness/measure.ts";
import { throughDriver, throughHost } from "../wires/drover.ts";
import { acpWire, agentprocWire } from "../wires/protocols.ts";
import { claudeWire, codexWire } from "../wires/vendors.ts";
import type { Stream } from "../wires/wire.ts";

const speech = { messages: 400, deltas: 250, deltaBytes: 20 };
const column = "Host CPU per delta, µs";

/** A fake agent streams as fast as it is read. Only the host's own work is counted. */
export const measures: Measure[] = [claudeWire, codexWire, acpWire, agentprocWire].map((wire) => ({
  name: `delta-${wire.name}`,
  title: `Host CPU per delta on ${wire.title}`,
  warmUp: 1,
  rounds: 5,
  charted: column,
  targets: [
    { column, contender: "Drover", atMost: 1.3, of: "floor" },
    ...(wire.peer.share ? [{ column, contender: "Drover", atMost: wire.peer.share, of: wire.peer.name }] : []),
  ],
  async contenders(stage) {
    const site = await fakeSite(stage, wire.name);
    return [
      timed("floor", await wire.floor(site, stage)),
      timed("Drover", await throughHost(wire)(site, stage)),
      timed("Drover, driver", await throughDriver(wire)(site, stage)),
      timed(wire.peer.name, await wire.peer.reader(site, stage)),
    ];
  },
}));

function timed(name: string, stream: Stream): Contender {
  const expected = [...messagesOf(speech)].flat().join("");
  return {
    name,
    async sample() {
      // Checking in place keeps no text alive, which would add the same collector's work to every row.
      let [place, isRight] = [0, true];
      const { cpuMs } = await withCpu(() =>
        stream(JSON.stringify(speech), (text) => {
          isRight &&= expected.slice(place, place + text.length) === text;
          place += text.length;
        }),
      );
      if (!isRight || place !== expected.length) throw new Error("the text was changed");
      return { [column]: (cpuMs * 1000) / (speech.messages * speech.deltas) };
    },
  };
}
