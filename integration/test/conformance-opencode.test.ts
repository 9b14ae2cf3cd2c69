import { conform } from "./conformance.ts";

conform({
  agent: "opencode",
  otherModel: { chosen: "offline/offline-2", called: "offline-2" },
  notOffered: {
    verbatim:
      "It has no switch for its slash commands, so the driver puts an invisible character before a leading `/`.",
    history: "ACP has no request for a session's record, and the driver does not build one from the replay.",
    steer: "It has no request for steering, so the host queues the message.",
    "tool-failure": "It reports a command as completed whatever the exit code.",
    retry: "It retries without saying so, and the cut text stays in front of the answer.",
    usage: "It counts only the last model call of a turn.",
  },
});
