import { codexSubject } from "../support/access-codex.ts";
import { accessMatrix } from "../support/access-matrix.ts";

accessMatrix(codexSubject);
