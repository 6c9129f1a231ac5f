import express, { Router } from 'express';
import { LIMITS } from '../../contracts/limits.ts';
import { connectionNamed } from '../../lib/config/connections.ts';
import { readWebhook } from '../../lib/integrations/webhooks.ts';
import { HttpProblem, temporalUnavailable } from '../problems.ts';
import type { Services } from '../services.ts';

/** Webhooks are authenticated by signature. They only trigger a poll, so duplicates and reordering are harmless. */
export function webhookRoutes({ readSettings, workflows }: Services): Router {
  const raw = express.raw({ limit: LIMITS.requestBytes, type: () => true, inflate: false });
  return Router().post('/webhooks/:connection', raw, async (request, response) => {
    const settings = readSettings();
    const connection = connectionNamed(settings, request.params.connection);
    const secret = connection?.webhookSecretEnv && settings.variables[connection.webhookSecretEnv];
    const delivery = {
      header: (name: string) => request.get(name),
      body: Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0),
    };

    const hint = connection && secret ? readWebhook(connection, secret, delivery) : undefined;
    if (!connection || !hint) {
      throw new HttpProblem(
        401,
        'bad-signature',
        "The webhook is not signed with the secret in this connection's webhookSecretEnv, or there is no such connection.",
      );
    }
    if (hint.issue || hint.project) {
      await workflows.wakeConnection(connection.name, hint).catch(() => {
        throw temporalUnavailable('The next poll will catch up.');
      });
    }
    response.status(202).json({});
  });
}
