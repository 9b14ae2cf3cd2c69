import { scriptedDriver, workspace } from "@drover/testing";
import { onTestFinished } from "vitest";
import { createHost, memoryStore } from "../src/index.ts";

/** A host with one scripted driver and one open session, closed when the test ends. */
export async function setup(script?, { host: hostOptions = {}, open = {}, driver: driverOptions = {} } = {}) {
  const space = await workspace();
  const driver = scriptedDriver(script, driverOptions);
  const store = memoryStore();
  const host = await createHost({ drivers: { agent: driver }, store, ...hostOptions });
  onTestFinished(async () => {
    await host.close();
    await space.close();
  });
  const session = await host.open({ cwd: space.cwd, ...open });
  return { space, driver, store, host, session };
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** The first event of a type, past or future. */
export async function eventOf(source, type) {
  for await (const event of source.events?.({ follow: true }) ?? source) if (event.type === type) return event;
  throw new Error(`No ${type} came.`);
}

export const resultOf = async (session, input, options?) => (await session.send(input, options)).result;

/** Hangs on a prompt that starts with "hang", and echoes any other. */
export const echoOrHang = (prompt, turn) => {
  if (!prompt.startsWith("hang")) return `echo ${prompt}`;
  turn.stream("so far");
  return turn.hang();
};
