import { features } from "../support/features.ts";

features({ agent: "opencode", usageAfter: "call", reportsCost: false, asks: false });
