import { Router } from 'express';
import type { Session } from '../../contracts/api.ts';
import { actorOf } from '../auth.ts';
import type { Services } from '../services.ts';

export function sessionRoutes({ auth }: Services): Router {
  return Router()
    .get('/session', (_request, response) => {
      response.json({ user: actorOf(response) } satisfies Session);
    })
    .post('/session', (_request, response) => {
      auth.signIn(response);
      response.json({ user: actorOf(response) } satisfies Session);
    })
    .delete('/session', (_request, response) => {
      auth.signOut(response);
      response.status(204).end();
    });
}
