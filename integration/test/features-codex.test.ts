import { features } from "../support/features.ts";

features({ agent: "codex", usageAfter: "call", reportsCost: false, asks: true });
