// Owns the session `shared` until its input ends.
import { once } from "node:events";
import type { Site } from "../stage/stage.ts";
import { hostAt } from "./host.ts";

const site: Site = JSON.parse(process.argv[2]!);
const host = await hostAt(site);
await host.open({ id: "shared", cwd: site.cwd });
console.log("ready");
await once(process.stdin.resume(), "end");
await host.close();
