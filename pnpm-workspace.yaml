packages:
  - packages/*
  - bench
  - examples
  - integration

catalog:
  "@types/pg": ^8.15.0
  "pg": ^8.16.0
  ai: ^6.0.0
  "@hono/node-server": ^1.19.9
  "playwright-core": ^1.66.1
  "@ag-ui/client": ^1.0.5
  "preact": ^11.3.0
  "hono": ^4.13.0
  "@agentclientprotocol/sdk": ^2.14.0
  "@anthropic-ai/claude-code": 2.1.358
  "@copilotkit/aimock": ^1.44.0
  "@google/gemini-cli": 0.72.0
  "@modelcontextprotocol/client": ^2.6.0
  "@modelcontextprotocol/sdk": ^1.32.3
  "@modelcontextprotocol/server": ^2.6.0
  "@openai/codex": 0.177.4
  "@opentelemetry/api": ^1.9.0
  "@opentelemetry/sdk-trace-node": ^2.0.0
  "@types/node": ^20.19.0
  "@zed-industries/agent-client-protocol": 0.4.5
  "agentproc": 0.14.0
  ajv: ^8.21.0
  commander: ^14.0.0
  execa: ^9.6.1
  fast-check: ^4.3.0
  fastest-levenshtein: ^1.0.16
  "libsql": ^0.5.29
  "opencode-ai": 1.19.5
  typescript: 7.1.2
  vitest: 4.1.12
  "yaml": ^2.8.0
  zod: ^4.6.7
confirmModulesPurge: false

engineStrict: true

# The only dependencies whose install scripts run. Each puts the agent's native binary in place.
onlyBuiltDependencies:
  - "@anthropic-ai/claude-code"
  - opencode-ai

overrides:
  # Version 2 needs Node 22.
  "@modelcontextprotocol/sdk>@hono/node-server": ^1.19.9
updateNotifier: false
