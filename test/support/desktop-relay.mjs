// The MCP relay as a desktop editor runs it: without this variable, its program would open a window instead.
if (process.env.ELECTRON_RUN_AS_NODE !== '1') process.exit(1);
await import('../../dist/mcp-relay.js');
