import { type Response, Router } from 'express';
import type { Session } from '../../contracts/api.ts';
import { identityOf } from '../access/auth.ts';
import type { Services } from '../services.ts';

function describe(response: Response): void {
  const { user, role } = identityOf(response);
  response.json({ user, role } satisfies Session);
}

export function sessionRoutes({ auth }: Services): Router {
  return Router()
    .get('/session', (_request, response) => describe(response))
    .post('/session', (_request, response) => {
      const { credential } = identityOf(response);
      if (credential) auth.signIn(response, credential);
      describe(response);
    })
    .delete('/session', (_request, response) => {
      auth.signOut(response);
      response.status(204).end();
    });
}
