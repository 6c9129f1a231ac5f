// Runs inside the sandbox: forwards a loopback port to the gateway's socket.
import { closeSync } from 'node:fs';
import { connect, createServer } from 'node:net';

const [socket = '', port] = process.argv.slice(2);

createServer({ allowHalfOpen: true }, (client) => {
  const gateway = connect({ path: socket, allowHalfOpen: true });
  client.pipe(gateway).pipe(client);
  client.on('error', () => gateway.destroy());
  gateway.on('error', () => client.destroy());
  // The shell that started it waits for the end of its output.
}).listen(Number(port), '127.0.0.1', () => closeSync(1));
process.on('SIGTERM', () => {});
