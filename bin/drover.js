#!/usr/bin/env node
import { main } from "drover/cli";

process.exitCode = await main(process.argv.slice(2));
