// A host in a process of its own, whose reader stalls for a whole turn. It prints its peak memory.
import { deltasOf, type Speech } from "../fake/speech.ts";
import type { Site } from "../stage/stage.ts";
import { checkResult, hostAt } from "./host.ts";

const { site, speech }: { site: Site; speech: Speech } = JSON.parse(process.argv[2]!);
const peakMb = (): number => (process.resourceUsage().maxRSS * 1024) / 1e6;

const host = await hostAt(site);
const session = await host.open({ cwd: site.cwd });
const turn = await session.send(JSON.stringify(speech));
let stalled: number | undefined;
let [messages, text, nextSeq] = [0, "", 0];
for await (const event of turn) {
  if (stalled === undefined) {
    await checkResult(turn, speech);
    stalled = peakMb();
  } else if (event.seq !== nextSeq) throw new Error(`event ${nextSeq} is missing`);
  nextSeq = event.seq + 1;
  if (event.type === "text.delta") text += event.text;
  if (event.type !== "message.completed") continue;
  if (text !== event.text || text !== deltasOf(speech, messages++).join(""))
    throw new Error(`message ${messages} is wrong`);
  text = "";
}
if (messages !== speech.messages) throw new Error(`${messages} of ${speech.messages} messages arrived`);
await host.close();
console.log(JSON.stringify({ "Peak while stalled, MB": stalled, "Peak after catching up, MB": peakMb() }));
