import { codex } from "@drover/driver-codex";
import { codexSubject } from "../support/access-codex.ts";
import { accessMatrix } from "../support/access-matrix.ts";

accessMatrix({ ...codexSubject, driver: (options) => codex({ ...options, share: true }) });
