import { randomUUID } from 'node:crypto';
import { Router } from 'express';
import { API_PATH } from '../../contracts/api.ts';
import {
  GROUP_COMMAND_NAMES,
  GROUP_COMMANDS,
  groupFilterSchema,
  groupId,
  newGroupSchema,
} from '../../contracts/groups.ts';
import { shorten } from '../../contracts/wording.ts';
import { addGroup, resolveGroup } from '../../lib/groups/create.ts';
import { groupViewOf } from '../../lib/groups/view.ts';
import type { GroupRecord } from '../../lib/store/groups.ts';
import { messageOf } from '../../lib/system/errors.ts';
import { sha256 } from '../../lib/system/hash.ts';
import { actorOf } from '../access/auth.ts';
import { HttpProblem, idReused, parse, undelivered } from '../problems.ts';
import type { Services } from '../services.ts';
import { OUTCOME_WAIT_MS, poll } from './polling.ts';

export function groupRoutes(services: Services): Router {
  const { store, workflows, logger } = services;
  const viewOf = (id: string) => groupViewOf(store, services.latestSettings(), id);
  const router = Router();

  async function requireGroup(id: string): Promise<GroupRecord> {
    const group = groupId.safeParse(id).success && (await store.groups.find(id));
    if (group) return group;
    const task = groupId.safeParse(id).success ? await store.tasks.find(id) : undefined;
    const hint = task?.group ? ` That is a task of the group ${task.group}.` : '';
    throw new HttpProblem(404, 'group-not-found', `There is no group ${shorten(id, 130)}.${hint}`);
  }

  router.post('/groups', async (request, response) => {
    const settings = services.readSettings();
    const resolved = await resolveGroup(store, settings, parse(newGroupSchema, request.body ?? {}));
    const origin = { requester: actorOf(response), isVerified: true };
    const { id, isNew } = await addGroup(store, settings, resolved, origin);
    // The rows are safe, and the reconciler starts the workflow once Temporal is back.
    await workflows.signalGroup(id).catch((error) => {
      logger.warn({ groupId: id, cause: messageOf(error) }, 'The workflow could not be started yet');
    });
    response
      .status(isNew ? 201 : 200)
      .location(`${API_PATH}/groups/${id}`)
      .json(await viewOf(id));
  });

  router.get('/groups', async (request, response) => {
    const groups = await store.groups.list(parse(groupFilterSchema, request.query));
    response.json({ groups: await Promise.all(groups.map(({ id }) => viewOf(id))) });
  });

  router.get('/groups/:id', async (request, response) => {
    response.json(await viewOf((await requireGroup(request.params.id)).id));
  });

  for (const name of GROUP_COMMAND_NAMES) {
    router.post(`/groups/:id/${name}`, async (request, response) => {
      const { id } = await requireGroup(request.params.id);
      const sent = parse<{ id?: string }>(GROUP_COMMANDS[name], request.body ?? {});
      const command = { ...sent, id: sent.id ?? randomUUID(), actor: actorOf(response) };
      const fingerprint = sha256(JSON.stringify([name, command]));
      if ((await store.claims.setIfAbsent(id, `request:${command.id}`, fingerprint)) !== fingerprint)
        throw idReused(command.id);

      const findVerdict = async (): Promise<{ text: string; isRefusal?: boolean } | undefined> => {
        const { decisions, outcome } = await requireGroup(id);
        const event = decisions.history.find(({ commandId }) => commandId === command.id);
        if (!event && outcome) throw new HttpProblem(409, 'closed', `The group has ended (${outcome}).`);
        return event;
      };

      if (!(await findVerdict())) {
        // This tells the workflow that the actor is who they say.
        await store.claims.setIfAbsent(id, `command:${command.id}`, command.actor);
        await workflows.signalGroup(id, name, command).catch(() => {
          throw undelivered(command.id);
        });
      }
      const verdict = await poll(response, OUTCOME_WAIT_MS, findVerdict);
      if (verdict?.isRefusal) throw new HttpProblem(409, 'not-allowed', verdict.text);
      response.status(verdict ? 200 : 202).json(await viewOf(id));
    });
  }
  return router;
}
