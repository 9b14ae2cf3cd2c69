// An AgentProc program whose result is one line, of as many bytes as its argument says.
process.stdin.resume();
process.stdout.write(`{"type":"result","text":"${"x".repeat(Number(process.argv[2]))}"}\n`);
