import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** Does `work`, and gives the CPU time that this process took meanwhile, in all its threads. */
export async function withCpu<Value>(work: () => Promise<Value>): Promise<{ value: Value; cpuMs: number }> {
  // Otherwise each contender pays for the garbage of the one before it.
  setFlagsFromString("--expose-gc");
  runInNewContext("gc()");
  const before = process.cpuUsage();
  const value = await work();
  const { user, system } = process.cpuUsage(before);
  return { value, cpuMs: (user + system) / 1000 };
}
