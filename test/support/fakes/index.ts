import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { listen } from '../../../lib/system/ports.ts';
import { scratchFolder } from '../files.ts';
import { serveGit } from '../git-server.ts';
import { bitbucket, bitbucketDataCenter } from './bitbucket.ts';
import { FILE_HOSTS, sendFile, startStorage } from './files.ts';
import { gitea, github } from './github.ts';
import { gitlab } from './gitlab.ts';
import { jira, jiraDataCenter } from './jira.ts';
import { FORGE_TOKEN, Refusal, World } from './world.ts';

export { FORGE_TOKEN };

const VENDORS = {
  github,
  gitea,
  gitlab,
  bitbucket,
  'bitbucket-dc': bitbucketDataCenter,
  jira,
  'jira-dc': jiraDataCenter,
};

function findRoute(routes, method, path) {
  for (const [pattern, handle] of Object.entries(routes)) {
    const match = new RegExp(
      `^${pattern.replace(/:(\w+)/g, '(?<$1>[^/]+)').replace(/\*(\w+)/, '(?<$1>.+)')}$`,
    ).exec(`${method} ${path}`);
    if (match)
      return {
        handle,
        parts: Object.fromEntries(
          Object.entries(match.groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]),
        ),
      };
  }
  return undefined;
}

/**
 * A fake for a service, under a sub-path, that keeps state and answers in that vendor's shapes.
 * Its pages hold two items. A test can queue `faults` for the next writes, or for the `method` and `path` that they name.
 * A fault with `until` lasts until it has met a body that matches.
 */
export async function startFake(type) {
  const vendor = VENDORS[type];
  const root = scratchFolder();
  const world = Object.assign(new World(), { type, faults: [], unexpected: [], traffic: [] });
  const routes = vendor.routes(world);
  const { show, routes: fileRoutes } = FILE_HOSTS[type](world);
  const storage = await startStorage(world);

  const server = createServer(async (request, response) => {
    const url = new URL(request.url, world.url);
    const { method, headers } = request;
    const reply = (status, body, more = {}) =>
      response
        .writeHead(status, { 'content-type': 'application/json', ...more })
        .end(typeof body === 'string' ? body : JSON.stringify(body));

    if (url.pathname.includes('.git/')) {
      const isKnown = [vendor.git, world.appToken && vendor.gitWith?.(world.appToken)].includes(
        headers.authorization ?? '',
      );
      // Gitea lets an account that may only read begin a push.
      const isReadOnly = world.hasReadOnlyToken || (type !== 'gitea' && !world.writers.includes('hula'));
      if (isKnown && isReadOnly && request.url.includes('git-receive-pack'))
        return reply(403, 'Write access not granted');
      return isKnown
        ? serveGit(root, url, request, response)
        : reply(401, {}, { 'www-authenticate': 'Basic realm="git"' });
    }
    const fileRoute = findRoute(fileRoutes, method, url.pathname.slice('/hub'.length));
    if (fileRoute) {
      const hasToken = headers.authorization === vendor.api;
      world.downloads.push({ path: url.pathname, hasToken });
      const query = Object.fromEntries(url.searchParams);
      return sendFile(response, fileRoute.handle({ ...fileRoute.parts, query, hasToken }));
    }
    const prefix = url.pathname === '/hub/api/graphql' ? '/api' : vendor.prefix;
    const path = url.pathname.slice(`/hub${prefix}`.length);
    const route = url.pathname.startsWith(`/hub${prefix}/`) && findRoute(routes, method, path);
    if (!route)
      return world.unexpected.push(`${method} ${request.url}`) && reply(404, { message: 'Not Found' });
    if (headers.authorization !== vendor.api && !vendor.admits?.(world, headers.authorization, path))
      return reply(401, { message: 'Bad credentials' });

    const { method: faultyMethod = 'POST', path: faultyPath = '' } = world.faults[0] ?? {};
    const fault = method === faultyMethod && path.endsWith(faultyPath) ? world.faults.shift() : undefined;
    const sent = await text(request);
    if (fault?.until && !fault.until.test(sent)) world.faults.unshift(fault);
    if (fault?.status) return reply(fault.status, { message: fault.message }, fault.headers);

    const call = {
      ...route.parts,
      url,
      accept: headers.accept,
      query: Object.fromEntries(url.searchParams),
      body: sent && JSON.parse(sent),
      headers: {},
      status: method === 'POST' ? 201 : 200,
    };
    try {
      const answer = route.handle(call);
      world.traffic.push({
        method,
        path: prefix + path,
        query: call.query,
        body: call.body,
        status: call.status,
        answer,
      });
      return fault?.dropsResponse ? response.destroy() : reply(call.status, answer, call.headers);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return reply(error.status, { message: error.detail ?? error.message });
    }
  });

  world.url = `http://127.0.0.1:${await listen(server, 0, '127.0.0.1')}/hub`;
  return Object.assign(world, {
    connection: { type, url: world.url, tokenEnv: 'FORGE_TOKEN', ...vendor.connection?.(world) },
    repoUrl: (project) => `${world.url}${vendor.gitPrefix ?? ''}/${project}.git`,
    host: (repo, project) =>
      Object.assign(repo.bareCopy(join(root, 'hub', vendor.gitPrefix ?? '', `${project}.git`)), {
        url: world.repoUrl(project),
      }),
    show,
    stop() {
      for (const each of [server, storage]) each.close().closeAllConnections();
    },
  });
}
