// Runs inside the sandbox: forwards a loopback port to the gateway's socket.
import { closeSync, openSync } from 'node:fs';
import { connect, createServer } from 'node:net';

const [socket = '', port] = process.argv.slice(2);

createServer({ allowHalfOpen: true }, (client) => {
  const gateway = connect({ path: socket, allowHalfOpen: true });
  client.pipe(gateway).pipe(client);
  client.on('error', () => gateway.destroy());
  gateway.on('error', () => client.destroy());
}).listen(Number(port), '127.0.0.1', () => {
  // The shell that started it waits for the end of its output. Node aborts if a socket gets that descriptor.
  closeSync(1);
  openSync('/dev/null', 'w');
});
process.on('SIGTERM', () => {});
