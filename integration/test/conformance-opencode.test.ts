import { conform, overAcp } from "./conformance.ts";

conform({
  agent: "opencode",
  otherModel: { chosen: "offline/offline-2", called: "offline-2" },
  notOffered: {
    ...overAcp,
    steer: "It has no request for steering, so the host queues the message.",
  },
});
