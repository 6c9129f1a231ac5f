import { spawn } from 'node:child_process';
import { buffer } from 'node:stream/consumers';

/** Real git over HTTP, for the bare repositories under `root`. */
export async function serveGit(root, url, request, response) {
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
