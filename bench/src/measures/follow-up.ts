import type { Measure } from "../harness/measure.ts";
import { claudeSdkResume } from "../routes/claude-sdk.ts";
import { codexSdk } from "../routes/codex-sdk.ts";
import { agents, onEveryRoute, timeTurn } from "../routes/contenders.ts";
import { Quiz } from "../stage/quiz.ts";

const column = "Result, ms";
const rivals = {
  claude: { of: claudeSdkResume.name, atMost: 1 / 8 },
  codex: { of: codexSdk.name, atMost: 1 / 2.5 },
};

/** One more turn in an open session. The first turn is part of the warm-up. */
export const measures: Measure[] = agents.map(({ agent, title }) => ({
  name: `follow-up-${agent}`,
  title: `A follow-up turn on ${title}`,
  warmUp: 5,
  rounds: 36,
  targets: [{ of: "floor", atMost: 1.2 }, rivals[agent]].map((bound) => ({ column, contender: "Drover", ...bound })),
  charted: column,
  contenders: (stage) =>
    onEveryRoute(stage, agent, async (client) => {
      const chat = await client.open();
      stage.defer(async () => chat.close?.());
      const quiz = new Quiz();
      return () => timeTurn(chat, quiz.next());
    }),
}));
