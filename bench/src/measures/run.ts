import { fileURLToPath } from "node:url";
import type { Contender, Measure } from "../harness/measure.ts";
import { agents } from "../routes/contenders.ts";
import { recordDrover } from "../routes/floor.ts";
import { Quiz } from "../stage/quiz.ts";
import type { Site } from "../stage/stage.ts";
import { droverScript, timeProgram } from "../start/program.ts";

const floorScript = fileURLToPath(new URL("../floor/script.js", import.meta.url));
const prompts = { "Small prompt, ms": 100, "1 MB prompt, ms": 1_000_000 };

/** The command from start to exit, with the prompt on stdin. */
export const measures: Measure[] = agents.map(({ agent, title }) => ({
  name: `run-${agent}`,
  title: `\`drover run\` on ${title}, start to exit`,
  warmUp: 1,
  rounds: 12,
  async contenders(stage) {
    const site = await stage.site(agent);
    return [
      script("floor", site, [floorScript, JSON.stringify(await recordDrover(agent, site))]),
      script("`drover run`", await stage.site(agent), [droverScript, "run", agent]),
    ];
  },
}));

function script(name: string, site: Site, args: readonly string[]): Contender {
  return {
    name,
    async sample() {
      const figures: Record<string, number> = {};
      for (const [column, bytes] of Object.entries(prompts)) {
        const question = new Quiz().next(bytes);
        figures[column] = await timeProgram({ site, args }, question.prompt, (answer) => question.check(answer));
      }
      return figures;
    },
  };
}
