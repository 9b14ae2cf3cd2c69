import { features } from "../support/features.ts";

features({ agent: "claude", usageAfter: "call", reportsCost: true, asks: true });
