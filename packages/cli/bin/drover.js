#!/usr/bin/env node
// Not a build product, so that package managers can link it before the first build.
import { main } from "../dist/index.js";

process.exitCode = await main(process.argv.slice(2));
