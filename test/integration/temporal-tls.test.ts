import { readFileSync } from 'node:fs';
import { connect as connectHttp2, createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { Connection } from '@temporalio/client';
import { execa } from 'execa';
import { afterAll, expect, inject, test } from 'vitest';
import { listen } from '../../lib/system/ports.ts';
import { ensureSearchAttributes } from '../../worker/namespace.ts';
import { scratchFolder } from '../support/files.ts';
import { useSystem } from '../support/system.ts';

const KEY = 'key-of-the-namespace';
const PERMISSION_DENIED = 7;
const keysSeen = new Set();
let upstream;
let gateway;

/** As Temporal Cloud would: TLS with a client certificate, in front of the real server, and no operator's calls. It notes each call's key. */
async function startGateway() {
  const folder = scratchFolder();
  const [certificate, key] = ['cert.pem', 'key.pem'].map((name) => join(folder, name));
  const extensions = ['subjectAltName=DNS:temporal.test', 'basicConstraints=critical,CA:FALSE'].flatMap(
    (entry) => ['-addext', entry],
  );
  await execa('openssl', [
    'req',
    '-x509',
    '-newkey',
    'rsa:2048',
    '-nodes',
    '-subj',
    '/CN=temporal.test',
    '-keyout',
    key,
    '-out',
    certificate,
    ...extensions,
  ]);

  // As the namespace's administrator would.
  const direct = await Connection.connect({ address: inject('temporalAddress') });
  await ensureSearchAttributes(direct, 'default', console).finally(() => direct.close());

  upstream = connectHttp2(`http://${inject('temporalAddress')}`).on('error', () => {});
  const cert = readFileSync(certificate);
  gateway = createSecureServer({ cert, key: readFileSync(key), ca: cert, requestCert: true }).on(
    'stream',
    (stream, headers) => {
      keysSeen.add(headers.authorization);
      if (headers[':path'].includes('OperatorService'))
        return stream.respond(
          { 'content-type': 'application/grpc', 'grpc-status': PERMISSION_DENIED },
          { endStream: true },
        );
      const call = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => stream.destroy());
      const trailers = {};
      stream
        .on('error', () => {})
        .on('close', () => call.close())
        .on('wantTrailers', () => stream.sendTrailers(trailers));
      call.on('trailers', (sent) => Object.assign(trailers, sent));
      call.on('response', (answer) => {
        const isOver = 'grpc-status' in answer;
        if (!stream.destroyed) stream.respond(answer, { endStream: isOver, waitForTrailers: !isOver });
        if (!isOver) call.pipe(stream);
      });
      stream.pipe(call);
    },
  );

  return {
    TEMPORAL_ADDRESS: `127.0.0.1:${await listen(gateway, 0, '127.0.0.1')}`,
    TEMPORAL_API_KEY: KEY,
    TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: certificate,
    TEMPORAL_TLS_CLIENT_CERT_PATH: certificate,
    TEMPORAL_TLS_CLIENT_KEY_PATH: key,
  };
}

afterAll(() => {
  upstream.destroy();
  gateway.close();
});
const system = useSystem(startGateway);

test('the API and the worker reach Temporal over TLS, with a client certificate and an API key', async () => {
  const task = await system.start({ review: ['code'] });
  expect((await task.decide('approve')).outcome).toBe('branched');
  await task.workflow.result();
  expect([...keysSeen]).toEqual([`Bearer ${KEY}`]);
  expect((await task.workflow.describe()).searchAttributes.HulaStatus).toEqual(['done']);
});
