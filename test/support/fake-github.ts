import { spawn } from 'node:child_process';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer, json } from 'node:stream/consumers';
import { listen } from '../../lib/system/ports.ts';
import { scratchFolder } from './files.ts';

export const FORGE_TOKEN = 'ghp_secretOfTheFakeForge';

/** GitHub Enterprise under a sub-path: real git over HTTP, and the pull request calls that HULA makes. */
export async function startFakeGithub() {
  const root = scratchFolder();
  const forge = { pulls: [], faults: [], unexpected: [] };

  const server = createServer(async (request, response) => {
    const url = new URL(request.url, 'http://forge');
    const [, project, number] = /^\/hub\/api\/v3\/repos\/(.+)\/pulls(?:\/(\d+))?$/.exec(url.pathname) ?? [];
    const reply = (status, body, headers = {}) => {
      response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(body));
    };

    if (url.pathname.includes('.git/')) return serveGit(root, url, request, response);
    if (!project) return forge.unexpected.push(request.url) && reply(404, { message: 'Not Found' });
    if (request.headers.authorization !== `Bearer ${FORGE_TOKEN}`)
      return reply(401, { message: 'Bad credentials' });

    const pulls = forge.pulls.filter((pull) => pull.project === project);
    if (number)
      return reply(
        200,
        pulls.find((pull) => pull.number === Number(number)),
      );
    if (request.method === 'GET') {
      const isWanted = (pull) => `${project.split('/')[0]}:${pull.head}` === url.searchParams.get('head');
      return reply(200, pulls.filter(isWanted));
    }

    const fault = forge.faults.shift();
    if (fault?.status) return reply(fault.status, { message: fault.message }, fault.headers);
    const pull = {
      ...(await json(request)),
      project,
      number: forge.pulls.length + 1,
      state: 'open',
      merged_at: null,
    };
    pull.html_url = `${forge.url}/${project}/pull/${pull.number}`;
    forge.pulls.push(pull);
    return fault?.losesAnswer ? response.destroy() : reply(201, pull);
  });

  forge.url = `http://127.0.0.1:${await listen(server, 0, '127.0.0.1')}/hub`;
  forge.stop = () => server.close().closeAllConnections();
  forge.host = (repo, project) => {
    const bare = repo.bareCopy(join(root, 'hub', `${project}.git`));
    return Object.assign(bare, { url: `${forge.url}/${project}.git` });
  };
  return forge;
}

async function serveGit(root, url, request, response) {
  const password = Buffer.from(request.headers.authorization?.slice(6) ?? '', 'base64')
    .toString()
    .split(':')[1];
  if (password !== FORGE_TOKEN)
    return response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();

  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: '1',
    REMOTE_USER: 'hula',
    PATH_INFO: url.pathname,
    QUERY_STRING: url.search.slice(1),
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers['content-type'],
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
    GIT_PROTOCOL: request.headers['git-protocol'],
  };
  const backend = spawn('git', ['http-backend'], { env });
  request.pipe(backend.stdin.on('error', () => {}));
  const output = await buffer(backend.stdout);

  const split = output.indexOf('\r\n\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(
    output
      .toString('latin1', 0, split)
      .split('\r\n')
      .map((line) => line.split(': ')),
  );
  response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(split + 4));
}
