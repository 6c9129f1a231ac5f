import { findHosting, isForge, listConnections } from '../../lib/config/connections.ts';
import type { Connection } from '../../lib/config/schema.ts';
import { redact } from '../../lib/config/secrets.ts';
import { publicUrl, type Settings } from '../../lib/config/settings.ts';
import { Forbidden, NotFound } from '../../lib/integrations/http.ts';
import { findTracker, openForge } from '../../lib/integrations/index.ts';
import type { Probe } from '../../lib/integrations/service.ts';
import { messageOf } from '../../lib/system/errors.ts';
import type { Finding } from './finding.ts';

/** Tries what each connection must be able to do, on the projects that the settings name. Nothing is written. */
export async function checkConnections(settings: Settings): Promise<Finding[]> {
  const connections = listConnections(settings);
  const findings: Finding[] = [];
  if (!connections.some(isForge)) {
    findings.push({
      name: 'Forge',
      level: 'warning',
      detail: 'none is connected, so tasks end at a branch',
      fix: 'Set GITHUB_TOKEN, or add a connection to hula.yml.',
    });
  }
  for (const connection of connections) findings.push(...(await checkConnection(settings, connection)));

  const isLoopback = /^(localhost|127\.|\[::1\])/.test(new URL(publicUrl(settings)).hostname);
  if (isLoopback && connections.length + settings.config.notifications.length > 0) {
    const detail = `those in comments, pull requests and notices point at ${publicUrl(settings)}, which only this machine can open`;
    findings.push({
      name: 'Links',
      level: 'warning',
      detail,
      fix: 'Set HULA_URL to the address at which your team reaches HULA.',
    });
  }
  for (const { urlEnv } of settings.config.notifications.filter((hook) => !settings.variables[hook.urlEnv])) {
    findings.push({
      name: 'Notifications',
      level: 'error',
      detail: 'one has no address',
      fix: `Set ${urlEnv} in .env.`,
    });
  }
  return findings;
}

function probesOf(settings: Settings, connection: Connection): (Probe & { project: string })[] {
  const tracker = findTracker(settings, connection);
  const own = connection.projects.map(({ project }) => project);
  const repos = [
    ...listConnections(settings).flatMap(({ projects }) => projects),
    ...settings.config.repositories,
  ].flatMap(({ repo }) => repo ?? []);
  const hosted = repos
    .map((repo) => findHosting(settings, repo))
    .flatMap((hosting) => (hosting?.connection.name === connection.name ? hosting.project : []));
  const unmapped = connection.projects.filter(({ repo }) => !repo).map(({ project }) => project);

  const about = (project: string, probes: Probe[] = []) => probes.map((probe) => ({ ...probe, project }));
  return [
    ...[...new Set(own)].flatMap((project) => about(project, tracker?.probes(project))),
    ...[...new Set([...unmapped, ...hosted])].flatMap((project) =>
      isForge(connection) ? about(project, openForge({ settings, connection, project }).probes()) : [],
    ),
  ];
}

async function checkConnection(settings: Settings, connection: Connection): Promise<Finding[]> {
  const { url, type, tokenEnv, app, webhookSecretEnv, allow, allowGroups } = connection;
  const name = `Connection ${connection.name}`;
  const unset = [tokenEnv, app?.privateKeyEnv, webhookSecretEnv].find(
    (variable) => variable && !settings.variables[variable],
  );
  if (unset) return [{ name, level: 'error', detail: `${unset} is not set`, fix: `Set ${unset} in .env.` }];

  const probes = probesOf(settings, connection);
  if (probes.length === 0)
    return [
      {
        name,
        level: 'warning',
        detail: `${url} was not tried`,
        fix: 'List a project under its `projects` in hula.yml.',
      },
    ];

  const findings: Finding[] = [];
  for (const { project, ability, needs, otherwise, run } of probes) {
    try {
      if ((await run()) !== false) continue;
    } catch (error) {
      // A wrong token or address would fail every other probe in the same way.
      if (!(error instanceof Forbidden || error instanceof NotFound))
        return [
          {
            name,
            level: 'error',
            detail: redact(messageOf(error), settings),
            fix: `Check its url and ${tokenEnv ?? 'app'}.`,
          },
        ];
    }
    findings.push({
      name,
      level: otherwise ? 'warning' : 'error',
      detail: `it cannot ${ability} in ${project}${otherwise ? `, so ${otherwise}` : ''}`,
      fix: `It needs ${needs}.`,
    });
  }
  if (type.startsWith('jira') && allow.length + allowGroups.length === 0) {
    findings.push({
      name,
      level: 'warning',
      detail: 'nobody may start or approve from Jira',
      fix: 'Name people in `allow`, or groups in `allowGroups`.',
    });
  }
  return findings.length > 0
    ? findings
    : [{ name, level: 'ok', detail: `${url} allows all that can be tried without writing` }];
}
