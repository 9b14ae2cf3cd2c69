import { features } from "../support/features.ts";

features({ agent: "gemini", usageAfter: "turn", reportsCost: false, asks: false });
