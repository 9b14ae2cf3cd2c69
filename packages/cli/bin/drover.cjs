#!/usr/bin/env node
// Not a build product, so that package managers can link it before the first build.
const { main } = require("../dist/index.cjs");

void main(process.argv.slice(2)).then((exitCode) => (process.exitCode = exitCode));
