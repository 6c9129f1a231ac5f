// Runs inside the sandbox: forwards a loopback port to the gateway's socket while a command runs.
import { spawn } from 'node:child_process';
import { connect, createServer } from 'node:net';

const [socket = '', port, program = '', ...args] = process.argv.slice(2);

createServer({ allowHalfOpen: true }, (client) => {
  const gateway = connect({ path: socket, allowHalfOpen: true });
  client.pipe(gateway).pipe(client);
  client.on('error', () => gateway.destroy());
  gateway.on('error', () => client.destroy());
}).listen(Number(port), '127.0.0.1', () => {
  spawn(program, args, { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 137));
});
