import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { Authority } from '../../lib/environment/sandbox/network/certificates.ts';
import { listen } from '../../lib/system/ports.ts';
import { scratchFolder } from './files.ts';

/** An npm registry with one package, behind a token and a certificate from a company's own authority. */
export async function startRegistry(token, name, files) {
  const manifest = { name, version: '1.0.0' };
  const contents = Object.entries({ ...files, 'package.json': JSON.stringify(manifest) });
  const folder = scratchFolder(Object.fromEntries(contents.map(([path, text]) => [`package/${path}`, text])));
  const tarball = execFileSync('tar', ['-cz', 'package'], { cwd: folder });
  const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;

  const authority = new Authority();
  const requests = [];
  const server = createServer(authority.issue('localhost'), (request, response) => {
    const { method, url: path, headers } = request;
    requests.push({ method, path, authorization: headers.authorization });
    if (headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end('{}');
    if (path.endsWith('.tgz')) return response.end(tarball);

    const versions = { '1.0.0': { ...manifest, dist: { tarball: `${url}/package.tgz`, integrity } } };
    response.writeHead(200, { 'content-type': 'application/json', 'set-cookie': 'session=open' });
    return response.end(JSON.stringify({ name, 'dist-tags': { latest: '1.0.0' }, versions }));
  });
  const url = `https://localhost:${await listen(server, 0, '127.0.0.1')}/npm`;
  const certificateFile = join(scratchFolder({ 'ca.pem': authority.certificate }), 'ca.pem');
  return { url, requests, certificateFile, stop: () => server.close().closeAllConnections() };
}
