import { lookup } from 'node:dns/promises';
import { BlockList, isIP, isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import { portOf } from '../../../config/network.ts';
import { readRunningStack } from '../../../config/running-stack.ts';
import type { RegistryConfig } from '../../../config/schema.ts';
import { localUrl, publicUrl, type Settings } from '../../../config/settings.ts';

/** The public registries, and the places that build tools' wrappers and git dependencies download from. */
const PUBLIC_REGISTRIES = [
  ['registry.npmjs.org', 'registry.yarnpkg.com', 'repo.yarnpkg.com', 'nodejs.org'],
  ['pypi.org', 'files.pythonhosted.org'],
  ['proxy.golang.org', 'sum.golang.org'],
  ['index.crates.io', 'static.crates.io'],
  ['repo.maven.apache.org', 'repo1.maven.org', 'dl.google.com'],
  ['services.gradle.org', 'plugins.gradle.org', 'plugins-artifacts.gradle.org'],
  ['github.com', 'codeload.github.com', 'release-assets.githubusercontent.com'],
].flat();

/** With the unspecified addresses, which also lead there. */
const LOOPBACK = ['127.0.0.0/8', '0.0.0.0/8', '::1', '::'];
/** Where clouds serve a machine's credentials. */
const LINK_LOCAL = ['169.254.0.0/16', 'fe80::/10'];

/** Where a sandbox may connect to. */
export interface Access {
  hosts: string[];
  registries: RegistryConfig[];
}

export class Denied extends Error {}

export function accessForSetup({ config: { network } }: Settings): Access {
  const hosts = [...(network.publicRegistries ? PUBLIC_REGISTRIES : []), ...network.allowedHosts];
  return { hosts, registries: network.registries };
}

export function isSameServer(a: URL, b: URL): boolean {
  return a.hostname === b.hostname && portOf(a) === portOf(b);
}

function matches(pattern: string, target: URL): boolean {
  const [host = '', port] = pattern.split(':');
  const isHost = host.startsWith('*.') ? target.hostname.endsWith(host.slice(1)) : target.hostname === host;
  return isHost && (port ? [Number(port)] : [80, 443]).includes(portOf(target));
}

/** HULA's API, Temporal and the database, which a sandbox may never reach, whatever the settings. */
function ownServices(settings: Settings): URL[] {
  const { env } = settings;
  const stack = readRunningStack(settings.home);
  const database =
    env.HULA_DATABASE_URL && URL.canParse(env.HULA_DATABASE_URL) && new URL(env.HULA_DATABASE_URL);
  const addresses = [
    localUrl(settings),
    publicUrl(settings),
    ...[env.TEMPORAL_ADDRESS, stack?.temporalAddress].map((address) => address && `http://${address}`),
    env.HULA_TEMPORAL_UI_URL,
    stack?.url,
    stack?.temporalUiUrl,
    database && `http://${database.hostname}:${database.port || 5432}`,
  ];
  return addresses.flatMap((address) => (address && URL.canParse(address) ? [new URL(address)] : []));
}

/** Unlike a comparison of texts, this also knows an IPv4 address that is written as IPv6. */
function isInSubnets(address: string, subnets: string[]): boolean {
  const familyOf = (text: string) => (isIPv6(text) ? 'ipv6' : 'ipv4');
  const list = new BlockList();
  for (const [start = '', bits] of subnets.map((subnet) => subnet.split('/'))) {
    if (bits) list.addSubnet(start, Number(bits), familyOf(start));
    else list.addAddress(start, familyOf(start));
  }
  return list.check(address, familyOf(address));
}

function isOnThisMachine(address: string): boolean {
  const own = Object.values(networkInterfaces()).flatMap((entries = []) =>
    entries.map((entry) => entry.address),
  );
  return isInSubnets(address, [...LOOPBACK, ...own]);
}

export function requireAllowed(settings: Settings, { hosts, registries }: Access, target: URL): void {
  const isListed =
    hosts.some((pattern) => matches(pattern, target)) ||
    registries.some(({ url }) => isSameServer(new URL(url), target));
  if (!isListed || ownServices(settings).some((own) => isSameServer(own, target))) throw new Denied();
}

/** Resolves a host once, so that the checked address is the one connected to (prevents DNS rebinding). */
export async function resolveAllowed(settings: Settings, target: URL): Promise<string> {
  const host = target.hostname.replace(/^\[|\]$/g, '');
  const addresses = await lookup(host, { all: true });
  const { address = '' } = addresses.find(({ family }) => family === 4) ?? addresses[0] ?? {};
  if (isInSubnets(address, LINK_LOCAL)) throw new Denied();
  if (!isOnThisMachine(address)) return address;

  // Anyone can point a domain at this machine, so allow local addresses only if they were listed explicitly.
  const isExplicit =
    isIP(host) > 0 || host === 'localhost' || target.port !== '' || isRegistry(settings, target);
  if (!isExplicit || ownServices(settings).some((own) => portOf(own) === portOf(target))) throw new Denied();
  return address;
}

function isRegistry({ config }: Settings, target: URL): boolean {
  return config.network.registries.some(({ url }) => isSameServer(new URL(url), target));
}

/** git fetches with a POST. It pushes to `git-receive-pack`, and asks for the refs under that name first. */
export function isDownload(method: string, { pathname, search, searchParams }: URL): boolean {
  if (method === 'POST')
    return /^[^;]*\/git-upload-pack$/.test(pathname) && !/%(2f|3f|23|5c|00)/i.test(pathname) && !search;
  return ['GET', 'HEAD'].includes(method) && !searchParams.getAll('service').includes('git-receive-pack');
}

/** The Authorization header of the registry with the longest matching path prefix. */
export function authorizationFor(
  { variables }: Settings,
  { registries }: Access,
  target: URL,
): string | undefined {
  // Some servers read an escaped slash as a slash, which would lead out of the registry's path.
  if (/(\.|%2e){2}(%2f|%5c|;)/i.test(target.pathname)) return undefined;
  const [registry] = registries
    .filter(({ url }) =>
      `${target.origin}${target.pathname}/`.startsWith(`${new URL(url).href.replace(/\/$/, '')}/`),
    )
    .sort((a, b) => b.url.length - a.url.length);
  const token = registry?.tokenEnv && variables[registry.tokenEnv];
  if (!token) return undefined;
  return registry.user
    ? `Basic ${Buffer.from(`${registry.user}:${token}`).toString('base64')}`
    : `Bearer ${token}`;
}
