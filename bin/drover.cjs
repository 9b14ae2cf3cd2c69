#!/usr/bin/env node
const { main } = require("drover/cli");

void main(process.argv.slice(2)).then((exitCode) => (process.exitCode = exitCode));
