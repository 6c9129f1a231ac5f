import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { RegistryConfig } from '../../../config/schema.ts';
import type { Settings } from '../../../config/settings.ts';
import { type Egress, outside, type Sandbox, writeInputFile } from '../sandbox.ts';
import { javaTrustStore, TRUST_STORE_PASSWORD } from './certificates.ts';

type Variables = Record<string, string>;

const PROXY_VARIABLES = [
  'HTTP_PROXY',
  'HTTPS_PROXY',
  'http_proxy',
  'https_proxy',
  'YARN_HTTP_PROXY',
  'YARN_HTTPS_PROXY',
];
const TRUST_VARIABLES = [
  ['SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE'],
  ['npm_config_cafile', 'PIP_CERT', 'GIT_SSL_CAINFO', 'CARGO_HTTP_CAINFO'],
].flat();

const MIRROR_VARIABLES: Partial<Record<string, string[]>> = {
  npm: ['npm_config_registry', 'pnpm_config_registry', 'YARN_NPM_REGISTRY_SERVER', 'BUN_CONFIG_REGISTRY'],
  pypi: ['PIP_INDEX_URL', 'UV_DEFAULT_INDEX', 'PIPENV_PYPI_MIRROR'],
  go: ['GOPROXY'],
};

const setAll = (names: string[], value: string): Variables =>
  Object.fromEntries(names.map((name) => [name, value]));

/** Variables that route tools through the gateway, and make them trust this machine's certificates. */
export async function gatewayVariables(
  sandbox: Sandbox,
  { port }: Egress,
  certificates: string[],
): Promise<Variables> {
  const bundle = await writeInputFile(sandbox, 'trusted.pem', certificates.join('\n'));
  const trustStore = await writeInputFile(sandbox, 'trusted.jks', javaTrustStore(certificates));
  const javaProperties = [
    ...['http', 'https'].flatMap((scheme) => [
      `${scheme}.proxyHost=127.0.0.1`,
      `${scheme}.proxyPort=${port}`,
    ]),
    'http.nonProxyHosts=',
    `javax.net.ssl.trustStore=${trustStore}`,
    `javax.net.ssl.trustStorePassword=${TRUST_STORE_PASSWORD}`,
  ];
  return {
    ...setAll(PROXY_VARIABLES, `http://127.0.0.1:${port}`),
    ...setAll(['NO_PROXY', 'no_proxy'], ''),
    ...setAll(TRUST_VARIABLES, bundle),
    // Many a Pipfile still has PyPI's former address.
    PIPENV_PYPI_MIRROR: 'https://pypi.org/simple',
    JAVA_TOOL_OPTIONS: javaProperties.map((property) => `"-D${property}"`).join(' '),
  };
}

/** A repository's `.npmrc` often names the token's variable, and does not load without it. */
export function placeholderTokens({ config }: Settings): Variables {
  return setAll(
    config.network.registries.flatMap(({ tokenEnv }) => tokenEnv ?? []),
    'added-outside-the-sandbox',
  );
}

/** Points package managers at the operator's mirrors, in a home that no command has touched yet. */
export async function writeMirrorSettings(sandbox: Sandbox, { port }: Egress): Promise<void> {
  const { registries } = sandbox.settings.config.network;
  const mirrorOf = (kind: RegistryConfig['replaces']): string | undefined => {
    const url = registries.find(({ replaces }) => replaces === kind)?.url;
    return url && `${new URL(url).href.replace(/\/$/, '')}/`;
  };
  const [cargo, maven] = [mirrorOf('cargo'), mirrorOf('maven')];

  const files = {
    '.m2/settings.xml': mavenSettings(port, maven),
    '.cargo/config.toml':
      cargo && `[source.crates-io]\nreplace-with = "mirror"\n[source.mirror]\nregistry = "sparse+${cargo}"\n`,
  };
  for (const [name, content] of Object.entries(files)) {
    if (!content) continue;
    await mkdir(dirname(outside(sandbox, 'home', name)), { recursive: true });
    await writeFile(outside(sandbox, 'home', name), content);
  }
}

/** The same for those that read variables. */
export function mirrorVariables({ config }: Settings): Variables {
  return Object.assign(
    {},
    ...config.network.registries.map(({ url, replaces = '' }) =>
      setAll(MIRROR_VARIABLES[replaces] ?? [], url),
    ),
  );
}

/** Maven ignores the proxy environment variables. */
function mavenSettings(port: number, mirror: string | undefined): string {
  const proxies = ['http', 'https'].map(
    (scheme) =>
      `<proxy><id>${scheme}</id><protocol>${scheme}</protocol><host>127.0.0.1</host><port>${port}</port></proxy>`,
  );
  const url = mirror?.replaceAll('&', '&amp;');
  const mirrors = url ? `<mirror><id>mirror</id><mirrorOf>central</mirrorOf><url>${url}</url></mirror>` : '';
  return `<settings><proxies>${proxies.join('')}</proxies><mirrors>${mirrors}</mirrors></settings>\n`;
}
