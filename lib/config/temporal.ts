import { InputError } from '../system/errors.ts';
import { readUserFile } from '../system/user-files.ts';
import { readRunningStack } from './running-stack.ts';
import type { Settings } from './settings.ts';

const CERTIFICATE_BYTES = 1024 * 1024;

export interface TemporalConnection {
  address: string;
  apiKey: string | undefined;
  tls:
    | false
    | {
        serverNameOverride?: string;
        serverRootCACertificate?: Buffer;
        clientCertPair?: { crt: Buffer; key: Buffer };
      };
}

export function temporalConnection(settings: Settings): TemporalConnection {
  const { env } = settings;
  const address = env.TEMPORAL_ADDRESS ?? readRunningStack(settings.home)?.temporalAddress;
  if (!address) {
    throw new InputError(
      'TEMPORAL_ADDRESS: is not set. Set it, or run `hula up`, which has Temporal built in.',
    );
  }

  const read = (path?: string): Buffer | undefined =>
    path ? readUserFile(path, CERTIFICATE_BYTES) : undefined;
  const authority = read(env.TEMPORAL_TLS_SERVER_CA_CERT_PATH);
  const crt = read(env.TEMPORAL_TLS_CLIENT_CERT_PATH);
  const key = read(env.TEMPORAL_TLS_CLIENT_KEY_PATH);
  const usesTls = env.TEMPORAL_TLS ?? Boolean(env.TEMPORAL_API_KEY || authority || crt);

  return {
    address,
    apiKey: env.TEMPORAL_API_KEY,
    tls: usesTls && {
      serverNameOverride: env.TEMPORAL_TLS_SERVER_NAME,
      serverRootCACertificate: authority,
      clientCertPair: crt && key && { crt, key },
    },
  };
}

export function temporalUrlOf({ env }: Settings, taskId: string): string | null {
  if (!env.HULA_TEMPORAL_UI_URL) return null;
  return `${env.HULA_TEMPORAL_UI_URL}/namespaces/${encodeURIComponent(env.TEMPORAL_NAMESPACE)}/workflows/${taskId}`;
}
