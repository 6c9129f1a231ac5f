import { type Response, Router } from 'express';
import { toMilliseconds } from '../../contracts/fields.ts';
import {
  BUILT_IN_ADMIN,
  describeExpiry,
  newTokenSchema,
  newUserSchema,
  type User,
  userChangeSchema,
  userName,
} from '../../contracts/users.ts';
import { shorten } from '../../contracts/wording.ts';
import { type Identity, identityOf } from '../access/auth.ts';
import { requireRole } from '../access/roles.ts';
import { HttpProblem, parse } from '../problems.ts';
import type { Services } from '../services.ts';

/** An expiry would mean nothing if its token could make one that lasts longer. */
function expiryFor({ role, credential }: Identity, expiresIn: string | undefined): string | null {
  const latest = role === 'admin' ? null : (credential?.expiresAt ?? null);
  if (!expiresIn) return latest;
  const expiresAt = new Date(Date.now() + toMilliseconds(expiresIn)).toISOString();
  if (!latest || expiresAt <= latest) return expiresAt;
  throw new HttpProblem(
    403,
    'forbidden',
    `expiresIn: your own token expires at ${describeExpiry(latest)}, and only an admin can make one that lasts longer.`,
  );
}

/** Admins manage users. Everyone manages their own tokens. */
export function userRoutes({ store: { users } }: Services): Router {
  async function requireUser(name: string): Promise<User> {
    const { data: wanted } = userName.safeParse(name);
    const user = wanted && (await users.find(wanted));
    if (user) return user;
    throw new HttpProblem(
      404,
      'user-not-found',
      `The database has no user ${shorten(name, 100)}. \`hula user add\` creates one.`,
    );
  }

  function visibleTokens(response: Response) {
    const { user, role } = identityOf(response);
    return users.listTokens(role === 'admin' ? undefined : user);
  }

  return Router()
    .use('/users', (_request, response, next) => {
      requireRole(response, 'admin');
      next();
    })
    .get('/users', async (_request, response) => {
      response.json({ users: await users.list() });
    })
    .post('/users', async (request, response) => {
      const user = parse(newUserSchema, request.body ?? {});
      if (!(await users.add(user)))
        throw new HttpProblem(409, 'user-exists', `The user ${user.name} already exists.`);
      response.status(201).json(user);
    })
    .patch('/users/:name', async (request, response) => {
      const user = {
        ...(await requireUser(request.params.name)),
        ...parse(userChangeSchema, request.body ?? {}),
      };
      await users.update(user);
      response.json(user);
    })
    .delete('/users/:name', async (request, response) => {
      await users.remove((await requireUser(request.params.name)).name);
      response.status(204).end();
    })
    .get('/tokens', async (_request, response) => {
      response.json({ tokens: await visibleTokens(response) });
    })
    .post('/tokens', async (request, response) => {
      const own = identityOf(response).user;
      const { user = own, label = '', expiresIn } = parse(newTokenSchema, request.body ?? {});
      if (user === BUILT_IN_ADMIN)
        throw new HttpProblem(
          400,
          'invalid',
          'user: is required, since the built-in admin has only HULA_TOKEN',
        );
      if (user !== own) requireRole(response, 'admin');
      const expiresAt = expiryFor(identityOf(response), expiresIn);
      response.status(201).json(await users.issueToken((await requireUser(user)).name, label, expiresAt));
    })
    .delete('/tokens/:id', async (request, response) => {
      const token = (await visibleTokens(response)).find(({ id }) => id === request.params.id);
      if (!token)
        throw new HttpProblem(404, 'token-not-found', 'There is no such token, or it is not yours.');
      await users.revokeToken(token.id);
      response.status(204).end();
    });
}
