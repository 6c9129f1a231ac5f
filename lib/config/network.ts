import { readFileSync } from 'node:fs';
import { rootCertificates } from 'node:tls';
import { InputError } from '../system/errors.ts';
import type { Settings } from './settings.ts';

const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/cert.pem',
];

export function portOf(url: URL): number {
  return Number(url.port) || (url.protocol === 'https:' ? 443 : 80);
}

/** The proxy for a URL, from HTTP(S)_PROXY and NO_PROXY. Loopback is never proxied. */
export function proxyFor({ variables }: Settings, target: URL): URL | undefined {
  const read = (name: string): string | undefined => variables[name.toLowerCase()] ?? variables[name];
  const name = target.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const address = read(name);
  const exceptions = ['localhost', '127.0.0.1', '[::1]', ...(read('NO_PROXY') ?? '').split(/[\s,]+/)];
  if (!address || exceptions.some((exception) => matchesNoProxy(target, exception))) return undefined;

  const withScheme = address.includes('://') ? address : `http://${address}`;
  if (!/^https?:/i.test(withScheme) || !URL.canParse(withScheme))
    throw new InputError(`${name}: must be an address that starts with http:// or https://`);
  return new URL(withScheme);
}

function matchesNoProxy(target: URL, exception: string): boolean {
  const [, host, port] = /^\*?\.?(.+?)(?::(\d+))?$/.exec(exception.toLowerCase()) ?? [];
  if (port && Number(port) !== portOf(target)) return false;
  return exception === '*' || (!!host && `.${target.hostname}`.endsWith(`.${host}`));
}

/** Every certificate authority that this machine trusts, a company's own included, as PEM. */
export function trustedCertificates({ variables }: Settings): string[] {
  const files = [variables.NODE_EXTRA_CA_CERTS, variables.SSL_CERT_FILE, ...SYSTEM_BUNDLES];
  const texts = [...new Set(files)].map((path) => {
    try {
      return path ? readFileSync(path, 'utf8') : '';
    } catch {
      return '';
    }
  });
  const pems = [...rootCertificates, ...texts].join('\n').replaceAll('\r', '');
  return [...new Set(pems.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g))];
}
